"""Melodies as the alignment sees them: without ornaments, and with features for notes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Arrays, Batch, frozen, offsets_of, ranges
from mirex_sms.measures.align.features import EDGES, FEATURES, PITCH_FEATURES, REPEATED, describe
from mirex_sms.measures.align.kernels.exact import TOLERANCE
from mirex_sms.measures.align.kernels.ornaments import plain_notes
from mirex_sms.melody import Melody

PART = "align-notes"


class Notes(NamedTuple):
    """A view of some melodies' packed notes. The other arrays have one entry a melody."""

    packed: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    """Each melody's part of `packed`; the view shows `lengths` notes of it."""
    lengths: np.ndarray
    folded_lengths: np.ndarray
    fold: np.ndarray
    """Whether the second playing of a section is passed over."""
    profiles: np.ndarray
    has_rhythm: np.ndarray

    @staticmethod
    def of(batch: Batch, rows: np.ndarray | None = None, octaves: bool = True) -> "Notes":
        """The melodies `rows` of a batch, by default all, in that order.

        Without `octaves`, they are as if only the names of their notes were known.
        """
        rows = np.arange(len(batch)) if rows is None else rows
        part = notes_part(batch)
        starts, stops = part["offsets"][rows], part["offsets"][rows + 1]
        lengths = stops - starts, part["folded_lengths"][rows].astype(np.int64)
        others = part["profiles"].take(rows, axis=0), batch.has_rhythm[rows]
        packed = (part if octaves else batch.part(f"{PART}-no-octaves", _without_octaves))["packed"]
        return Notes(packed, starts, stops, *lengths, np.zeros(len(rows), bool), *others)

    @staticmethod
    def joined(pieces: Sequence["Notes"]) -> "Notes":
        """A copy of what the pieces show, one after another."""
        packed = frozen({"packed": np.concatenate([piece.flat()[0] for piece in pieces])})["packed"]
        lengths, _, *rest = map(np.concatenate, zip(*(piece[3:] for piece in pieces), strict=True))
        offsets = offsets_of(lengths)
        folded = _folded_lengths(packed, offsets).astype(np.int64)
        return Notes(packed, offsets[:-1], offsets[1:], lengths, folded, *rest)

    def take(self, places: np.ndarray) -> "Notes":
        """The melodies at `places`."""
        return Notes(self.packed, *(column.take(places, axis=0) for column in self[1:]))

    def folded(self, longer_than: int = 0) -> "Notes":
        """With each repeated section played once, in the melodies that are that long."""
        fold = self.fold | (self.lengths > longer_than)
        return self._replace(fold=fold, lengths=np.where(fold, self.folded_lengths, self.lengths))

    def cut(self, length: int) -> "Notes":
        """The first `length` notes of each melody."""
        return self._replace(
            lengths=np.minimum(self.lengths, length),
            folded_lengths=np.minimum(self.folded_lengths, length),
        )

    def indices(self) -> np.ndarray:
        """Where in `packed` the notes are."""
        if not self.fold.any():
            return ranges(self.starts, self.lengths)
        sizes = self.stops - self.starts
        stored = ranges(self.starts, sizes)
        shown = np.flatnonzero((self.packed[stored, 0] < REPEATED) | ~self.fold.repeat(sizes))
        firsts = shown.searchsorted(offsets_of(sizes)[:-1])
        return stored[shown[ranges(firsts, self.lengths)]]

    def flat(self) -> tuple[np.ndarray, np.ndarray]:
        """The packed notes end to end, and the melodies' offsets among them."""
        if len(self.starts) == 1 and not self.fold[0]:  # as most queries are
            return self.packed[self.starts[0] :][: self.lengths[0]], np.array([0, self.lengths[0]])
        return self.packed.take(self.indices(), axis=0), offsets_of(self.lengths)


def levels(packed: np.ndarray) -> np.ndarray:
    """Each note's level of each feature, shape (notes, features)."""
    halves = 1 + np.arange(FEATURES)
    return packed[:, halves // 2] >> 4 * (halves % 2) & 7


def _folded_lengths(packed: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.add.reduceat(packed[:, 0] < REPEATED, offsets[:-1], dtype=np.int32)


def notes_part(batch: Batch) -> Arrays:
    """`packed` notes and their `offsets`; each melody's `profiles`, `folded_lengths`, `first`."""
    return batch.part(PART, _build)


def plain_lengths(batch: Batch) -> np.ndarray:
    """Each note's time to the next once ornaments are gone, or -1 if it goes with them."""
    return plain_notes(batch.offsets, batch.pitch, batch.onset, batch.duration)


def _build(batch: Batch) -> Arrays:
    lengths = plain_lengths(batch)
    kept = lengths >= 0
    offsets = offsets_of(np.add.reduceat(kept, batch.offsets[:-1], dtype=np.int64))
    pitch = batch.pitch[kept]
    packed, profiles = describe(offsets, pitch, lengths[kept])
    return {
        "packed": packed,
        "offsets": offsets,
        "profiles": profiles,
        "folded_lengths": _folded_lengths(packed, offsets),
        "first": pitch[offsets[:-1]],
    }


def _without_octaves(batch: Batch) -> Arrays:
    """Each step is taken the nearer way round, and all notes are equally high."""
    part = notes_part(batch)
    packed, offsets = part["packed"].copy(), part["offsets"]
    classes = (packed[:, 0] & 15).astype(np.int8)
    nearest = np.searchsorted(EDGES[1], (np.arange(12) + 5) % 12 - 5).astype(np.uint8)
    step_in = nearest[np.diff(classes, prepend=classes[:1]) % 12]
    step_in[offsets[:-1]] = nearest[0]
    for name, level in (("step in", step_in), ("step out", np.roll(step_in, -1)), ("height", 3)):
        byte, upper = divmod(1 + PITCH_FEATURES.index(name), 2)
        packed[:, byte] = packed[:, byte] & (15 if upper else 240) | level << 4 * upper
    return {"packed": packed}


def is_even(query: Melody) -> bool:
    """Whether all notes are equally long, as when only the pitches were entered into a file."""
    gaps = np.diff(query.onset)
    return len(gaps) == 0 or bool(np.ptp(gaps) <= TOLERANCE * gaps[0])
