"""Which hits the search page lists, and its CSV: the same ones, in the same order."""

from typing import NamedTuple

import numpy as np

from mirex_sms.analysis.families import Families
from mirex_sms.melody import Melody
from mirex_sms.notices import log
from mirex_sms.search import Results
from mirex_sms.search.writers import COLUMNS, records
from mirex_sms.tables import csv_text
from mirex_sms.web import parameters
from mirex_sms.web.site import edition, reviewed_families

_NAMED = 30  # of a hit's family


class Folded(NamedTuple):
    """The rest of a hit's family, as far as it passes the filters."""

    family: int
    size: int
    named: list[tuple[str, str]]
    """The ids and titles of the first few."""


class Choice(NamedTuple):
    results: Results
    folded: dict[str, Folded]
    """By the hits' ids; empty unless families are folded."""
    families_coming: bool

    def csv(self) -> str:
        rows = [[*COLUMNS, *(("family", "more_in_family") if self.folded else ())]]
        for record in records(self.results):
            rows.append([*record.values(), *self.folded.get(record["id"], ())[:2]])
        return csv_text(rows)


def chosen(query: Melody, search: parameters.Search) -> Choice:
    if not parameters.flag("fold"):
        return Choice(_ranked(query, search), {}, False)
    if (reviewed := reviewed_families(wait=1)) is None:
        coming = families_coming()
        log.warning("The families are not known%s, so none is folded.", " yet" * coming)
        return Choice(_ranked(query, search), {}, coming)
    results = _best_of_each(query, search, reviewed.families)
    return Choice(results, _folded(results, reviewed.families), False)


def families_coming() -> bool:
    """Whether families that are not known yet will be."""
    later = edition().families
    return bool(later and not later.failed)


def _best_of_each(query: Melody, search: parameters.Search, families: Families) -> Results:
    """The best hit of each of k families, among as many hits as the k largest could fill."""
    largest = np.sort(families.sizes)[-search.k :]
    depth = min(int(largest.sum()), edition().searcher.affordable(query, search.measure))
    results = _ranked(query, search._replace(k=max(search.k, depth)))
    results[:] = [best for best, *_ in families.fold(results)[: search.k]]
    return results


def _ranked(query: Melody, search: parameters.Search) -> Results:
    """The tune that a query is from comes first among those that score as it does."""
    results = search.run(query)
    if not (results and parameters.text("tune")) or parameters.flag("exclude_self"):
        return results
    found = [hit for hit in results if hit.id == query.id]
    if not found and len(results) == search.k and results[0].score == results[-1].score:
        where = [*parameters.where(), ("id", query.id)]
        alone = edition().searcher.search(query, search.measure, 1, where)
        found = [hit for hit in alone if hit.id == query.id]
    hits = [*found, *(hit for hit in results if hit.id != query.id)]
    results[:] = sorted(hits, key=lambda hit: -hit.score)[: len(results)]
    return results


def _folded(results: Results, families: Families) -> dict[str, Folded]:
    tunes = edition().tunes
    allowed = tunes.catalogue.matching(where) if (where := parameters.where()) else True
    excluded = tunes.own_position(results.query) if parameters.flag("exclude_self") else None
    folded = {}
    for hit in results:
        family, left_out = families.of(hit.id), (tunes.position(hit.id), excluded)
        members = np.flatnonzero((families.family == family) & allowed).tolist()
        others = [position for position in members if position not in left_out]
        named = [(tunes.id(position), tunes.title(position)) for position in others[:_NAMED]]
        folded[hit.id] = Folded(family, len(others), named)
    return folded
