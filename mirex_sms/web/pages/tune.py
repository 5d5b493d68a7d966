"""One tune: its notation, a page at a time, and its grammar."""

import re

from flask import Blueprint, Response

from mirex_sms.analysis.grammar import motifs
from mirex_sms.errors import InputError
from mirex_sms.formats.notation.passage import Page
from mirex_sms.melody import MAX_NOTES, Melody
from mirex_sms.notices import log
from mirex_sms.web import parameters
from mirex_sms.web.api import json_response
from mirex_sms.web.pages.layout import page
from mirex_sms.web.pages.relatives import family_of, relatives_of
from mirex_sms.web.site import edition, site

pages = Blueprint("tune", __name__)

PAGE_NOTES, PAGE_BARS = 1_000, 1_000
WIDTH = 1040  # pixels; a narrower window asks again
_RULES = 40


def _marked(melody: Melody) -> list[int]:
    """The notes, from 0, that a hit has among chords. An old link may name some that are gone."""
    numbers = map(int, re.findall(r"[0-9]{1,6}", parameters.text("marked")))
    return [number for number in numbers if number < len(melody)]


def _voices(piece: Melody) -> list[tuple[str, str]]:
    """The `line` of each voice, in the score's order, and its name."""
    if not (rest := piece.polyphony):
        return []
    numbered = enumerate(rest.names, 1)
    voices = [(str(n) if n in rest.voices else "", name) for n, name in numbered]
    if len(rest.names) != len(rest.voices) + 1 or not rest.voices:
        voices = [("", "Melody"), *(voice for voice in voices if voice[0])]
    return [*voices, ("merged", "All notes")]


def _passage(melody: Melody) -> tuple[int, int] | None:
    """A range that is wrong is no reason to withhold the tune."""
    try:
        return parameters.passage(melody)
    except InputError as error:
        log.warning("No passage is marked: %s.", error)
        return None


def _shown(melody: Melody) -> Page:
    """The page of the melody's score that the request asks for; past the end, the last."""
    first = passage[0] - 1 if (passage := _passage(melody)) else min(_marked(melody), default=0)
    return site().page(melody, PAGE_NOTES, parameters.page_number(MAX_NOTES, default=0), first)


@pages.get("/tune")
def tune() -> Response:
    position = parameters.position()
    piece, melody = edition().tunes.melody(position), parameters.tune()
    line = parameters.text("line").replace("melody", "") if piece.polyphony else ""
    shown, number, page_count = _shown(melody)
    return page(
        "tune.html",
        melody=melody,
        piece=piece,
        line=line,
        voices=_voices(piece),
        marked=_marked(melody),
        passage=_passage(melody),
        shown=shown,
        number=number,
        pages=page_count,
        staff=site().lines(shown, WIDTH),
        width=WIDTH,
        motifs=[] if line == "merged" else motifs(melody, shown.start, shown.stop, _RULES),
        facets=edition().facets.get() or {},
        **relatives_of(position),
        **family_of(position),
    )


@pages.get("/api/notation")
def notation() -> Response:
    shown = _shown(parameters.tune()).passage
    return json_response({"svg": site().lines(shown, asked_width())})


def asked_width() -> int:
    return parameters.number("width", WIDTH, 2000, 200)
