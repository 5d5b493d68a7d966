"""The metrics of one query's ranking. docs/methods/metrics.md has the formulas."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate, compress, count
from math import log2
from operator import truediv

from mirex_sms.errors import InputError

GRADED_DEPTH = 10
BROAD_GAINS = {
    "PSum": (1, 2),
    "WCSum": (1, 3),
    "SDSum": (1, 4),
    "Greater0": (1, 1),
    "Greater1": (0, 1),
}
"""What a somewhat similar and a very similar result gain."""
MIREX_METRICS = ("ADR", "NRGB", "AP", "PND", "Fine", *BROAD_GAINS)
DEFAULT_METRICS = (*MIREX_METRICS, "P@1", "P@5", "P@10", "recall@10", "RR", "nDCG", "nDCG@10")


@dataclass(frozen=True)
class Truth:
    """What is known of the melodies that one query may find, by id."""

    relevance: Mapping[str, float]
    """Higher is better; above 0 is relevant. Melodies of equal relevance form a group."""
    broad: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The shares of the graders who said somewhat similar, and very similar."""
    fine: Mapping[str, float] = field(default_factory=dict)


class Ranked:
    """A ranking without duplicates beside its truth, reduced to what the metrics need."""

    def __init__(self, ranking: Sequence[str], truth: Truth) -> None:
        self.truth, self.top, self.length = truth, ranking[:GRADED_DEPTH], len(ranking)
        relevant = {id: level for id, level in truth.relevance.items() if level > 0}
        self.ideal = sorted(relevant.values(), reverse=True)
        self.ranks = list(compress(count(1), map(relevant.__contains__, ranking)))
        """Where the relevant results are, from 1."""
        self.levels = [relevant[ranking[rank - 1]] for rank in self.ranks]

    def cut(self, depth: int) -> "Ranked":
        """The same for the first `depth` results."""
        first, found = Ranked(self.top[:depth], self.truth), self.found(depth)
        first.length = min(self.length, depth)
        first.ranks, first.levels = self.ranks[:found], self.levels[:found]
        return first

    def found(self, depth: int) -> int:
        """How many of the first `depth` results are relevant."""
        return bisect_right(self.ranks, depth)

    @cached_property
    def dynamic_recalls(self) -> list[float]:
        """r_1 … r_n. A result counts from its own rank, or from where its group starts if later."""
        starts: dict[float, int] = {}
        for place, level in enumerate(self.ideal, 1):
            starts.setdefault(level, place)
        joining = [0] * len(self.ideal)
        for rank, level in zip(self.ranks[: self.found(len(joining))], self.levels, strict=False):
            joining[max(rank, starts[level]) - 1] += 1
        return list(map(truediv, accumulate(joining), count(1)))

    def interpolated_precision(self, steps: int) -> list[float]:
        """The best precision at each recall of 0, 1/steps, … 1 or more."""
        precisions = [found / rank for found, rank in enumerate(self.ranks, 1)]
        needed = (-(-step * len(self.ideal) // steps) for step in range(steps + 1))
        return [max(precisions[max(found - 1, 0) :], default=0.0) for found in needed]


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _adr(ranked: Ranked) -> float:
    return _share(sum(ranked.dynamic_recalls), len(ranked.ideal))


def _nrgb(ranked: Ranked) -> float:
    at_group_ends = dict(zip(ranked.ideal, ranked.dynamic_recalls, strict=True))
    return _share(sum(at_group_ends.values()), len(at_group_ends))


def _ap(ranked: Ranked) -> float:
    return _share(sum(map(truediv, count(1), ranked.ranks)), len(ranked.ideal))


def _pnd(ranked: Ranked) -> float:
    return _recall(ranked, len(ranked.ideal))


def _fine(ranked: Ranked) -> float:
    return sum(ranked.truth.fine.get(id, 0) for id in ranked.top) / GRADED_DEPTH


def _broad(ranked: Ranked, gains: tuple[int, int]) -> float:
    shares = (ranked.truth.broad.get(id, (0, 0)) for id in ranked.top)
    return sum(somewhat * gains[0] + very * gains[1] for somewhat, very in shares) / GRADED_DEPTH


def _precision(ranked: Ranked, k: int) -> float:
    return ranked.found(k) / k


def _recall(ranked: Ranked, k: int) -> float:
    return _share(ranked.found(k), len(ranked.ideal))


def _reciprocal_rank(ranked: Ranked) -> float:
    return 1 / ranked.ranks[0] if ranked.ranks else 0.0


def _ndcg(ranked: Ranked, k: int | None = None) -> float:
    gained = _discounted(ranked.levels[: k and ranked.found(k)], ranked.ranks)
    return _share(gained, _discounted(ranked.ideal[:k], count(1)))


def _discounted(levels: list[float], ranks: Iterable[int]) -> float:
    return sum(map(truediv, levels, map(log2, map((1).__add__, ranks))))


Metric = Callable[[Ranked], float]
_PLAIN: dict[str, Metric] = {
    "ADR": _adr,
    "NRGB": _nrgb,
    "AP": _ap,
    "PND": _pnd,
    "Fine": _fine,
    **{name: partial(_broad, gains=gains) for name, gains in BROAD_GAINS.items()},
    "RR": _reciprocal_rank,
    "nDCG": _ndcg,
}
_CUT: dict[str, Callable[..., float]] = {"P": _precision, "recall": _recall, "nDCG": _ndcg}
_SPELLINGS = {name.lower(): name for name in (*_PLAIN, *_CUT)}
_SPELLINGS |= {"map": "AP", "mrr": "RR", "r": "recall", "precision": "P"}


def metric_label(name: str, depth: int | None, most_relevant: int) -> str:
    """A metric as people should read it, if rankings end at `depth`: AP becomes AP@10.

    `most_relevant` is the most relevant melodies that a query has, which is as far as ADR looks.
    """
    stem, _, cut = name.partition("@")
    if stem in ("ADR", "NRGB", "PND"):
        reach: float = most_relevant
    elif stem == "Fine" or stem in BROAD_GAINS:
        reach = GRADED_DEPTH
    else:
        reach = float(cut or "inf")
    if depth is None or reach <= depth:
        return name
    # nDCG@10 is another metric, whose ideal ranking is cut too.
    return f"{name} (first {depth})" if stem in _CUT else f"{name}@{depth}"


def get_metric(name: str) -> tuple[str, Metric]:
    """A metric's usual spelling and its function, from a name such as "adr" or "P@20"."""
    stem, at, depth = name.strip().lower().partition("@")
    stem = _SPELLINGS.get(stem, "")
    if not at and stem in _PLAIN:
        return stem, _PLAIN[stem]
    if stem in _CUT and re.fullmatch(r"[1-9][0-9]{0,8}", depth):
        return f"{stem}@{depth}", partial(_CUT[stem], k=int(depth))
    known = ", ".join([*_PLAIN, *(f"{stem}@k" for stem in _CUT)])
    raise InputError(f"unknown metric {name!r}; the metrics are {known}")
