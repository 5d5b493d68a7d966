"""The site against the library, on the Essen corpus: one request, a results page, and a load.

The server is the real command in a process of its own; the clients share the machine with it.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil

from evaluation.speed.timing import Row, side_by_side
from mirex_sms.formats import midi_bytes, parse_notes
from mirex_sms.formats.corpora import lay_out
from mirex_sms.formats.notation import notes_text
from mirex_sms.measures import all_measures
from mirex_sms.melody import Melody
from mirex_sms.search import Collection
from mirex_sms.search.writers import records
from mirex_sms.threads import thread_count
from mirex_sms.web.compiling import FINISHED, MEANWHILE

CLIENTS, COSTLY_CLIENTS, QUERIES, QUERY_NOTES = 16, 40, 100, 16
LONG_NOTES = 5_000
LOAD_SECONDS = float(os.environ.get("MIREX_SMS_LOAD_SECONDS", 60))


class Client:
    """One connection, kept open as a browser keeps it."""

    def __init__(self, host: str) -> None:
        self._connection = HTTPConnection(host)

    def get(self, path: str, **fields: object) -> bytes:
        self._connection.request("GET", f"{path}?{urlencode(fields)}")
        response = self._connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise OSError(f"{path}: {response.status} {body[:200]!r}")
        return body


@contextmanager
def _serving(folder: str) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "mirex_sms", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines, compiling = map(str.strip, process.stderr or ()), False
            while not (line := next(lines)).startswith("Serving"):
                compiling |= line == MEANWHILE
            while compiling and next(lines) != FINISHED:
                pass
            address = next(word for word in line.split() if word.startswith("http"))
            yield psutil.Process(process.pid), urlsplit(address).netloc
        finally:
            process.kill()


def run(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        lay_out("essen", folder)
        tunes = Collection.open(folder)
        tunes.prepare()
        chosen = np.random.default_rng(0).choice(len(tunes), QUERIES, replace=False)
        texts = [notes_text(tunes.melody(n).excerpt(0, QUERY_NOTES)) for n in chosen]
        with _serving(folder) as (server, host):
            yield _first_requests(Client(host), texts[0])
            yield from _one_client(tunes, Client(host), texts)
            yield from _load(tunes, server, host, texts)
            yield _among_costly(host, texts)
        yield _long_tune(tunes, folder)


def _first_requests(client: Client, text: str) -> Row:
    """Compiling even one kernel takes far longer than all of these requests."""

    def every_measure() -> None:
        for name in all_measures():
            client.get("/search", notes=text, measure=name, shortlist=100)

    first, later = (side_by_side(every_measure, repeats=n, warm=False)[0] for n in (1, 3))
    return Row("a page by each measure, just after start-up", first, "later", later, 1.5)


def _one_client(tunes: Collection, client: Client, texts: list[str]) -> Iterator[Row]:
    """The site keeps no drawings, so every page is engraved anew."""
    direct, ours, paged = (cycle(texts) for _ in range(3))
    library, api, page = side_by_side(
        lambda: tunes.search(parse_notes(next(direct)), threads=1),
        lambda: client.get("/api/search", notes=next(ours)),
        lambda: client.get("/search", notes=next(paged)),
        repeats=len(texts),
    )
    yield Row("an API search, with its matched notes", api, "the search, + 5 ms", library + 5, 1)
    yield Row("a results page, ten hits in notation", page, "the search", library, 5)


def _rate(jobs: list[Callable[[str], object]], texts: list[str], seconds: float) -> float:
    """Calls a second, with each job going round the queries on a thread of its own."""
    start = time.perf_counter()

    def repeat(number: int) -> int:
        calls = 0
        while time.perf_counter() < start + seconds:
            jobs[number](texts[(7 * number + calls) % len(texts)])
            calls += 1
        return calls

    with ThreadPoolExecutor(len(jobs)) as threads:
        return sum(threads.map(repeat, range(len(jobs)))) / (time.perf_counter() - start)


def _load(tunes: Collection, server: psutil.Process, host: str, texts: list[str]) -> Iterator[Row]:
    def in_the_library(text: str) -> object:
        return list(records(tunes.search(parse_notes(text), threads=1)))

    alone = Client(host)
    expected = {text: alone.get("/api/search", notes=text) for text in texts}
    faults = [text for text in texts if json.loads(expected[text]) != in_the_library(text)]
    answers = []

    def as_a_client() -> Callable[[str], None]:
        client = Client(host)

        def ask(text: str) -> None:
            answers.append(text)
            try:
                if client.get("/api/search", notes=text) != expected[text]:
                    faults.append(text)
            except OSError:
                faults.append(text)

        return ask

    def megabytes() -> float:
        return sum(p.memory_info().rss for p in (server, *server.children())) / 2**20

    clients, library = [as_a_client() for _ in range(CLIENTS)], [in_the_library] * thread_count()
    before, rates, sizes = _rate(library, texts, LOAD_SECONDS / 12), [], []
    for _ in range(6):
        rates.append(_rate(clients, texts, LOAD_SECONDS / 6))
        sizes.append(megabytes())
    theirs = (before + _rate(library, texts, LOAD_SECONDS / 12)) / 2
    load = f"{CLIENTS} clients for {LOAD_SECONDS:g} s"
    each = 1000 / statistics.mean(rates), "the library on all cores", 1000 / theirs
    yield Row(f"{load}: time for each answer", *each, 1 / 0.7)
    yield Row(f"{load}: errors and wrong answers", len(faults), "requests", len(answers), 0, "")
    yield Row(f"{load}: memory at the end", sizes[-1], "after a sixth", sizes[0], 1.02, "MB")


def _among_costly(host: str, texts: list[str]) -> Row:
    """More slow searches come than the queue holds, and those that run take every core."""

    def costly(text: str) -> None:
        with suppress(OSError):  # most are refused
            Client(host).get("/api/search", notes=text, measure="cfg-nid", shortlist=5000)

    def page() -> None:
        client.get("/search", notes=texts[0])

    client = Client(host)
    (alone,) = side_by_side(page, repeats=10)
    with ThreadPoolExecutor(COSTLY_CLIENTS) as threads:
        threads.map(costly, texts[:COSTLY_CLIENTS])
        (crowded,) = side_by_side(page, repeats=10)
    return Row(
        f"a results page among {COSTLY_CLIENTS} cfg-nid searches", crowded, "alone", alone, 5
    )


def _long_tune(tunes: Collection, folder: str) -> Row:
    """Its notation does not wait for its relatives. It comes last, as it joins the collection."""
    pitches = np.concatenate([tunes.notes(n)[0] for n in range(200)])[:LONG_NOTES]
    long = Melody.from_notes((pitch, n / 2, 0.5) for n, pitch in enumerate(pitches.tolist()))
    Path(folder, "long.mid").write_bytes(midi_bytes(long))
    with _serving(folder) as (_, host):
        client = Client(host)
        page, search = side_by_side(
            lambda: client.get("/tune", id="long.mid"),
            lambda: client.get("/api/search", tune="long.mid", to=2000),
            repeats=3,
        )
    return Row(f"the page of a tune of {len(long):,} notes", page, "a search with it", search, 0.5)
