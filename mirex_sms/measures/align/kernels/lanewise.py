"""Local alignment (Smith-Waterman) of many melodies at once.

Each lane of a vector holds one candidate. A feature's level stands for a place on a line, and
two notes pay the distance between their places. As |a - b| = a + b - 2 min(a, b), a pair's score
is a sum of minima plus one term for each note: two instructions a feature, in single bytes.
"""

import numpy as np

from mirex_sms.kernels.compiler import inner
from mirex_sms.kernels.jit import kernel
from mirex_sms.kernels.lanes import (
    Lanes,
    add,
    fill,
    least,
    load_several,
    loader,
    lower,
    masked,
    most,
    shift_right,
    spread,
    store,
    subtract,
    where_equal,
    where_less,
    widen,
)
from mirex_sms.measures.align.features import FEATURES, LEVELS, NOTE_BYTES, PROFILE, REPEATED

LANES = 32  # with AVX2 or NEON, more would not leave a note in registers
load = loader(LANES)
# An embedded note: twice its place for each feature, and then these.
BIAS, SKIP, MISMATCH, PITCH = range(FEATURES, FEATURES + 4)
EMBEDDED = FEATURES + 4
# `costs` has a row for each feature's places, its matches, its skips and its mismatches. Its
# last row holds what to add to any pair's score to make it a byte.


@inner
def _look_up(costs: np.ndarray, row: int, levels: Lanes) -> Lanes:
    values = fill(levels, costs[row, LEVELS - 1])
    for level in range(LEVELS - 1, 0, -1):
        below = fill(levels, costs[row, level - 1])
        values = where_less(levels, fill(levels, level), below, values)
    return values


