"""What a request asks for, checked: numbers, tunes, queries and searches."""

from dataclasses import replace
from io import BytesIO
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from flask import abort, request

from mirex_sms import formats
from mirex_sms.errors import InputError
from mirex_sms.formats.reading import is_recording
from mirex_sms.measures import Measure
from mirex_sms.melody import Melody
from mirex_sms.notices import counted, log
from mirex_sms.search import Results
from mirex_sms.search.collection import DEFAULT_MEASURE
from mirex_sms.web import limits, transcript
from mirex_sms.web.following import what_happened
from mirex_sms.web.searching import allowed_measure
from mirex_sms.web.site import edition, site
from mirex_sms.web.worker import WorkerLost


def _parse_heard(text: str) -> Melody:
    from mirex_sms.formats.audio import melody_of
    from mirex_sms.formats.audio.text import parse_curve

    return melody_of(parse_curve(text), "recording")


TYPED = {
    "notes": formats.parse_notes,
    "abc": formats.parse_abc,
    "pae": formats.parse_pae,
    "contour": formats.parse_contour,
    "heard": _parse_heard,
}
QUERY_FIELDS = (*TYPED, "tune", "line", "from", "to", *transcript.FIELDS)
_ANY_NUMBER = 10**9
_TRUTH = {"true": True, "1": True, "on": True, "false": False, "0": False, "": False}


def text(name: str) -> str:
    """A field of the address or the form; empty if it is not there."""
    return request.values.get(name, "").strip()


def number(name: str, default: int, most: int, least: int = 1) -> int:
    given = text(name)
    if not given:
        return default
    if not (
        given.isascii() and given.isdigit() and len(given) < 12 and least <= int(given) <= most
    ):
        raise InputError(f"{name} must be a number from {least} to {most:,}, not {given[:24]!r}")
    return int(given)


def page_number(pages: int, default: int = 1) -> int:
    """The page asked for. An old link to one past the end leads a reader to the last."""
    return min(number("page", default, pages if is_for_a_program() else _ANY_NUMBER), pages)


def is_for_a_program() -> bool:
    return request.path.startswith("/api/")


def words(name: str) -> str:
    """A field to look for in titles. Each word costs a pass over them, so only the first count."""
    return " ".join(text(name)[:200].split()[: limits.WORDS])


def flag(name: str) -> bool:
    if (value := _TRUTH.get(text(name).lower())) is None:
        raise InputError(f"{name} must be true or false, not {text(name)[:24]!r}")
    return value


def is_on(name: str) -> bool:
    """As `flag`, for a form that must be shown even if the value is bad."""
    return _TRUTH.get(text(name).lower(), False)


def find(name: str) -> int | None:
    """Where in the collection the melody is whose id is in that field, if there is one."""
    id = request.values.get(name, "")
    # Bytes of a file's name that are not UTF-8 arrive still percent-encoded.
    for written in (id, unquote(id, errors="surrogateescape")):
        if (found := edition().tunes.position(written)) is not None:
            return found
    return None


def position(name: str = "id") -> int:
    if not (id := request.values.get(name)):
        raise InputError(f"give a melody's id as {name}")
    if (found := find(name)) is None:
        abort(404, what_happened(edition().tunes, id))
    return found


def tune(name: str = "id") -> Melody:
    """The melody whose id is in that field, or the `line` of it that the request asks for."""
    piece = edition().tunes.melody(position(name))
    return piece.line(text("with_line" if name == "with" else "line") or "melody")


def names(name: str, most: int) -> list[str]:
    """The distinct values of a field that may be repeated."""
    given = list(dict.fromkeys(filter(None, map(str.strip, request.values.getlist(name)))))
    if len(given) > most:
        raise InputError(f"give {name} at most {most} times")
    return given


def where() -> list[tuple[str, str]]:
    given = names("where", limits.FILTERS)
    if not all("=" in item for item in given):
        raise InputError("write where as FIELD=VALUE")
    return [item.partition("=")[::2] for item in given]


def measure() -> Measure:
    return allowed_measure(text("measure") or DEFAULT_MEASURE, flag("incipit"))


def has_query() -> bool:
    return any(map(text, (*TYPED, "tune")))


def query() -> Melody:
    """The typed melody, or the tune or passage of the collection, that the request gives."""
    given = [name for name in (*TYPED, "tune") if text(name)]
    if len(given) != 1:
        raise InputError(
            "give one query: notes, abc, pae, contour, tune, or a file in the field query"
        )
    if given != ["tune"]:
        if len(text(given[0])) > limits.QUERY_CHARACTERS:
            raise InputError(f"{given[0]}: over {limits.QUERY_CHARACTERS:,} characters")
        typed = TYPED[given[0]](text(given[0]))
        return limits.checked(transcript.restored(typed, text) if text("file") else typed)
    melody = tune("tune")
    first, last = passage(melody) or (1, len(melody))
    if last - first + 1 < len(melody):
        melody = replace(melody.excerpt(first - 1, last), source=melody.source)
    return limits.checked(melody)


def passage(melody: Melody) -> tuple[int, int] | None:
    """The first and last note asked for, from 1. A reader gets what is left of an old range."""
    if not (text("from") or text("to")):
        return None
    most = len(melody) if is_for_a_program() else _ANY_NUMBER
    first = number("from", 1, most)
    last = number("to", max(first, len(melody)), most)
    if last < first:
        raise InputError(f"the passage ends at note {last:,}, before it starts at {first:,}")
    if last > len(melody):
        log.warning("The tune has only %s now.", counted(len(melody), "note"))
    return (first, min(last, len(melody))) if first <= len(melody) else None


def uploaded() -> list[Melody]:
    """The melodies of the file in the field `query`; none if there is no file."""
    file = request.files.get("query")
    if not file:
        return []
    name = (file.filename or "").replace("\\", "/").rpartition("/")[2][-200:]
    voice, data, suffix = edition().tunes.voice, file.read(), PurePath(name).suffix.lower()
    if len(data) > limits.UPLOAD_BYTES and not is_recording(BytesIO(data), suffix):
        abort(413)
    try:
        melodies, doubts = site().readers.read(data, name, voice)
    except WorkerLost:
        raise InputError(f"{name}: could not be read in {limits.UPLOAD_SECONDS} seconds") from None
    for doubt in doubts:
        log.warning("%s", doubt)
    return melodies


class Search(NamedTuple):
    """The request's options for a search."""

    measure: Measure
    k: int

    @staticmethod
    def asked(most: int) -> "Search":
        count = len(edition().tunes)
        everything = text("k").lower() == "all"
        if everything and count > most:
            raise InputError(f"k=all would give {count:,} hits; the limit here is {most:,}")
        return Search(measure(), count if everything else number("k", 10, most))

    def run(self, query: Melody, searches: int = 1) -> Results:
        shortlist = number("shortlist", 0, limits.SHORTLIST) or None
        searcher = edition().searcher
        return searcher.search(
            query, self.measure, self.k, where(), flag("exclude_self"), shortlist, searches
        )
