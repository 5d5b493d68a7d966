"""What a search returns."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from mirex_sms.errors import QueryError
from mirex_sms.index import Store
from mirex_sms.measures import Measure, get_measure
from mirex_sms.measures.alignment import Alignment
from mirex_sms.measures.base import Located
from mirex_sms.measures.corpus import lifts_of, sampled
from mirex_sms.measures.expectation import LINE, in_words
from mirex_sms.measures.registry import pair_alignment
from mirex_sms.melody import Melody
from mirex_sms.search.job import Found
from mirex_sms.search.place import Place
from mirex_sms.shown import Shown


class _Search:
    """What the hits of one search share."""

    def __init__(self, store: Store, measure: Measure, found: Found) -> None:
        self.store, self.measure = store, measure
        self.query, self.ranking = found.query, found.ranking

    @cached_property
    def ranks(self) -> dict[int, int]:
        return {position: rank for rank, position in enumerate(self.ranking.position.tolist(), 1)}

    @cached_property
    def expect(self) -> dict[int, float]:
        """By position, to three digits; empty if the measure cannot tell."""
        sample = sampled(self.ranking)
        values = self.measure.expect(self.store, self.query, self.ranking.score, sample)
        if values is None:
            return {}
        rounded = (float(f"{value:.3g}") for value in values.tolist())
        return dict(zip(self.ranking.position.tolist(), rounded, strict=True))


class Hit(Shown):
    """A melody that a search found. Its title and matched notes are worked out on demand."""

    def __init__(
        self, id: str, score: float, transposition: int, position: int, search: _Search
    ) -> None:
        self.id = id
        self.score = score
        """Higher is closer."""
        self.transposition = transposition
        """Semitones, 0 to 11, that bring the query to this melody's key."""
        self._position, self._search = position, search

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score!r}, transposition={self.transposition})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def query(self) -> Melody:
        return self._search.query

    @property
    def rank(self) -> int:
        """Its place among the hits of its query, from 1."""
        return self._search.ranks[self._position]

    @property
    def title(self) -> str:
        return self._search.store.title(self._position)

    @cached_property
    def piece(self) -> Melody:
        """What the collection has under this id."""
        return self._search.store.melody(self._position)

    @cached_property
    def _located(self) -> Located:
        return self._search.measure.pairwise.locate(self._search.query, self.piece)

    @property
    def line(self) -> str:
        """Which of the piece's lines matched: "melody", a voice's number, or "merged"."""
        return self._located.line if self.piece.polyphony else "melody"

    @property
    def melody(self) -> Melody:
        """The line that matched."""
        return self._located.melody if self.piece.polyphony else self.piece

    @property
    def matched(self) -> np.ndarray | None:
        """Pairs (query's note, this melody's note), from 0; None if the measure cannot tell."""
        return self._located.pairs

    @cached_property
    def alignment(self) -> Alignment:
        """The query above this melody, note against note."""
        return pair_alignment(self._search.query, self.piece, self._search.measure)

    @cached_property
    def place(self) -> Place:
        """Where the match is. If the measure cannot tell, `align` does."""
        pairs = self.matched
        if pairs is None:
            with suppress(QueryError):
                pairs = get_measure("align").matched(self._search.query, self.melody)
        notes = np.zeros(0, np.int64) if pairs is None else pairs[:, 1]
        return Place.of(self.piece, self.line, notes)

    @property
    def voice(self) -> str | None:
        """The name of the voice that matched, if it has one."""
        return self.place.voice

    @property
    def first_bar(self) -> int | None:
        return self.place.first_bar

    @property
    def last_bar(self) -> int | None:
        return self.place.last_bar

    @property
    def expect(self) -> float | None:
        """How many unrelated melodies of the collection would score as well, if that is known."""
        return self._search.expect.get(self._position)

    @property
    def exact(self) -> bool:
        """Whether the measure says that this melody contains the query exactly."""
        return self.score > self._search.measure.exact_above

    @property
    def by_chance(self) -> bool:
        """Whether the hit lies past the line where chance begins. An exact one never does."""
        return not self.exact and self.expect is not None and self.expect >= LINE

    @property
    def via(self) -> str | None:
        """The id of the hit that lifted this one, if any did."""
        position = lifts_of(self._search.ranking).get(self._position)
        return None if position is None else self._search.store.id(position)

    @property
    def evidence(self) -> str:
        """`expect` in words; empty if it is not known."""
        if self.exact or self.expect is None:
            return "exact" * self.exact
        return in_words(self.expect)


class Results(list[Hit], Shown):
    """The hits of one query, best first, and how they were found."""

    def __init__(self, store: Store, measure: Measure, found: Found) -> None:
        self._store, self.measure, self.query = store, measure, found.query
        self.ranking = ranking = found.ranking
        self._excluded = found.excluded
        self.shortlist = found.shortlist
        """How many candidates were scored, if not all were."""
        search = _Search(store, measure, found)
        ids = store.ids(ranking.position)
        columns = ranking.score.tolist(), ranking.transposition.tolist(), ranking.position.tolist()
        super().__init__(Hit(*hit, search) for hit in zip(ids, *columns, strict=True))

    @cached_property
    def better_than_chance(self) -> bool | None:
        """Whether the best hit is closer than chance would give; None if that cannot be told."""
        if not self:
            return None
        if (expect := self[0].expect) is None:
            return self.measure.better_than_chance(self._store, self.query, self.ranking)
        return expect < (1 if self[0].exact else LINE)

    @cached_property
    def exact(self) -> int:
        """If a hit is exact, how many melodies of the collection are, whatever the filter."""
        if not (self and self[0].exact):
            return 0
        return int(np.sum(self.measure.containing(self._store, self.query) != self._excluded))

    @property
    def verdict(self) -> str:
        """What a reader should know about the best hits, if anything."""
        if self.exact:
            count = "1 melody contains" if self.exact == 1 else f"{self.exact:,} melodies contain"
            common = not self.better_than_chance and self.exact > 1
            return f"{count} the query exactly." + " More notes would tell them apart." * common
        return "No hit is better than chance." * (self.better_than_chance is False)
