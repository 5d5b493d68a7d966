"""From runs to a pool, and from its grades back to judgments."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files.runs import Run, read_results
from mirex_sms.evaluation.grading.database import Pool
from mirex_sms.evaluation.grading.rereading import reader_version, rereadings
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.ids import other_forms
from mirex_sms.melody import Melody
from mirex_sms.notices import log, report
from mirex_sms.search import Collection
from mirex_sms.search.queries import read_queries

Names = dict[str, str]
"""The fingerprint of each id's notes."""


def pool_runs(
    path: str | Path,
    runs: Iterable[Run | str | Path],
    tunes: Collection,
    queries: Sequence[str | Path] = (),
    k: int = 10,
    seed: int = 0,
    exclude_self: bool = False,
) -> int:
    """Add the first `k` results of each run to a pool, new or not, and say how many were new.

    Args:
        path: The pool's file.
        runs: Runs, or their files.
        tunes: The collection that was searched.
        queries: The files and folders of the queries that are not in the collection.
        k: How many results of each query to take.
        seed: Shuffles the queries, and the pairs of each.
        exclude_self: Leave out a result that is the query itself.

    Examples:
        >>> pool_runs("grades.pool", ["align.trec"], tunes, ["queries/"])
    """
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}")
    given = {melody.id: melody for melody in read_queries(tunes, queries)}
    known = set(tunes.ids)
    aliases = other_forms([*known, *given])
    alias = {form: id for form, id in aliases.items() if not (form in known or form in given)}.get
    wanted: dict[str, set[str]] = defaultdict(set)
    for item in runs:
        run = item if isinstance(item, Run) else read_results(Path(item), known, given or known)
        rankings = run.rankings.items()
        run = Run(run.name, {alias(q, q): list(map(alias, ids, ids)) for q, ids in rankings})
        unknown = {id for id in run.rankings if id not in given and id not in known}
        report(run.name, "queries that match no melody, left out", sorted(unknown))
        strays: set[str] = set()
        for query in run.rankings.keys() - unknown:
            ids = dict.fromkeys(run.rankings[query])
            if exclude_self and query in known and _same(given.get(query), tunes[query]):
                ids.pop(query, None)
            top = set(list(ids)[:k])
            wanted[query] |= top & known
            strays |= top - known
        report(run.name, "results that match no melody, left out", sorted(strays))
    melodies = {id: tunes[id] for id in set().union(*wanted.values())}
    if not melodies:
        raise InputError(f"{path}: nothing to pool; do the collection and --queries fit the runs?")
    asked = {id: given[id] if id in given else tunes[id] for id in sorted(wanted)}
    pool = Pool(path, create=True)
    every_query = [*_pooled_queries(pool, tunes), *given.values()]
    reread = _rereadings(pool, tunes, every_query)
    for group in (asked, melodies):  # a melody that is now read differently is not graded again
        for id, melody in group.items():
            if notes := reread.get(melody.fingerprint()):
                group[id] = replace(pool.melody(notes), id=id)
    new = pool.add(((asked[q], melodies[id]) for q in asked for id in sorted(wanted[q])), seed)
    places = list(dict.fromkeys([*_query_places(pool), *(Path(q).resolve() for q in queries)]))
    pool.note(
        {
            "collection": _ways_to(pool, tunes.path),
            "queries": [_ways_to(pool, place) for place in places],
            "voice": tunes.voice,
            "ids": _ids_now(pool, tunes, every_query),
            "reader": reader_version(),
            "rereadings": reread,
        }
    )
    return new


def _same(query: Melody | None, melody: Melody) -> bool:
    """A query from outside the collection may share a melody's name without being that melody."""
    return query is None or query.fingerprint() == melody.fingerprint()


def pool_judgments(
    path: str | Path,
    tunes: Collection | str | Path | None = None,
    queries: Iterable[Melody] | None = None,
) -> Judgments:
    """A pool's grades, under the ids that their melodies have now.

    Args:
        path: The pool's file.
        tunes: The collection; by default it is looked for where it was last pooled from.
        queries: The queries; by default likewise.
    """
    pool = Pool(path)
    grades, about = pool.grades(), pool.about()
    if not grades:
        raise InputError(f"{path}: has no grades yet")
    then = pool.names("query"), pool.names("candidate")
    if tunes is None:
        tunes = _located(pool, about.get("collection", []))
    if isinstance(tunes, str | Path):
        voice = about.get("voice", "any")  # "any" has the same melodies as "melody", and more
        tunes = Collection.open(tunes, "any" if voice == "melody" else voice)
    if tunes is None:
        log.warning("%s: its collection is not found, so ids are as last pooled.", path)
        now = about.get("ids", then)
    else:
        if queries is None:
            queries = _pooled_queries(pool, tunes)
        now = _ids_now(pool, tunes, queries)
    asked, candidates = map(_by_fingerprint, now)
    lost = [g for g in grades if g.query not in asked or g.candidate not in candidates]
    if lost:
        log.warning("%s: grades of melodies that have since changed, left out: %d", path, len(lost))
    judgments = Judgments.from_grades(
        (query, id, graded.grade)
        for graded in grades
        for query in asked.get(graded.query, ())
        for id in candidates.get(graded.candidate, ())
        if id != query or graded.itself
    )
    for old, new, ids in zip(then, now, (asked, candidates), strict=True):
        gone = {id: ids[notes][0] for id, notes in old.items() if id not in new and notes in ids}
        judgments.renamed |= gone
        reused = [id for id, notes in old.items() if new.get(id, notes) != notes]
        report(path, "ids that now name other melodies, so older runs must be made anew", reused)
    return judgments


