"""The measure `align`, and in this package all of the ranking. docs/ranking.md explains it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.errors import QueryError
from mirex_sms.measures.align import lines, sketch
from mirex_sms.measures.align.chance import Chance, sample_of, share_containing
from mirex_sms.measures.align.kernels.exact import occurrences
from mirex_sms.measures.align.model import EXACT, FRAGMENT, OPENING, Model
from mirex_sms.measures.align.notes import Notes, is_even, notes_part, plain_lengths
from mirex_sms.measures.align.outlines import LONG
from mirex_sms.measures.align.shortlist import Chooser, Prober, compact
from mirex_sms.measures.align.strains import reconsidered
from mirex_sms.measures.align.weights import Weights, built_in_weights, read_weights
from mirex_sms.measures.base import Located, Measure, Scores, parameter
from mirex_sms.measures.corpus import Corpus, Ranking, Span, positions_of, select
from mirex_sms.measures.registry import register
from mirex_sms.melody import Melody

if TYPE_CHECKING:
    from mirex_sms.measures.align.sung import Hearing

LONGEST_QUERY = 20_000
UPBEAT = 2  # notes that may come before an opening that is still exact
_PROBED = 32  # melodies of a shortlist, which show whether relatives crowd it
_MOST_TRACED = 2 * 10**8  # pairs of notes, a byte each


class _Best(NamedTuple):
    similarity: np.ndarray
    shift: np.ndarray
    folded: np.ndarray
    timed: np.ndarray


@register
@dataclass(frozen=True)
class Align(Measure):
    """Aligns pitch, rhythm and accent, for whole tunes and fragments, in any key and tempo."""

    name = "align"
    exact_above = EXACT
    incipit: bool = parameter(False, "compare openings only")
    weights: str = parameter("", "a file from `mirex-sms fit`", file=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.fitted  # read now, so that it travels with the measure and cannot change under it

    @cached_property
    def _from_file(self) -> Weights:
        return read_weights(self.weights)

    @property
    def fitted(self) -> Weights:
        """The weights that it uses."""
        return self._from_file if self.weights else built_in_weights()

    @property
    def files_digest(self) -> str:
        return self.fitted.digest() if self.weights else ""

    def check(self, query: Melody) -> None:
        super().check(query)
        self._query_notes(query)

    def hearing(self, query: Melody) -> "Hearing | None":
        """If the query is a recording, what matches its curve in place of its notes."""
        if query.curve is None:
            return None
        from mirex_sms.measures.align.sung import Hearing

        return Hearing.of(query, self.incipit)

    def scan(self, query: Melody, batch: Batch, rows: np.ndarray, k: int | None = None) -> Scores:
        if hearing := self.hearing(query):
            return hearing.scan(batch, rows)
        best = self._best(query, Notes.of(batch, rows, query.has_octaves))
        firsts = notes_part(batch)["first"][rows], notes_part(Batch.alone(query))["first"]
        score, shift = EXACT * best.similarity, best.shift + firsts[0] - firsts[1]
        at = self.occurrences(query, batch, rows)
        if len(exact := np.flatnonzero(at >= 0)):
            starts, stops = batch.offsets[rows[exact]], batch.offsets[rows[exact] + 1]
            covered = 1 if self.incipit else len(query) / (stops - starts)
            score[exact] = _exact_score(covered, at[exact])
            shift[exact] = batch.pitch[starts + at[exact]].astype(np.int64) - query.pitch[0]
        return Scores(score, (shift % 12 * query.has_pitch).astype(np.int8))

    def scan_pieces(
        self, query: Melody, batch: Batch, rows: np.ndarray, k: int | None = None
    ) -> Scores:
        found = super().scan_pieces(query, batch, rows, k)
        if not (batch.textures and self._through_chords(query)):
            return found
        return found.raised(rows, batch.textures, partial(self._scan_chords, query, batch))

    def _scan_chords(self, query: Melody, batch: Batch, rows: np.ndarray) -> Scores:
        by_notes = partial(lines.scan, query, batch, _exact_score)
        if hearing := self.hearing(query):
            return hearing.scan_chords(batch, by_notes, rows)
        return by_notes(rows)

    def locate(self, query: Melody, piece: Melody) -> Located:
        located = super().locate(query, piece)
        if not (piece.polyphony and self._through_chords(query)):
            return located
        batch, row = Batch.of([piece]), np.zeros(1, np.int64)
        through = self._scan_chords(query, batch, row).score[0]
        if through <= self.scan(query, Batch.alone(located.melody), row).score[0]:
            return located
        hearing = self.hearing(query)
        pairs = (
            hearing.matched_in_chords(batch, through) if hearing else lines.matched(query, batch)
        )
        return Located("merged", piece.line("merged"), pairs)

    def _through_chords(self, query: Melody) -> bool:
        return not self.incipit and lines.can_follow(query)

    def occurrences(self, query: Melody, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """The note at which each melody first has the query exactly, in any key and tempo, or -1.

        Only what both sides have is compared: rhythm, pitches, their names, or directions.
        """
        ours, starts = Batch.alone(query), batch.offsets[rows]
        length, lengths = len(query), batch.offsets[rows + 1] - starts
        if self.incipit:
            length = min(length, OPENING)
            lengths = np.minimum(lengths, length + UPBEAT)
        return occurrences(
            ours.pitch[:length],
            ours.onset[:length],
            batch.pitch,
            batch.onset,
            starts,
            lengths,
            batch.has_rhythm[rows] & query.has_rhythm,
            127 * query.has_octaves if query.has_pitch else 1,
        )

    def matched(self, query: Melody, melody: Melody) -> np.ndarray | None:
        if hearing := self.hearing(query):
            return hearing.matched(melody)
        batch, row = Batch.of([melody]), np.zeros(1, np.int64)
        if (at := self.occurrences(query, batch, row)[0]) >= 0:
            notes = np.arange(min(len(query), OPENING) if self.incipit else len(query))
            return np.column_stack([notes, notes + at])
        ours = self._query_notes(query)
        theirs = self._compared(query, Notes.of(batch, octaves=query.has_octaves))
        if ours.lengths[0] * theirs.lengths[0] > _MOST_TRACED:
            return None
        best = self._best(query, theirs)
        model = self._model_for(query, bool(best.timed[0]))
        if best.folded[0]:
            ours, theirs = ours.folded(), theirs.folded()
        pairs = model.path(ours, theirs, int(best.shift[0]))
        written = [np.flatnonzero(plain_lengths(side) >= 0) for side in (Batch.alone(query), batch)]
        return np.column_stack([written[0][pairs[:, 0] + ours.starts[0]], written[1][pairs[:, 1]]])

    @property
    def shortlist_part(self) -> tuple[str, Callable[[Batch], Arrays]]:
        return sketch.PART, sketch.build

    def candidates(
        self,
        corpus: Corpus,
        query: Melody,
        size: int,
        allowed: np.ndarray | None,
        threads: int,
        with_relatives: bool = False,
    ) -> list[Span]:
        chooser = Chooser(corpus, self, self.probe, allowed, threads)
        return chooser.choose(query, size, with_relatives and query.curve is None)

    def probe(self, query: Melody) -> Prober:
        """The query as the shortlist holds it against the collection."""
        if hearing := self.hearing(query):
            return hearing.skim()
        return sketch.Probe(query, self.fitted.sketch, self.incipit, self.occurrences)

    def containing(self, corpus: Corpus, query: Melody) -> np.ndarray:
        probe, found = self.probe(query), []
        for batch, rows, positions in corpus.spans():
            exact = probe.contained(batch)[rows]
            if batch.textures and (thick := np.diff(batch.textures.first)[rows] > 0).any():
                exact[thick] = self.scan_pieces(query, batch, rows[thick]).score > EXACT
            found.append(positions[exact])
        return np.unique(np.concatenate(found))

    def chance(self, query: Melody, sample: np.ndarray) -> Chance:
        """What chance gives, from the scores of a fair sample of the collection."""
        if hearing := self.hearing(query):
            return Chance.of(sample, hearing.usual_chance)
        notes = _plain_length(query)
        guess = Chance.usual(min(notes, OPENING) if self.incipit else notes, query.has_pitch)
        return Chance.of(sample, guess)

    def is_crowded(self, corpus: Corpus, query: Melody, shortlist: Sequence[Span]) -> bool:
        positions = np.sort(positions_of(shortlist))
        some = select(shortlist, positions[:: -(-len(positions) // _PROBED)])
        scores = self.scan_spans(query, some).score
        rare = self.chance(query, np.zeros(0)).score_for(len(positions) / 100, len(corpus))
        return bool(np.mean((scores > rare) & (scores <= EXACT)) > 0.5)

    def sample_scores(self, corpus: Corpus, query: Melody, known: Ranking) -> np.ndarray:
        """The scores of a fair sample of the collection. Those `known` are not scanned again."""
        sample = sample_of(corpus)
        wanted = np.zeros(len(corpus), np.bool_)
        wanted[sample] = True
        scores = known.score[wanted[known.position]]
        wanted[known.position] = False
        if len(missing := sample[wanted[sample]]) > 1 or not len(scores):  # not just the query
            more = self.scan_spans(query, compact(corpus, corpus.spans(missing)))
            return np.append(scores, more.score)
        return scores

    def expect(
        self, corpus: Corpus, query: Melody, scores: np.ndarray, sample: np.ndarray | None = None
    ) -> np.ndarray:
        if sample is None:
            sample = self.sample_scores(corpus, query, Ranking.empty())
        chance = self.chance(query, sample)
        if query.curve is not None:
            return chance.expect(scores, len(corpus))
        spans = corpus.spans(positions := sample_of(corpus))

        def count(passage: Melody) -> int:
            found = [s.positions[self.occurrences(passage, s.batch, s.rows) >= 0] for s in spans]
            return len(np.unique(np.concatenate(found)))

        compared = query.excerpt(0, OPENING) if self.incipit else query
        exact = len(corpus) * share_containing(compared, count, len(positions))
        inexact = np.maximum(chance.expect(scores, len(corpus)), exact)
        return np.where(scores > EXACT, exact, inexact)

    def _model_for(self, query: Melody, timed: bool) -> Model:
        if not query.has_pitch:
            return self.fitted.model("contour")
        kind = "tune" if self.incipit or _plain_length(query) > FRAGMENT else "fragment"
        return self.fitted.model(kind if timed else f"{kind} without rhythm")

    def _query_notes(self, query: Melody) -> Notes:
        if len(query) > LONGEST_QUERY and not self.incipit:
            raise QueryError(
                f"{query.id}: too long to align (the limit is {LONGEST_QUERY:,} notes)"
            )
        notes = Notes.of(Batch.alone(query), octaves=query.has_octaves)
        if self.incipit:
            notes = notes.cut(OPENING)
        if not query.has_pitch and len(query) > 1:  # no step leads to the first note
            notes = notes._replace(starts=notes.starts + 1, lengths=notes.lengths - 1)
        return notes

    def _compared(self, query: Melody, melodies: Notes) -> Notes:
        opening = min(len(query), OPENING) * 5 // 4 + UPBEAT
        return melodies.cut(opening) if self.incipit else melodies

    def _best(self, query: Melody, melodies: Notes) -> _Best:
        """The best alignment with each melody, over the ways of reading the two."""
        ours, melodies = self._query_notes(query), self._compared(query, melodies)
        count, length = len(melodies.starts), int(ours.lengths[0])
        best = _Best(*(np.zeros(count, kind) for kind in (float, np.int64, bool, bool)))
        timed = melodies.has_rhythm & query.has_rhythm
        by_rhythm = {True: timed, False: ~timed | is_even(query)}
        folds = (melodies.folded_lengths < melodies.lengths) | (ours.folded_lengths[0] < length)
        by_fold = {False: True, True: folds & (query.has_pitch and length > FRAGMENT)}
        shorter, longer = np.minimum(melodies.lengths, length), np.maximum(melodies.lengths, length)
        usual_tries = min(max(3, 192 // length), 12)
        any_key = (longer > np.maximum(LONG, 3 * shorter)) | (self.incipit or usual_tries == 12)
        by_keys = {False: ~any_key, True: any_key}

        for rhythm, fold, all_keys in product((True, False), repeat=3):
            places = np.flatnonzero(by_rhythm[rhythm] & by_fold[fold] & by_keys[all_keys])
            if not len(places):
                continue
            theirs = melodies.take(places)
            pair = (ours.folded(), theirs.folded()) if fold else (ours, theirs)
            tries = 12 if all_keys else usual_tries
            aligned = self._model_for(query, rhythm).align(*pair, tries if query.has_pitch else 1)
            similarity = aligned.similarity()[0]
            better = similarity >= best.similarity[places]
            found = similarity[better], aligned.shift[0, better], fold, rhythm
            for column, values in zip(best, found, strict=True):
                column[places[better]] = values
        if query.has_pitch and length > FRAGMENT and not self.incipit:
            model = self.fitted.model("fragment without rhythm")
            best.similarity[:] = reconsidered(model, ours, melodies, best.similarity, best.shift)
        return best


def _plain_length(query: Melody) -> int:
    """Its notes, less ornaments."""
    return int(notes_part(Batch.alone(query))["offsets"][1])


def _exact_score(covered: Any, at: Any) -> Any:
    """For a query that is that share of a melody's notes, from the note `at` on."""
    return 1 - (1 - EXACT) * (1 - (covered + 1 / (1 + at)) / 2)
