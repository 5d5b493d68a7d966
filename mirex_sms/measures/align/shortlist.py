"""Drawing a shortlist from the sketches. docs/scale.md explains it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mirex_sms.batch import Batch, frozen, gather, offsets_of
from mirex_sms.measures.align import notes
from mirex_sms.measures.align.kernels.sweep import copy_runs
from mirex_sms.measures.align.sketch import WINDOW
from mirex_sms.measures.base import Measure
from mirex_sms.measures.corpus import Corpus, Span, best_places, positions_of
from mirex_sms.melody import Melody
from mirex_sms.threads import map_threads

_SEED_CANDIDATES = 200  # of the highest estimates, among which the measure picks the seed
_SEED_WEIGHT = 3  # against the query's 1
_SEED_NOTES = 3 * WINDOW  # or finding a symphony would cost a search with all of it
_UNSEEDED = 5  # one place in so many is filled by the query alone
_SPARSE = 2_000  # melodies a batch; more fill a scan of their own well enough

_Run = tuple[np.ndarray, np.ndarray]  # where some melodies start, and where they stop


class Prober(Protocol):
    """A query as it is held against whole batches: a `sketch.Probe`, or a recording's `Skim`."""

    def estimate(self, batch: Batch) -> np.ndarray: ...

    def contained(self, batch: Batch) -> np.ndarray: ...


