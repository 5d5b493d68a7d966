"""How well the pieces of each genre compress, alone and in pairs, as in Mondol's thesis.

`python -m evaluation.compression COLLECTION LABELS`. A piece is the string of all its MIDI numbers.
"""

import argparse
from collections import defaultdict
from itertools import combinations

import numpy as np

from mirex_sms.analysis.style import Pieces
from mirex_sms.cli.common import print_table
from mirex_sms.measures.grammars import Grammar, build_grammar

SEPARATOR = 128  # no MIDI number


def print_ratios(grammars: list[Grammar], genres: np.ndarray) -> None:
    ratios = np.array([grammar.compression_ratio for grammar in grammars])
    by_genre = {genre: ratios[genres == genre] for genre in np.unique(genres)}
    rows = [(genre, of.mean(), of.min(), of.max()) for genre, of in by_genre.items()]
    print_table(["genre", "mean ratio", "lowest", "highest"], rows)

    right = 0
    for left_out, ratio in enumerate(ratios):
        others = np.arange(len(ratios)) != left_out
        gaps = {name: abs(ratio - ratios[others & (genres == name)].mean()) for name in by_genre}
        right += min(gaps, key=gaps.__getitem__) == genres[left_out]
    print(f"{right} of {len(ratios)} held-out pieces are nearest to their own genre's mean.\n")


def print_joint_sizes(
    strings: list[list[int]], grammars: list[Grammar], genres: np.ndarray
) -> None:
    shares = defaultdict(list)
    for a, b in combinations(range(len(strings)), 2):
        joint = build_grammar([*strings[a], SEPARATOR, *strings[b]])
        bits = joint.bits / (grammars[a].bits + grammars[b].bits)
        symbols = joint.symbols / (grammars[a].symbols + grammars[b].symbols)
        shares[", ".join(sorted(genres[[a, b]]))].append((bits, symbols))
    rows = [(pair, *np.mean(found, axis=0)) for pair, found in sorted(shares.items())]
    print_table(["genres", "joint over sum, in bits", "in symbols"], rows)
    every = np.concatenate(list(shares.values()))
    in_bits, in_symbols = np.sum(every < 1, axis=0)
    print(
        f"Of {len(every):,} pairs, {in_bits:,} are smaller in bits and {in_symbols:,} in symbols."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection")
    parser.add_argument("labels")
    arguments = parser.parse_args()
    pieces = Pieces.read(arguments.collection, arguments.labels)
    genres = np.array(pieces.labels)[pieces.group]
    strings = [melody.pitch.tolist() for melody in pieces.melodies]
    grammars = [build_grammar(string) for string in strings]
    print_ratios(grammars, genres)
    print_joint_sizes(strings, grammars, genres)


if __name__ == "__main__":
    main()
