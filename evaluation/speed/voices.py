"""A default search of polyphonic pieces, against the release's of folk tunes, for each note."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from evaluation.speed.release import RELEASE, release
from evaluation.speed.timing import Row, side_by_side
from evaluation.voices import cases_of
from mirex_sms import Collection, Melody
from mirex_sms.batch import Batch
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.lines import Lines
from mirex_sms.measures.align.lines.texture import texture_of

QUERIES = 20
DENSE_NOTES = 88_000
PER_NOTE = "ns a note"


def _search(pieces: Collection, queries: Sequence[Melody]) -> None:
    for query in queries:
        pieces.search(query, threads=1)


def _scan(batch: Batch, queries: Sequence[Melody]) -> None:
    for query in queries:
        Align().scan_pieces(query, batch, np.arange(len(batch)))


def _dense(pitches: np.ndarray, held: float) -> Melody:
    """Those pitches struck together on every eighth note, each lasting `held` quarter notes."""
    onset = np.arange(DENSE_NOTES // len(pitches)).repeat(len(pitches)) / 2
    return Melody("dense", np.resize(pitches, len(onset)), onset, np.full(len(onset), held))


def _texture(piece: Melody, queries: Sequence[Melody]) -> None:
    batch = Batch.of([piece])
    for query in queries:
        Lines(query, batch, np.zeros(1, np.int64))


def against_folk_songs(
    data: Path, pieces: Collection, jobs: dict[str, tuple[Callable[[], object], float | None]]
) -> Iterator[Row]:
    """Jobs of `QUERIES` queries in `pieces`, with their goals, beside the release's search."""
    folder, ids = data / "families/midi", (data / "families/queries.txt").read_text().split()
    with release() as old:
        search = old.searches(folder, ids[:QUERIES])
        theirs, *times = side_by_side(search, *(job for job, _ in jobs.values()), repeats=3)
        theirs *= 1e6 / QUERIES / old.value("sum(map(len, tunes))")
    scale = 1e6 / QUERIES / sum(len(piece.line("merged")) for piece in pieces)
    for (what, (_, goal)), ours in zip(jobs.items(), times, strict=True):
        yield Row(what, ours * scale, f"a search of `families`, {RELEASE}", theirs, goal, PER_NOTE)


def run(data: Path) -> Iterator[Row]:
    queries = [case.query for case in cases_of(data / "arranged")[:QUERIES]]
    songs = Collection.open(data / "arranged/piano")
    pieces = list(songs)
    merged = [piece.line("merged") for piece in pieces]
    search = partial(_search, songs, queries)
    yield from against_folk_songs(
        data, songs, {"a default search of `arranged/piano`": (search, 1)}
    )

    jobs = (partial(_scan, Batch.of(pieces * times), queries[:3]) for times in (10, 1))
    tenfold, once = side_by_side(*jobs, repeats=3)
    yield Row("`align` on 10 times the pieces", tenfold, "once", once, 12)
    jobs = (partial(lambda some: texture_of(Batch.of(some)), merged[:count]) for count in (300, 30))
    tenfold, once = side_by_side(*jobs, repeats=3)
    yield Row("preparing 10 times the pieces", tenfold, "once", once, 12)

    def usual() -> None:
        for piece in merged[:30]:
            _texture(piece, queries)

    for what, piece in {
        "88 keys struck and held throughout": _dense(np.arange(21, 109), 500),
        "chords of 22 parts, doubled": _dense(np.repeat(np.arange(36, 90, 5), 2), 0.5),
    }.items():
        ours, theirs = side_by_side(partial(_texture, piece, queries), usual, repeats=3)
        ours, theirs = 1e6 * ours / len(piece), 1e6 * theirs / sum(map(len, merged[:30]))
        yield Row(f"preparing and {QUERIES} searches: {what}", ours, "piano", theirs, 2, PER_NOTE)
