"""Melodies without their grace notes, rolls and trills, where those are written out as notes."""

import numpy as np

from mirex_sms.kernels.compiler import inner
from mirex_sms.kernels.jit import kernel

NEIGHBOUR = 4  # semitones from a note to one that decorates it, at most
FEWEST = 4  # other notes that it takes to tell what is quick
# As shares of the melody's pace: the lower tercile of the lengths of the notes that move on.
QUICK = 0.85  # the inner notes of a roll or trill are shorter than this
MORDENT = 0.45  # a neighbour that is touched only once
UPPER_GRACE, GRACE = 0.3, 0.2  # a grace note that falls to its note, and any other
_EVEN = 0.03  # the oddness that rounding may give to a plain length
_AROUND, _CHUNK = 48, 32  # the pace is taken for a chunk of notes, from so many more on each side


@inner
def _turns_back(pitch: np.ndarray, i: int, last: int) -> bool:
    """Whether the note after `i` is a neighbour of it, and is followed by its pitch again."""
    if i + 2 >= last:
        return False
    return pitch[i + 2] == pitch[i] and 0 < abs(pitch[i + 1] - pitch[i]) <= NEIGHBOUR


@inner
def _pace(pitch: np.ndarray, gap: np.ndarray, first: int, last: int, room: np.ndarray) -> float:
    count = 0
    circling_until = -1
    for i in range(first, last):
        if _turns_back(pitch, i, last):
            circling_until = i + 2
        if gap[i] > 0 and i > circling_until:
            place = count
            while place and room[place - 1] > gap[i]:
                room[place] = room[place - 1]
                place -= 1
            room[place] = gap[i]
            count += 1
    return room[count // 3] if count >= FEWEST else 0.0


@inner
def _oddness(length: float, pace: float) -> float:
    """How far a length is from a whole number of paces; a half counts as a little odd."""
    paces = length / pace
    return min(abs(paces - np.rint(paces)), 0.1 + abs(paces - np.floor(paces) - 0.5))


@inner
def _end_of_shake(pitch: np.ndarray, gap: np.ndarray, i: int, n: int, pace: float) -> int:
    """The last note of a roll, trill or mordent that begins at `i`, or `i` itself."""
    quick = QUICK * pace
    if gap[i] >= quick and _turns_back(pitch, i + 1, n):
        return i  # a plain note that happens to be the neighbour of a trill after it
    j, length = i, gap[i]
    while _turns_back(pitch, j, n) and gap[j + 1] < quick and (j == i or gap[j] < quick):
        length += gap[j + 1] + gap[j + 2]
        j += 2
    if i < j < n - 1 and pitch[j + 1] == pitch[j - 1] and max(gap[j], gap[j + 1]) < quick:
        j += 1  # a trill may end on its upper note
    elif j > i + 2 and gap[j] >= quick and _oddness(length - gap[j], pace) < _EVEN:
        j -= 1  # and then a plain note may have its pitch again
    is_mordent = j > i and gap[i + 1] < MORDENT * pace and gap[i] + gap[i + 1] < quick
    return j if j > i + 2 or is_mordent else i


@kernel
def plain_notes(
    offsets: np.ndarray, pitches: np.ndarray, onsets: np.ndarray, durations: np.ndarray
) -> np.ndarray:
    """For each note, the time to the next once ornaments are gone; -1 for an ornament's notes.

    A roll or trill becomes its first note. A grace note's time goes to the note after it, to the
    one before or to neither, whichever leaves the plainest lengths.
    """
    gaps = np.zeros(len(pitches))
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    pitch, written = np.zeros(longest, np.int64), np.zeros(longest)
    room = np.zeros(2 * _AROUND + _CHUNK)
    for row in range(len(offsets) - 1):
        start, n = offsets[row], offsets[row + 1] - offsets[row]
        gap = gaps[start : start + n]
        for i in range(n):
            pitch[i], written[i] = pitches[start + i], durations[start + i]
            if i < n - 1:
                written[i] = onsets[start + i + 1] - onsets[start + i]
            gap[i] = written[i]
        i, before, known, pace = 0, -1, 0, 0.0
        while i < n:
            if i >= known:
                known = n if n <= 2 * _AROUND + _CHUNK else i + _CHUNK
                pace = _pace(pitch, written, max(i - _AROUND, 0), min(known + _AROUND, n), room)
            last = _end_of_shake(pitch, gap, i, n, pace)
            for j in range(i + 1, last + 1):
                gap[i] += gap[j]
                gap[j] = -1
            falls = i < n - 1 and 0 < pitch[i] - pitch[i + 1] <= NEIGHBOUR
            if last == i < n - 1 and 0 < gap[i] < (UPPER_GRACE if falls else GRACE) * pace:
                earlier = gap[before] if before >= 0 else pace
                early = _oddness(earlier + gap[i], pace) - _oddness(earlier, pace)
                late = _oddness(gap[i + 1] + gap[i], pace) - _oddness(gap[i + 1], pace)
                if late <= min(early, 0) + _EVEN:
                    gap[i + 1] += gap[i]
                elif early < _EVEN and before >= 0:
                    gap[before] += gap[i]
                gap[i] = -1
            if gap[i] >= 0:
                before = i
            i = last + 1
    return gaps
