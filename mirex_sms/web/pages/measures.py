"""One query under several measures: their best hits side by side, and score against score."""

from typing import NamedTuple

import numpy as np
from flask import Blueprint, Response

from mirex_sms.errors import InputError
from mirex_sms.measures import Measure
from mirex_sms.melody import Melody
from mirex_sms.search import Hit, Results
from mirex_sms.search.collection import DEFAULT_MEASURE
from mirex_sms.web import parameters
from mirex_sms.web.pages.form import form_page
from mirex_sms.web.pages.plots import Scatter, scatter
from mirex_sms.web.searching import Unindexed, allowed_measure
from mirex_sms.web.site import edition, site

pages = Blueprint("measures", __name__)

_USUAL = [DEFAULT_MEASURE, "ncd-lzfc", "fldc", "cfg-nid"]
_COLUMNS, _SHOWN, _PLOTTED, _RANKED, _SHORTLIST = 4, 10, 60, 500, 200


class Column(NamedTuple):
    """One measure's hits, or why there are none."""

    measure: Measure
    results: Results | None
    error: str = ""


@pages.get("/measures")
def measures() -> Response:
    names = parameters.names("measure", len(site().measures)) or _USUAL
    if not parameters.has_query():
        return form_page("measures.html", None, chosen=names, columns=None)
    query = None
    try:
        query = parameters.query()
        if len(names) > _COLUMNS:
            raise InputError(f"choose at most {_COLUMNS} measures")
        chosen = [allowed_measure(name) for name in names]
        columns = _columns(query, chosen)
        found = [column for column in columns if column.results is not None]
        if not found:
            raise InputError(columns[0].error)
    except InputError as error:
        return form_page("measures.html", query, 400, error, chosen=names, columns=None)
    return form_page(
        "measures.html",
        query,
        chosen=names,
        columns=columns,
        shown=_SHOWN,
        first=found[0],
        gains=_gains(found),
        plots=_plots(found),
    )


def _columns(query: Melody, measures: list[Measure]) -> list[Column]:
    """The measures that are costly share the time of one search, and the others need little."""
    searcher, count = edition().searcher, len(edition().tunes)
    affordable = {measure: searcher.affordable(query, measure) for measure in measures}
    costly = [m for m in measures if not m.shortlist_part and affordable[m] // _COLUMNS < count]
    columns: list[Column] = []
    for measure in measures:
        sharing = len(costly) if measure in costly else _COLUMNS
        share = max(affordable[measure] // sharing, _SHOWN)
        shortlist = min(share, _SHORTLIST) if measure.slow and share < count else None
        # Places are counted against the first, and a re-ranking cannot score a melody later.
        deep = not any(column.results for column in columns) or measure.pairwise is not measure
        k = min(_RANKED, shortlist or share) if deep else _SHOWN
        try:
            where, others = parameters.where(), parameters.flag("exclude_self")
            results = searcher.search(query, measure, k, where, others, shortlist, sharing)
            columns.append(Column(measure, results))
        except InputError as error:
            columns.append(Column(measure, None, str(error)))
    return columns


def _gains(columns: list[Column]) -> dict[Measure, list[int | None]]:
    """The places that each column's best hits gain against the first; None if it lacks them.

    The order within a tie means nothing, so only a gain that any such order would give counts.
    """
    first, *_ = found = [column.results for column in columns if column.results is not None]
    scores = {hit.id: hit.score for hit in first}

    def places(results: Results, score: float) -> tuple[int, int]:
        all_scores = results.ranking.score
        return int(np.sum(all_scores > score)), int(np.sum(all_scores >= score))

    def gain(results: Results, hit: Hit) -> int | None:
        if hit.score == 0:
            return 0
        if hit.id not in scores:
            return None
        above, last = places(results, hit.score)
        was_above, was_last = places(first, scores[hit.id])
        return max(was_above + 1 - last, 0) + min(was_last - above - 1, 0)

    return {
        column.measure: [gain(results, hit) for hit in results[:_SHOWN]]
        for column, results in zip(columns, found, strict=True)
    }


def _plots(columns: list[Column]) -> list[Scatter]:
    """Each measure against the first, for the first's best hits and every column's top ones."""
    first, *others = (column.results for column in columns if column.results is not None)
    plots = []
    for column, other in zip(columns[1:], others, strict=True):
        wanted = np.union1d(first.ranking.position[:_PLOTTED], other.ranking.position[:_SHOWN])
        across, up = _scores(first, columns[0], wanted), _scores(other, column, wanted)
        tops = [set(results.ranking.position[:_SHOWN].tolist()) for results in (first, other)]
        tunes = edition().tunes
        points = [
            (tunes.id(n), tunes.title(n), across[n], up[n], sum(n in top for top in tops))
            for n in sorted(across.keys() & up.keys())
        ]
        if points:
            plots.append(scatter(str(first.measure), str(other.measure), points))
    return plots


def _scores(results: Results, column: Column, wanted: np.ndarray) -> dict[int, float]:
    """The measure's scores of those positions. Re-ranking leaves alone what lies past its hits."""
    ranking, measure = results.ranking, column.measure.pairwise
    scores = dict(zip(ranking.position.tolist(), ranking.score.tolist(), strict=True))
    affordable = edition().searcher.affordable(results.query, measure) // _COLUMNS
    if len(missing := np.setdiff1d(wanted, ranking.position)[: max(affordable, _SHOWN)]):
        more = Unindexed(measure).scan_spans(results.query, edition().tunes.spans(missing))
        scores.update(zip(more.position.tolist(), more.score.tolist(), strict=True))
    return {position: scores[position] for position in wanted.tolist() if position in scores}
