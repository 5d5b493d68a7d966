"""An alignment as it grows: for each column, how many of its notes have each trait."""

from collections.abc import Sequence

import numpy as np

from mirex_sms.analysis.alignment.path import best_path
from mirex_sms.batch import Batch
from mirex_sms.measures.align.features import REPEATED
from mirex_sms.measures.align.notes import notes_part, plain_lengths
from mirex_sms.measures.alignment import GAP, in_octave, note_lengths
from mirex_sms.melody import Melody

_ADD, _SKIP, _JUMP = 0.7, 0.7, 5.0  # against about 2 for an equal note
_JUMP_OVER_REPEAT = -0.1  # a small gain, so that of two playings the second is passed over
_FITS = 0.6  # the total for each note, below which a melody is tried in every key
_PITCHES, _LENGTHS, _BEATS = 24, 33, 24  # values of each trait; pitches go round in two octaves
_PER_DOUBLING = 4  # values of length


def _likeness() -> np.ndarray:
    """What two values gain together: pitch, length, the length before, and place in the bar.

    The first value means unknown and the last the start of a repeat. Neither gains anything.
    """
    from scipy.linalg import block_diag, circulant, toeplitz

    apart = np.minimum(np.arange(_PITCHES), _PITCHES - np.arange(_PITCHES))
    pitch = np.select([apart == 0, apart == 12, apart == 1, apart == 2], [1.3, 0.7, 0, -0.2], -0.6)
    length = toeplitz(np.interp(range(_LENGTHS), [0, 3, 8], [0.5, -0.2, -0.5]))
    nothing = np.zeros((1, 1))
    tables = circulant(pitch), length, length / 3, 0.6 * np.eye(_BEATS) - 0.2
    return block_diag(nothing, *tables, nothing).astype(np.float32)


_LIKENESS = _likeness()
_FIRST_VALUES = 1 + np.cumsum([0, _PITCHES, _LENGTHS, _LENGTHS])
_REPEAT_START = len(_LIKENESS) - 1


def _repeat_starts(melodies: Sequence[Melody], batch: Batch) -> list[np.ndarray]:
    """For each melody, whether each note begins the second playing of a section.

    Repeat signs say so best. Without any, the repeats are those that `align` finds.
    """
    repeated = notes_part(batch)["packed"][:, 0] >= REPEATED
    starts = np.zeros(len(batch.pitch), np.bool_)
    starts[plain_lengths(batch) >= 0] = repeated & ~np.append(False, repeated[:-1])
    signed = (np.diff(melody.written_onset, prepend=-np.inf) < 0 for melody in melodies)
    found = np.split(starts, batch.offsets[1:-1])
    return [signs if signs.any() else heard for signs, heard in zip(signed, found, strict=True)]


def _jumps(repeat_starts: np.ndarray) -> np.ndarray:
    """What it costs to jump from each place, by the share of its notes that start a repeat."""
    return _JUMP + (_JUMP_OVER_REPEAT - _JUMP) * repeat_starts.astype(float)


def _places_in_bar(melody: Melody) -> np.ndarray | None:
    if not (melody.has_rhythm and melody.metre) or melody.pickup is None:
        return None
    bars = (melody.onset - melody.pickup) * melody.metre[1] / (4 * melody.metre[0])
    return np.rint(bars * _BEATS).astype(np.int64) % _BEATS


