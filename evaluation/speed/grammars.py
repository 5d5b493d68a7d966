"""`cfg-nid` against zlib and the release, and how the grammar algorithms slow with length."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from evaluation.speed import peers
from evaluation.speed.release import RELEASE, Release, release
from evaluation.speed.scans import QUERIES, TOP
from evaluation.speed.timing import Row, side_by_side
from mirex_sms import Collection, Melody, compare, read
from mirex_sms.analysis.grammar import melody_grammar
from mirex_sms.measures.grammars import ALGORITHMS


def run(data: Path) -> Iterator[Row]:
    yield from _searches(data / "families")
    yield from _against_the_release(data)
    music = np.concatenate([tune.pitch for tune in Collection.open(data / "style")])
    yield from _growth(music)

    def held(beats: int) -> Melody:
        return Melody.from_notes([(60, 0, beats)])

    def opening(notes: int) -> Melody:
        return Melody("opening", music[:notes], np.arange(notes), np.ones(notes))

    for what, piece, size in (("a note of", held, 50_000), ("a piece of", opening, 5000)):
        tunes = piece(size), piece(size // 10)
        long, short = side_by_side(*(partial(compare, tune, tune, "cfg-nid") for tune in tunes))
        yield Row(f"`cfg-nid`: {what} {size:,} beats against itself", long, "a tenth", short, 40)


def _searches(families: Path) -> Iterator[Row]:
    tunes = Collection.open(families / "midi")
    queries = [tunes[name] for name in (families / "queries.txt").read_text().split()[:QUERIES]]
    prepared = peers.zlib_prepare(tunes)
    search = partial(tunes.search, measure="cfg-nid", k=TOP, threads=1)
    search(queries[-1])
    pairs = ((partial(search, q), partial(peers.zlib_scan, q, prepared)) for q in queries)
    ours, theirs = np.mean([side_by_side(*p, repeats=1, warm=False) for p in pairs], axis=0)
    yield Row(f"`cfg-nid`, first {QUERIES} queries", ours, "zlib", theirs, 0.6)


def _against_the_release(data: Path) -> Iterator[Row]:
    folder = data / "families" / "midi"
    names = (data / "families" / "queries.txt").read_text().split()[:3]
    queries = [folder / name for name in names]
    with release() as old, tempfile.TemporaryDirectory() as sample:
        ours, theirs = _both(old, folder, queries, measure := "cfg-nid:estimate=dictionary")
        yield Row(f"`{measure}`, first 3 queries", ours, RELEASE, theirs, 1 / 3)
        for path in sorted(folder.iterdir())[::20]:
            shutil.copy(path, sample)
        solo = data / "style" / "john_coltrane" / "impressions.mid"
        ours, theirs = _both(old, Path(sample), [solo], "cfg-nid")
        what = "`cfg-nid`, a query of 4,954 notes, every 20th melody"
        yield Row(what, ours, RELEASE, theirs, 1 / 3)


def _both(old: Release, folder: Path, queries: list[Path], measure: str) -> np.ndarray:
    """Our mean time for a search, and the release's."""
    tunes, options = Collection.open(folder), {"measure": measure, "k": TOP, "threads": 1}
    old.execute("tunes = sms.Collection.open(folder)", folder=folder, options=options)
    times: list[list[float]] = []
    for path in queries:
        old.execute("query = sms.read(path)[0]", path=path)
        ours = partial(tunes.search, read(path)[0], measure=measure, k=TOP, threads=1)
        theirs = old.job("tunes.search(query, **options)")
        times.append(side_by_side(ours, theirs, repeats=1, warm=not times))
    return np.mean(times, axis=0)


def _growth(music: np.ndarray) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    kinds = {
        "the style corpus end to end": music[:10_000],
        "a phrase of 50 repeated": np.resize(music[:50], 10_000),
        "a trill": np.resize([60, 62], 10_000),
        "12 pitches at random": rng.integers(60, 72, 10_000),
        "2 pitches at random": rng.integers(60, 62, 10_000),
    }
    for kind, pitches in kinds.items():
        pieces = [Melody.from_pitches(notes) for notes in (pitches, *np.split(pitches, 10))]
        for algorithm in ALGORITHMS:
            whole, *tenths = side_by_side(*(partial(melody_grammar, p, algorithm) for p in pieces))
            what = f"`{algorithm}`, 10,000 notes: {kind}"
            yield Row(what, whole, "1,000 of them, mean of 10", float(np.mean(tenths)), 40)
