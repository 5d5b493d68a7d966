"""The families, the review of their doubtful links, and one family note against note."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from flask import Blueprint, Response, abort, request
from markupsafe import Markup

from mirex_sms.analysis.alignment import Alignment, align_together
from mirex_sms.analysis.alignment.staves import LEGEND, Staves, definitions
from mirex_sms.analysis.alignment.tree import tree_of
from mirex_sms.analysis.families import Families, Member
from mirex_sms.analysis.families.corrections import RELATIONS
from mirex_sms.analysis.families.membership import DOUBTFUL
from mirex_sms.analysis.families.publishing import DRAWN, NOTES, shown_melodies
from mirex_sms.errors import InputError
from mirex_sms.melody import Melody
from mirex_sms.web import parameters, queues
from mirex_sms.web.api import json_response
from mirex_sms.web.links import Links, needs_link
from mirex_sms.web.pages.layout import never_cached, page
from mirex_sms.web.review import Review, Reviewed
from mirex_sms.web.site import edition, reviewed_families, site

pages = Blueprint("families", __name__)
pages.after_request(never_cached)

_LISTED = 100  # families on a page
_CHEAP_NOTES = 1_000  # that a request may align and draw without waiting for a turn


class Side(NamedTuple):
    """A melody of an alignment: in the one key, for playing, and in notation."""

    member: Member
    melody: Melody
    staff: Markup


def _review() -> Review:
    return site().review or abort(404, "deciding needs a file: start the site with --corrections")


def _may_decide() -> bool:
    review = site().review
    return review is not None and not (needs_link() and Links(review.path).holder() is None)


def _pending() -> Response:
    later = edition().families
    return page("families_pending.html", coming=bool(later and not later.failed))


def _aligned(families: Families, members: list[Member]) -> Alignment:
    melodies = shown_melodies(families, members)
    queues.spend(sum(map(len, melodies)) / _CHEAP_NOTES)
    return align_together(melodies)


def _in_one_key(alignment: Alignment, row: int) -> Melody:
    return replace(alignment.melodies[row], pitch=alignment.pitch[row, alignment.notes[row] >= 0])


def _drawing() -> dict[str, Any]:
    return {"definitions": Markup(definitions()), "legend": LEGEND, "most_notes": NOTES}


@pages.get("/families")
def families() -> Response:
    if (reviewed := reviewed_families(wait=2)) is None:
        return _pending()
    found = reviewed.families
    count = int((found.sizes > 1).sum())
    last_page = max(-(-count // _LISTED), 1)
    number = min(parameters.number("page", 1, 10**6), last_page)
    numbers = range(1, count + 1)[(number - 1) * _LISTED : number * _LISTED]
    doubts = np.bincount(found.family, found.memberships.strength < DOUBTFUL).astype(int)
    firsts = np.unique(found.family, return_index=True)[1]
    return page(
        "families.html",
        count_of_families=count,
        listed=[
            (found.names[n], found.sources.id(firsts[n - 1]), int(found.sizes[n]), doubts[n])
            for n in numbers
        ],
        number=number,
        pages=last_page,
        **(_under_review(reviewed) if site().review else {}),
    )


def _under_review(reviewed: Reviewed) -> dict[str, Any]:
    """The pair that is asked for, or else the weakest link that has not been skipped."""
    found, review = reviewed.families, _review()
    waiting = found.backbone.take(np.flatnonzero(found.backbone.strength < DOUBTFUL)[::-1])
    skipped, pair = parameters.number("skip", 0, 10**9, 0), []
    if parameters.text("a"):
        pair = [parameters.position("a"), parameters.position("b")]
    elif skipped < len(waiting.first):
        pair = [waiting.first[skipped], waiting.second[skipped]]
    sides = []
    if members := found.rows(np.array(pair, np.int64)):
        staves = Staves(alignment := _aligned(found, members))
        for row, member in enumerate(members):
            staff = Markup(staves.interleaved(row, "AB"[row]))
            sides.append(Side(member, _in_one_key(alignment, row), staff))
    last = [parameters.find(name) for name in ("last_a", "last_b")]
    last_pair = found.rows(np.array([place for place in last if place is not None], np.int64))
    notices = [line.replace(str(review.path), review.path.name) for line in found.verdicts.notices]
    return _drawing() | {
        "waiting": len(waiting.first),
        "skipped": skipped,
        "sides": sides,
        "relation": reviewed.decided.get(frozenset(member.id for member in members)),
        "last_pair": last_pair,
        "last_relation": reviewed.decided.get(frozenset(member.id for member in last_pair)),
        "replaced": was if (was := parameters.text("was")) in RELATIONS else "",
        "fault": reviewed.fault,
        "notices": notices,
        "may_decide": _may_decide(),
    }


@pages.post("/families")
def accept_link() -> Response:
    return Links(_review().path).accept()


@pages.post("/api/corrections")
def decide() -> Response:
    """Answers only once the decision is on the disk."""
    review, given = _review(), request.get_json()
    if not _may_decide():
        abort(403, "deciding on this site needs the secret link that its owner has")
    fields = given if isinstance(given, dict) else {}
    a, b, relation = (fields.get(name) for name in ("a", "b", "relation"))
    if not (isinstance(a, str) and isinstance(b, str) and relation in ("", *RELATIONS)):
        raise InputError("send an object with a, b and relation: same, different or empty")
    if a == b:
        raise InputError("a and b must be two melodies")
    for id in (a, b):
        if id not in edition().tunes:
            abort(404, f"the collection has no melody {id[:200]!r}")
    review.decide(edition().sources, a, b, str(relation))
    return json_response({"a": a, "b": b, "relation": relation})


@pages.get("/family")
def family() -> Response:
    position = parameters.position()
    if (reviewed := reviewed_families(wait=2)) is None:
        return _pending()
    found = reviewed.families
    positions = np.flatnonzero(found.family == found.family[position])
    positions = positions[np.argsort(found.memberships.strength[positions], stable=True)]
    last_page = -(-len(positions) // DRAWN)
    number = parameters.number("page", 1, last_page)
    shown = positions[(number - 1) * DRAWN : number * DRAWN]
    members = found.rows(shown)[::-1]
    weakest = {
        found.sources.id(position): list(map(found.sources.id, link))
        for position, link in zip(shown, found.memberships.weakest[shown].tolist(), strict=True)
        if len(positions) > 1
    }
    staves = Staves(alignment := _aligned(found, members))
    sides = [
        Side(member, _in_one_key(alignment, row), Markup(staves.svg(row)))
        for row, member in enumerate(members)
    ]
    return page(
        "family.html",
        size=len(positions),
        sides=sides[::-1],
        weakest=weakest,
        consensus=alignment.consensus,
        consensus_staff=Markup(staves.svg(-1)),
        tree=tree_of(alignment.melodies) if len(members) > 2 else None,
        number=number,
        pages=last_page,
        **_drawing(),
    )
