"""What the alignment knows about a note, whatever the key, tempo and unit of notation.

A note is its pitch class above the melody's first, and a level from 0 to 7 for each feature.
Features look at most `WINDOW` notes around, so a passage reads alike in a tune and in a suite.
"""

import numpy as np

from mirex_sms.kernels.compiler import inner
from mirex_sms.kernels.jit import kernel

PITCH_FEATURES = ("opening", "step in", "step out", "height", "commonness")
RHYTHM_FEATURES = ("ratio in", "ratio out", "length", "local length", "accent", "local accent")
FEATURES = len(PITCH_FEATURES) + len(RHYTHM_FEATURES)
LEVELS = 8
NOTE_BYTES = (1 + FEATURES) // 2  # half a byte each, lower half first: pitch class, then levels
REPEATED = 128  # added to the first byte in the second playing of a section
SHORTEST_SECTION, LONGEST_SECTION = 12, 256
PROFILE = 24  # how much of the melody's early and late notes each pitch class takes
WINDOW, CHUNK = 96, 32
NEAR_LENGTH, NEAR_ACCENT = 4, 12  # notes on each side
UNIT = 24  # ticks in the median time between onsets
PERIODS = (2, 3, 4, 6, 8)  # in units

# The values that part the levels of the first nine features; accents go by their rank.
EDGES = np.array(
    [
        [0.5, 1.5, 3.5, 6.5, 11.5, 19.5, 31.5],  # notes before this one
        [-7.5, -4.5, -2.5, -0.5, 0.5, 2.5, 4.5],  # semitones
        [-7.5, -4.5, -2.5, -0.5, 0.5, 2.5, 4.5],
        [-5.0, -3.2, -1.6, 0.0, 1.6, 3.2, 5.0],  # semitones above the mean
        [0.03, 0.07, 0.11, 0.15, 0.19, 0.24, 0.3],  # the pitch class's share
        [-27, -19, -5, 5, 13, 19, 29],  # sixteenths of a doubling, as are the rest
        [-29, -19, -13, -5, 5, 13, 21],
        [-14.5, -8.2, -3.4, 1.8, 6.6, 13, 21],
        [-14.5, -8.2, -3.4, 1.8, 6.6, 13, 21],
    ]
)


@inner
def _median(gaps: np.ndarray) -> float:
    """The upper median of the gaps between distinct onsets, by halving the range of values."""
    low, high, count = np.inf, 0.0, 0
    for gap in gaps:
        if gap > 0:
            low, high, count = min(low, gap), max(high, gap), count + 1
    while high > low * 1.000001:
        middle = (low + high) / 2
        below, above, smaller = low, high, 0
        for gap in gaps:
            if gap > middle:
                above = min(above, gap)
            elif gap > 0:
                below, smaller = max(below, gap), smaller + 1
        low, high = (low, below) if smaller > count // 2 else (above, high)
    return low


