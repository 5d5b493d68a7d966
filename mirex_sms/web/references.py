"""The fields of an address that name tunes. Each goes with a checksum: `id` with `id_sum`."""

from collections.abc import Mapping
from typing import Any

from flask import abort, g, request
from werkzeug.datastructures import MultiDict

from mirex_sms.web import parameters
from mirex_sms.web.following import Checksum, follow, in_file, recaptioned, what_happened
from mirex_sms.web.site import edition

FIELDS = ("id", "tune", "with")
# No page mixes these with what it has drawn.
_WHOLE_ANSWERS = ("api.download", "api.search", "api.find", "search.listed_hits")


def checksums(fields: Mapping[str, Any]) -> dict[str, str]:
    """The fields to add to those of a link, so that it follows its tunes."""
    found = {}
    for name in filter(fields.get, FIELDS):
        id = fields[name][0] if isinstance(fields[name], list) else fields[name]
        if checksum := edition().checksum(str(id)):
            found[f"{name}_sum"] = str(checksum)
    return found


def bring_up_to_date() -> None:
    """Give the request the ids that its tunes have now, so that no page need know of old ones.

    What the reader should be told goes to `g.followed`.
    """
    if not (names := list(filter(request.values.get, FIELDS))):
        return
    g.followed = []
    ids = {name: _current_id(name) for name in names}
    stale = [field for name, id in ids.items() for field in _of_a_lost_voice(name, id)]
    for part in ("values", "args"):
        fields = MultiDict(getattr(request, part))
        for name in filter(fields.get, names):
            fields[name] = ids[name]
            fields.poplist(f"{name}_sum")
        for field in stale:
            fields.poplist(field)
        setattr(request, part, fields)


def _of_a_lost_voice(name: str, id: str) -> tuple[str, ...]:
    """The fields that a reader's link must do without, if it names a voice that is gone."""
    fields = ("with_line",) if name == "with" else ("line", "from", "to", "marked")
    tunes, line = edition().tunes, parameters.text(fields[0])
    if not line or parameters.is_for_a_program() or (position := tunes.position(id)) is None:
        return ()
    if line in ("merged", *tunes.melody(position).lines):
        return ()
    g.followed.append(f"{id} has no voice {line[:24]} now.")
    return fields


def _current_id(name: str) -> str:
    tunes, position = edition().tunes, parameters.find(name)
    id = request.values[name] if position is None else tunes.id(position)
    checksum = Checksum.read(parameters.text(f"{name}_sum"))
    if checksum is None:
        return id if position is not None or parameters.is_for_a_program() else _guessed(id)
    if checksum == edition().checksum(id):
        return id
    now = follow(tunes, id, checksum) or abort(404, what_happened(tunes, id))
    if now != id:
        g.followed.append(f"This link was made for {id}, which is now {now}.")
    if checksum[:3] != Checksum.of(tunes[now])[:3]:
        if parameters.is_for_a_program() and request.endpoint not in _WHOLE_ANSWERS:
            abort(409, "This tune has changed since the page was loaded. Reload the page.")
        g.followed.append(f"The notes of {now} have changed since this link was made.")
    return now


def _guessed(id: str) -> str:
    """For a link with no checksum: its id under a new caption, or the first of a file that grew."""
    tunes = edition().tunes
    if now := recaptioned(tunes, id):
        return now
    first = next(iter(in_file(tunes, id)), "")
    if not first.startswith(f"{id}#"):
        return id
    g.followed.append(f"{id} has several tunes now. This is the first.")
    return first
