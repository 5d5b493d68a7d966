"""Drawing a shortlist from the sketches. docs/methods/shortlist.md explains it."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mirex_sms.batch import Batch, frozen, gather, offsets_of
from mirex_sms.measures.align import lines, notes
from mirex_sms.measures.align.kernels.sweep import copy_runs
from mirex_sms.measures.align.sketch import WINDOW, Probe
from mirex_sms.measures.base import Measure
from mirex_sms.measures.corpus import Corpus, Span, best_places, positions_of
from mirex_sms.melody import Melody
from mirex_sms.threads import map_threads

_SEED_CANDIDATES = 200  # of the highest estimates, among which the measure picks the seed
_SEED_WEIGHT = 3  # against the query's 1
_SEED_NOTES = 3 * WINDOW  # or finding a symphony would cost a search with all of it
_UNSEEDED = 5  # one place in so many is filled by the query alone
_TEXTURES = 0.75  # of their share of the places go to pieces for a line within their chords
_POOL = 12  # times as many melodies as the list holds are swept with the seed
_POOL_PAYS = 4  # in a collection that is so many times larger still
_MUCH_LONGER = 1.5  # than the query; then the seed's opening helps to choose those
_SAMPLED = 61  # one value in so many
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
        self.bounds = offsets_of([len(span.rows) for span in self.spans])
        self.barred = np.flatnonzero([] if allowed is None else ~allowed[positions_of(self.spans)])
        self.timed = None
        """Which melodies have rhythm, unless all do."""
        if not all(span.batch.has_rhythm.all() for span in self.spans):
            self.timed = np.concatenate([span.batch.has_rhythm[span.rows] for span in self.spans])

    def choose(self, query: Melody, size: int, seeded: bool) -> list[Span]:
        """The melodies that contain the query, which outrank all others, and the likeliest.

        If `seeded`, most of those are chosen for also resembling the best hit.
        """
        probe = self.probe(query)
        contained = self._everywhere(probe.contained)
        contained[self.barred] = False
        exact = np.flatnonzero(contained)
        if len(exact) >= size:
            best = self.measure.rank(self.corpus, query, self._spans_of(exact), size, self.threads)
            return compact(self.corpus, self.corpus.spans(best.position))

        estimate = self._everywhere(probe.estimate)
        estimate[self.barred] = estimate[exact] = -np.inf
        inner = self._by_texture(probe, estimate, size - len(exact))
        estimate[inner] = -np.inf
        room = size - len(exact) - len(inner)
        outer = self._first(estimate, -(-room // _UNSEEDED) if seeded else room)
        found = np.concatenate([exact, inner, outer])
        if len(found) < size:
            estimate[found] = -np.inf
            likeliest = np.concatenate([exact, inner[:_SEED_CANDIDATES], outer[:_SEED_CANDIDATES]])
            if (seed := self._seed(query, likeliest)) is not None:
                self._add_seed(estimate, query, seed, size)
            found = np.append(found, self._first(estimate, size - len(found)))
        return compact(self.corpus, self._spans_of(np.sort(found)))

    def _by_texture(self, probe: Prober, estimate: np.ndarray, room: int) -> np.ndarray:
        """The pieces that are likeliest to have the query under their top lines."""
        polyphonic = any(span.batch.textures for span in self.spans)
        if not (polyphonic and isinstance(probe, Probe) and probe.follows_lines):
            return np.zeros(0, np.int64)
        query = probe.query
        totals = self._end_to_end(lambda s: lines.estimate(query, s.batch)[s.rows], self.spans)
        totals[estimate < 0] = -1
        share = int(np.sum(totals >= 0)) / max(int(np.sum(estimate >= 0)), 1)
        count = min(math.ceil(_TEXTURES * share * room), room - 1)
        return self._first(totals, count) if count else np.zeros(0, np.int64)

    def _seed(self, query: Melody, numbers: np.ndarray) -> Melody | None:
        """The best hit that has more to show than the query itself."""
        spans = compact(self.corpus, self._spans_of(np.sort(numbers)))
        best = self.measure.rank(self.corpus, query, spans, None)
        others = best.position[best.score < 1]
        return self.corpus.melody(others[0]).excerpt(0, _SEED_NOTES) if len(others) else None

    def _add_seed(self, estimate: np.ndarray, query: Melody, seed: Melody, size: int) -> None:
        """Give the seed its say in the estimates. Where that pays, it sweeps only the likeliest."""
        probe, allowed = self.probe(seed), len(estimate) - len(self.barred)
        estimate /= _SEED_WEIGHT
        if not isinstance(probe, Probe) or allowed < _POOL_PAYS * _POOL * size:
            estimate += self._everywhere(probe.estimate)
            return
        openings = np.zeros(len(estimate), np.float32)
        if len(seed) > _MUCH_LONGER * len(query):  # its variants need not resemble the query at all
            openings = self._everywhere(probe.estimate_openings)
        pool = self._likeliest(estimate + openings, _POOL * size)

        def of_span(span: Span) -> np.ndarray:
            values = probe.estimate(span.batch, span.rows)
            if voices := span.batch.other_voices:
                inner = probe.estimate(voices.batch, voices.rows_of(span.rows))
                having, best = voices.best(span.rows, inner)
                values[having] = np.maximum(values[having], inner[best])
            return values

        total = estimate[pool] + openings[pool] / _SEED_WEIGHT
        total += self._end_to_end(of_span, self._spans_of(pool))
        estimate[:] = -np.inf
        estimate[pool] = total

    def _everywhere(self, values_of: Callable[[Batch], np.ndarray]) -> np.ndarray:
        def of_span(span: Span) -> np.ndarray:
            values = values_of(span.batch)
            if voices := span.batch.other_voices:  # a piece is as likely as its best voice
                inner = values_of(voices.batch)
                rows = np.flatnonzero(np.diff(voices.first))
                highest = np.maximum.reduceat(inner, voices.first[rows])
                values[rows] = np.maximum(values[rows], highest)
            return values if len(values) == len(span.rows) else values[span.rows]

        return self._end_to_end(of_span, self.spans)

    def _end_to_end(self, of_span: Callable[[Span], np.ndarray], spans: list[Span]) -> np.ndarray:
        return np.concatenate(list(map_threads(of_span, spans, min(self.threads, len(spans)))))

    def _spans_of(self, numbers: np.ndarray) -> list[Span]:
        """The melodies with those ascending numbers."""
        cuts = numbers.searchsorted(self.bounds)
        return [
            self.spans[n].take(numbers[cuts[n] : cuts[n + 1]] - self.bounds[n])
            for n in np.flatnonzero(np.diff(cuts))
        ]

    def _likeliest(self, estimate: np.ndarray, count: int) -> np.ndarray:
        """The `count` highest with rhythm and without, and those that tie with them, by number."""
        if self.timed is None:
            return highest(estimate, count)
        kinds = (np.where(kind, estimate, -np.inf) for kind in (self.timed, ~self.timed))
        return np.sort(np.concatenate([highest(kind, count) for kind in kinds]))

    def _first(self, estimate: np.ndarray, count: int) -> np.ndarray:
        """The `count` highest, in order."""
        if not len(numbers := self._likeliest(estimate, count)):
            return numbers
        positions = positions_of(self._spans_of(numbers))
        numbers = numbers[best_places(positions, estimate[numbers], None)]
        if self.timed is None:
            return numbers[:count]
        # Melodies without rhythm get lower estimates than their due, so the two kinds take turns.
        timed = self.timed[numbers]
        turns = np.where(timed, timed.cumsum(), (~timed).cumsum())
        return numbers[np.lexsort((~timed, turns))[:count]]


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` highest values and their equals, without negative ones.

    A sample says how high they are at least, so most values are only compared once.
    """
    sample, rank = values[::_SAMPLED], count * 5 // 4 // _SAMPLED + 16
    guess = max(np.partition(sample, -rank)[-rank], 0) if rank < len(sample) else 0
    places = np.flatnonzero(values >= guess)
    if len(places) < count and guess:
        places = np.flatnonzero(values >= 0)
    if len(places) <= count:
        return places
    values = values[places]
    return places[values >= np.partition(values, -count)[-count]]


def compact(corpus: Corpus, spans: list[Span]) -> list[Span]:
    """Melodies that are thinly spread go into one batch, to pay a scan's fixed costs once."""
    polyphonic = any(span.batch.textures for span in spans)
    if polyphonic or len(spans) < 4 or sum(len(span.rows) for span in spans) > _SPARSE * len(spans):
        return spans
    positions = positions_of(spans)
    batch = _joined(spans, lambda row: corpus.melody(positions[row]))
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
