"""The tune families among distractors, at 10,000, 100,000 and 1,000,000 melodies.

It needs 4 GB of temporary space. The exhaustive searches that the shortlist is judged against are
slow, so at a million it takes every `EVERY`-th query of each kind.
"""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np

from evaluation.quality import Benchmark, Case
from evaluation.speed.calls import peak_megabytes
from evaluation.speed.release import RELEASE, release
from evaluation.speed.timing import Row, side_by_side
from mirex_sms import Collection, Melody
from mirex_sms.evaluation.metrics import Ranked, Truth, get_metric
from mirex_sms.index import bundle
from mirex_sms.measures.corpus import positions_of
from mirex_sms.web.app import create_app
from mirex_sms.web.site import Site

SIZES = 10_000, 100_000, 1_000_000
EVERY = int(os.environ.get("MIREX_SMS_SCALE_EVERY", 6))
TIMED, SCANNED = 10, 2  # queries of each kind, and those of them that are also timed exhaustively
DEPTH = 500  # hits that average precision sees; so few do not lengthen a default shortlist
MEGABYTES, BYTES_A_MELODY = 2_000, 2_000


def run(data: Path) -> Iterator[Row]:
    families = data / "families"
    lists = families / "queries.txt", families / "fragments.tsv"
    cases = Benchmark(families / "midi", families / "labels.tsv", *lists)
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, MIREX_SMS_CACHE=scratch):
        paths = [Path(scratch, f"{size}.sms") for size in SIZES]
        for size, path in zip(SIZES, paths, strict=True):
            yield from _building(families, size, path)
        collections = [Collection.open(path) for path in paths]
        yield from _opening(collections)
        timed = {
            kind: [case.query for case in of_kind[:: len(of_kind) // TIMED]]
            for kind, of_kind in (("whole tune", cases.wholes), ("fragment", cases.fragments))
        }
        for kind, queries in timed.items():
            yield from _searching(collections, kind, queries)
        yield from _against_the_release(collections[-1], timed, Path(scratch, "format-1.sms"))
        for tunes in collections[1:]:
            yield from _cost(tunes, cases, EVERY if tunes is collections[-1] else 1)


def _building(families: Path, size: int, path: Path) -> Iterator[Row]:
    options = "--pack", path, "--size", size
    peaks = {
        "write": peak_megabytes(families / "midi", *options, module="evaluation.distractors"),
        "index": peak_megabytes("index", path),
        "search with every fragment": peak_megabytes("search", path, families / "fragments"),
    }
    for job, peak in peaks.items():
        yield Row(f"{size:,}: memory to {job}", peak, "the limit", MEGABYTES, 1, "MB")
    cache = Collection.open(path).index_folder
    assert cache is not None
    each = sum(file.stat().st_size for file in [path, *cache.iterdir()]) / size
    yield Row(f"{size:,}: file and index, a melody", each, "the limit", BYTES_A_MELODY, 1, "B")


def _opening(collections: Sequence[Collection]) -> Iterator[Row]:
    def browse(get: Callable[..., Any], **fields: object) -> None:
        if get(query_string=fields).status_code != 200:
            raise AssertionError("the page was refused")

    with ExitStack() as stack:
        sites = [stack.enter_context(closing(Site(tunes))) for tunes in collections]
        for site in sites:
            site.edition.facets.wait()
        gets = [partial(create_app(site).test_client().get, "/browse") for site in sites]
        jobs: dict[str, list[Callable[[], object]]] = {
            "opening": [partial(Collection.open, tunes.path) for tunes in collections],
            "browsing a page": [partial(browse, get, page=100) for get in gets],
            "the same, by title": [partial(browse, get, page=100, sort="title") for get in gets],
        }
        for what, calls in jobs.items():
            small, *larger = side_by_side(*calls, repeats=15)
            for size, taken in zip(SIZES[1:], larger, strict=True):
                yield Row(f"{size:,}: {what}", taken, f"at {SIZES[0]:,}", small, 3)


def _search(tunes: Collection, queries: list[Melody], shortlist: int | None = None) -> None:
    for query in queries:
        tunes.search(query, threads=1, shortlist=shortlist)


def _searching(
    collections: Sequence[Collection], kind: str, queries: list[Melody]
) -> Iterator[Row]:
    defaults = [partial(_search, tunes, queries) for tunes in collections]
    small, *larger = (taken / len(queries) for taken in side_by_side(*defaults, repeats=3))
    for tunes, taken in zip(collections[1:], larger, strict=True):
        what, last = f"{len(tunes):,}: default search, {kind}", tunes is collections[-1]
        yield Row(what, taken, f"at {SIZES[0]:,}", small, 10)
        (ours,) = side_by_side(partial(_search, tunes, queries[:SCANNED]), repeats=3)
        (scan,) = side_by_side(partial(_search, tunes, queries[:SCANNED], 0), repeats=1, warm=False)
        what, goal = f"the same, {SCANNED} of the queries", 1 / 20 if last else None
        yield Row(what, ours / SCANNED, "exhaustive", scan / SCANNED, goal)


def _against_the_release(
    tunes: Collection, timed: dict[str, list[Melody]], path: Path
) -> Iterator[Row]:
    _write_format_1(tunes, path)
    with release() as old:
        old.execute("tunes = sms.Collection.open(path); tunes.prepare()", path=path)
        for kind, queries in timed.items():
            notes = [query.notes for query in queries]
            old.execute("queries = list(map(sms.Melody.from_notes, notes))", notes=notes)
            theirs = old.job("for query in queries: tunes.search(query, threads=1)")
            now, then = side_by_side(partial(_search, tunes, queries), theirs, repeats=3)
            what = f"{len(tunes):,}: default search, {kind}"
            yield Row(what, now / len(queries), RELEASE, then / len(queries), 0.5)


def _write_format_1(tunes: Collection, path: Path) -> None:
    """The notes and ids, for the release. Its own writer would take a minute."""
    with path.open("wb") as file:
        bundle.write({"about": bundle.from_json({"format": 1})}, file)
        for batch, _, positions in tunes.spans():
            names = "offsets", "pitch", "onset", "has_rhythm"
            arrays = {name: getattr(batch, name) for name in names}
            arrays["duration"] = batch.durations[:]
            arrays |= bundle.Texts.arrays("id", (tunes.ids[position] for position in positions))
            for name in ("title", "details"):
                arrays |= bundle.Texts.arrays(name, [""] * len(batch))
            bundle.write(arrays, file)
        bundle.write({"order": np.argsort(positions_of(tunes.spans())).astype("<i4")}, file)


def _figures(
    tunes: Collection, cases: Benchmark, chosen: list[Case], shortlist: int | None
) -> tuple[float, float]:
    """Mean average precision, and the share of the sources that are in the top 10."""
    precisions, sources = [], []
    found = tunes.search_many((case.query for case in chosen), k=DEPTH, shortlist=shortlist)
    for (_, source), hits in zip(chosen, found, strict=True):
        ids = [hit.id for hit in hits]
        relatives = Truth({id: 1 for id in cases.members[cases.labels[source]] if id != source})
        precisions.append(get_metric("AP")[1](Ranked([i for i in ids if i != source], relatives)))
        sources.append(source in ids[:10])
    return fmean(precisions), fmean(sources)


def _cost(tunes: Collection, cases: Benchmark, every: int) -> Iterator[Row]:
    def row(what: str, ours: float, exhaustive: float, limit: float) -> Row:
        what = f"{len(tunes):,}: {what} lost, from {exhaustive:.3f} to {ours:.3f}"
        return Row(what, exhaustive - ours, "the limit", limit, 1, "")

    for kind, of_kind in (("whole tunes", cases.wholes), ("fragments", cases.fragments)):
        ours, exhaustive = (_figures(tunes, cases, of_kind[::every], size) for size in (None, 0))
        yield row(f"MAP of {len(of_kind[::every])} {kind}", ours[0], exhaustive[0], 0.02)
    yield row("sources in the top 10", ours[1], exhaustive[1], 0.01)
