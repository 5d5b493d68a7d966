"""The pitch curve of a recording."""

from typing import NamedTuple

import numpy as np

FRAME_SECONDS = 0.016
QUARTER_SECONDS = 0.5  # of the notes that are heard in a recording, as in MIDI without a tempo


class Curve(NamedTuple):
    """What was heard in a recording, in frames of `FRAME_SECONDS` from its first note."""

    pitch: np.ndarray
    """MIDI numbers with their fractions; NaN between the stretches."""
    loudness: np.ndarray
    """Decibels."""
    stretches: np.ndarray
    """The frames at which each stretch of steady pitch starts and stops, shape (n, 2). A note
    may be several stretches, and a stretch several notes."""

    def middles(self) -> list[np.ndarray]:
        """The middle half of each stretch's pitches, in order: without its glides and slips."""
        ordered = (np.sort(self.pitch[start:stop]) for start, stop in self.stretches.tolist())
        return [pitch[len(pitch) // 4 : len(pitch) - len(pitch) // 4] for pitch in ordered]

    def steady_pitches(self) -> np.ndarray:
        """The pitch of each stretch."""
        return np.array([middle.sum() / len(middle) for middle in self.middles()], float)

    def attacks(self) -> np.ndarray:
        """The decibels by which the loudness rises into each stretch; the first has no limit."""
        starts, stops = self.stretches.T.tolist()
        rises = [
            self.loudness[start : start + 8].max() - self.loudness[before - 2 : start + 2].min()
            for start, before in zip(starts[1:], stops, strict=False)
        ]
        return np.array([np.inf, *rises])

    def pauses(self) -> np.ndarray:
        """The frames from each stretch to the next; none after the last."""
        return np.append(self.stretches[1:, 0] - self.stretches[:-1, 1], 0)

    def usual_length(self) -> float:
        """About the frames of a usual note: a median in which brief stretches count less."""
        starts, stops = self.stretches.T
        lengths = np.diff(starts, append=stops[-1])
        return float(np.median(np.repeat(lengths, np.sqrt(stops - starts).astype(int))))
