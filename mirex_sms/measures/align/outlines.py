"""How alike whole tunes are, at a fraction of the cost of a search."""

from collections.abc import Iterator, Sequence

import numpy as np

from mirex_sms.batch import offsets_of
from mirex_sms.measures.align.model import OPENING
from mirex_sms.measures.align.notes import Notes
from mirex_sms.measures.align.weights import Weights
from mirex_sms.measures.corpus import Span

LONG = 256  # notes; a longer melody may change key, so its profile says little about a passage
_SONG = 96  # notes; up to here a repeat may be a phrase, which variants have as well


def outline(span: Span, incipit: bool) -> Notes:
    """Long melodies folded, and then cut short."""
    return Notes.of(span.batch, span.rows).folded(_SONG).cut(OPENING if incipit else LONG)


class Outlines:
    """The melodies of some spans, numbered as the spans list them."""

    def __init__(self, spans: Sequence[Span], weights: Weights, incipit: bool) -> None:
        self._pieces = [outline(span, incipit) for span in spans]
        self._firsts = offsets_of([len(span.rows) for span in spans])
        self._weights, self._tries = weights, 3 if incipit else 1

    def resemblance(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """From 0 to 1: a row for each of the numbers `ours`, and a column for each of `theirs`."""
        places, pieces = zip(*self._by_span(ours), strict=True)
        queries = pieces[0]
        if pieces[1:]:
            queries = Notes.joined(pieces).take(np.argsort(np.concatenate(places)))
        found = np.empty((len(ours), len(theirs)))
        for columns, melodies in self._by_span(theirs):
            timed = queries.has_rhythm[:, None] & melodies.has_rhythm
            for kind, pairs in (("tune", timed), ("tune without rhythm", ~timed)):
                if pairs.any():
                    aligned = self._weights.model(kind).align(queries, melodies, self._tries)
                    alike = aligned.similarity(symmetric=True)
                    found[:, columns] = np.where(pairs, alike, found[:, columns])
        return found

    def _by_span(self, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, Notes]]:
        for piece, first, stop in zip(self._pieces, self._firsts, self._firsts[1:], strict=False):
            if len(places := np.flatnonzero((first <= numbers) & (numbers < stop))):
                yield places, piece.take(numbers[places] - first)
