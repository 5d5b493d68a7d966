"""Serving while kernels are compiled. Other processes do that, since it holds the GIL."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from flask import has_request_context

from mirex_sms.kernels.processes import compile_named, delegating
from mirex_sms.notices import log
from mirex_sms.web import limits
from mirex_sms.web.queues import Queue
from mirex_sms.web.worker import WorkerLost, Workers

MEANWHILE = "The other measures and pages are compiled meanwhile. A request for one waits for it."
FINISHED = "Everything is compiled."


class Compilers:
    """One process for what requests wait for, so that it need not follow the rest, and one more."""

    def __init__(self) -> None:
        self.queue = Queue(1)
        self._for_requests = Workers(1, limits.COMPILING_SECONDS)
        self._for_the_rest = Workers(1, limits.COMPILING_SECONDS)
        self._may_serve = threading.Event()
        self._needed = self._stopped = False

    @contextmanager
    def warming_up(self, warm_up: Callable[[], object]) -> Iterator[None]:
        """Enter when `warm_up` is over or, if it finds a kernel missing, let it go on meanwhile."""
        with delegating(self._compile):
            try:
                threading.Thread(target=self._run, args=[warm_up], daemon=True).start()
                self._may_serve.wait()
                yield
            finally:
                self._stopped = True
                for workers in (self._for_requests, self._for_the_rest):
                    workers.interrupt()
                    workers.close()

    def _run(self, warm_up: Callable[[], object]) -> None:
        try:
            warm_up()
        except Exception:
            log.exception("The site could not prepare everything ahead of requests.")
        self._may_serve.set()
        self._for_requests.close()
        self._for_the_rest.close()
        if self._needed:
            log.info(FINISHED)

    def _compile(self, module: str, name: str, signature: Any) -> None:
        if not self._may_serve.is_set():
            self._needed = True
            log.info(MEANWHILE)
            self._may_serve.set()
        asked = has_request_context()
        workers = self._for_requests if asked else self._for_the_rest
        with self.queue.turn(0) if asked else nullcontext(), suppress(WorkerLost):
            if not self._stopped:
                workers.call(compile_named, module, name, signature)
        if self._stopped:
            raise SystemExit  # ends this thread, which would else compile while Python shuts down
