"""How alike chosen pairs of whole tunes are, without the fixed cost of a search for each."""

from collections.abc import Sequence

import numpy as np

from mirex_sms.batch import Batch, frozen, offsets_of
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.kernels.pairs import align_pairs
from mirex_sms.measures.align.model import bent
from mirex_sms.measures.align.notes import Notes
from mirex_sms.measures.align.outlines import outline
from mirex_sms.measures.align.strains import reconsidered
from mirex_sms.measures.corpus import Span, positions_of

_PROMISING = 0.2  # the resemblance from which two tunes are also tried without their repeats
# The second look at strains costs several alignments, and has little to say about a song, or
# about tunes that are close as they are written.
_STRAINS_ABOVE, _STRAINS_BELOW, _STRAINS_FROM_NOTES = 0.25, 0.7, 80


class Resemblances:
    """For pairs of the spans' positions, which are all from 0 up. The longer tune comes first.

    As `Outlines.resemblance`, but in a second key, folded too, and with the second look that a
    search takes at strains.
    """

    def __init__(self, align: Align, spans: Sequence[Span]) -> None:
        self._align = align
        pieces = [outline(span, align.incipit) for span in spans]
        bases = offsets_of([len(piece.packed) for piece in pieces])
        moved = [
            piece._replace(starts=piece.starts + base, stops=piece.stops + base)[1:]
            for piece, base in zip(pieces, bases, strict=False)
        ]
        packed = frozen({"packed": np.concatenate([piece.packed for piece in pieces])})["packed"]
        notes = Notes(packed, *map(np.concatenate, zip(*moved, strict=True)))
        self._notes = notes.take(np.argsort(positions_of(spans)))
        self._folded = self._notes.folded()

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        found, shifts = self._aligned(self._notes, first, second)
        repeats = self._folded.lengths[first] < self._notes.lengths[first]
        repeats |= self._folded.lengths[second] < self._notes.lengths[second]
        again = np.flatnonzero(repeats & (found > _PROMISING))
        folded, folded_shifts = self._aligned(self._folded, first[again], second[again])
        better = folded > found[again]
        found[again[better]], shifts[again[better]] = folded[better], folded_shifts[better]

        model, notes = self._align.fitted.model("fragment without rhythm"), self._folded
        is_long = notes.lengths[first] >= _STRAINS_FROM_NOTES
        promising = np.flatnonzero(is_long & (found > _STRAINS_ABOVE) & (found < _STRAINS_BELOW))
        for pairs in np.split(promising, 1 + np.flatnonzero(np.diff(first[promising]))):
            if len(pairs):
                tunes = notes.take(first[pairs[:1]]), notes.take(second[pairs])
                found[pairs] = reconsidered(model, *tunes, found[pairs], shifts[pairs])
        return found

    def _aligned(
        self, notes: Notes, first: np.ndarray, second: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's resemblance in written order, and its shift."""
        found, shifts = np.zeros(len(first)), np.zeros(len(first), np.int64)
        timed = notes.has_rhythm[first] & notes.has_rhythm[second]
        for kind, pairs in (("tune", timed), ("tune without rhythm", ~timed)):
            if pairs.any():
                model = self._align.fitted.model(kind)
                share, shifts[pairs] = align_pairs(
                    first[pairs],
                    second[pairs],
                    notes.packed,
                    notes.starts,
                    notes.lengths,
                    notes.fold,
                    notes.profiles,
                    model.by_byte,
                    model.costs,
                    3 if self._align.incipit else 2,
                )
                found[pairs] = bent(share, model.odds)
        return found, shifts


def resemblance_matrix(align: Align, batch: Batch) -> np.ndarray:
    """`Resemblances` for all pairs of a batch, with ones on the diagonal."""
    rows, found = np.arange(len(batch)), np.eye(len(batch))
    longest_last = np.argsort(batch.lengths(rows), kind="stable")
    first, second = (longest_last[side] for side in np.tril_indices(len(rows), -1))
    resemblances = Resemblances(align, [Span(batch, rows, rows)])
    found[first, second] = found[second, first] = resemblances(first, second)
    return found
