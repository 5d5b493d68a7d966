"""The first search and the first `serve` on a new machine, against the last release.

Both sides start each time with no index and no compiled kernels, and with the bytecode that
installing makes. The times are by the clock, on all cores.
"""

import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.request import urlopen

from evaluation.speed.release import RELEASE, ROOT, environment, exported
from evaluation.speed.timing import Row, side_by_side
from mirex_sms.web.compiling import FINISHED

DEMO, DEMO_QUERY = ROOT / "collections/demo", ROOT / "queries/twinkle.mid"
PAGE = "search?notes=c+d+e+c+c+d+e+c+e+f+g2+e+f+g2"


def run(data: Path) -> Iterator[Row]:
    families = data / "families"
    query = families / "midi" / (families / "queries.txt").read_text().split()[0]
    with exported() as old, tempfile.TemporaryDirectory() as folder:
        sources = Path(folder), old
        no_caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "mirex_sms", sources[0] / "mirex_sms", ignore=no_caches)
        for source in sources:
            compileall.compile_dir(source, quiet=1)
        for what, *arguments in (
            ("the demo", DEMO, DEMO_QUERY),
            ("2,360 files", query.parent, query),
        ):
            jobs = (partial(_search, source, *arguments) for source in sources)
            ours, theirs = side_by_side(*jobs, repeats=3, warm=False)
            yield Row(f"the first search, of {what}", ours, RELEASE, theirs, 0.5)
        yield from _serving(*sources)


@contextmanager
def _first_call(source: Path, *arguments: object) -> Iterator["subprocess.Popen[str]"]:
    command = [sys.executable, "-P", "-m", "mirex_sms", *map(str, arguments)]
    with (
        tempfile.TemporaryDirectory() as caches,
        subprocess.Popen(
            command,
            env=environment(source, Path(caches)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _search(source: Path, collection: Path, query: Path) -> None:
    with _first_call(source, "search", collection, query) as process:
        told = process.communicate()[1]
        if process.returncode:
            raise RuntimeError(told)


@contextmanager
def _first_site(source: Path) -> Iterator[tuple[float, Callable[[], object], Iterator[str]]]:
    """Milliseconds until a page of hits has come; a request for it; the server's further lines."""
    start = time.perf_counter()
    with _first_call(source, "serve", DEMO, "--port", 0) as process:
        lines = map(str.strip, process.stderr or ())
        line = next(line for line in lines if line.startswith("Serving"))
        address = next(word for word in line.split() if word.startswith("http"))

        def page() -> None:
            with urlopen(address + PAGE) as response:
                response.read()

        page()
        yield 1000 * (time.perf_counter() - start), page, lines


def _serving(new: Path, old: Path) -> Iterator[Row]:
    def usual_wait(page: Callable[[], object]) -> float:
        """Pages are spread over five seconds, so that they meet the compiling of many kernels."""
        waits = []
        for _ in range(25):
            time.sleep(0.2)
            waits += side_by_side(page, repeats=1, warm=False)
        return statistics.mean(waits)

    with _first_site(old) as (theirs, _, _):
        pass
    with _first_site(new) as (ours, page, lines):
        start, early = time.perf_counter(), usual_wait(page)
        next(line for line in lines if line == FINISHED)
        rest, late = 1000 * (time.perf_counter() - start), usual_wait(page)
    yield Row("the first `serve` of the demo, until a page of hits", ours, RELEASE, theirs, 0.25)
    yield Row("a page of hits while it compiles the rest", early, "afterwards", late, 3)
    yield Row("until it has compiled everything", ours + rest, RELEASE, theirs)
