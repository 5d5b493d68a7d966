"""`align` and `consensus` against pyopal, a SIMD Smith-Waterman library, on pitch classes alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from evaluation.speed.release import RELEASE, release
from evaluation.speed.timing import Row, side_by_side
from mirex_sms import Collection, Melody, read
from mirex_sms.batch import Batch
from mirex_sms.measures.align.notes import Notes

QUERIES = 20
LETTERS = "ABCDEFGHIJKL"
PEER = "pyopal, 12 transpositions"


def _letters(melody: Melody, shift: int = 0) -> str:
    return "".join(LETTERS[pitch] for pitch in (melody.pitch + shift) % 12)


def run(data: Path) -> Iterator[Row]:
    import pyopal
    from scoring_matrices import ScoringMatrix

    folder = data / "families"
    tunes = Collection.open(folder / "midi")
    melodies = list(tunes)
    aligner = pyopal.Aligner(ScoringMatrix.from_match_mismatch(2, -1, LETTERS), 2, 1)
    database = pyopal.Database(map(_letters, melodies), aligner.alphabet)

    def peer(queries: list[Melody]) -> None:
        for query in queries:
            for shift in range(12):
                aligner.align(_letters(query, shift), database, algorithm="sw")

    def ours(queries: list[Melody], measure: str) -> None:
        for query in queries:
            tunes.search(query, measure, threads=1)

    ids = (folder / "queries.txt").read_text().split()
    kinds = {
        "a whole tune": [folder / "midi" / id for id in ids[:QUERIES]],
        "a fragment": sorted((folder / "fragments").iterdir())[:QUERIES],
    }
    with release() as old:
        old.execute("tunes = sms.Collection.open(folder)", folder=folder / "midi")
        for what, files in kinds.items():
            queries = [read(path)[0] for path in files]
            old.execute("queries = [sms.read(path)[0] for path in files]", files=files)
            times = side_by_side(
                partial(ours, queries, "align"),
                partial(ours, queries, "consensus"),
                partial(peer, queries),
                old.job("for query in queries: tunes.search(query, threads=1)"),
                repeats=9,
            )
            align, consensus, theirs, released = np.divide(times, QUERIES)
            yield Row(f"`align`, {what}", align, PEER, theirs, 0.5)
            yield Row(f"`consensus`, {what}", consensus, PEER, theirs, 0.6)
            yield Row(f"`consensus`, {what}", consensus, RELEASE, released)

    paths = sorted((folder / "midi").iterdir())
    prepared, tenfold, reading = side_by_side(
        lambda: Notes.of(Batch.of(melodies)),
        lambda: Notes.of(Batch.of(melodies * 10)),
        lambda: [read(path) for path in paths],
        repeats=3,
    )
    yield Row("what `consensus` prepares", prepared, "reading the files", reading, 5)
    yield Row("the same for 10 times the melodies", tenfold, "once", prepared, 12)
