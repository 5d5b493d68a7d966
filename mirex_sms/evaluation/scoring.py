"""Runs and judgments in, figures out, with a word on everything that did not count."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse
from statistics import fmean
from typing import Any

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files.runs import Run
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.evaluation.metrics import GRADED_DEPTH, Ranked, get_metric, metric_label
from mirex_sms.ids import Resolver, without_extension
from mirex_sms.notices import finding, log


@dataclass(frozen=True)
class Evaluation:
    """One run's figures."""

    name: str
    means: dict[str, float]
    """By metric, the mean over queries."""
    queries: dict[str, dict[str, float]]
    """By query, each metric's value."""
    ranked: dict[str, Ranked]
    notes: list[str]
    """What was missing, repeated or unjudged."""

    def cut(self, depth: int | None) -> "Evaluation":
        """The figures of the first `depth` results of each query."""
        if depth is None or all(query.length <= depth for query in self.ranked.values()):
            return self
        ranked = {query: ranking.cut(depth) for query, ranking in self.ranked.items()}
        return _evaluation(self.name, ranked, list(self.means), self.notes)

    def label(self, metric: str, depth: int | None) -> str:
        """The metric's name for people, if the rankings were cut at `depth`."""
        return metric_label(metric, depth, max(len(query.ideal) for query in self.ranked.values()))

    def depth(self, melodies: int) -> int | None:
        """The length at which the rankings were cut; None if they are empty or have all `melodies`.

        A system that was asked for ten results has nine once the query itself is taken out, except
        for the few queries that did not find themselves.
        """
        lengths = [query.length for query in self.ranked.values() if query.length]
        longest = max(lengths, default=0)
        if not 0 < longest < melodies:
            return None
        return longest - (lengths.count(longest - 1) > max(1, len(lengths) / 2))


def evaluate(
    run: Run,
    judgments: Judgments,
    metrics: Iterable[str] = (),
    queries: Iterable[str] | None = None,
) -> Evaluation:
    """Score a run: by default with every metric that applies, on every judged query.

    A query with no results scores 0.

    Args:
        run: The results to score.
        judgments: What is relevant to each query.
        metrics: Names such as "ADR" or "P@20"; by default, all that the judgments allow.
        queries: The queries to score. Under labels, the default is the run's own.

    Examples:
        >>> evaluate(read_run("align.trec"), read_judgments("demo.qrels"), ["AP", "P@20"]).means
    """
    return evaluate_all([run], judgments, metrics, queries)[0]


def evaluate_all(
    runs: Sequence[Run],
    judgments: Judgments,
    metrics: Iterable[str] = (),
    queries: Iterable[str] | None = None,
) -> list[Evaluation]:
    """`evaluate` for runs that are to be compared: all are scored on the same queries.

    Args:
        runs: The results to score.
        judgments: What is relevant to each query.
        metrics: Names such as "ADR" or "P@20"; by default, all that the judgments allow.
        queries: The queries to score. Under labels, the default is all that any run has.
    """
    names = judgments.metrics(metrics)
    judgments = judgments.for_ids(
        id for run in runs for ids in (run.rankings, *run.rankings.values()) for id in ids
    )
    alias = judgments.aliases.get
    runs = [Run(r.name, {alias(q, q): ids for q, ids in r.rankings.items()}) for r in runs]
    if queries is None:
        answered = (query for run in runs for query in run.rankings)
        queries = [*answered, *(() if judgments.by_label else judgments.queries)]
        for run in runs:
            if run.rankings:
                check_judged(run.name, list(run.rankings), judgments)
    for run in runs:
        _check_spelling(run, judgments)
    answered_ids = Resolver({query for run in runs for query in run.rankings})
    queries = (alias(query, query) for query in queries)
    asked = sorted({q if q in judgments.queries else answered_ids.id(q) for q in queries})
    check_judged(", ".join(run.name for run in runs), asked, judgments)
    results = [score_run(run, judgments, names, asked) for run in runs]
    for result in results:
        for note in result.notes:
            log.warning("%s", note)
    return results


