"""Searching within one request's share of time, memory and disk."""

import re
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numpy as np

from mirex_sms.batch import Batch
from mirex_sms.errors import InputError, QueryError
from mirex_sms.measures import Comparison, Measure, Scores, all_measures, get_measure
from mirex_sms.measures.base import Located
from mirex_sms.melody import Melody
from mirex_sms.search import Collection, Results
from mirex_sms.search.catalogue import Where
from mirex_sms.search.collection import DEFAULT_MEASURE
from mirex_sms.search.shortlist import SHORTLIST_FROM
from mirex_sms.web import limits, queues

INDEXED_UP_TO = 50_000
"""Above this many melodies, measures other than the default and its base get a shortlist."""
_SHORTLIST = 1_000
_BUDGET = 8e6  # for one request, in the microseconds of `_cost`
_CHEAP = 2.5e5  # the most that a request may cost without waiting for a turn
_HIT = 250  # for finding a hit's matched notes and writing it
_USUAL_QUERY = Melody.from_pitches([60] * 128)  # as long as a tune of 32 bars


@dataclass(frozen=True)
class Unindexed(Measure):
    """Scores like `inner`, but on a copy of the rows, so that it adds nothing to the index."""

    name = "unindexed"
    inner: Measure

    def __str__(self) -> str:
        return str(self.inner)

    def parameters(self) -> dict[str, str]:
        return self.inner.parameters()

    def check(self, query: Melody) -> None:
        self.inner.check(query)

    def scan(self, query: Melody, batch: Batch, rows: np.ndarray, k: int | None = None) -> Scores:
        return self.inner.scan_pieces(query, batch.take(rows), np.arange(len(rows)), k)

    scan_pieces = scan

    def locate(self, query: Melody, piece: Melody) -> Located:
        return self.inner.locate(query, piece)

    def matched(self, query: Melody, melody: Melody) -> np.ndarray | None:
        return self.inner.matched(query, melody)


def allowed_measure(spec: str, incipit: bool = False) -> Measure:
    """The measure of that name, if its parameters are within the site's limits."""
    # Before the measure is made, which would open the file; and in a measure that it names, too.
    for name in set(re.findall(r"[:,]\s*(\w+)\s*=\s*[^\s,]", spec.lower())) & _file_parameters():
        raise InputError(f"on this site, a measure cannot name a file of {name}")
    measure = get_measure(spec)
    for name, most in limits.PARAMETERS.items():
        if getattr(measure, name, 0) > most:
            raise InputError(f"{measure.name}: on this site, {name} must be at most {most}")
    if measure.pairwise is not measure and not measure.shortlist_part:
        raise InputError(f"{measure.name}: on this site, base must be align")
    return measure.for_incipits() if incipit else measure


@cache
def _file_parameters() -> set[str]:
    kinds = all_measures().values()
    return {field.name for kind in kinds for field in fields(kind) if field.metadata.get("file")}


def size_of(melody: Melody) -> float:
    """The length of the longest string that a measure makes of the melody."""
    return max(len(melody), 4 * float(melody.onset[-1] + melody.duration[-1] - melody.onset[0]))


def _cost(measure: Measure, query: Melody, size: float) -> float:
    """About how many microseconds a core takes over a melody of that size, in a bad case.

    An estimate and not a clock, so that an address gives the same hits however busy the site is.
    """
    ours, size = max(size_of(query), 64), max(size, 64)
    if measure.slow:
        weight = 7 if getattr(measure, "estimate", "") == "dictionary" else 1
        if (length := getattr(measure, "n", 0)) > 3:  # subsequences too many for a table
            weight = 2 * length
        return 0.04 * weight * (ours + size) ** 1.5
    if measure.shortlist_part or measure == get_measure(measure.name):
        return 2.5e-4 * ours * size * (1 if query.curve is None else 3)
    return size * (1 + 7e-4 * (1 + getattr(measure, "k", 0)) ** 2 * ours)


class Searcher:
    """Gives the library's results, from a shortlist where scoring everything would take long."""

    def __init__(self, tunes: Collection) -> None:
        self.tunes = tunes
        sample = np.linspace(0, len(tunes) - 1, min(len(tunes), 256)).astype(int)
        self._usual_size = float(np.mean([size_of(tunes.melody(n)) for n in sample]))
        # However large the collection, the default search for a tune counts as cheap.
        usual = self._search_cost(_USUAL_QUERY, get_measure(DEFAULT_MEASURE), 100, None)
        self._cheap = max(_CHEAP, usual)

    def search(
        self,
        query: Melody,
        measure: Measure,
        k: int,
        where: Where | None = None,
        exclude_self: bool = False,
        shortlist: int | None = None,
        searches: int = 1,
    ) -> Results:
        """As `Collection.search`. A `shortlist` can make the work less, but never more.

        `searches` is how many the request makes, this one included. They share its time.
        """
        count = len(self.tunes)
        if not measure.shortlist_part:
            most = self.affordable(query, measure) // searches
            if most < min(k, count):
                raise QueryError(
                    f"{query.id}: too long to find {k} hits by {measure} on this site; "
                    "search with a passage, or by another measure"
                )
            if count > min(most, INDEXED_UP_TO):
                shortlist = min(most, shortlist or max(_SHORTLIST, k))
        queues.spend(self._search_cost(query, measure, k, shortlist) / self._cheap)
        if not measure.shortlist_part and (
            count > INDEXED_UP_TO or measure != get_measure(measure.name)
        ):
            measure = Unindexed(measure)
        return self.tunes.search(
            query,
            measure,
            k,
            threads=1,
            where=where,
            exclude_self=exclude_self,
            shortlist=shortlist,
        )

    def _search_cost(self, query: Melody, measure: Measure, k: int, shortlist: int | None) -> float:
        usual = SHORTLIST_FROM if measure.shortlist_part else len(self.tunes)
        scored = min(shortlist or usual, len(self.tunes))
        return scored * _cost(measure, query, self._usual_size) + min(k, scored) * _HIT

    def affordable(self, query: Melody, measure: Measure) -> int:
        """How many of the collection's melodies one request may score."""
        return int(_BUDGET / _cost(measure, query, self._usual_size))


def compare(query: Melody, melody: Melody, measure: Measure) -> Comparison:
    """The score of one pair, unless it would take long."""
    cost = _cost(measure, query, size_of(melody))
    if not measure.shortlist_part and cost > _BUDGET / 4:
        raise InputError(f"{query.id} and {melody.id}: too long for {measure} on this site")
    queues.spend(cost / _CHEAP)
    return measure.compare(query, melody)


def described_measures() -> dict[str, dict[str, Any]]:
    """Each measure's summary and parameters, the default first."""
    names = sorted(all_measures(), key=lambda name: name != DEFAULT_MEASURE)
    return {name: get_measure(name).describe() for name in names}
