"""What makes a note stand out from those around it. None of it depends on key or tempo.

A *slice* is the notes that are struck together. `firsts` has each slice's first note, and then
the number of notes. Only sums, products and quotients are used, so that every machine agrees.
"""

import numpy as np

from mirex_sms.formats.skyline import SPREAD
from mirex_sms.kernels.jit import kernel

CHORD, BEFORE, AFTER, REGISTER, FEATURES = 0, 12, 18, 24, 31  # where each group of columns begins
_NEVER = 1e9
_MARGIN = 12  # around the MIDI range, in arrays by pitch


@kernel
def slices(onset: np.ndarray, end: np.ndarray) -> np.ndarray:
    """`firsts`. A quick note that ends as the next begins is a slice of its own."""
    firsts = np.zeros(len(onset) + 1, np.int64)
    count = 0
    for note in range(1, len(onset)):
        first = firsts[count]
        late = onset[note] - onset[first]
        if late > SPREAD or (late > 0 and end[first] - onset[note] <= 1.5 * SPREAD):
            count += 1
            firsts[count] = note
    firsts[count + 1] = len(onset)
    return firsts[: count + 2]


@kernel(inline="always")
def _squashed(value: float, half: float) -> float:
    return value / (abs(value) + half)


@kernel
def _in_chord(
    pitch: np.ndarray,
    onset: np.ndarray,
    end: np.ndarray,
    firsts: np.ndarray,
    unit: float,
    found: np.ndarray,
) -> None:
    """Each note against those that are struck with it, and those that still sound."""
    struck = np.zeros(128 + 2 * _MARGIN)  # the length of the note at each pitch, or 0
    sounds_until = np.zeros(len(struck))
    lowest, highest = pitch.min() + _MARGIN, pitch.max() + _MARGIN
    for s in range(len(firsts) - 1):
        notes, now = range(firsts[s], firsts[s + 1]), onset[firsts[s]] + unit / 4
        for note in notes:
            key = pitch[note] + _MARGIN
            struck[key] = max(struck[key], end[note] - onset[note])
        for note in notes:
            key, length = pitch[note] + _MARGIN, end[note] - onset[note]
            above = below = held_above = held_below = 0
            up = down = 128
            for other in range(highest, key, -1):
                if struck[other]:
                    above, up = above + 1, other - key
                held_above += sounds_until[other] > now
            for other in range(lowest, key):
                if struck[other]:
                    below, down = below + 1, key - other
            for other in range(key - 4, key):
                held_below += sounds_until[other] > now
            row = found[note, CHORD:]
            row[0], row[1] = _squashed(above, 1), _squashed(below, 1)
            row[2], row[3] = _squashed(held_above, 1), _squashed(held_below, 1)
            row[4], row[5] = _squashed(up, 6), _squashed(down, 6)
            row[6], row[7] = struck[key + 12] > 0, struck[key - 12] > 0
            row[8] = _squashed(length, 2 * unit)
            row[9] = _squashed(length - struck[key + up], length) if above else 0
            row[10] = _squashed(length - struck[key - down], length) if below else 0
            row[11] = _squashed(abs(row[10]), 0.1) if below else 1
        for note in notes:
            key = pitch[note] + _MARGIN
            struck[key], sounds_until[key] = 0, max(sounds_until[key], end[note])


@kernel
def _neighbours(
    pitch: np.ndarray,
    onset: np.ndarray,
    end: np.ndarray,
    firsts: np.ndarray,
    unit: float,
    forwards: bool,
    found: np.ndarray,
) -> None:
    """How far off the last or next notes at several intervals are, and the rests up to them."""
    times = np.full(128 + 2 * _MARGIN, -_NEVER if forwards else _NEVER)
    ends = times.copy()
    count = len(firsts) - 1
    for step in range(count):
        s = step if forwards else count - 1 - step
        for note in range(firsts[s], firsts[s + 1]):
            key, row = pitch[note] + _MARGIN, found[note, BEFORE if forwards else AFTER :]
            same = steps = leaps_up = leaps_down = nearest = _NEVER
            rest = _NEVER
            for interval in range(-9, 13):
                apart = abs(times[key + interval] - onset[note])
                if interval == 0:
                    same = apart
                elif abs(interval) <= 2:
                    steps = min(steps, apart)
                elif interval > 0:
                    leaps_up = min(leaps_up, apart)
                else:
                    leaps_down = min(leaps_down, apart)
                if abs(interval) <= 4 and apart < nearest:
                    nearest = apart
                    other = key + interval
                    rest = onset[note] - ends[other] if forwards else times[other] - end[note]
            row[0], row[1] = _squashed(same, 4 * unit), _squashed(steps, 4 * unit)
            row[2], row[3] = _squashed(leaps_up, 4 * unit), _squashed(leaps_down, 4 * unit)
            row[4] = _squashed(rest, unit)
            beside = min(max(s - 1 if forwards else s + 1, 0), count - 1)
            row[5] = _squashed(abs(onset[firsts[beside]] - onset[firsts[s]]), unit)
        for note in range(firsts[s], firsts[s + 1]):
            times[pitch[note] + _MARGIN], ends[pitch[note] + _MARGIN] = onset[note], end[note]


def _window_means(values: np.ndarray, before: int, after: int) -> np.ndarray:
    sums, places = np.append(0, np.cumsum(values)), np.arange(len(values))
    starts, stops = np.maximum(places - before, 0), np.minimum(places + after + 1, len(values))
    return (sums[stops] - sums[starts]) / (stops - starts)


def describe(
    pitch: np.ndarray, onset: np.ndarray, end: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """The features of one piece's notes, a row each, from -1 to 1."""
    pitch = pitch.astype(np.int64)
    found = np.empty((len(pitch), FEATURES), np.float32)
    gaps = np.diff(onset[firsts[:-1]])
    unit = float(np.median(gaps)) if len(gaps) else 1.0
    _in_chord(pitch, onset, end, firsts, unit, found)
    for forwards in (True, False):
        _neighbours(pitch, onset, end, firsts, unit, forwards, found)

    sizes, tops = np.diff(firsts), np.maximum.reduceat(pitch, firsts[:-1])
    around = np.lib.stride_tricks.sliding_window_view(np.pad(tops, 3, "edge"), 7)
    peaks = around.max(axis=1)
    levels = [peaks, _window_means(peaks, 12, 12), _window_means(peaks, 200, 200)]
    levels += [_window_means(tops, *window) for window in ((4, 0), (0, 4), (200, 200))]
    for column, level in enumerate(levels, REGISTER):
        height = pitch - level.repeat(sizes)
        found[:, column] = height / (np.abs(height) + 8)
    found[:, -1] = 1 / _window_means(sizes, 6, 6).repeat(sizes)
    return found
