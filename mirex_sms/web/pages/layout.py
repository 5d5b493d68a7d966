"""What every page and template shares."""

import json
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, render_template, request

from mirex_sms import __version__
from mirex_sms.formats.notation.pitches import with_pitches
from mirex_sms.formats.notation.timing import timing_of
from mirex_sms.melody import Melody
from mirex_sms.notices import counted
from mirex_sms.search import Occurrence
from mirex_sms.search.place import Place
from mirex_sms.web.pages.likeness import semitones
from mirex_sms.web.pages.settings import in_force, measure_name, settings
from mirex_sms.web.parameters import is_on
from mirex_sms.web.references import checksums
from mirex_sms.web.site import edition, site

# These mean little without their field's name, and are left to the tune's own page.
_REMARKS = {"discography", "history", "notes", "source", "tempo", "transcription", "url"}


def page(template: str, status: int = 200, **values: Any) -> Response:
    shared = {"site": site(), "count": len(edition().tunes), "found_its_tunes": status == 200}
    html = render_template(template, **shared, **values)
    return Response(html.encode(errors="replace"), status, mimetype="text/html")


def shortened(cause: str) -> str:
    """A message may quote what was sent, at any length."""
    return cause if len(cause) <= 600 else f"{cause[:300]}…{cause[-300:]}"


def never_cached(response: Response) -> Response:
    """For pages that show what a reader may just have changed."""
    response.cache_control.no_store = True
    return response


def link(path: str, *shared: dict[str, Any], **fields: Any) -> str:
    """An address on this site. Empty fields are left out, and a list repeats its field.

    Each tune that it names gets its checksum.
    """
    merged = {name: value for given in (*shared, fields) for name, value in given.items()}
    filled = {name: value for name, value in merged.items() if value}
    query = urlencode(filled | checksums(filled), doseq=True, safe=":/*,", errors="surrogateescape")
    return f"{request.script_root}{path}{'?' if query else ''}{query}"


def asked(*names: str) -> dict[str, list[str]]:
    """The fields of the request that are not empty: those named, or all."""
    fields = {name: list(filter(None, values)) for name, values in request.values.lists()}
    return {name: fields[name] for name in names or fields if fields.get(name)}


def name_of(melody: Melody) -> str:
    return melody.title or melody.id


def brief(melody: Melody) -> list[str]:
    """The few values of its metadata that stand under a melody's name in a list."""
    return [value for field, value in melody.metadata.items() if field not in _REMARKS][:4]


def notes_json(melody: Melody) -> str:
    """The notes as the player takes them."""
    notes = [[round(value, 4) for value in note] for note in with_pitches(melody).notes]
    return json.dumps(notes, separators=(",", ":"))


def interval(semitones: int) -> str:
    """A transposition in words."""
    way, (octaves, rest) = "up" if semitones > 0 else "down", divmod(abs(semitones), 12)
    if rest:
        return f"{way} {counted(abs(semitones), 'semitone')}"
    return f"same key, {counted(octaves, 'octave')} {way}" if octaves else "same key"


def bars(place: Place | Occurrence) -> str:
    """Their numbers, which a repeat can make run backwards."""
    is_backwards = (place.last_bar or 0) < (place.first_bar or 0)
    return place.bars.replace("-", " back to " if is_backwards else "–")


def rebarred(melody: Melody) -> bool:
    """Whether it is drawn in other bars than those that are counted, as MIDI without a metre is."""
    return bool(melody.bars) and not melody.origin and not timing_of(melody).numbered


def install(app: Flask) -> None:
    """Give the templates their helpers, and compile them all now."""
    jinja = app.jinja_env
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.globals.update(
        link=link, asked=asked, is_on=is_on, checksums=checksums, version=__version__
    )
    jinja.globals.update(semitones=semitones)
    jinja.filters.update(name=name_of, notes=notes_json, interval=interval, n="{:,}".format)
    jinja.filters.update(counted=counted, brief=brief, bars=bars, rebarred=rebarred)
    jinja.filters.update(measure_name=measure_name, settings=settings, in_force=in_force)
    for name in jinja.list_templates():
        jinja.get_template(name)
