"""The loops that find which melodies share the most."""

import numpy as np

from mirex_sms.kernels.jit import kernel

RAREST = 4096
"""A passage weighs this much, over the square root of the number of rows that have it."""


@kernel
def runs_before(
    passages: np.ndarray, rows: np.ndarray, count: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row's passages, the last `most` earlier rows that have them too, as `Overlaps` runs.

    The passages and their rows come sorted. Repeats are squeezed out of both, in place. Gives the
    offsets, the runs, and how many passages each row shares with any other.
    """
    size = 0
    for k in range(len(rows)):
        if not size or passages[k] != passages[size - 1] or rows[k] != rows[size - 1]:
            passages[size], rows[size] = passages[k], rows[k]
            size += 1
    offsets, shared = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)
    for k in range(1, size):
        offsets[rows[k] + 1] += passages[k] == passages[k - 1]
    offsets = np.cumsum(offsets)
    runs, free = np.empty((offsets[-1], 3), np.int32), offsets.copy()
    start = 0
    for stop in range(1, size + 1):
        if stop < size and passages[stop] == passages[start]:
            continue
        weight = int(RAREST / np.sqrt(stop - start))
        shared[rows[start]] += stop - start > 1
        for k in range(start + 1, stop):
            place = free[rows[k]]
            runs[place, 0], runs[place, 1], runs[place, 2] = max(start, k - most), k, weight
            free[rows[k]] += 1
            shared[rows[k]] += 1
        start = stop
    return offsets, runs, shared


@kernel
def most_shared(
    first_row: int,
    stop_row: int,
    offsets: np.ndarray,
    runs: np.ndarray,
    sharers: np.ndarray,
    scale: np.ndarray,
    most: int,
) -> np.ndarray:
    """Pairs of a row, above the lowest 32 bits, and the `most` earlier ones whose scaled weights in
    its runs add up highest. Of equals, the later row is taken.
    """
    pairs, size = np.empty((stop_row - first_row) * most, np.int64), 0
    totals, seen = np.zeros(len(scale), np.uint32), np.empty(len(scale) + 1, np.uint32)
    for row in range(first_row, stop_row):
        count = 0
        for run in range(offsets[row], offsets[row + 1]):
            weight = runs[run, 2]
            for k in range(runs[run, 0], runs[run, 1]):
                other = np.uint32(sharers[np.uint64(k)])
                seen[np.uint64(count)] = other
                count += totals[other] == 0
                totals[other] += weight
        ranks, earlier = np.empty(count, np.int64), 0
        for other in seen[:count]:
            ranks[earlier] = int(totals[other] * scale[other]) << 32 | np.int64(other)
            earlier += other < row
            totals[other] = 0
        for rank in _highest(ranks[:earlier], most):
            pairs[size] = row << 32 | rank & 0xFFFFFFFF
            size += 1
    return pairs[:size]


@kernel
def _highest(values: np.ndarray, most: int) -> np.ndarray:
    """The `most` highest of distinct values, by halving their range, which needs no branches."""
    if len(values) <= most:
        return values
    low, high, reached = 0, values.max(), len(values)
    while reached != most:
        middle, reached = (low + high + 1) >> 1, 0
        for k in range(len(values)):
            reached += values[k] >= middle
        low, high = (middle, high) if reached >= most else (low, middle - 1)
    size = 0
    for k in range(len(values)):
        values[size] = values[k]
        size += values[k] >= low
    return values[:most]