def pooled_places(pool: Pool) -> list[Path]:
    """Where the pool's collection and queries are, so far as they can be found."""
    collection = _located(pool, pool.about().get("collection", []))
    return [*filter(None, [collection]), *_query_places(pool)]


def _by_fingerprint(names: Names) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for id, fingerprint in sorted(names.items()):
        ids[fingerprint].append(id)
    return dict(ids)


def _ids_now(pool: Pool, tunes: Collection, queries: Iterable[Melody]) -> tuple[Names, Names]:
    """The pool's queries and candidates as they are named today."""
    digests, queries = _digests(tunes).copy(), list(queries)
    outside = {melody.id: melody.fingerprint() for melody in queries}
    for now, pooled_as in _rereadings(pool, tunes, queries).items():
        digests[digests == now.encode()] = pooled_as
        outside |= {id: pooled_as for id, notes in outside.items() if notes == now}

    def in_collection(fingerprints: set[str]) -> Names:
        positions = np.flatnonzero(np.isin(digests, np.array(list(fingerprints), digests.dtype)))
        return dict(
            zip(tunes.ids_at(positions), digests[positions].astype(str).tolist(), strict=True)
        )

    def with_the_gone(names: Names, role: str, others: Iterable[str]) -> Names:
        """A melody that is nowhere any more keeps its old id, unless another has taken it."""
        present, taken = set(names.values()), set(others)
        old = pool.names(role).items()
        return names | {
            id: notes
            for id, notes in old
            if notes not in present and id not in taken and id not in tunes
        }

    # A copy of a query is no further query, so a query goes by another id only if it lost its own.
    pooled = pool.fingerprints("query")
    named = in_collection(pooled) | outside
    asked = {id: notes for id, notes in pool.names("query").items() if named.get(id) == notes}
    homeless = pooled - set(asked.values())
    for id, notes in [*outside.items(), *named.items()]:
        if notes in homeless and named[id] == notes:
            asked[id] = notes
            homeless.remove(notes)
    candidates = in_collection(pool.fingerprints("candidate"))
    return with_the_gone(asked, "query", outside), with_the_gone(candidates, "candidate", ())


def _rereadings(pool: Pool, tunes: Collection, queries: list[Melody]) -> dict[str, str]:
    pooled = np.array(list(pool.fingerprints("query") | pool.fingerprints("candidate")), "S32")
    present = set(pooled[np.isin(pooled, _digests(tunes))].astype(str).tolist())
    present |= {melody.fingerprint() for melody in queries} & set(pooled.astype(str).tolist())
    return rereadings(pool, tunes, queries, present)


def _digests(tunes: Collection) -> np.ndarray:
    """Every melody's fingerprint, by position. The index keeps them."""

    def build() -> dict[str, np.ndarray]:
        melodies = map(tunes.melody, range(len(tunes)))
        return {
            "text": np.frombuffer("".join(m.fingerprint() for m in melodies).encode(), np.uint8)
        }

    return tunes.cached("melody-fingerprints", build)["text"].view("S32")


def _ways_to(pool: Pool, path: Path) -> list[str]:
    """How to find a path again: if it moves with the pool, and if the pool moves alone."""
    return [os.path.relpath(path.resolve(), pool.path.resolve().parent), str(path.resolve())]


def _located(pool: Pool, ways: Iterable[str]) -> Path | None:
    paths = ((pool.path.resolve().parent / way).resolve() for way in ways)
    return next(filter(Path.exists, paths), None)


def _query_places(pool: Pool) -> list[Path]:
    return [path for ways in pool.about().get("queries", []) if (path := _located(pool, ways))]


def _pooled_queries(pool: Pool, tunes: Collection) -> list[Melody]:
    melodies: list[Melody] = []
    for place in _query_places(pool):
        with suppress(InputError):  # a query that cannot be read any more keeps its pooled id
            melodies += read_queries(tunes, [place], log.warning)
    return melodies
