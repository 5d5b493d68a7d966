"""Where in a texture a phrase may end: an alignment of pitches alone, a lane a transposition."""

import numpy as np

from mirex_sms.kernels.jit import kernel
from mirex_sms.kernels.lanes import (
    LANES,
    fill,
    load,
    lower,
    most,
    signed_add,
    signed_highest,
    signed_most,
    store,
    where_equal,
)
from mirex_sms.measures.align.lines.texture import Texture

BLOCK = 32  # slices, among which one place is kept
WIDEST = 24  # semitones from the middle of a phrase to any of its notes
MATCH, WRONG = 15, 6  # in the unit of a texture's costs
_ROW = 2 * LANES  # pitches in a slice's table
_ZERO = -128  # sums stop here, which makes the alignment local


@kernel(inline="always")
def _tabulate(
    texture: Texture,
    begin: int,
    size: int,
    lowest: int,
    matches: np.ndarray,
    waits: np.ndarray,
    sounding: np.ndarray,
) -> None:
    """For `size` slices, by pitch: what a note of the phrase scores, and what waiting there does.

    `sounding` has for how many more slices each pitch is held.
    """
    none = fill(load(matches, 0), 0)
    for cell in range(0, size * _ROW, LANES):
        store(matches, cell, fill(none, -WRONG))
        store(waits, cell, none)
    for note in range(np.uint64(texture.firsts[begin]), np.uint64(texture.firsts[begin + size])):
        key = max(np.int64(texture.pitch[note]) - lowest, 0)  # no lane reads the first column
        at = np.uint64((texture.slice_of[note] - begin) * _ROW + key)
        matches[at] = max(matches[at], MATCH - np.int64(texture.hidden_legato[note]))
        waits[at] = max(waits[at], texture.held[note])
    for half in (0, LANES):
        held = load(sounding, half)
        for s in range(size):
            passing = (
                texture.passed[np.uint64(begin + s + 1)] - texture.passed[np.uint64(begin + s)]
            )
            struck = load(waits, s * _ROW + half)
            store(
                waits, s * _ROW + half, where_equal(held, none, fill(none, -(passing >> 1)), none)
            )
            held = most(lower(held, fill(none, 1)), struck)
        store(sounding, half, held)


@kernel
def likely_places(steps: np.ndarray, hurry: np.ndarray, texture: Texture, piece: int) -> np.ndarray:
    """For each block of a piece: the best total, its slice, and the pitch of the phrase's middle.

    `steps` are the phrase's pitches less that middle, which may be any of the piece's highest 64.
    Each note of the phrase takes a slice, where it is matched or wrong. The slices between two
    notes are passed over. Each costs the `hurry` of the first note, and once that has stopped
    sounding also half of what the texture says.
    """
    first, stop = texture.piece_slices[piece], texture.piece_slices[piece + 1]
    highest = np.int64(texture.pitch[texture.firsts[first] : texture.firsts[stop]].max())
    lowest = highest - LANES - WIDEST  # the pitch at the start of a row
    matches, waits = np.empty(BLOCK * _ROW, np.int8), np.empty(BLOCK * _ROW, np.int8)
    sounding, ends = np.zeros(_ROW, np.int8), np.empty(BLOCK * LANES, np.int8)
    totals = np.full(len(steps) * LANES, _ZERO, np.int8)
    hurries = (-hurry).astype(np.int8).repeat(LANES)
    columns = 1 + WIDEST + steps
    places = np.empty((-((first - stop) // BLOCK), 3), np.int64)
    zero = load(totals, 0)
    for block in range(len(places)):
        begin = first + block * BLOCK
        size = min(BLOCK, stop - begin)
        _tabulate(texture, begin, size, lowest, matches, waits, sounding)
        best = zero
        for s in range(size):
            before = total = zero
            for i in range(len(steps)):
                cell, here = s * _ROW + columns[np.uint64(i)], load(totals, i * LANES)
                wait = signed_add(load(waits, cell), load(hurries, i * LANES))
                total = signed_most(signed_add(before, load(matches, cell)), signed_add(here, wait))
                store(totals, i * LANES, total)
                before = here
            store(ends, s * LANES, total)
            best = signed_most(best, total)

        top, s, lane = signed_highest(best), 0, LANES - 1
        while signed_highest(load(ends, s * LANES)) < top:
            s += 1
        while ends[np.uint64(s * LANES + lane)] < top:
            lane -= 1
        places[block, 0], places[block, 1] = top - _ZERO, begin + s
        places[block, 2] = highest + 1 - LANES + lane
    return places


@kernel
def best_totals(
    steps: np.ndarray, hurry: np.ndarray, texture: Texture, pieces: np.ndarray
) -> np.ndarray:
    """The total of the best of each piece's `likely_places`."""
    totals = np.empty(len(pieces), np.int64)
    for n, piece in enumerate(pieces):
        totals[n] = likely_places(steps, hurry, texture, piece)[:, 0].max()
    return totals