@inner
def _embed(packed: np.ndarray, j: int, costs: np.ndarray, columns: np.ndarray) -> Lanes:
    """Write column `j` of the embedded candidates, and return its notes' match scores."""
    source, target = j * NOTE_BYTES * LANES, j * EMBEDDED * LANES
    pitch = load(packed, source)
    match = places = skip = mismatch = fill(pitch, 0)
    for f in range(FEATURES):
        pair = load(packed, source + (1 + f) // 2 * LANES)
        levels = masked(pair if f % 2 else shift_right(pair, fill(pair, 4)), fill(pair, 7))
        place = _look_up(costs, f, levels)
        store(columns, target + f * LANES, add(place, place))
        places = add(places, place)
        match = add(match, _look_up(costs, FEATURES + f, levels))
        skip = add(skip, _look_up(costs, 2 * FEATURES + f, levels))
        mismatch = add(mismatch, _look_up(costs, 3 * FEATURES + f, levels))
    bias = add(subtract(match, places), fill(pitch, costs[-1, 0]))
    store(columns, target + BIAS * LANES, bias)
    store(columns, target + MISMATCH * LANES, mismatch)
    store(columns, target + SKIP * LANES, skip)
    store(columns, target + PITCH * LANES, masked(pitch, fill(pitch, 15)))
    return match


@inner
def score_pairs(query: np.ndarray, columns: np.ndarray, j: int, pairs: np.ndarray) -> None:
    """Column `j` against each note of the query: with the same pitch, and with another."""
    note = load_several(load(columns, 0), columns, j * EMBEDDED * LANES, EMBEDDED)
    for i in range(len(query)):
        pair = add(note[BIAS], spread(note[0], query[i, BIAS]))
        for f in range(FEATURES):
            pair = add(pair, least(note[f], spread(pair, query[i, f])))
        store(pairs, 2 * i * LANES, pair)
        mismatch = add(note[MISMATCH], spread(pair, query[i, MISMATCH]))
        store(pairs, (2 * i + 1) * LANES, subtract(pair, mismatch))


@inner
def _advance(
    query: np.ndarray,
    pairs: np.ndarray,
    pitch: Lanes,
    skip: Lanes,
    offset: Lanes,
    cells: np.ndarray,
    first: int,
) -> Lanes:
    """Move the column of totals at `cells[first:]` on by one note, and return its highest."""
    diagonal = above = top = fill(skip, 0)
    for i in range(len(query)):
        same, other = load(pairs, 2 * i * LANES), load(pairs, (2 * i + 1) * LANES)
        pair = where_equal(pitch, spread(pitch, query[i, PITCH]), same, other)
        total = lower(add(diagonal, widen(pair, skip)), offset)
        top = most(top, total)
        diagonal = load(cells, first + i * LANES)
        total = most(total, lower(diagonal, skip))
        above = most(total, lower(above, spread(skip, query[i, SKIP])))
        store(cells, first + i * LANES, above)
    return top


@inner
def _choose_shifts(
    ours: np.ndarray, theirs: np.ndarray, tries: int, fits: np.ndarray, shifts: np.ndarray
) -> None:
    """Write the `tries` shifts at which two profiles overlap most, best and then lowest first."""
    none = fill(load(fits, 0), 0)
    for d in range(12):
        fit = fill(none, 1)
        for k in range(PROFILE):
            share = load(theirs, (k - k % 12 + (k + d) % 12) * LANES)
            fit = add(fit, least(share, fill(none, np.int64(ours[k]))))
        store(fits, d * LANES, fit)
    for turn in range(tries):
        fit = shift = none
        for d in range(12):
            shift = where_less(fit, load(fits, d * LANES), fill(none, d), shift)
            fit = most(fit, load(fits, d * LANES))
        for d in range(12):
            store(fits, d * LANES, where_equal(shift, fill(none, d), none, load(fits, d * LANES)))
        store(shifts, turn * LANES, shift)


@inner
def lay_out(
    notes: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    fold: np.ndarray,
    block: int,
    costs: np.ndarray,
    packed: np.ndarray,
    columns: np.ndarray,
    lane_lengths: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Embed a block of candidates in `columns`, a lane each, and return the longest's length."""
    width = 0
    for lane in range(LANES):
        row = min(block + lane, len(starts) - 1)
        lane_lengths[lane] = lengths[row]
        width = max(width, lengths[row])
        source, folds = starts[row], fold[row]
        for j in range(lengths[row]):
            while folds and notes[np.uint64(source), 0] >= REPEATED:
                source += 1
            for k in range(NOTE_BYTES):
                place = np.uint64((j * NOTE_BYTES + k) * LANES + lane)
                packed[place] = notes[np.uint64(source), k]
            source += 1
    ends = load(lane_lengths, 0)
    total = fill(ends, 0)
    for j in range(width):
        match = widen(_embed(packed, j, costs, columns), ends)
        total = where_less(fill(ends, j), ends, add(total, match), total)
    store(sizes, block, total)
    return width


@kernel
def align_all(
    queries: np.ndarray,
    query_offsets: np.ndarray,
    query_profiles: np.ndarray,
    notes: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    fold: np.ndarray,
    profiles: np.ndarray,
    costs: np.ndarray,
    tries: int,
    side_by_side: bool,
    cell: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Align every query with every candidate, in the `tries` keys where their profiles fit best.

    `queries` holds embedded notes, each value repeated to fill a uint32.
    The candidates, best sorted by length, are `length` notes from `start` on; where `fold`,
    repeated notes are passed over. With `side_by_side`, each candidate is listed `tries` times,
    and each listing tries one key. `cell` has an unsigned type that holds every score.

    Returns the scores and shifts, a row a query, and each candidate's match scores summed,
    all padded.
    """
    count, longest, tallest = len(starts), 0, 0
    for length in lengths:
        longest = max(longest, length)
    for q in range(len(query_profiles)):
        tallest = max(tallest, query_offsets[q + 1] - query_offsets[q])
    padded = -(-count // LANES) * LANES
    scores = np.zeros((len(query_profiles), padded), cell.dtype)
    shifts = np.zeros((len(query_profiles), padded), np.uint8)
    sizes = np.zeros(padded, np.uint32)
    packed = np.zeros(longest * NOTE_BYTES * LANES, np.uint8)
    columns = np.zeros(longest * EMBEDDED * LANES, np.uint8)
    runs = 1 if side_by_side else tries
    cells, tops = np.zeros(runs * tallest * LANES, cell.dtype), np.zeros(12 * LANES, cell.dtype)
    pairs, tried = np.zeros(2 * tallest * LANES, np.uint8), np.zeros(12 * LANES, np.uint8)
    lane_profiles = np.zeros(PROFILE * LANES, np.uint8)
    fits = np.zeros(12 * LANES, np.uint8)
    lane_lengths = np.zeros(LANES, np.uint32)
    none, zero = load(fits, 0), load(tops, 0)
    offset = fill(zero, costs[-1, 0])

    for block in range(0, count, LANES):
        width = lay_out(
            notes, starts, lengths, fold, block, costs, packed, columns, lane_lengths, sizes
        )
        ends = load(lane_lengths, 0)
        for lane in range(LANES):
            for k in range(PROFILE):
                lane_profiles[k * LANES + lane] = profiles[min(block + lane, count - 1), k]

        for q in range(len(scores)):
            query = queries[query_offsets[q] : query_offsets[q + 1]]
            _choose_shifts(query_profiles[q], lane_profiles, tries, fits, tried)
            if side_by_side:
                for lane in range(LANES):
                    tried[lane] = tried[(block + lane) % tries * LANES + lane]
            cells[: runs * len(query) * LANES] = 0
            tops[: runs * LANES] = 0
            for j in range(width):
                score_pairs(query, columns, j, pairs)
                skip = widen(load(columns, (j * EMBEDDED + SKIP) * LANES), zero)
                for run in range(runs):
                    pitch = load(columns, (j * EMBEDDED + PITCH) * LANES)
                    pitch = subtract(pitch, load(tried, run * LANES))
                    pitch = least(pitch, add(pitch, fill(none, 12)))
                    first = run * len(query) * LANES
                    top = _advance(query, pairs, pitch, skip, offset, cells, first)
                    top = where_less(fill(ends, j), ends, top, zero)
                    store(tops, run * LANES, most(top, load(tops, run * LANES)))
            best, best_shift = zero, load(tried, 0)
            for run in range(runs):
                top = load(tops, run * LANES)
                best_shift = where_less(best, top, load(tried, run * LANES), best_shift)
                best = most(best, top)
            store(scores, q * padded + block, best)
            store(shifts, q * padded + block, best_shift)
    return scores, shifts, sizes
