"""Two melodies, note against note and under every measure."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from flask import Blueprint, Response, redirect
from werkzeug.wrappers import Response as AnyResponse

from mirex_sms.errors import InputError
from mirex_sms.measures import Comparison, get_measure
from mirex_sms.measures.align import Align
from mirex_sms.measures.base import Located
from mirex_sms.measures.expectation import in_words
from mirex_sms.melody import Melody
from mirex_sms.notices import log
from mirex_sms.web import limits, parameters
from mirex_sms.web.pages.hits import finds_key, shown_passage
from mirex_sms.web.pages.layout import asked, link, page
from mirex_sms.web.pages.likeness import alike, semitones
from mirex_sms.web.pages.plots import aligned_rolls
from mirex_sms.web.searching import compare
from mirex_sms.web.site import edition, site

pages = Blueprint("compare", __name__)

_COMPARED_NOTES = 130  # of each tune, in notation
_OFFERED = 20  # tunes whose titles fit


@pages.get("/compare")
def two_melodies() -> AnyResponse:
    if not (parameters.has_query() and parameters.text("with")):
        return _page()
    for name in ("tune", "with"):
        if parameters.text(name) and parameters.find(name) is None:
            return _by_title(name)
    fields = asked(*parameters.QUERY_FIELDS)
    try:
        is_whole = "tune" in fields and fields.keys() <= {"tune", "line"}
        query = _opening(parameters.tune("tune") if is_whole else parameters.query())
    except InputError as error:
        return _page(400, error=str(error))
    piece = edition().tunes.melody(parameters.position("with"))
    line, other, pairs = _located(query, piece)
    pairs = np.zeros((0, 2), int) if pairs is None else pairs
    measures = {name: get_measure(name) for name in site().measures}
    scored = piece if limits.opening(piece) is piece else other
    scores: dict[str, Comparison] = {}
    for name, measure in measures.items():
        with suppress(InputError):
            score, shift = compare(query, scored, measure)
            scores[name] = Comparison(score, semitones(query, other, pairs, shift))
    same = alike(query, other, pairs)
    sides = (query, pairs[:, ::-1]), (other, pairs)
    staves = site().strips([shown_passage(*side, same, _COMPARED_NOTES) for side in sides])
    return _page(
        query=query,
        passage=parameters.passage(parameters.tune("tune")) if "tune" in fields else None,
        other=other,
        line=line,
        measures=measures,
        scores=scores,
        keyed={name for name, measure in measures.items() if finds_key(measure, query)},
        evidence=_evidence(query, scores["align"].score) if "align" in scores else None,
        staves=staves,
        drawn=[len(set(re.findall(r"(?<= )n\d+\b", staff or ""))) for staff in staves],
        rolls=aligned_rolls(query, other, pairs),
    )


def _page(status: int = 200, **values: Any) -> Response:
    return page("compare.html", status, query_fields=asked(*parameters.QUERY_FIELDS), **values)


def _by_title(name: str) -> AnyResponse:
    """For a field with words of a title: on to the one tune that has them, or a choice."""
    tunes, words = edition().tunes, parameters.words(name)
    positions = tunes.catalogue.by_title(words).tolist()
    if not positions:
        return _page(400, error=f"no tune has the title or id {words!r}")
    if len(positions) == 1:
        return redirect(link("/compare", asked(), {name: tunes.id(positions[0])}))
    offered = [tunes.melody(position) for position in positions[:_OFFERED]]
    return _page(field=name, offered=offered, fitting=len(positions))


def _evidence(query: Melody, score: float) -> tuple[str, float]:
    """`Hit.evidence` and `Hit.expect` by `align`. In a search, other hits may add to it."""
    (expect,) = Align().expect(edition().tunes, query, np.array([score])).tolist()
    return "exact" if score > Align.exact_above else in_words(expect), expect


def _opening(melody: Melody) -> Melody:
    if (part := limits.opening(melody)) is not melody:
        log.warning("Only the first %s notes of %s are compared.", f"{len(part):,}", melody.id)
    return part


def _located(query: Melody, piece: Melody) -> Located:
    """The line that the request names, or else the closest. Of all its notes, only the match."""
    align, name = get_measure("align"), parameters.text("with_line")
    if piece.polyphony and not name:
        name, line, pairs = align.locate(query, piece)
        if name == "merged" and pairs is not None:
            first, last = pairs[[0, -1], 1].tolist()
            return Located(name, line.excerpt(first, last + 1), pairs - [0, first])
    line = _opening(piece.line(name or "melody"))
    return Located(name or "melody", line, align.matched(query, line))
