"""`find` for each note of a collection, against the default search of the folk songs."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from evaluation.speed.timing import Row, side_by_side
from mirex_sms import Collection, Melody, read, write_collection

QUERIES = 20
PER_NOTE = "ns a note"


def _notes(tunes: Collection) -> int:
    return sum(len(piece.line("merged")) for piece in tunes)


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
    songs, piano = Collection.open(data / "families/midi"), Collection.open(data / "arranged/piano")
    wholes = [songs[id] for id in (data / "families/queries.txt").read_text().split()[:QUERIES]]
    queries = [read(path)[0] for path in sorted((data / "arranged/queries").iterdir())[:QUERIES]]
    search, *times = side_by_side(
        lambda: [songs.search(query, threads=1) for query in wholes],
        partial(_find, piano, queries, exact=True),
        partial(_find, piano, queries, diatonic=True),
        partial(_find, piano, queries),
        repeats=3,
    )
    theirs, scale = 1e6 * search / QUERIES / _notes(songs), 1e6 / QUERIES / _notes(piano)
    names = "`find --exact`", "`find --diatonic`", "`find`"
    for name, taken, limit in zip(names, times, (1, 1, None), strict=True):
        yield Row(
            f"{name}, piano", taken * scale, "a search of folk songs", theirs, limit, PER_NOTE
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
