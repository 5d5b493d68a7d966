"""`find` for each note of a collection, against the release's search of the folk songs."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from evaluation.speed.timing import Row, side_by_side
from evaluation.speed.voices import QUERIES, against_folk_songs
from mirex_sms import Collection, Melody, read, write_collection


def _find(tunes: Collection, queries: list[Melody], **options: bool) -> None:
    for query in queries:
        tunes.find(query, threads=1, **options)


def _packed(path: Path, melodies: list[Melody]) -> Collection:
    write_collection(path, melodies)
    return Collection.open(path)


def _cluster(beats: int) -> Melody:
    """All 88 keys, struck on every beat."""
    onset = np.repeat(np.arange(beats), 88)
    return Melody("cluster", np.tile(np.arange(21, 109), beats), onset, np.ones(len(onset)))


def run(data: Path) -> Iterator[Row]:
    piano = Collection.open(data / "arranged/piano")
    queries = [read(path)[0] for path in sorted((data / "arranged/queries").iterdir())[:QUERIES]]
    find = partial(_find, piano, queries)
    yield from against_folk_songs(
        data,
        piano,
        {
            "`find --exact`, piano": (partial(find, exact=True), 1),
            "`find --diatonic`, piano": (partial(find, diatonic=True), 1),
            "`find`, piano": (find, None),
        },
    )

    with tempfile.TemporaryDirectory() as folder:
        pieces = list(piano)[:30]
        copies = [replace(piece, id=f"{n}/{piece.id}") for n in range(10) for piece in pieces]
        sets = pieces, copies, [_cluster(50)], [_cluster(500)]
        packs = [_packed(Path(folder, f"{n}.sms"), melodies) for n, melodies in enumerate(sets)]
        jobs = (partial(_find, tunes, queries[:1]) for tunes in packs)
        once, tenfold, short, long = side_by_side(*jobs, repeats=3)
    yield Row("`find` in 10 times the pieces", tenfold, "once", once, 12)
    yield Row("`find` in 500 clusters of 88 notes", long, "50", short, 12)
