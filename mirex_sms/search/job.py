"""One search from its query to its ranking, in a form that threads and clusters can both run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mirex_sms.errors import QueryError
from mirex_sms.measures import Measure
from mirex_sms.measures.corpus import Corpus, Ranking, Reranking, lifts_of, sampled
from mirex_sms.melody import Melody
from mirex_sms.search.shortlist import choose_candidates


class Found(NamedTuple):
    """A query's ranking, and the size of the shortlist that it came from, if any."""

    query: Melody
    ranking: Ranking
    shortlist: int | None
    excluded: int | None = None


@dataclass(frozen=True)
class SearchJob:
    """All that is the same for every query of a batch."""

    measure: Measure
    k: int | None
    allowed: np.ndarray | None
    shortlist: int | None
    threads: int

    def __call__(self, corpus: Corpus, item: tuple[Melody, int | None]) -> Found | QueryError:
        """`item` is a query and a position to leave out."""
        try:
            self.measure.check(item[0])
            return self._search(corpus, *item)
        except QueryError as error:
            return error

    def _search(self, corpus: Corpus, query: Melody, excluded: int | None) -> Found:
        everything, allowed = None, self.allowed
        if excluded is not None:
            everything = np.arange(len(corpus)) != excluded
            allowed = everything if allowed is None else allowed & everything
        if allowed is not None and not allowed.any():
            return Found(query, Ranking.empty(), None)
        if allowed is None or self.allowed is None or self.measure.pairwise is self.measure:
            return Found(query, *self._ranked(corpus, query, allowed, self.k), excluded)
        return Found(query, *self._filtered(corpus, query, everything, allowed), excluded)

    def _ranked(
        self, corpus: Corpus, query: Melody, among: np.ndarray | None, k: int | None
    ) -> tuple[Ranking, int | None]:
        """The best `k` of a mask of positions, and the size of the shortlist, if there was one."""
        measure, threads = self.measure, self.threads
        spans, size = choose_candidates(
            corpus, query, measure, self.shortlist, among, self.k, threads
        )
        return measure.rank(corpus, query, spans, k, threads), size

    def _filtered(
        self, corpus: Corpus, query: Melody, everything: np.ndarray | None, allowed: np.ndarray
    ) -> tuple[Ranking, int | None]:
        """A re-ranking depends on all that it sees, so the filter acts after it.

        A shortlist may hold few melodies that pass. Those of a filtered search are added to them.
        """
        unfiltered, size = self._ranked(corpus, query, everything, None)
        found, via = unfiltered.take(allowed[unfiltered.position]), lifts_of(unfiltered)
        if size is not None:
            more, size = self._ranked(corpus, query, allowed, None)
            new = ~np.isin(more.position, found.position)
            added = set(more.position[new].tolist())
            via = via | {hit: by for hit, by in lifts_of(more).items() if hit in added}
            found = Ranking(*map(np.concatenate, zip(found, more.take(new), strict=True)))
        k = min(self.k or len(corpus), size or len(corpus))
        return Reranking.of(found.best(k), via, sampled(unfiltered)), size
