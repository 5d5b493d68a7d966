"""Alignments of chosen pairs, where each query has a few candidates of its own."""

import numpy as np

from mirex_sms.kernels.jit import kernel
from mirex_sms.measures.align.features import NOTE_BYTES, REPEATED
from mirex_sms.measures.align.kernels.lanewise import EMBEDDED, SKIP, align_all


@kernel
def align_pairs(
    queries: np.ndarray,
    candidates: np.ndarray,
    notes: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    fold: np.ndarray,
    profiles: np.ndarray,
    by_byte: np.ndarray,
    costs: np.ndarray,
    tries: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's share of the geometric mean of what the two reach with themselves, and its shift.

    The pairs of one query are best kept together. No melody has more than 256 notes. The melodies
    are as `align_all` takes its candidates, and `by_byte` is a `Model`'s embedding.
    """
    shares, shifts, first = np.zeros(len(queries)), np.zeros(len(queries), np.int64), 0
    while first < len(queries):
        query, stop = queries[first], first
        while stop < len(queries) and queries[stop] == query:
            stop += 1
        words = np.zeros((lengths[query], EMBEDDED + 1), np.uint32)
        source, size = starts[query], 0
        for i in range(lengths[query]):
            while fold[query] and notes[source, 0] >= REPEATED:
                source += 1
            for column in range(EMBEDDED + 1):
                value = 0
                for k in range(NOTE_BYTES):
                    value += by_byte[k, notes[source, k], column]
                words[i, column] = value * 0x10001 if column == SKIP else (value & 255) * 0x01010101
                size += value * (column == EMBEDDED)
            source += 1
        rows = candidates[first:stop]
        totals, keys, sizes = align_all(
            words,
            np.array([0, len(words)]),
            profiles[query : query + 1],
            notes,
            starts[rows],
            lengths[rows],
            fold[rows],
            profiles[rows],
            costs,
            tries,
            np.bool_(False),
            np.zeros(0, np.uint16),
        )
        for place in range(len(rows)):
            shares[first + place] = totals[0, place] / (2 * np.sqrt(1.0 * size * sizes[place]))
            shifts[first + place] = keys[0, place]
        first = stop
    return np.minimum(shares, 1), shifts
