"""Install the package away from the checkout, as users do, and run every command with it.

Two installations are checked side by side: the last commit from a git URL, with the newest
dependencies, and the wheel, with the oldest that pyproject.toml allows. Each first searches and
serves with no extras, and then runs the rest with all of them. `check_wheel.py git` or `wheel`
checks one alone.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from mirex_sms.cli import cli

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = sorted(PROJECT["optional-dependencies"].keys() - {"dev", "docs"})
NOTES = "C4 C4 G4 G4 A4 A4 G4:2 F4 F4 E4 E4 D4 D4 C4:2"
TUNES, QUERY = "collections/demo", "queries/twinkle.mid"
COMMANDS = [
    "measures",
    f"index {TUNES} --pack demo.sms",
    "search demo.sms synthetic-hum.mp3",
    f"search {TUNES} queries -m align -o align.trec",
    f"show {QUERY} -o twinkle.musicxml",
    f"find {TUNES} twinkle.musicxml",
    f"compare {QUERY} {TUNES}/nursery.abc#3 --against {TUNES} -o likeness.html",
    f"families {TUNES} -o families.csv",
    f"alignment {TUNES}/songs.abc#4 {TUNES}/songs.abc#5 {TUNES}/songs.abc#6 -o family.svg",
    f"matrix {TUNES} --heat-map heat.png",
    f"grammar {QUERY} -o tree.svg",
    f"fit {TUNES} --labels families.csv -o weights.json",
    f"style train {TUNES} --labels families.csv --method svm -o model.json",
    f"queries {TUNES} -o cut",
    "evaluate align.trec --judgments evaluation/demo.qrels",
    f"pool add grades.pool align.trec --collection {TUNES} --queries queries",
    "experiment evaluation/demo.toml -o results",
    "corpus airds airds",
]
LIBRARY = f"""
import distributed, music21
import mirex_sms as sms

tunes = sms.Collection.open({TUNES!r})
stream = music21.converter.parse("tinyNotation: 4/4 c4 c g g a a g2")
with distributed.LocalCluster(
    n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
) as cluster:
    hits = list(tunes.search_many([stream], scheduler=cluster.scheduler_address))
assert sms.to_frame(hits).title[0].startswith("Twinkle")
"""


def lowest_versions() -> str:
    """A floor that was never released, or that another dependency rules out, will not install."""
    extras = (PROJECT["optional-dependencies"][name] for name in EXTRAS)
    pins = []
    for line in chain(PROJECT["dependencies"], *extras):
        if ">=" not in line.partition(";")[0]:
            sys.exit(f"{line} needs a lowest version in pyproject.toml")
        pins.append(re.sub(r"\[.*\]", "", line).replace(">=", "==", 1))
    return "\n".join(pins)


class Installation:
    """An environment in `folder`, beside copies of the demo's files."""

    def __init__(self, folder: Path, source: str) -> None:
        self.folder, self.python = folder, folder / "env/bin/python"
        self.command = folder / "env/bin/mirex-sms"
        caches = {"MIREX_SMS_CACHE": str(folder / "index"), "XDG_CACHE_HOME": str(folder / "cache")}
        self.env = {**os.environ, **caches, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
        for name in (TUNES, "queries", "evaluation"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "docs/synthetic-hum.mp3", folder)

        self.run(sys.executable, "-m", "venv", "--without-pip", "env")
        if source == "git":
            # The pip of Python 3.11 takes no git URL that lacks a host.
            self.url, pins = ROOT.as_uri().replace("file://", "git+file://localhost"), ""
        else:
            self.run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
            self.url, pins = next(folder.glob("*.whl")).as_uri(), lowest_versions()
        (folder / "pins.txt").write_text(pins)

    def run(self, *call: str | Path, env: dict[str, str] | None = None) -> str:
        done = subprocess.run(
            call, cwd=self.folder, env=env or self.env, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{shlex.join(map(str, call))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def install(self, requirement: str) -> None:
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile"]
        with_pips_cache = {**os.environ, "PYTHONPATH": ""}
        self.run(*pip, "-c", "pins.txt", f"{requirement} @ {self.url}", env=with_pips_cache)
        # Permissions do not stop root. A file in the place of each __pycache__ stops everyone.
        for module in self.folder.glob("env/lib/*/site-packages/mirex_sms/**/*.py"):
            module.with_name("__pycache__").touch()

    def search_and_serve(self) -> None:
        hits = json.loads(
            self.run(self.command, "search", TUNES, "--notes", NOTES, "--format", "json")
        )
        if not any(hit["title"].startswith("Twinkle") for hit in hits[:3]):
            sys.exit(f"the installed command missed the tune: {hits}")
        call = [self.command, "serve", TUNES, "--port", "0"]
        with subprocess.Popen(
            call, cwd=self.folder, env=self.env, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                line = next((line for line in server.stderr if line.startswith("Serving")), None)
                if line is None:
                    sys.exit("the installed server did not start")
                site = next(word for word in line.split() if word.startswith("http"))
                query = urllib.parse.urlencode({"notes": NOTES})
                if json.loads(fetch(f"{site}api/search?{query}")) != hits:
                    sys.exit("the installed site and command disagree")
                if b'class="notehead"' not in fetch(f"{site}search?{query}"):
                    sys.exit("the installed site drew no notation")
            finally:
                server.terminate()


def fetch(url: str) -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(url, timeout=600).read()  # a first search compiles


def check(source: str) -> None:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        installed = Installation(Path(folder), source)
        installed.install("mirex-sms")
        installed.search_and_serve()
        installed.install(f"mirex-sms[{','.join(EXTRAS)}]")
        for line in COMMANDS:
            installed.run(installed.command, *line.split())
        installed.run(installed.python, "-c", LIBRARY)
    print(f"From {source}, every command installs and runs ({time.monotonic() - start:.0f} s).")


def main() -> None:
    tried = {"serve", *(line.split()[0] for line in COMMANDS)}
    if missing := set(cli.list_commands(None)) - tried:
        sys.exit(f"COMMANDS lacks {', '.join(sorted(missing))}")
    with ThreadPoolExecutor() as threads:
        list(threads.map(check, sys.argv[1:] or ["git", "wheel"]))


if __name__ == "__main__":
    main()
