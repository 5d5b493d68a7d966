#!/usr/bin/env bash
# The MIREX entry point. Sets up .venv on first use.
set -euo pipefail

self=${BASH_SOURCE[0]}
[[ -L $self ]] && self=$(readlink -f "$self")
[[ $self == */* ]] || self=./$self
root=$(CDPATH='' cd -P -- "${self%/*}" && pwd)

if [[ ${1-} == -h || ${1-} == --help ]]; then
    cat <<'USAGE'
./run_mirex.sh                              the demo: search, compare the measures, evaluate
./run_mirex.sh serve [option]...            the site, on the demo collection
./run_mirex.sh COLLECTION QUERY [option]... a MIREX result line for each query

The options are those of .venv/bin/mirex-sms serve and .venv/bin/mirex-sms search.
USAGE
    exit
fi

source "$root/scripts/venv.sh"
# The site has a microphone, and a query may be a recording or a folder that holds one.
level=base
kinds='[.](wave?|aiff?|caf|flac|mp[34]|m4[av]|aac|amr|og[ga]|opus|web[ma]|mk[av]|mov|3ga|3gpp?)'
shopt -s nocasematch
[[ ${1-} == serve ]] && level=audio
for argument in "${@:2}"; do
    [[ -d $argument ]] && argument=$(find -L "$argument/" -type f 2>/dev/null || true)
    [[ $argument =~ $kinds($|$'\n') ]] && level=audio
done
shopt -u nocasematch
ensure_venv $level
unset PYTHONDONTWRITEBYTECODE  # or every call would compile the package anew
sms=("$root/.venv/bin/python" -P -m mirex_sms)

if [[ $# -eq 0 ]]; then
    cd "$root"
    step() {
        printf '\n$ mirex-sms %s\n' "$*" >&2
        "${sms[@]}" "$@"
    }
    step search collections/demo queries/twinkle.mid -k 6
    step compare queries/twinkle.mid collections/demo/nursery.abc#3
    step experiment evaluation/demo.toml -o "$root/results/demo"
elif [[ $1 == serve && ( $# -eq 1 || $2 == -* ) ]]; then
    exec "${sms[@]}" serve "$root/collections/demo" "${@:2}"
else
    exec "${sms[@]}" search --format mirex "$@"
fi
