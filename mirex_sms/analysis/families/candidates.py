"""Which pairs of a large collection are worth scoring, found in time linear in its size.

Melodies are rows, in the order in which they are linked. Each is offered earlier rows only.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mirex_sms.analysis.families.sharing import most_shared, runs_before
from mirex_sms.batch import Arrays, Batch
from mirex_sms.measures.corpus import Span
from mirex_sms.source import code_version

CANDIDATES = 128
_SHARERS = 40  # of a passage, or relatives of a melody, that a row looks at; it bounds the work
_PASSAGES = (("both", 3), ("both", 5), ("step", 5), ("step", 8), ("outline", 7))

Pairs = tuple[np.ndarray, np.ndarray]


class Overlaps(NamedTuple):
    """Row r has the `runs` from `offsets[r]` on: a start and a stop in `sharers`, and a weight."""

    offsets: np.ndarray
    runs: np.ndarray
    sharers: np.ndarray
    scale: np.ndarray
    """What each row's share counts for."""

    def pairs(self, block: range) -> Pairs:
        """Each row with those that it shares the most with, in ascending order."""
        pairs = np.sort(most_shared(block.start, block.stop, *self, CANDIDATES))
        return pairs >> 32, pairs & 0xFFFFFFFF


def all_earlier(block: range) -> Pairs:
    """Each row with every row before it."""
    first, second = np.nonzero(np.arange(block.stop) < np.array(block)[:, None])
    return first + block.start, second


def by_passages(spans: Sequence[Span], count: int) -> Overlaps:
    """Candidates that share rare passages, in any key and tempo. Positions are rows."""
    found = []
    for batch, rows, positions in spans:
        part = batch.part(f"passages {code_version('analysis')}", _passages)
        owner = np.full(len(batch), -1)
        owner[rows] = positions
        owners = owner.repeat(np.diff(part["offsets"]))
        found.append((part["hashes"].astype(np.int64) << 31 | owners)[owners >= 0])
    passages = np.concatenate(found)
    passages.sort()
    sharers = (passages & 2**31 - 1).astype(np.int32)
    offsets, runs, shared = runs_before(
        (passages >> 31).astype(np.uint32), sharers, count, _SHARERS
    )
    return Overlaps(offsets, runs, sharers, np.maximum(shared, 1).astype(np.float32) ** -0.5)


def by_relatives(first: np.ndarray, second: np.ndarray, count: int) -> Overlaps:
    """Candidates that both have one of these links to the same melody."""
    ends = np.append(first, second), np.append(second, first)
    near = csr_array((np.ones(len(ends[0]), np.bool_), ends), (count, count))
    starts, stops = near.indptr[near.indices], near.indptr[near.indices + 1]
    runs = np.column_stack([starts, np.minimum(stops, starts + _SHARERS), np.ones_like(starts)])
    rows = near.indptr.astype(np.int64), runs.astype(np.int32), near.indices.astype(np.int32)
    return Overlaps(*rows, np.ones(count, np.float32))


def _passages(batch: Batch) -> Arrays:
    """For each note, a hash of each kind of passage that starts there, if the melody goes on."""
    step = np.rint(np.diff(batch.pitch.astype(np.int16)) * (7 / 12))  # forgives major for minor
    gap = np.log2(np.maximum(np.diff(batch.onset), 1e-3))
    pace = np.rint(1.4 * np.diff(gap, prepend=gap[:1]))
    pace[batch.offsets[:-1][batch.offsets[:-1] < len(pace)]] = 0
    symbols = {"step": step, "both": 256 * pace + step, "outline": 256 * pace + np.sign(step)}
    hashes = np.zeros((len(_PASSAGES), len(batch.pitch)), np.uint64)
    for number, (kind, length) in enumerate(_PASSAGES):
        values = np.append(symbols[kind], np.zeros(length)).astype(np.int64).view(np.uint64)
        mixed = hashes[number]
        mixed += number << 32
        for place in range(length):
            mixed += values[place : place + len(mixed)] + 1
            mixed *= 0x9E3779B97F4A7C15
            mixed ^= mixed >> 29
    left = batch.offsets[1:].repeat(np.diff(batch.offsets)) - np.arange(len(batch.pitch))
    whole = left[:, None] > [length for _, length in _PASSAGES]
    offsets = np.append(0, whole.sum(axis=1).cumsum())[batch.offsets]
    return {"hashes": (hashes.T[whole] >> 32).astype(np.uint32), "offsets": offsets}
