"""The Flask application."""

from collections.abc import Iterable

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from mirex_sms.errors import InputError
from mirex_sms.web import guards, limits, queues, references
from mirex_sms.web.api import api, json_response
from mirex_sms.web.pages import (
    browse,
    compare,
    families,
    find,
    form,
    grade,
    layout,
    measures,
    relatives,
    search,
    tune,
)
from mirex_sms.web.site import Site


def create_app(site: Site, allowed_hosts: Iterable[str] = (), any_address: bool = False) -> Flask:
    """The site's pages and API. `guards.protect` explains the hosts."""
    app = Flask(__name__)
    app.config.update(
        DEBUG=False,
        MAX_CONTENT_LENGTH=limits.UPLOAD_BYTES + 4096,  # with the rest of the form
        MAX_FORM_PARTS=100,
    )
    app.extensions["mirex_sms"] = site
    app.before_request(_allow_for_recordings)
    guards.protect(app, allowed_hosts, any_address)
    queues.install(app, site.long_searches)
    app.before_request(references.bring_up_to_date)
    app.register_blueprint(api)
    for module in (form, search, browse, tune, relatives, find, measures, compare, families, grade):
        app.register_blueprint(module.pages)
    app.register_error_handler(InputError, lambda error: _refusal(400, str(error)))
    app.register_error_handler(HTTPException, _http_refusal)
    layout.install(app)
    return app


def _allow_for_recordings() -> None:
    if request.mimetype == "multipart/form-data":  # `parameters.uploaded` checks other files
        request.max_content_length = limits.RECORDING_BYTES + 4096


def _http_refusal(error: HTTPException) -> Response:
    cause = error.description or error.name
    if error.code == 413:
        cause = (
            f"the upload is too large; the limit is {limits.UPLOAD_BYTES >> 20} MB, "
            f"or {limits.RECORDING_BYTES >> 20} MB for a recording"
        )
    response = _refusal(error.code or 500, cause)
    response.headers.extend(field for field in error.get_headers() if field[0] != "Content-Type")
    return response


def _refusal(status: int, cause: str) -> Response:
    cause = layout.shortened(cause)
    if request.path.startswith("/api/") or request.is_json:
        return json_response({"error": cause}, status)
    return layout.page("error.html", status, cause=cause)
