"""Processes for work that may crash, hang or hold the GIL: engraving, reading uploads, compiling.

A worker takes pickled calls on standard input and leaves when that closes, so none outlives the
server.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import LifoQueue
from typing import Any, TypeVar

from mirex_sms.threads import child_environment

T = TypeVar("T")


class WorkerLost(Exception):
    """The process crashed, or ran out of time. The next call gets a new one."""


class Workers:
    """A pool of processes, each started when it is first needed."""

    def __init__(self, count: int, seconds: float) -> None:
        self.count, self.seconds = count, seconds
        self._idle: LifoQueue[subprocess.Popen[bytes] | None] = LifoQueue()
        self._busy: set[subprocess.Popen[bytes] | None] = set()
        self._closing = threading.Lock()
        for _ in range(count):
            self._idle.put(None)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(*arguments)` in a worker. What it raises is raised here."""
        message = pickle.dumps((self.seconds, function, arguments))
        process = self._idle.get()
        try:
            if process is None or process.poll() is not None:
                _stop(process)
                process = _start()
            self._busy.add(process)
            assert process.stdin and process.stdout
            process.stdin.write(message)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _stop(process)
            raise WorkerLost from None
        finally:
            self._busy.discard(process)
            self._idle.put(process)
        if error:
            raise error
        return result

    def interrupt(self) -> None:
        """Have the calls that are under way raise `WorkerLost`."""
        for process in filter(None, self._busy.copy()):
            process.kill()

    def close(self) -> None:
        """Stop every process, once it is idle."""
        with self._closing:
            for process in [self._idle.get() for _ in range(self.count)]:
                _stop(process)
                self._idle.put(None)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=child_environment(),
        start_new_session=True,  # Ctrl-C is for the server
    )


def _stop(process: "subprocess.Popen[bytes] | None") -> None:
    if process is not None:
        with suppress(BrokenPipeError), process:
            process.kill()


def _work() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that a library prints gets among the answers
    with open(os.devnull, "w") as nowhere, suppress(EOFError, BrokenPipeError):
        while True:
            seconds, function, arguments = pickle.load(sys.stdin.buffer)
            # Unlike a Python timer, this one fires while C++ holds the GIL.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            answer: tuple[Any, Exception | None]
            try:
                answer = function(*arguments), None
            except Exception as error:
                answer = None, error
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _work()
