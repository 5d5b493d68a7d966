"""The JSON API, and the downloads. docs/api.md describes them."""

import io
import json
import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from flask import Blueprint, Response, send_file

from mirex_sms import writing
from mirex_sms.errors import InputError
from mirex_sms.formats import midi_bytes
from mirex_sms.ids import without_extension
from mirex_sms.melody import Melody
from mirex_sms.search.writers import WRITERS, write_occurrences
from mirex_sms.web import finding, limits, parameters
from mirex_sms.web.listing import listing
from mirex_sms.web.searching import allowed_measure, compare
from mirex_sms.web.site import site

api = Blueprint("api", __name__, url_prefix="/api")


def json_response(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value) + "\n", status, mimetype="application/json")


def _queries() -> list[Melody]:
    melodies = parameters.uploaded()
    if melodies and parameters.has_query():
        raise InputError("give one query: a file or typed text, not both")
    if len(melodies) > limits.UPLOAD_MELODIES:
        raise InputError(
            f"the file has {len(melodies):,} melodies; the limit is {limits.UPLOAD_MELODIES}"
        )
    if sum(map(len, melodies)) > limits.QUERY_NOTES:
        raise InputError(f"the file has more notes than this site's limit, {limits.QUERY_NOTES:,}")
    return [limits.checked(melody) for melody in melodies] or [parameters.query()]


def _format(*formats: str) -> str:
    format = parameters.text("format").lower() or "json"
    if format not in formats:
        raise InputError(f"format must be one of {', '.join(formats)}, not {format[:24]!r}")
    return format


def _written(text: Iterable[str], format: str, name: str) -> Response:
    kind = {"json": "application/json", "csv": "text/csv"}.get(format, "text/plain")
    response = Response("".join(text).encode(errors="replace"), mimetype=kind)
    if format == "csv":
        response.headers["Content-Disposition"] = f"attachment; filename={name}.csv"
    return response


@api.route("/search", methods=["GET", "POST"])
def search() -> Response:
    format = _format(*WRITERS)
    asked, queries = parameters.Search.asked(limits.HITS), _queries()
    batch = [asked.run(query, len(queries)) for query in queries]
    response = _written(WRITERS[format](batch), format, "search")
    if shortlists := [results.shortlist for results in batch if results.shortlist]:
        response.headers["X-Shortlist"] = str(min(shortlists))
    return response


@api.route("/find", methods=["GET", "POST"])
def find() -> Response:
    format, queries = _format("json", "csv"), _queries()
    position = parameters.position() if parameters.text("id") else None
    batch = [finding.find(query, position, len(queries)) for query in queries]
    found = list(islice(chain.from_iterable(batch), limits.HITS + 1))
    text = write_occurrences(found[: limits.HITS], format, parameters.flag("inverted"))
    response = _written(text, format, "occurrences")
    if len(found) > limits.HITS:
        response.headers["X-Truncated"] = str(limits.HITS)
    return response


def _summary(melody: Melody) -> dict[str, Any]:
    return {"id": melody.id, "title": melody.title, "metadata": melody.metadata}


@api.get("/melodies")
def melodies() -> Response:
    found = listing(parameters.number("size", 50, limits.LISTED))
    return json_response({**found._asdict(), "melodies": list(map(_summary, found.melodies))})


@api.get("/melody")
def melody() -> Response:
    tune = parameters.tune()
    return json_response({**_summary(tune), "has_rhythm": tune.has_rhythm, "notes": tune.notes})


@api.get(f"/<any({', '.join(writing.WRITERS)}):format>")
def download(format: str) -> Response:
    tune, writer = parameters.tune(), writing.WRITERS[format]
    stem = without_extension(tune.id.rpartition("/")[2])
    name = (re.sub(r"\W+", "-", stem).strip("-")[:100] or "melody") + writer.suffixes[0]
    contents = midi_bytes(tune) if format == "midi" else site().download(tune, name)
    return send_file(io.BytesIO(contents), writer.media_type, True, name)


@api.route("/compare", methods=["GET", "POST"])
def comparison() -> Response:
    query, *others = _queries()
    if others:
        raise InputError("the file has several melodies; a comparison takes one")
    other = limits.checked(parameters.tune("with"))
    names = parameters.names("measure", len(site().measures)) or sorted(site().measures)
    return json_response(
        {name: compare(query, other, allowed_measure(name))._asdict() for name in names}
    )


@api.get("/measures")
def measures() -> Response:
    return json_response(site().measures)
