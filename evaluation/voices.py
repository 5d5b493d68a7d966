"""Finding a melody in polyphonic files: `python -m evaluation.voices ARRANGED`.

ARRANGED has the same songs in `tracks/`, with a track a part, and in `piano/`, on one track.
Each row of its `queries.tsv` names a file of `queries/`, its song, and its onset there. The table
gives the mean reciprocal rank of the song: for the query as it is, with loose timing, and with
pitches only.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from mirex_sms import Collection, Melody, read

FOLDERS = ("tracks", "piano")
FORMS = ("as written", "loose timing", "pitches only")
DEPTH = 100  # a song that is ranked lower counts as not found


class Case(NamedTuple):
    query: Melody
    song: str
    onset: float


def cases_of(folder: Path) -> list[Case]:
    rows = (line.split("\t") for line in (folder / "queries.tsv").read_text("utf-8").splitlines())
    return [Case(read(folder / "queries" / name)[0], song, float(at)) for name, song, at in rows]


def forms(query: Melody) -> Iterator[Melody]:
    """The query in each of `FORMS`. Loose timing scales each length by exp(N(0, 0.15))."""
    rng = np.random.default_rng(query.pitch.tolist())
    lengths = np.append(np.diff(query.onset), query.duration[-1]) * rng.uniform(0.7, 1.4)
    lengths *= np.exp(rng.normal(0, 0.15, len(query)))
    yield query
    yield replace(query, onset=np.append(0, np.cumsum(lengths[:-1])), duration=lengths)
    yield Melody.from_pitches(query.pitch)


def reciprocal_rank(songs: Collection, query: Melody, id: str, measure: str = "consensus") -> float:
    ids = [hit.id for hit in songs.search(query, measure, k=DEPTH, threads=1)]
    return 1 / (1 + ids.index(id)) if id in ids else 0.0


def ranks(
    arranged: Path, cases: Sequence[Case], measure: str = "consensus"
) -> Iterator[tuple[str, str, float]]:
    """The folder, the form and the reciprocal rank of each search."""
    for folder in FOLDERS:
        songs = Collection.open(arranged / folder)
        for case in cases:
            for form, query in zip(FORMS, forms(case.query), strict=True):
                yield folder, form, reciprocal_rank(songs, query, case.song, measure)


def print_table(found: Iterable[tuple[str, str, float]]) -> None:
    cells = defaultdict(list)
    for folder, form, reciprocal in found:
        cells[folder, form].append(reciprocal)
    print("| |", " | ".join(FORMS), "|\n| --- |" + " ---: |" * len(FORMS))
    for folder in dict.fromkeys(folder for folder, _ in cells):
        means = (f"{np.mean(cells[folder, form]):.3f}" for form in FORMS)
        print(f"| `{folder}` |", " | ".join(means), "|")


@click.command(help=__doc__)
@click.argument("arranged", type=click.Path(exists=True, path_type=Path))
@click.option("-m", "--measure", default="consensus")
@click.option("--queries", type=int, help="Use only so many of them.")
def main(arranged: Path, measure: str, queries: int | None) -> None:
    print_table(ranks(arranged, cases_of(arranged)[:queries], measure))


if __name__ == "__main__":
    main()
