"""The last release, taken from git history, for timing a job side by side with it.

    with release() as old:
        old.execute("tunes = sms.Collection.open(folder)", folder=folder)
        theirs = old.job("tunes.search(tunes[id])", id=id)
        now, then = side_by_side(lambda: tunes.search(tunes[id]), theirs)
        best = old.value("tunes.search(tunes[id])[0].id")

The code runs in one child process, where the release is `sms`. Keywords become its variables,
and stay. They and values are pickled, so use paths, numbers, strings and arrays, not our classes.
A job pays for a trip through a pipe, some 0.02 ms. For a whole command, use `exported` and
`environment`.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
COMMIT = "7b02228"
RELEASE = f"release {COMMIT}"
"""What a `Row` calls it."""

_CHILD = """
import functools, os, pickle, sys, traceback
import mirex_sms

answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
compiled, variables = functools.cache(compile), {"sms": mirex_sms}
while sys.stdin.buffer.peek():
    code, mode, given = pickle.load(sys.stdin.buffer)
    variables.update(given)
    try:
        answer = pickle.dumps((eval(compiled(code, "<job>", mode), variables), None))
    except Exception:
        answer = pickle.dumps((None, traceback.format_exc()))
    answers.write(answer)
    answers.flush()
"""


class Release:
    """A Python process that has imported the release."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process

    def execute(self, statements: str, /, **variables: object) -> None:
        self._ask(statements, "exec", variables)

    def value(self, expression: str, /, **variables: object) -> Any:
        return self._ask(expression, "eval", variables)

    def job(self, statements: str, /, **variables: object) -> Callable[[], None]:
        """What `side_by_side` takes. The variables are sent now, and so are not timed."""
        self.execute("", **variables)
        return partial(self.execute, statements)

    def searches(self, folder: Path, ids: list[str]) -> Callable[[], None]:
        """A job of default searches on one core, with those melodies of the folder as queries."""
        self.execute("tunes = sms.Collection.open(folder)", folder=folder)
        self.execute("queries = [tunes[id] for id in ids]", ids=ids)
        return self.job("for query in queries: tunes.search(query, threads=1)")

    def _ask(self, code: str, mode: str, variables: dict[str, object]) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps((code, mode, variables)))
        self._process.stdin.flush()
        value, failure = pickle.load(self._process.stdout)
        if failure:
            raise RuntimeError(f"in {RELEASE}:\n{failure}")
        return value


@contextmanager
def exported() -> Iterator[Path]:
    """A temporary folder that holds the release's package."""
    archive = subprocess.check_output(["git", "archive", COMMIT, "mirex_sms"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield Path(folder)


def environment(source: Path, caches: Path) -> dict[str, str]:
    """For `python -P` to import the package in `source`, with indexes and kernels in `caches`."""
    return os.environ | {
        "PYTHONPATH": str(source),
        "MIREX_SMS_CACHE": str(caches / "indexes"),
        "NUMBA_CACHE_DIR": str(caches / "kernels"),
    }


@contextmanager
def release() -> Iterator[Release]:
    """The release with empty caches, so a job's first run compiles: `side_by_side` omits that."""
    with (
        exported() as source,
        subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment(source, source),
        ) as process,
    ):
        yield Release(process)
