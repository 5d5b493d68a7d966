"""What stands under a tune: its nearest relatives, and its family."""

from typing import Any

import numpy as np
from flask import Blueprint, Response

from mirex_sms.errors import QueryError
from mirex_sms.web import limits, parameters
from mirex_sms.web.pages.choice import families_coming
from mirex_sms.web.pages.hits import rows_of
from mirex_sms.web.pages.layout import page
from mirex_sms.web.site import edition, reviewed_families

pages = Blueprint("relatives", __name__)

_FAMILY = 30
_AWAITED_NOTES = 500  # the page of a longer tune does not wait for the search


@pages.get("/api/relatives")
def later() -> Response:
    """The part that a long tune's page fetches once it shows."""
    return page("relatives.html", **relatives_of(parameters.position(), patient=True))


def relatives_of(position: int, patient: bool = False) -> dict[str, Any]:
    """For the line that the request names. `relatives` is None if they are to be fetched later."""
    line = parameters.text("line")
    line = "" if line in ("melody", "merged") else line
    melody = edition().tunes.melody(position).line(line or "melody")
    searched = len(limits.opening(melody))
    values = {"whole": {"tune": melody.id, "line": line}, "relatives": None}
    if searched > _AWAITED_NOTES and not patient:
        return values
    try:
        hits = edition().relatives(position, line)
    except QueryError:
        return values | {"relatives": []}
    return values | {
        "relatives": rows_of(hits, hits)[0],
        "by_chance": hits.better_than_chance is False,
        "searched": searched if searched < len(melody) else None,
    }


def family_of(position: int) -> dict[str, Any]:
    """The others of the melody's family, or None if that is not known, and whether it will be."""
    if (reviewed := reviewed_families(wait=0.5)) is None:
        return {"family": None, "family_coming": families_coming()}
    families = reviewed.families
    others = np.flatnonzero(families.family == families.family[position])
    others = others[others != position].tolist()
    family = [edition().tunes.melody(other) for other in others[:_FAMILY]]
    return {"family": family, "family_size": len(others)}
