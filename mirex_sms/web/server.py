"""Running the site under waitress."""

import gc
import ipaddress
import logging
import shlex
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import closing

from waitress.server import create_server

from mirex_sms.errors import InputError
from mirex_sms.notices import log
from mirex_sms.threads import thread_count
from mirex_sms.web import limits
from mirex_sms.web.app import create_app
from mirex_sms.web.links import Links
from mirex_sms.web.site import Site

_OWNER = "owner"


def bind(host: str, port: int) -> socket.socket:
    """A socket that holds the port, but takes no connection until the site is served on it."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
        except OSError:
            listener.close()
            raise
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not a host name").lower()
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    return listener


def serve(
    site: Site,
    listener: socket.socket,
    allowed_hosts: Iterable[str] = (),
    prefix: str = "",
    threads: int | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve until interrupted. `on_ready` is given the site's address once it answers."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
    app = create_app(site, [*allowed_hosts, name], any_address=not address.is_loopback)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue is no fault
    server = create_server(
        app,
        sockets=[listener],
        threads=site.queued_at_most + 2 * thread_count(threads) + 2,
        url_prefix=prefix,
        ident="mirex-sms",
        # Up to here a body is read, so that the browser gets to show why it was refused.
        max_request_body_size=32 * limits.UPLOAD_BYTES,
        connection_limit=500,
    )
    if site.pool and app.config["OPEN_TO_OTHERS"]:
        log.info(
            "The site is open to others, so each grader needs a secret link: "
            "mirex-sms pool link %s NAME --site ADDRESS",
            shlex.quote(str(site.pool.path)),
        )
    home = f"http://{name}:{port}{server.adj.url_prefix}/"
    if site.review and app.config["OPEN_TO_OTHERS"]:
        (links := Links(site.review.path)).revoke(_OWNER)
        log.info(
            "The site is open to others, so deciding on families needs this secret link, "
            "which lasts until the next start: %s",
            links.make(_OWNER, f"{home}families"),
        )
    with closing(site), site.compilers.warming_up(site.warm_up):
        gc.freeze()  # Numba's objects would make every full collection a long pause
        threading.Thread(target=site.watch, name="watch", daemon=True).start()
        on_ready(home)
        server.run()
