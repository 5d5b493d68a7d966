"""Melodies as the kernel reads them: a column before each note, and one after the last."""

from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Batch, gather
from mirex_sms.kernels.jit import kernel
from mirex_sms.measures.align.sung.kernels import DEAD, DOUBLING, LANES, SEMITONE

MOST_NOTES = 4  # that may be heard as one
_SHORTEST = 1 / 64  # quarter notes, for those of a chord
_CHANGE = np.float32(0.2)  # the blur of a change of pitch that was not heard, however brief
START_FEATURES = ("inside", "mid-phrase")


class Columns(NamedTuple):
    runs: np.ndarray
    """See `kernels.follow`. A run has the pitch of its longest note; its *blur* is how far its
    other notes are from that."""
    start_features: np.ndarray
    """For each of `START_FEATURES`, its value at each column."""
    ends: np.ndarray
    """A mask of the columns at which no note starts."""
    first: np.ndarray
    """Each melody's first column."""

    @staticmethod
    def of(batch: Batch, rows: np.ndarray) -> "Columns":
        notes, offsets = gather(batch.offsets, rows)
        first = offsets + np.arange(len(offsets))
        width = (first[-1] // LANES + 2) * LANES
        is_note = np.arange(width) < first[-1]
        is_note[first[1:] - 1] = False
        pitch, length = np.zeros(width, np.int16), np.ones(width, np.float32)
        pitch[is_note], length[is_note] = batch.pitch[notes], lengths_of(batch, notes, offsets)

        features = np.ones((len(START_FEATURES), width), np.float32)
        features[1, 1:] = 1 - np.log2(length[:-1] / length[1:]).clip(0, 2) / 2
        features[:, first] = 0
        return Columns(_runs(pitch, length, is_note), features, ~is_note, first[:-1])


def lengths_of(batch: Batch, notes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The time from each of `notes` to the next. They are whole melodies, which `offsets` part."""
    lengths, last = np.diff(batch.onset[notes], append=0).astype(np.float32), offsets[1:] - 1
    lengths[last] = batch.durations[notes[last]]
    return np.maximum(lengths, _SHORTEST)


def _runs(pitch: np.ndarray, length: np.ndarray, is_note: np.ndarray) -> np.ndarray:
    runs = np.empty((MOST_NOTES, 4, len(pitch)), np.int16)
    totals = _fill_runs(pitch, length, is_note, runs)
    runs[:, 1] = np.rint(np.log2(totals, out=totals) * DOUBLING, out=totals)
    return runs


@kernel
def _fill_runs(
    pitch: np.ndarray, length: np.ndarray, is_note: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """Fills in all but the lengths, which it returns: NumPy takes their logarithms faster.

    Each count's runs grow from those of the count before, by a note at their end.
    """
    totals = np.ones((MOST_NOTES, len(pitch)), np.float32)
    longest, main, whole = np.zeros_like(length), pitch.copy(), is_note.copy()
    total, blur = np.zeros_like(length), np.zeros_like(length)
    for count in range(1, MOST_NOTES + 1):
        size, last = len(pitch) - count, count - 1
        added, lengths, before = pitch[last:], length[last:], pitch[max(last - 1, 0) :]
        for at in range(size):
            step = np.float32(np.minimum(abs(np.int32(added[at]) - np.int32(before[at])), 3))
            total[at] += lengths[at]
            blur[at] += step * min(lengths[at], longest[at]) / total[at] + min(step, _CHANGE)
        for at in range(size):
            new, old = added[at], main[at]
            main[at] = new if lengths[at] > longest[at] else old
            longest[at] = max(longest[at], lengths[at])
        runs[last, :3, :count], runs[last, 3, :count] = 0, DEAD
        pitches, blurs, bars = runs[last, 0, count:], runs[last, 2, count:], runs[last, 3, count:]
        are_notes, run_totals = is_note[last:], totals[last, count:]
        for at in range(size):
            pitches[at], run_totals[at] = main[at] * SEMITONE, total[at]
            blurs[at] = np.int32(np.rint(blur[at] * np.float32(SEMITONE)))
        for at in range(size):
            whole[at] &= are_notes[at]
            bars[at] = 0 if whole[at] else DEAD
    return totals
