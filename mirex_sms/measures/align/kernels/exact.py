"""Where a query occurs note for note, in any key and tempo."""

import numpy as np

from mirex_sms.kernels.compiler import inner
from mirex_sms.kernels.jit import kernel

TOLERANCE = 0.04  # of a note's length plus the mean length: room for a file's rounding of times
_SIEVE = 4  # steps that are compared in one word before any more are looked at


@inner
def _step(pitch: np.ndarray, i: int, widest: int) -> int:
    after, before = np.int64(pitch[np.uint64(i + 1)]), np.int64(pitch[np.uint64(i)])
    if not widest:
        return int(after - before + 132) % 12
    return max(-widest, min(int(after - before), widest)) + 128


@inner
def _same_rhythm(ours: np.ndarray, theirs: np.ndarray, start: int) -> bool:
    steps = len(ours) - 1
    span, our_span = theirs[start + steps] - theirs[start], ours[steps] - ours[0]
    if span == 0 or our_span == 0:
        return span == our_span
    for i in range(steps):
        wanted = (ours[i + 1] - ours[i]) * span / our_span
        found = theirs[start + i + 1] - theirs[start + i]
        if abs(found - wanted) > TOLERANCE * (wanted + span / steps):
            return False
    return True


@kernel
def occurrences(
    query_pitch: np.ndarray,
    query_onset: np.ndarray,
    pitch: np.ndarray,
    onset: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    timed: np.ndarray,
    widest: int,
) -> np.ndarray:
    """The note at which the query first occurs in each melody, or -1.

    Rhythm counts where `timed`. Steps wider than `widest` semitones count as that wide,
    so 1 compares directions alone. 0 compares pitch classes.
    """
    steps = len(query_pitch) - 1
    sieve = min(steps, _SIEVE)
    wanted, mask = 0, (1 << 8 * sieve) - 1
    for i in range(sieve):
        wanted = wanted << 8 | _step(query_pitch, i, widest)
    found = np.zeros(len(starts), np.int64)
    for row in range(len(starts)):
        found[row], word = -1, 0
        if lengths[row] <= steps:
            continue
        for i in range(sieve):
            word = word << 8 | _step(pitch, starts[row] + i, widest)
        last = starts[row] + lengths[row] - steps - 1
        for start in range(starts[row], last + 1):
            if word == wanted:
                i = sieve
                while i < steps and _step(pitch, start + i, widest) == _step(
                    query_pitch, i, widest
                ):
                    i += 1
                if i == steps and (not timed[row] or _same_rhythm(query_onset, onset, start)):
                    found[row] = start - starts[row]
                    break
            if start < last:
                word = (word << 8 | _step(pitch, start + sieve, widest)) & mask
    return found