class Chooser:
    """Finds the likeliest of the allowed melodies, which it numbers as the spans list them."""

    def __init__(
        self,
        corpus: Corpus,
        measure: Measure,
        probe: Callable[[Melody], Prober],
        allowed: np.ndarray | None,
        threads: int,
    ) -> None:
        self.corpus, self.measure, self.probe, self.threads = corpus, measure, probe, threads
        self.spans = corpus.spans()
        self.position = positions_of(self.spans)
        self.barred = np.flatnonzero([] if allowed is None else ~allowed[self.position])

    def choose(self, query: Melody, size: int, seeded: bool) -> list[Span]:
        """The melodies that contain the query, which outrank all others, and the likeliest.

        If `seeded`, most of those are chosen for also resembling the best hit.
        """
        probe = self.probe(query)
        contained = self._everywhere(probe.contained)
        contained[self.barred] = False
        exact = np.flatnonzero(contained)
        if len(exact) >= size:
            spans = self.corpus.spans(self.position[exact])
            best = self.measure.rank(self.corpus, query, spans, size, self.threads)
            return self._compact(best.position)

        estimate = self._everywhere(probe.estimate)
        room = size - len(exact)
        found = self._extended(exact, estimate, -(-room // _UNSEEDED) if seeded else room)
        if len(found) < size:
            if (seed := self._seed(query, found[: len(exact) + _SEED_CANDIDATES])) is not None:
                estimate /= _SEED_WEIGHT
                estimate += self._everywhere(self.probe(seed).estimate)
            found = self._extended(found, estimate, size - len(found))
        return self._compact(self.position[found])

    def _everywhere(self, values_of: Callable[[Batch], np.ndarray]) -> np.ndarray:
        def of_span(span: Span) -> np.ndarray:
            values = values_of(span.batch)
            if voices := span.batch.other_voices:  # a piece is as likely as its best voice
                inner = values_of(voices.batch)
                rows = np.flatnonzero(np.diff(voices.first))
                highest = np.maximum.reduceat(inner, voices.first[rows])
                values[rows] = np.maximum(values[rows], highest)
            return values if len(values) == len(span.rows) else values[span.rows]

        threads = min(self.threads, len(self.spans))
        return np.concatenate(list(map_threads(of_span, self.spans, threads)))

    def _seed(self, query: Melody, numbers: np.ndarray) -> Melody | None:
        """The best hit that has more to show than the query itself."""
        best = self.measure.rank(self.corpus, query, self._compact(self.position[numbers]), None)
        others = best.position[best.score < 1]
        return self.corpus.melody(others[0]).excerpt(0, _SEED_NOTES) if len(others) else None

    def _extended(self, numbers: np.ndarray, estimate: np.ndarray, count: int) -> np.ndarray:
        """`numbers`, and then the `count` others with the highest estimates, in order."""
        estimate[self.barred] = estimate[numbers] = -np.inf
        if all(span.batch.has_rhythm.all() for span in self.spans):
            return np.append(numbers, self._highest(estimate, count))
        # Melodies without rhythm get lower estimates than their due, so the two kinds take turns.
        timed = np.concatenate([span.batch.has_rhythm[span.rows] for span in self.spans])
        kinds = [
            self._highest(np.where(kind, estimate, -np.inf), count) for kind in (timed, ~timed)
        ]
        turns = np.concatenate([np.arange(len(kind)) for kind in kinds])
        return np.append(numbers, np.concatenate(kinds)[np.argsort(turns, kind="stable")[:count]])

    def _highest(self, estimate: np.ndarray, count: int) -> np.ndarray:
        places = best_places(self.position, estimate, count)
        return places[estimate[places] >= 0]

    def _compact(self, positions: np.ndarray) -> list[Span]:
        """Melodies that are thinly spread go into one batch, to pay a scan's fixed costs once."""
        spans = self.corpus.spans(positions)
        polyphonic = any(span.batch.textures for span in spans)
        if polyphonic or len(spans) < 4 or len(positions) > _SPARSE * len(spans):
            return spans
        positions = positions_of(spans)
        batch = _joined(spans, lambda row: self.corpus.melody(positions[row]))
        return [Span(batch, np.arange(len(positions)), positions)]


def _joined(spans: Sequence[Span], melody: Callable[[int], Melody]) -> Batch:
    """A copy of the spans' melodies, with their features, which would take longer to rebuild."""

    def by_melody(columns: list[np.ndarray]) -> np.ndarray:
        pairs = zip(columns, spans, strict=True)
        return np.concatenate([column.take(span.rows, axis=0) for column, span in pairs])

    def runs_of(offsets: list[np.ndarray]) -> tuple[list[_Run], np.ndarray]:
        runs = [(at[span.rows], at[span.rows + 1]) for at, span in zip(offsets, spans, strict=True)]
        return runs, offsets_of(np.concatenate([stops - starts for starts, stops in runs]))

    def by_note(columns: list[np.ndarray], runs: list[_Run], notes: int) -> np.ndarray:
        copy = np.empty((notes, *columns[0].shape[1:]), columns[0].dtype)
        target, done = copy.reshape(-1).view(np.uint8), 0
        for column, run in zip(columns, runs, strict=True):
            done = copy_runs(column.reshape(-1).view(np.uint8), *run, copy.strides[0], target, done)
        return copy

    runs, offsets = runs_of([span.batch.offsets for span in spans])
    arrays = {"offsets": offsets, "has_rhythm": by_melody([s.batch.has_rhythm for s in spans])}
    for name in ("pitch", "onset"):
        arrays[name] = by_note([getattr(span.batch, name) for span in spans], runs, offsets[-1])
    parts = [notes.notes_part(span.batch) for span in spans]
    runs, offsets = runs_of([part["offsets"] for part in parts])
    packed = by_note([part["packed"] for part in parts], runs, offsets[-1])
    features = {"offsets": offsets, "packed": packed}
    for name in ("profiles", "folded_lengths", "first"):
        features[name] = by_melody([part[name] for part in parts])
    return Batch(arrays, melody, {notes.PART: frozen(features)}, _Durations(spans))


class _Durations:
    """Those of the spans' melodies, end to end, which are copied only if a measure reads them."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans

    @cached_property
    def _copy(self) -> np.ndarray:
        pieces = [batch.durations[gather(batch.offsets, rows)[0]] for batch, rows, _ in self.spans]
        return np.concatenate(pieces)

    def __getitem__(self, notes: Any) -> np.ndarray:
        return self._copy[notes]
