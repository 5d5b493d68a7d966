"""Choosing a sweep's setting on some queries, so that it can be reported on the others."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from mirex_sms.errors import InputError
from mirex_sms.evaluation.experiment.outcome import Sweep
from mirex_sms.evaluation.experiment.systems import Answer, Query
from mirex_sms.evaluation.files.labels import read_ids
from mirex_sms.evaluation.files.runs import Run
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.evaluation.scoring import score_run
from mirex_sms.ids import Resolver
from mirex_sms.measures.sweeps import Point
from mirex_sms.notices import finding


class Split(NamedTuple):
    """The ids of the queries that choose a setting, and of those that it is reported on."""

    tuning: list[str]
    held_out: list[str]
    notes: list[str]


def split_queries(
    queries: Sequence[Query],
    judgments: Judgments,
    sources: Mapping[str, str],
    held_out: float | Path,
    seed: int,
) -> Split:
    """Hold out a share of the judged queries, with related ones together; or those of a file."""
    judged = [q for q in queries if _judged_as(q.melody.id, judgments) in judgments.queries]
    ids, groups = [query.melody.id for query in judged], _related(judged, judgments, sources)
    if isinstance(held_out, Path):
        held = set(map(Resolver(ids).id, read_ids(held_out)))
        if strays := sorted(held - set(ids)):
            raise InputError(f"{held_out}: {strays[0]} is not a judged query")
        if len(held) == len(ids):
            raise InputError(f"{held_out}: leaves no query to choose a setting on")
    elif len(groups) < 2:
        raise InputError(
            "a sweep needs unrelated queries to hold out, but all of these are linked by a source "
            'or a relevant melody; add queries, or list some in held_out = "FILE"'
        )
    else:
        Random(seed).shuffle(groups)
        groups.sort(key=len, reverse=True)
        held, tuning = set(groups[0]), len(groups[1])
        for group in groups[2:]:  # each goes to the side that is further from its share
            if len(held) / held_out <= tuning / (1 - held_out):
                held.update(group)
            else:
                tuning += len(group)
    leaks = sorted(id for group in groups if set(group) - held for id in held.intersection(group))
    what = "held-out queries with a relative among the others, which flatters a sweep"
    notes = [finding("inputs", what, leaks)] if leaks else []
    return Split([id for id in ids if id not in held], sorted(held), notes)


def _judged_as(id: str, judgments: Judgments) -> str:
    return judgments.aliases.get(id, id)


def _related(
    queries: Sequence[Query], judgments: Judgments, sources: Mapping[str, str]
) -> list[list[str]]:
    """Queries that share their notes, a source or a relevant melody, directly or through others."""

    def marks(query: Query) -> Iterator[Hashable]:
        id = _judged_as(query.melody.id, judgments)
        yield "notes", query.melody.fingerprint()
        yield sources.get(query.melody.id, id)
        yield from (other for other, level in judgments.truth(id).relevance.items() if level > 0)

    linked = DisjointSet(range(len(queries)))
    first_with: dict[Hashable, int] = {}
    for n, query in enumerate(queries):
        for other in {first_with.setdefault(mark, n) for mark in marks(query)}:
            linked.merge(n, other)
    groups = defaultdict(list)
    for n, query in enumerate(queries):
        groups[linked[n]].append(query.melody.id)
    return list(groups.values())


def choose(
    tried: Sequence[tuple[Point, dict[str, Answer]]],
    split: Split,
    judgments: Judgments,
    metric: str,
    depth: int | None,
) -> Sweep:
    """The setting with the best mean on the tuning queries; of equals, the first."""
    tuning, held_out = [], []
    for point, answers in tried:
        run = Run(point.spec, {query: answer.ids for query, answer in answers.items()})
        figures = score_run(run, judgments, [metric], list(answers)).cut(depth).queries
        tuning.append(fmean(figures[query][metric] for query in split.tuning))
        held_out.append(fmean(figures[query][metric] for query in split.held_out))
    best = max(range(len(tried)), key=lambda n: round(tuning[n], 12))
    return Sweep([point for point, _ in tried], tuning, held_out, best)
