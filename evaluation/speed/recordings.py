"""From a recording's file to its hits: on the sung tunes, and among a million melodies.

The million are the sung tunes among distractors, and need 2 GB of temporary space. What the
shortlist costs is judged on every `EVERY`-th recording. An exhaustive search takes seconds, so it
is run only for those whose tune was not found.
"""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np

from evaluation.distractors import Distractors
from evaluation.recordings import Case, rank_of, read_cases
from evaluation.speed.release import RELEASE, release
from evaluation.speed.timing import Row, side_by_side
from mirex_sms import Collection, Melody, read, write_collection

SIZE = int(os.environ.get("MIREX_SMS_RECORDINGS_SIZE", 1_000_000))
TIMED, EVERY = 20, 6


def _by_recordings(tunes: Collection, files: Sequence[Path]) -> None:
    for file in files:
        tunes.search(read(file)[0], threads=1)


def _by_notes(tunes: Collection, queries: Sequence[Melody]) -> None:
    for query in queries:
        tunes.search(query, threads=1)


def run(data: Path) -> Iterator[Row]:
    families, sung = (Collection.open(data / name) for name in ("families/midi", "sung/tunes"))
    ids = (data / "families/queries.txt").read_text().split()[:TIMED]
    files = sorted((data / "sung/queries").iterdir())
    files = files[:: len(files) // TIMED][:TIMED]

    def row(what: str, tunes: Collection, against: str, job: Callable[[], None], limit: int) -> Row:
        ours, theirs = side_by_side(partial(_by_recordings, tunes, files), job, repeats=3)
        return Row(what, ours / TIMED, against, theirs / TIMED, limit)

    with release() as old:
        then = old.searches(families.path, ids)
        yield row("a recording, from file to hits", sung, f"families, in {RELEASE}", then, 4)
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, MIREX_SMS_CACHE=scratch):
        path = Path(scratch, "large.sms")
        write_collection(path, chain(sung, Distractors(families).generate(SIZE - len(sung))))
        large = Collection.open(path)
        typed = partial(_by_notes, large, [families[id] for id in ids])
        yield row(f"the same among {SIZE:,}", large, "a typed search", typed, 5)
        yield _cost(large, read_cases(data / "sung", ["whole"])[::EVERY])


def _cost(tunes: Collection, cases: Sequence[Case]) -> Row:
    """By `align`, under which a tune on the shortlist can only rank lower among all melodies."""
    listed, best = [], []
    for _, tune, heard in cases:
        rank = partial(rank_of, tunes, heard.get("whole"), tune, measure="align", threads=None)
        listed.append(rank())
        best.append(listed[-1] if np.isfinite(listed[-1]) else rank(shortlist=0))
    ours, theirs = np.mean(1 / np.array([listed, best]), axis=1)
    what = f"MRR of {len(cases)} there, by shortlist"
    return Row(what, ours, "exhaustive, at most", theirs, unit="")