def _check_spelling(run: Run, judgments: Judgments) -> None:
    """Refuse a run that would score 0 only for its ids' folders, extensions or letter case."""
    rankings, alias = run.rankings.values(), judgments.aliases.get
    if any(alias(id, id) in judgments.ids for id in chain.from_iterable(rankings)):
        return
    returned = dict.fromkeys(map(str, chain.from_iterable(rankings)))
    judged_ids = sorted(map(str, judgments.ids))
    judged, among_results = Resolver(judged_ids), Resolver(returned)
    ours = ((id, other) for id in returned for other in judged.matches(without_extension(id)))
    theirs = ((id, other) for other in judged_ids for id in among_results.matches(other))
    for id, other in chain(ours, theirs):
        raise InputError(
            f"{run.name}: none of its ids is judged; it has {id!r} where the judgments "
            f"have {other!r}"
        )


def check_judged(source: str, queries: Sequence[str], judgments: Judgments) -> None:
    """Raise `InputError` unless at least one of the queries can be scored."""
    if any(judgments.aliases.get(query, query) in judgments.queries for query in queries):
        return
    if not queries:
        raise InputError(f"{source}: has no results")
    if not judgments.queries or (judgments.by_label and queries[0] in judgments.ids):
        raise InputError(f"{source}: no query has a relative among the labels")
    judged = next(iter(judgments.queries))
    raise InputError(
        f"{source}: none of the queries (such as {queries[0][:80]!r}) "
        f"is among those judged (such as {judged!r})"
    )


def score_run(run: Run, judgments: Judgments, names: list[str], asked: list[str]) -> Evaluation:
    """The figures of the `asked` queries, of which at least one is judged. Nothing is logged."""
    ranked = {}
    empty, repeated, hopeless = [], [], []
    unjudged: list[str] = []
    returned: set[str] = set()
    aliases = judgments.aliases
    for query in asked:
        if (judged_as := aliases.get(query, query)) not in judgments.queries:
            continue
        ids = run.rankings.get(query, [])
        if aliases:
            ids = list(map(aliases.get, ids, ids))
        if judgments.by_label and judged_as in ids:
            ids = [id for id in ids if id != judged_as]
        if len(distinct := set(ids)) < len(ids):
            repeated += [f"{id} for {query}" for id, n in Counter(ids).items() if n > 1]
            ids = list(dict.fromkeys(ids))
        returned |= distinct
        if not ids:
            empty.append(query)
        unjudged += filterfalse(judgments.judged(judged_as).__contains__, ids[:GRADED_DEPTH])
        ranked[query] = Ranked(ids, judgments.truth(judged_as))
        if not ranked[query].ideal:
            hopeless.append(query)
    left_out = [query for query in asked if query not in ranked]
    alone = [query for query in left_out if judgments.by_label and query in judgments.ids]
    findings = {
        "queries with no results, scored 0": empty,
        "queries with nothing relevant, scored 0": hopeless,
        "queries with no relative, left out": alone,
        "queries that match no judgment, left out": sorted(set(left_out) - set(alone)),
        "queries not asked for, left out": sorted(run.rankings.keys() - set(asked)),
        "repeated results, counted once": repeated,
        f"unjudged results in the first {GRADED_DEPTH}, taken as not relevant": unjudged,
        "ids that match no judgment": sorted(filterfalse(judgments.ids.__contains__, returned)),
    }
    notes = [finding(run.name, what, cases) for what, cases in findings.items() if cases]
    return _evaluation(run.name, ranked, names, notes)


def _evaluation(
    run: str, ranked: dict[str, Ranked], names: list[str], notes: list[str]
) -> Evaluation:
    metrics = dict(map(get_metric, names))
    values = {
        query: {name: metric(ranking) for name, metric in metrics.items()}
        for query, ranking in ranked.items()
    }
    means = {name: fmean(figures[name] for figures in values.values()) for name in names}
    return Evaluation(run, means, values, ranked, notes)


def figure_rows(results: Sequence[Evaluation], per_query: bool = False) -> list[list[Any]]:
    """A table with a header: a row for each run, or for each of its queries."""
    names = list(results[0].means)
    if not per_query:
        return [["run", *names], *([result.name, *result.means.values()] for result in results)]
    rows = (
        [r.name, query, *figures.values()] for r in results for query, figures in r.queries.items()
    )
    return [["run", "query", *names], *rows]
