"""The query form that several pages have: filling it in, its uploads and its preview."""

from typing import Any

from flask import Blueprint, Response, g, redirect, request
from werkzeug.wrappers import Response as AnyResponse

from mirex_sms.errors import InputError
from mirex_sms.formats.notation import Passage
from mirex_sms.formats.reading import RECORDING_SUFFIXES, SUFFIXES
from mirex_sms.melody import Melody
from mirex_sms.notices import log
from mirex_sms.web import limits, parameters
from mirex_sms.web.api import json_response
from mirex_sms.web.pages.layout import asked, link, notes_json, page, shortened
from mirex_sms.web.site import edition, site
from mirex_sms.web.transcript import transcribed

pages = Blueprint("form", __name__)

_PREVIEWED = 200  # notes
_WARNING = 300  # characters of one that an address keeps


def form_page(
    template: str, query: Melody | None, status: int = 200, error: object = "", **values: Any
) -> Response:
    """A page with the query form, filled in as the request has it."""
    if query is not None and "staff" not in values:
        values["staff"] = site().strips([previewed(query)])[0]
    return page(
        template,
        status,
        **values,
        error=shortened(str(error)),
        query=query,
        query_fields=asked(*parameters.QUERY_FIELDS),
        measures=site().measures,
        facets=edition().facets.get() or {},
        suffixes=",".join(sorted(SUFFIXES | RECORDING_SUFFIXES)),
    )


def previewed(query: Melody) -> Passage:
    return Passage(query, 0, _PREVIEWED, bars=_PREVIEWED)


@pages.post("/search")
@pages.post("/find")
@pages.post("/measures")
def upload() -> AnyResponse:
    """A file becomes text, so that its search has an address like any other."""
    if (query := _uploaded_query()) is None:
        raise InputError("choose a file to search with")
    fields = {name: value for name, value in asked().items() if name not in parameters.QUERY_FIELDS}
    warnings = [warning[:_WARNING] for warning in g.get("notices", ())]
    text = _heard(query) or transcribed(query)
    return redirect(link(request.path, text, fields, warning=warnings), 303)


def _heard(query: Melody) -> dict[str, str]:
    """For a recording, the field that stands for it."""
    if query.curve is None:
        return {}
    from mirex_sms.formats.audio.text import curve_text

    return {"heard": curve_text(query.curve)}


def _uploaded_query() -> Melody | None:
    """As much of the uploaded file as a search takes, with a warning if that is not all."""
    if not (melodies := parameters.uploaded()):
        return None
    query = limits.opening(melodies[0])
    if len(melodies) > 1:
        log.warning("The file has %s melodies; the first is used.", f"{len(melodies):,}")
    if query is not melodies[0]:
        log.warning("Only its first %s notes are used.", f"{len(query):,}")
    return query


@pages.route("/api/preview", methods=["GET", "POST"])
def preview() -> Response:
    """The query in notation and as notes to play, while it is being entered."""
    query = _uploaded_query() or parameters.query()
    (staff,) = site().strips([previewed(query)])
    notices = [*g.get("notices", ())]
    return json_response(
        {"svg": staff, "notes": notes_json(query), "notices": notices, **_heard(query)}
    )