@inner
def _ticks(units: float) -> int:
    """A length in ticks. One close to a whole or half unit was meant to be that."""
    halves = int(2 * units + 0.5001)
    if halves and abs(units - halves / 2) < 0.0701 * min(units + 0.5, 2.0):
        return halves * (UNIT // 2)
    return int(min(units, 1e6) * UNIT + 0.5001)


@inner
def _accents(
    phases: np.ndarray,
    weight: np.ndarray,
    first: int,
    last: int,
    centre: int,
    bins: np.ndarray,
    accents: np.ndarray,
) -> None:
    """How strong the beat is under notes `first` to `last`, or under `centre` if it is one.

    For each period, note lengths are summed by phase, nearer the centre counting more. A note
    takes its phase's share of the fullest; periods count by how unevenly they are filled.
    """
    start, stop = (centre, centre + 1) if centre >= first else (first, last)
    for i in range(start, stop):
        accents[i] = 0
    trusted = 0.0
    for p in range(len(PERIODS)):
        total = squares = fullest = 0
        for j in range(first, last):
            mass = weight[j] * (NEAR_ACCENT + 1 - abs(j - centre) if centre >= first else 1)
            before = bins[phases[p, j]]
            bins[phases[p, j]] = before + mass
            total, squares = total + mass, squares + mass * (2 * before + mass)
            fullest = max(fullest, before + mass)
        trust = PERIODS[p] * squares / (total * total)
        trust *= trust * trust
        trusted += trust
        for i in range(start, stop):
            accents[i] += trust * bins[phases[p, i]] / fullest
        for j in range(first, last):
            bins[phases[p, j]] = 0
    for i in range(start, stop):
        accents[i] = int(10_000 * accents[i] / trusted + 0.5001)


@inner
def _rank_level(values: np.ndarray, i: int, first: int, last: int) -> int:
    below = 0
    for j in range(first, last):
        below += (values[j] < values[i]) + (values[j] <= values[i])
    return below * LEVELS // (2 * (last - first))


@inner
def _mark_repeats(sound: np.ndarray, notes: np.ndarray) -> None:
    """Mark the notes that play again the section just before them, all but its last quarter."""
    i = SHORTEST_SECTION
    while i < len(sound):
        repeated = 0
        for period in range(min(i, LONGEST_SECTION), SHORTEST_SECTION - 1, -1):
            same, limit = 0, min(period, len(sound) - i)
            while same < limit and sound[i + same] == sound[i + same - period]:
                same += 1
            if 4 * same >= 3 * period:
                repeated = same
                break
        for j in range(i, i + repeated):
            notes[j, 0] += REPEATED
        i += max(repeated, 1)


@kernel
def describe(
    offsets: np.ndarray, pitches: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The packed notes of melodies laid end to end, and each melody's profile.

    A note's length is the time to the next onset.
    """
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    notes = np.zeros((len(pitches), NOTE_BYTES), np.uint8)
    profiles = np.zeros((len(offsets) - 1, PROFILE), np.uint8)
    gaps, accent, near_accent = np.zeros(longest), np.zeros(longest), np.zeros(longest)
    pitch, length = np.zeros(longest, np.int64), np.zeros(longest, np.int64)
    weight, bins = np.zeros(longest, np.int64), np.zeros(PERIODS[-1] * UNIT, np.int64)
    phases = np.zeros((len(PERIODS), longest), np.uint8)
    values, shares = np.zeros(len(EDGES)), np.zeros(PROFILE)

    for row in range(len(profiles)):
        start, n = offsets[row], offsets[row + 1] - offsets[row]
        for i in range(n):
            pitch[i] = np.int64(pitches[start + i]) - np.int64(pitches[start])
            notes[start + i, 0] = pitch[i] % 12
            gaps[i] = lengths[start + i]
        unit, time = _median(gaps[:n]), 0
        for i in range(n):
            ticks = _ticks(gaps[i] / unit)
            length[i] = int(16 * np.log2(max(ticks, 1.0)) + 0.5)
            weight[i] = min(max(ticks, 1), 3 * UNIT)
            for p in range(len(PERIODS)):
                phases[p, i] = time % (PERIODS[p] * UNIT)
            time += ticks
        for i in range(n):
            first, last = max(0, i - NEAR_ACCENT), min(n, i + NEAR_ACCENT + 1)
            _accents(phases, weight, first, last, i, bins, near_accent)

        for chunk in range(0, n, CHUNK):
            first = max(0, min(chunk - (WINDOW - CHUNK) // 2, n - WINDOW))
            last = min(n, first + WINDOW)
            _accents(phases, weight, first, last, first - 1, bins, accent)
            shares[:] = 0
            pitch_sum = length_sum = weight_sum = 0
            for j in range(first, last):
                shares[pitch[j] % 12] += weight[j]
                pitch_sum, length_sum = pitch_sum + pitch[j], length_sum + length[j]
                weight_sum += weight[j]
            for i in range(chunk, min(n, chunk + CHUNK)):
                before, after = max(i - 1, 0), min(i + 1, n - 1)
                near_first, near_last = max(0, i - NEAR_LENGTH), min(n, i + NEAR_LENGTH + 1)
                near_sum = 0
                for j in range(near_first, near_last):
                    near_sum += length[j]
                values[0] = i
                values[1], values[2] = pitch[i] - pitch[before], pitch[after] - pitch[i]
                values[3] = pitch[i] - pitch_sum / (last - first)
                values[4] = shares[pitch[i] % 12] / weight_sum
                values[5], values[6] = length[i] - length[before], length[after] - length[i]
                values[7] = length[i] - length_sum / (last - first)
                values[8] = length[i] - near_sum / (near_last - near_first)
                for f in range(len(EDGES)):
                    level = 0
                    for edge in range(LEVELS - 1):
                        level += values[f] > EDGES[f, edge]
                    notes[start + i, (1 + f) // 2] += level << 4 * ((1 + f) % 2)
                wide = _rank_level(accent, i, first, last)
                notes[start + i, NOTE_BYTES - 1] = wide + 16 * _rank_level(
                    near_accent, i, first, last
                )

        shares[:] = 0
        total = 0
        for i in range(n):
            mass = weight[i] * (3 + notes[start + i, NOTE_BYTES - 1] // 16)
            shares[pitch[i] % 12] += mass * (n - i - 0.5)
            shares[12 + pitch[i] % 12] += mass * (i + 0.5)
            total += mass * n
        for k in range(PROFILE):
            profiles[row, k] = int(240 * shares[k] / total + 0.5)  # so that any sum fits a byte

        for i in range(n):
            pitch[i] = 1024 * pitch[i] + length[i]
        _mark_repeats(pitch[:n], notes[start : start + n])
    return notes, profiles
