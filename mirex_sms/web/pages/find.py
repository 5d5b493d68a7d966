"""Every occurrence of a figure: the pieces that have it, and one of them in notation."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from flask import Blueprint, Response

from mirex_sms.errors import InputError
from mirex_sms.measures.align import Align
from mirex_sms.melody import MAX_NOTES, Melody, notes_alone
from mirex_sms.search import Occurrence
from mirex_sms.search.find.recorded import as_written
from mirex_sms.web import finding, limits, parameters
from mirex_sms.web.api import json_response
from mirex_sms.web.pages.form import form_page
from mirex_sms.web.pages.likeness import alike
from mirex_sms.web.pages.tune import PAGE_NOTES, WIDTH, asked_width
from mirex_sms.web.site import edition, site

pages = Blueprint("find", __name__)

_PIECES, _ROWS = 200, 500


class Row(NamedTuple):
    number: int
    occurrence: Occurrence
    sound: Melody
    drawn: list[int]
    """The numbers that its notes have in the notation; -1 for one in a voice that is not shown."""
    altered: list[int]
    """Those of them that stand for another note of the figure."""


@pages.get("/find")
def find() -> Response:
    if not parameters.has_query():
        return form_page("find.html", None, pieces=None)
    query = None
    try:
        query = parameters.query()
        values = _found(query)
    except InputError as error:
        return form_page("find.html", query, 400, error, pieces=None)
    return form_page("find.html", query, options=finding.OPTIONS, **values)


def _found(query: Melody) -> dict[str, Any]:
    """In all pieces, unless the request has `alone` and the `id` of one."""
    tunes = edition().tunes
    query = as_written(query, tunes.search, threads=1)  # once, for both of the lists
    chosen = parameters.position() if parameters.text("id") else None
    within = chosen if parameters.flag("alone") else None
    found = list(islice(finding.find(query, within), limits.HITS + 1))
    counts = Counter((one.id, one.title) for one in found[: limits.HITS])
    values = {"pieces": counts.most_common(_PIECES), "counts": counts, "cut": found[limits.HITS :]}
    if chosen is None and found:
        own = query.id if parameters.text("tune") else None
        chosen = tunes.position(max(counts, key=lambda key: (key[0] == own, counts[key]))[0])
    return values | ({} if chosen is None else _in_piece(query, chosen))


def _in_piece(query: Melody, position: int) -> dict[str, Any]:
    piece = edition().tunes.melody(position)
    found = list(islice(finding.find(query, position), limits.HITS))
    if not found:
        return {"piece": piece, "rows": []}
    at = min(parameters.number("at", 1, limits.HITS), len(found))
    texture, opening = piece.line("merged"), found[at - 1].notes[0]
    voice = int(piece.polyphony.voice_of[opening]) if piece.polyphony else 0
    drawn, numbers = _to_draw(piece, voice)
    shown, number, page_count = site().page(drawn, PAGE_NOTES, 0, int(numbers[opening]))
    first = max(min(at - _ROWS // 2, len(found) - _ROWS), 0)
    rows = []
    for n, one in enumerate(found[first : first + _ROWS], first + 1):
        sound, places = notes_alone(texture, one.notes), numbers[list(one.notes)]
        altered = places[_altered(query, one, sound)]
        rows.append(Row(n, one, sound, places.tolist(), altered.tolist()))
    return {
        "piece": piece,
        "rows": rows,
        "total": len(found),
        "at": at,
        "voice": voice,
        "one_voice": len(drawn) < len(texture),
        "score": site().lines(shown, WIDTH),
        "width": WIDTH,
        "number": number,
        "pages": page_count,
    }


def _altered(query: Melody, found: Occurrence, sound: Melody) -> np.ndarray:
    """Which notes of an occurrence differ. If some are missing, `align` pairs the others."""
    figure = replace(query, pitch=127 - query.pitch) if found.inverted else query
    pairs: np.ndarray | None = np.arange(len(sound)).repeat(2).reshape(-1, 2)
    if len(sound) != len(figure):
        pairs = Align().matched(figure, sound)
    shift = None if found.inverted else found.transposition
    return np.zeros(0, int) if pairs is None else pairs[~alike(figure, sound, pairs, shift), 1]


def _to_draw(piece: Melody, voice: int) -> tuple[Melody, np.ndarray]:
    """The notes to show, and the place among them of each note of the piece, or -1.

    A score is shown whole. The tracks of a MIDI file have none, and are shown one at a time.
    """
    texture = piece.line("merged")
    if piece.origin or not piece.polyphony:
        return texture, np.arange(len(texture))
    shown = piece.polyphony.voice_of == voice
    columns = {name: getattr(texture, name) for name in ("pitch", "onset", "duration", "spelling")}
    notes = {name: column[shown] for name, column in columns.items() if column is not None}
    return replace(texture, **notes), np.where(shown, shown.cumsum() - 1, -1)


@pages.get("/api/find/notation")
def notation() -> Response:
    drawn, _ = _to_draw(parameters.tune(), parameters.number("voice", 0, 2**16, 0))
    shown = site().page(drawn, PAGE_NOTES, parameters.number("page", 1, MAX_NOTES), 0)
    return json_response({"svg": site().lines(shown.passage, asked_width())})
