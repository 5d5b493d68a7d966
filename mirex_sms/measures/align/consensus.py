"""The measure `consensus`. docs/ranking.md explains it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.errors import InputError, QueryError
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.chance import Chance
from mirex_sms.measures.align.model import EXACT, OPENING
from mirex_sms.measures.align.outlines import Outlines
from mirex_sms.measures.align.support import Lines, rescaled, supported
from mirex_sms.measures.base import Measure, Scores, parameter
from mirex_sms.measures.corpus import Corpus, Ranking, Reranking, Span
from mirex_sms.measures.expectation import LINE
from mirex_sms.measures.registry import get_measure, register
from mirex_sms.melody import Melody

_BACKGROUND = 32  # melodies, whose scores put another measure on the scale of `align`
_USUAL_NOTES = 60


@register
@dataclass(frozen=True)
class Consensus(Measure):
    """Re-ranks the hits of `align` by how they resemble each other; finds the most variants."""

    name = "consensus"
    exact_above = EXACT
    base: str = parameter("align", "the measure that is re-ranked")
    incipit: bool = parameter(False, "compare openings only")
    weights: str = parameter("", "a file from `mirex-sms fit`", file=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        base = get_measure(self.base)
        if base.pairwise is not base:
            raise InputError(f"{self.name}: base must be a measure of pairs, not {self.base}")
        if self.incipit and "incipit" not in base.parameters():
            raise InputError(f"{self.name}: incipit needs base=align")
        if self.weights and not isinstance(base, Align):
            raise InputError(f"{self.name}: weights needs base=align")
        _ = self.pairwise  # so that a file of weights is read once, and now

    @cached_property
    def pairwise(self) -> Measure:
        base = get_measure(self.base)
        if self.weights:
            base = replace(base, weights=self.weights)  # type: ignore[call-arg]
        return base.for_incipits() if self.incipit else base

    def check(self, query: Melody) -> None:
        self.pairwise.check(query)

    def scan(self, query: Melody, batch: Batch, rows: np.ndarray, k: int | None = None) -> Scores:
        return self.pairwise.scan(query, batch, rows, k)

    def matched(self, query: Melody, melody: Melody) -> np.ndarray | None:
        return self.pairwise.matched(query, melody)

    @property
    def shortlist_part(self) -> tuple[str, Callable[[Batch], Arrays]] | None:
        return self.pairwise.shortlist_part

    def candidates(
        self,
        corpus: Corpus,
        query: Melody,
        size: int,
        allowed: np.ndarray | None,
        threads: int,
        with_relatives: bool = False,
    ) -> list[Span]:
        return self.pairwise.candidates(corpus, query, size, allowed, threads, with_relatives=True)

    def is_crowded(self, corpus: Corpus, query: Melody, shortlist: Sequence[Span]) -> bool:
        return self.pairwise.is_crowded(corpus, query, shortlist)

    def containing(self, corpus: Corpus, query: Melody) -> np.ndarray:
        return self._aligner.containing(corpus, query)

    def expect(
        self, corpus: Corpus, query: Melody, scores: np.ndarray, sample: np.ndarray | None = None
    ) -> np.ndarray | None:
        return self.pairwise.expect(corpus, query, scores, sample)

    @property
    def _aligner(self) -> Align:
        """The base if it is a kind of `align`, which alone knows exact occurrences."""
        base = self.pairwise
        return base if isinstance(base, Align) else Align()

    def rank(
        self, corpus: Corpus, query: Melody, spans: Sequence[Span], k: int | None, threads: int = 1
    ) -> Ranking:
        """Scores run from 0 to 1. Those above `EXACT` are `align`'s, for an exact occurrence."""
        base, aligner = self.pairwise, self._aligner
        if isinstance(base, Align) and (hearing := base.hearing(query)):
            from mirex_sms.measures.align.sung.variants import followed

            ranking = followed(self, hearing, corpus, spans, threads)
            return Reranking.of(ranking.best(k), ranking.via, ranking.sample)
        if query.curve is not None:
            query = replace(query, curve=None)  # another base has only the notes
        found = aligned = base.scan_spans(query, spans, None, threads)
        if not isinstance(base, Align):
            aligned = aligner.scan_spans(query, spans, None, threads)
        exact = aligned.score > EXACT
        score, via, sample = aligned.score.copy(), dict[int, int](), None
        if exact.sum() < (k or len(exact)) and not exact.all():
            sample = aligner.sample_scores(corpus, query, aligned)
            link = Chance.usual(OPENING if self.incipit else _USUAL_NOTES, has_pitch=True)
            chances = aligner.chance(query, sample), link
            lines = Lines(*(min(each.score_for(LINE, len(corpus)), EXACT) for each in chances))
            direct = score
            if found is aligned:
                links = Outlines(spans, aligner.fitted, aligner.incipit).resemblance
            else:
                direct = np.where(exact, score, EXACT * rescaled(found.score))
                links = partial(_links_by_scanning, corpus, base, threads, found.position)
            others = np.flatnonzero(aligned.score < 1)  # a copy of the query adds no evidence
            score[others], via = supported(
                found.position[others],
                direct[others],
                aligned.score[others] > lines.hit,
                lines,
                lambda ours, theirs: links(others[ours], others[theirs]),
            )
        transposition = np.where(exact, aligned.transposition, found.transposition)
        return Reranking.of(Ranking(found.position, score, transposition).best(k), via, sample)


def _links_by_scanning(
    corpus: Corpus,
    base: Measure,
    threads: int,
    positions: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
) -> np.ndarray:
    """As `Outlines.resemblance`, by any measure of pairs, for places among `positions`."""
    targets = positions[theirs]
    background = np.arange(0, len(corpus), -(-len(corpus) // _BACKGROUND))
    among = np.union1d(targets, background)
    spans, alike = corpus.spans(among), np.zeros((len(ours), len(targets)))
    for row, position in zip(alike, positions[ours], strict=True):
        with suppress(QueryError):  # a melody that the measure cannot search with has no links
            base.check(melody := corpus.melody(position))
            scores = base.scan_spans(melody, spans, None, threads).scores_by_position()
            sample = scores[among.searchsorted(background)]
            row[:] = rescaled(scores[among.searchsorted(targets)], sample)
    return alike
