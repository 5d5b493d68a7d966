"""The search page, and its hits as CSV."""

from io import BytesIO
from typing import Any

from flask import Blueprint, Response, send_file

from mirex_sms.errors import InputError
from mirex_sms.formats.notation import notes_text
from mirex_sms.melody import Melody
from mirex_sms.web import limits, parameters
from mirex_sms.web.pages.choice import chosen
from mirex_sms.web.pages.form import form_page, previewed
from mirex_sms.web.pages.hits import rows_of, shown_passage
from mirex_sms.web.pages.overlay import curve_json
from mirex_sms.web.site import edition, site

pages = Blueprint("search", __name__)

_EXAMPLES, _EXAMPLE_NOTES = 3, 12


@pages.get("/")
@pages.get("/search")
def search() -> Response:
    foldable = edition().families is not None
    if not parameters.has_query():
        return form_page("search.html", None, foldable=foldable, rows=None, examples=_examples())
    query = None
    try:
        query = parameters.query()
        wanted = parameters.Search.asked(limits.HITS_ON_A_PAGE)
        results, folded, families_coming = chosen(query, wanted)
    except InputError as error:
        return form_page("search.html", query, 400, error, foldable=foldable, rows=None)
    rows, (staff,) = rows_of(results, results, previewed(query))
    return form_page(
        "search.html",
        query,
        staff=staff,
        foldable=foldable,
        rows=rows,
        results=results,
        curve=query.curve and curve_json(query.curve),
        folded=folded,
        families_coming=families_coming,
        k=wanted.k,
        most=limits.HITS_ON_A_PAGE,
    )


@pages.get("/api/hits.csv")
def listed_hits() -> Response:
    choice = chosen(parameters.query(), parameters.Search.asked(limits.HITS_ON_A_PAGE))
    return send_file(BytesIO(choice.csv().encode(errors="replace")), "text/csv", True, "search.csv")


def _examples() -> list[tuple[Melody, str, Any]]:
    """A few openings from the collection, to try the search with."""
    tunes = edition().tunes
    places = sorted({len(tunes) * (2 * n + 1) // (2 * _EXAMPLES) for n in range(_EXAMPLES)})
    openings = [tunes.melody(place).excerpt(0, _EXAMPLE_NOTES) for place in places]
    staves = site().strips(list(map(shown_passage, openings)))
    return list(zip(openings, map(notes_text, openings), staves, strict=True))