class Profile:
    """Melodies are added one at a time, each along the columns of those before it."""

    def __init__(self, melodies: Sequence[Melody], batch: Batch, first: int) -> None:
        """The `batch` has the same melodies."""
        self._melodies, self._first = melodies, first
        self._lengths = [np.log2(note_lengths(melody)) for melody in melodies]
        self._beats = list(map(_places_in_bar, melodies))
        self._repeat_starts = _repeat_starts(melodies, batch)
        self._paces = np.array([lengths.mean() for lengths in self._lengths])
        self.shifts = np.zeros(len(melodies), np.int64)
        # A column keeps its number for good. `_order` lists those that have notes, left to right.
        self._order = np.arange(len(melodies[first]))
        self._counts = np.zeros((len(self._order), len(_LIKENESS)), np.float32)
        self._filled = np.zeros(len(self._order), np.float32)
        self._columns_made = len(self._order)
        self._rows: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._enter(first, self._order, self._traits(first, 0))

    def _traits(self, row: int, shift: int) -> np.ndarray:
        """Each note's value of each trait, as a row of `_LIKENESS`."""
        melody, beats = self._melodies[row], self._beats[row]
        traits = np.zeros((len(melody), 5), np.int64)
        traits[:, 0] = _FIRST_VALUES[0] + (melody.pitch + shift) % _PITCHES
        if melody.has_rhythm:
            steps = np.rint(_PER_DOUBLING * (self._lengths[row] - self._paces[row]))
            length = (steps + _LENGTHS // 2).clip(0, _LENGTHS - 1)
            traits[:, 1], traits[1:, 2] = _FIRST_VALUES[1] + length, _FIRST_VALUES[2] + length[:-1]
        if beats is not None:
            traits[:, 3] = _FIRST_VALUES[3] + beats
        traits[self._repeat_starts[row], 4] = _REPEAT_START
        return traits

    def _enter(self, row: int, columns: np.ndarray, traits: np.ndarray) -> None:
        self._counts[columns[:, None], traits] += 1
        self._filled[columns] += 1
        self._rows[row] = columns, traits

    def _path(self, traits: np.ndarray) -> tuple[float, np.ndarray]:
        # A column that few rows have counts for less, but enough for a rare strain to line up.
        filled, rows = self._filled[self._order], len(self._rows)
        counts = self._counts[self._order]
        gains = _LIKENESS[traits[:, :4]].sum(axis=1) @ counts.T
        gains /= np.sqrt(filled * rows)
        jumps = _jumps(traits[:, 4] == _REPEAT_START), _jumps(counts[:, _REPEAT_START] / filled)
        return best_path(gains, _SKIP * filled / np.float32(rows), _ADD, *jumps)

    def add(self, row: int, key: int) -> None:
        """Add a melody, moved by about `key` semitones unless another key suits it far better."""
        ours, first = self._melodies[row].pitch, self._melodies[self._first].pitch
        apart = np.array([first.mean() - ours.mean()])
        shift = in_octave(key, apart)
        total, path = self._path(self._traits(row, shift))
        if total < _FITS * min(len(ours), len(first)):
            for other in (in_octave(key + step, apart) for step in range(1, 12)):
                other_total, other_path = self._path(self._traits(row, other))
                if other_total > total + _JUMP:
                    total, path, shift = other_total - _JUMP, other_path, other
        self.shifts[row] = shift
        self._place(row, path)

    def revise(self, row: int) -> None:
        """Take a melody out, and lay it along all the others."""
        columns, traits = self._rows.pop(row)
        self._counts[columns[:, None], traits] -= 1
        self._filled[columns] -= 1
        self._order = self._order[self._filled[self._order] > 0]
        self._place(row, self._path(traits)[1])

    def _place(self, row: int, path: np.ndarray) -> None:
        """Give the notes that have no column new ones, just before that of the next note."""
        new = path < 0
        columns = self._order[path]
        if new.any():
            before = np.minimum.accumulate(np.where(new, len(self._order), path)[::-1])[::-1]
            columns[new] = self._new_columns(int(new.sum()))
            self._order = np.insert(self._order, before[new], columns[new])
        if row != self._first and self._first in self._rows:
            self._follow_first(row, columns)
        self._enter(row, columns, self._traits(row, self.shifts[row]))

    def _new_columns(self, count: int) -> np.ndarray:
        self._columns_made += count
        if self._columns_made > len(self._filled):
            self._counts = np.pad(self._counts, ((0, self._columns_made), (0, 0)))
            self._filled = np.pad(self._filled, (0, self._columns_made))
        return np.arange(self._columns_made - count, self._columns_made)

    def _follow_first(self, row: int, columns: np.ndarray) -> None:
        """Take the pace and the octave from the notes that stand under the first melody's."""
        above = np.full(self._columns_made, GAP)
        above[self._rows[self._first][0]] = np.arange(len(self._melodies[self._first]))
        if len(ours := np.flatnonzero(above[columns] != GAP)):
            theirs = above[columns[ours]]
            slower = np.sort(self._lengths[row][ours] - self._lengths[self._first][theirs])
            self._paces[row] = self._paces[self._first] + slower[len(ours) // 2]
            apart = self._melodies[self._first].pitch[theirs] - self._melodies[row].pitch[ours]
            self.shifts[row] = in_octave(int(self.shifts[row]), apart)

    def notes(self) -> np.ndarray:
        """As `Alignment.notes`."""
        place = np.zeros(self._columns_made, np.int64)
        place[self._order] = np.arange(len(self._order))
        notes = np.full((len(self._melodies), len(self._order)), GAP)
        for row, (columns, _) in self._rows.items():
            notes[row, place[columns]] = np.arange(len(columns))
        return notes
