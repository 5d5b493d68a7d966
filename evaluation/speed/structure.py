"""Matrices, families and alignments, against the work that they rest on or save. One thread."""

import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

from evaluation.speed.release import RELEASE, release
from evaluation.speed.timing import Row, side_by_side
from mirex_sms import Collection, write_collection
from mirex_sms.analysis.alignment import align_variants
from mirex_sms.analysis.families import find_families
from mirex_sms.analysis.families.duplicates import Digests
from mirex_sms.analysis.families.grouping import group
from mirex_sms.analysis.families.sources import Sources
from mirex_sms.analysis.matrix import score_matrix
from mirex_sms.formats.corpora import lay_out
from mirex_sms.measures import get_measure

MATRICES = [("align", 1000), ("ncd-lzfc", 400), ("fldc", 1000), ("edit", 600), ("cfg-nid", 60)]
"""Each measure, and as many melodies as it takes a few seconds over."""


def _search_each(tunes: Collection, measure: str, k: int | None) -> None:
    deque(tunes.search_many(tunes, measure, k, threads=1, shortlist=0), maxlen=0)


def _group(tunes: Collection) -> None:
    """With no earlier scores."""
    sources = Sources([tunes])
    group(sources, get_measure("align"), Digests.of(sources), 1)


def _alignment(whole: Collection, folder: Path) -> Row:
    """The hundred melodies that are closest to one of a large family."""
    central = whole[find_families(whole).members(1)[0]]
    variants = [hit.melody for hit in whole.search(central, k=100)]
    write_collection(folder / "variants.sms", variants)
    matrix = partial(score_matrix, Collection.open(folder / "variants.sms"), threads=1)
    ours, theirs = side_by_side(partial(align_variants, variants), matrix)
    return Row("alignment of 100 variants", ours, "their matrix", theirs, 2)


def _essen(folder: Path) -> Iterator[Row]:
    lay_out("essen", essen := folder / "essen")
    corrections, lengths = folder / "corrections.csv", count(1)
    tunes = Collection.open(essen)
    corrections.write_text(f"a,b,relation\n{tunes.id(0)},{tunes.id(5000)},same\n")

    def families(rebuild: bool = False, table: Path | None = None) -> None:
        tunes = Collection.open(essen, threads=1, rebuild=rebuild)
        find_families(tunes, threads=1, corrections=table).rows()

    def added() -> None:
        length = next(lengths)
        tune = f"X:1\nL:1/8\nK:G\nGABc d2d2|eeee d4|cccc B2B2|AAAA G{length}|GBdB G2D2|\n"
        (essen / f"added{length}.abc").write_text(tune)
        families()

    jobs = partial(families, True), added, partial(families, table=corrections)
    fresh, grown, corrected = side_by_side(*jobs, repeats=3)
    against = "a fresh run, with indexing"
    yield Row("families on Essen, after one added file", grown, against, fresh, 0.1)
    yield Row("families on Essen, after one correction", corrected, against, fresh, 0.1)
    with release() as old:
        old.execute("from mirex_sms.analysis.families import find_families", essen=essen)
        then = old.job(
            "find_families(sms.Collection.open(essen, threads=1, rebuild=True), threads=1)"
        )
        ours, theirs = side_by_side(partial(families, True), then, repeats=1)
    yield Row("families on Essen, with indexing", ours, RELEASE, theirs, 0.5)


def run(data: Path) -> Iterator[Row]:
    whole = Collection.open(data / "families" / "midi")
    with tempfile.TemporaryDirectory() as folder:

        def first(size: int, measure: str) -> Collection:
            write_collection(path := Path(folder, f"{size}.sms"), islice(whole, size))
            tunes = Collection.open(path)
            tunes.prepare(measure, 1)
            return tunes

        for measure, size in MATRICES:
            tunes = first(size, measure)
            matrix = partial(score_matrix, tunes, measure, mirror=True, threads=1)
            searches = partial(_search_each, tunes, measure, None)
            ours, theirs = side_by_side(matrix, searches, repeats=3, warm=False)
            what = f"symmetric matrix, {measure}, {size:,} melodies"
            yield Row(what, ours, "a full search for each", theirs, 0.6)

        for size in (400, len(whole)):
            tunes = first(size, "align")
            families = partial(_group, tunes)
            searches = partial(_search_each, tunes, "align", 10)
            ours, theirs = side_by_side(families, searches, repeats=3, warm=False)
            yield Row(f"families, {size:,} melodies", ours, "an align search for each", theirs, 1)

        yield _alignment(whole, Path(folder))
        yield from _essen(Path(folder))
