"""Melodies one under another, note against note. `analysis/alignment/` makes them of many."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.melody import Melody
from mirex_sms.shown import Shown

GAP = -1
KINDS = ("gap", "equal", "changed", "added")


@dataclass(frozen=True, eq=False)
class Alignment(Shown):
    """A row for each melody and a column for each place in the tune, in the first melody's key.

    Examples:
        >>> alignment = compare(query, tune).alignment
        >>> alignment.pitch, alignment.kinds, alignment.consensus
    """

    melodies: tuple[Melody, ...]
    notes: np.ndarray
    """Which note of its melody, from 0, each row has in each column; `GAP` for none."""
    shifts: np.ndarray
    """The semitones that bring each melody to the first one's key and octave."""

    def __repr__(self) -> str:
        return "<Alignment of {} melodies, {} columns>".format(*self.notes.shape)

    @staticmethod
    def of_pair(
        first: Melody, second: Melody, pairs: np.ndarray | None, transposition: int
    ) -> "Alignment":
        """Two notes share a column if, and only if, they are among a measure's `matched` pairs."""
        if pairs is None:
            raise InputError(f"{first.id} and {second.id} are too long to align note by note")
        ours, theirs = pairs.T
        # Between two pairs, the first melody's other notes come before the second's.
        passed = np.append(0, theirs - np.arange(len(pairs)))
        top = np.arange(len(first)) + passed[ours.searchsorted(np.arange(len(first)), "right")]
        notes = np.full((2, len(first) + len(second) - len(pairs)), GAP)
        notes[0, top] = np.arange(len(first))
        taken = notes[0] == GAP
        taken[top[ours]] = True
        notes[1, taken] = np.arange(len(second))
        apart = first.pitch[ours] - second.pitch[theirs] if len(pairs) else np.array([0])
        return Alignment((first, second), notes, np.array([0, in_octave(-transposition, apart)]))

    def _by_column(self, values: list[np.ndarray]) -> np.ndarray:
        rows = [row[notes] for row, notes in zip(values, self.notes, strict=True)]
        return np.where(self.notes == GAP, GAP, rows)

    @cached_property
    def pitch(self) -> np.ndarray:
        """The rows' MIDI numbers in the one key, and `GAP`."""
        moved = zip(self.melodies, self.shifts, strict=True)
        return self._by_column([_within_midi(melody.pitch + shift) for melody, shift in moved])

    @cached_property
    def consensus_pitch(self) -> np.ndarray:
        """The commonest pitch of each column in which most rows have a note, and else `GAP`.

        The earlier row decides a tie, so the consensus of two melodies is the first.
        """
        rows, columns = self.notes.shape
        present = self.notes != GAP
        votes = np.zeros((128, columns), np.int64)
        np.add.at(votes, (self.pitch, np.arange(columns)), present)
        support = np.take_along_axis(votes, self.pitch, 0) * present
        commonest = self.pitch[support.argmax(axis=0), np.arange(columns)]
        usual = 2 * present.sum(axis=0) + present[0] > rows
        return np.where(usual if usual.any() else present[0], commonest, GAP)

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each cell as a place in `KINDS`: how its pitch compares with the consensus."""
        cases = [self.notes == GAP, self.pitch == self.consensus_pitch, self.consensus_pitch != GAP]
        return np.select(cases, range(3), 3)

    @cached_property
    def consensus(self) -> Melody:
        """The consensus as a melody. A note has its column's middle length, at the first's pace."""
        lengths = self._by_column([note_lengths(melody) for melody in self.melodies])
        lengths[self.notes == GAP] = np.nan
        for row in lengths[1:]:
            if len(ratios := (lengths[0] / row)[~np.isnan(lengths[0] * row)]):
                row *= np.quantile(ratios, 0.5, method="lower")
        columns = self.consensus_pitch != GAP
        agreeing = self.pitch[:, columns] == self.consensus_pitch[columns]
        ordered = np.sort(np.where(agreeing, lengths[:, columns], np.nan), axis=0)
        duration = ordered[(agreeing.sum(axis=0) - 1) // 2, np.arange(columns.sum())]
        if len(self.melodies) == 2:
            duration = lengths[0, columns]
        first, onset = self.melodies[0], np.append(0, duration[:-1].cumsum())
        pitch = self.consensus_pitch[columns]
        return Melody("consensus", pitch, onset, duration, has_rhythm=first.has_rhythm)


def note_lengths(melody: Melody) -> np.ndarray:
    """The time from each note to the next, and the last one's duration; never quite 0."""
    return np.append(np.diff(melody.onset), melody.duration[-1]).clip(1 / 64)


def in_octave(shift: int, apart: np.ndarray) -> int:
    """The shift, give or take octaves, that is nearest to the usual one of those intervals."""
    return shift + 12 * round((float(np.median(apart)) - shift) / 12)


def _within_midi(pitch: np.ndarray) -> np.ndarray:
    return pitch.clip(pitch % 12, 127 - (127 - pitch) % 12)
