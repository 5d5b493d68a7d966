"""Grading the pairs of a pool, blind."""

import threading
from typing import Any

from flask import Blueprint, Response, abort, redirect, request
from markupsafe import Markup
from werkzeug.wrappers import Response as AnyResponse

from mirex_sms.errors import InputError
from mirex_sms.evaluation.grades import BROAD
from mirex_sms.evaluation.grading.database import Pool
from mirex_sms.evaluation.grading.graders import check_grader
from mirex_sms.formats.notation import Passage
from mirex_sms.melody import Melody
from mirex_sms.web import parameters
from mirex_sms.web.api import json_response
from mirex_sms.web.links import Links, needs_link
from mirex_sms.web.pages.layout import link, never_cached, page
from mirex_sms.web.pages.tune import PAGE_BARS, PAGE_NOTES, WIDTH, asked_width
from mirex_sms.web.site import site

pages = Blueprint("grade", __name__)
pages.after_request(never_cached)

# A page sends each edit at once, lest it be closed first, so they can arrive out of order.
_last_edits: dict[tuple[str, str], tuple[str, int]] = {}  # pair, grader: the page, its edit
_editing = threading.Lock()


def _pool() -> Pool:
    return site().pool or abort(404, "grading needs a pool: start the site with --pool")


def _holder() -> str | None:
    return Links(_pool().path).holder() if needs_link() else None


def _grader(name: str) -> str:
    """The grader of that name, if the request may see and change their grades."""
    grader, holder = check_grader(name), _holder()
    if needs_link() and holder is None:
        abort(403, "grading on this site needs your secret link; open it, or ask the owner for one")
    if holder and check_grader(holder) != grader:
        abort(403, f"your link is for {holder}, not for {grader}")
    return grader


@pages.get("/grade")
def grade() -> AnyResponse:
    pool = _pool()
    if not parameters.text("grader"):
        holder = _holder()
        progress = pool.progress(holder)
        return page("grade_start.html", needs_link=needs_link(), holder=holder, progress=progress)
    grader = _grader(parameters.text("grader"))
    if not parameters.text("pair"):
        # Which pair is next changes with every grade, so it is never shown under this address.
        pair = pool.next_pair(grader, parameters.text("after") or None)
        path = "/grade" if pair else "/grade/pairs"
        return redirect(link(path, grader=grader, pair=pair and pair.id), 303)
    pair = pool.pair(parameters.text("pair"), grader)
    ids = [None, *pool.pairs(grader), None]
    place = ids.index(pair.id)
    return page(
        "grade.html",
        grader=grader,
        progress=pool.progress(grader),
        pair=pair,
        place=place,
        previous=ids[place - 1],
        following=ids[place + 1],
        staves=[_staff(melody, WIDTH) for melody in (pair.query, pair.candidate)],
        drawn=PAGE_NOTES,
        width=WIDTH,
        broad=BROAD,
    )


@pages.post("/grade")
def accept_link() -> Response:
    return Links(_pool().path).accept()


@pages.get("/grade/pairs")
def pairs() -> Response:
    pool, grader = _pool(), _grader(parameters.text("grader"))
    grades, progress = pool.pairs(grader), pool.progress(grader)
    return page("grade_pairs.html", grader=grader, progress=progress, grades=grades, broad=BROAD)


def _staff(melody: Melody, width: int) -> Markup | None:
    return site().lines(Passage(melody, 0, PAGE_NOTES, bars=PAGE_BARS), width)


@pages.get("/api/grade/notation")
def notation() -> Response:
    pair = _pool().pair(parameters.text("pair"), grader="anyone")
    melody = pair.query if parameters.text("role") == "query" else pair.candidate
    return json_response({"svg": _staff(melody, asked_width())})


@pages.get("/api/grade")
def stored() -> Response:
    pool, grader = _pool(), _grader(parameters.text("grader"))
    grade = pool.pair(parameters.text("pair"), grader).grade
    return json_response(grade._asdict() | pool.progress(grader)._asdict())


def _sent() -> tuple[str, str, dict[str, Any]]:
    """The pair and the grader that the request's JSON names, and all of it."""
    given = request.get_json()
    fields = [given.get(name) for name in ("pair", "grader")] if isinstance(given, dict) else [0]
    if not all(isinstance(field, str) and field.isprintable() for field in fields):
        raise InputError("send an object with pair and grader, and broad, fine or both")
    return given["pair"], _grader(given["grader"]), given


@pages.post("/api/grade")
def save() -> Response:
    """Answers only once the grade is on the disk."""
    pool, (pair, grader, given) = _pool(), _sent()
    pool.save(pair, grader, given.get("broad"), given.get("fine"))
    return json_response(pool.progress(grader)._asdict())


@pages.put("/api/grade")
def replace() -> Response:
    """Like `save`, but removes a part that is not given. A page's overtaken edit is dropped."""
    pool, (pair, grader, given) = _pool(), _sent()
    editor, edit = parameters.text("page")[:64], parameters.number("edit", 0, 10**9)
    with _editing:
        last_editor, last_edit = _last_edits.get((pair, grader), ("", 0))
        if not (editor and editor == last_editor and edit < last_edit):
            pool.replace(pair, grader, given.get("broad"), given.get("fine"))
            _last_edits[pair, grader] = editor, edit
    return json_response(pool.progress(grader)._asdict())
