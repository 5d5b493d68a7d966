"""How sure a mean is, and whether systems differ."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from mirex_sms.errors import InputError

ALPHA = 0.05
RESAMPLES = 2000
EXACT_UP_TO = 200  # differences; above, the normal approximation is close


class Friedman(NamedTuple):
    """Friedman's test, and Tukey-Kramer's comparison of mean ranks. Higher ranks are better."""

    mean_ranks: list[float]
    chi2: float
    p: float
    tukey_halfwidth: float
    """Two systems differ if their mean ranks are further apart than this."""

    def differ(self, first: int, second: int) -> bool:
        return abs(self.mean_ranks[first] - self.mean_ranks[second]) > self.tukey_halfwidth

    def table(self, names: list[str]) -> list[list[object]]:
        """Every pair of systems, as in MIREX's CSV."""
        rows: list[list[object]] = [
            ["*TeamID", "TeamID", "Lowerbound", "Mean", "Upperbound", "Significance"]
        ]
        for first, second in combinations(np.argsort(np.negative(self.mean_ranks), stable=True), 2):
            gap = self.mean_ranks[first] - self.mean_ranks[second]
            bounds = (f"{gap + side * self.tukey_halfwidth:.4f}" for side in (-1, 0, 1))
            verdict = str(self.differ(first, second)).upper()
            rows.append([names[first], names[second], *bounds, verdict])
        return rows


def friedman(scores: ArrayLike) -> Friedman:
    """Compare systems (columns) over queries (rows), with the correction for ties.

    Args:
        scores: A table with a row for each query and a column for each system.

    Examples:
        >>> friedman([[0.9, 0.7, 0.3], [0.8, 0.6, 0.5], [0.7, 0.8, 0.2]]).p
    """
    table = _checked(scores, "Friedman's test")
    n, k = table.shape
    ranks = stats.rankdata(table.round(12), axis=1)  # the order of a sum must not break a tie
    centred = ranks - (k + 1) / 2
    spread = float((centred**2).sum())
    chi2 = (k - 1) * float((centred.sum(axis=0) ** 2).sum()) / spread if spread else 0.0
    q = stats.studentized_range.ppf(1 - ALPHA, k, np.inf)
    halfwidth = float(q * np.sqrt(spread / (n * n * (k - 1))))
    return Friedman(ranks.mean(axis=0).tolist(), chi2, float(stats.chi2.sf(chi2, k - 1)), halfwidth)


class PairedTest(NamedTuple):
    """Wilcoxon's signed-rank test of two systems, of which `first` has the higher mean."""

    first: str
    second: str
    difference: float
    """The mean of `first` less that of `second`."""
    low: float
    high: float
    """With `low`, the 95% bootstrap interval of the difference, not corrected."""
    wins: int
    ties: int
    losses: int
    effect: float
    """The rank-biserial correlation: 1 if `first` never loses, and -1 if it never wins."""
    p: float
    p_holm: float
    """`p` after Holm's correction for the number of pairs."""
    significant: bool


def paired_tests(
    scores: ArrayLike, names: Sequence[str] | None = None, seed: int = 0
) -> list[PairedTest]:
    """Compare each pair of systems (columns) over queries (rows), two-sided, the best first.

    Unlike Friedman's ranks, a pair's `p` does not depend on the other systems.

    Args:
        scores: A table with a row for each query and a column for each system.
        names: A name for each column.
        seed: Draws the bootstrap samples for the intervals.

    Examples:
        >>> paired_tests([[0.9, 0.7], [0.8, 0.6], [0.7, 0.8]], ["ours", "theirs"])[0].p_holm
    """
    table = _checked(scores, "A paired test")
    names = [str(n) for n in range(table.shape[1])] if names is None else list(names)
    if len(names) != table.shape[1]:
        raise InputError(f"{len(names)} names were given for {table.shape[1]} systems")
    pairs = list(combinations(np.argsort(-table.mean(axis=0).round(12), stable=True), 2))
    gaps = np.array([table[:, first] - table[:, second] for first, second in pairs]).round(12)
    effects, p = zip(*map(_signed_rank, gaps), strict=True)
    corrected, bounds = _holm(p), confidence_intervals(gaps.T, seed)
    return [
        PairedTest(
            names[first],
            names[second],
            difference=float(gaps[n].mean()),
            low=float(bounds[0, n]),
            high=float(bounds[1, n]),
            wins=int((gaps[n] > 0).sum()),
            ties=int((gaps[n] == 0).sum()),
            losses=int((gaps[n] < 0).sum()),
            effect=effects[n],
            p=p[n],
            p_holm=corrected[n],
            significant=corrected[n] <= ALPHA,
        )
        for n, (first, second) in enumerate(pairs)
    ]


def _signed_rank(differences: np.ndarray) -> tuple[float, float]:
    """The effect size and p. SciPy's exact test takes no ties, which metrics are full of."""
    differences = differences[differences != 0]
    if not len(differences):
        return 0.0, 1.0
    ranks = (2 * stats.rankdata(abs(differences))).astype(int)  # doubled, mean ranks are whole
    won, lost = int(ranks[differences > 0].sum()), int(ranks[differences < 0].sum())
    effect = (won - lost) / (won + lost)
    if len(ranks) > EXACT_UP_TO:
        return effect, float(stats.wilcoxon(differences).pvalue)
    chances = np.zeros(min(won, lost) + 1)  # of each sum of ranks, if a coin gave each its sign
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return effect, min(1.0, 2 * float(chances.sum()))


def _holm(p: Sequence[float]) -> list[float]:
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _checked(scores: ArrayLike, test: str) -> np.ndarray:
    table = np.asarray(scores, np.float64)
    if table.ndim != 2 or len(table) < 1 or table.shape[1] < 2 or not np.isfinite(table).all():
        raise InputError(f"{test} needs a number for each query and two or more systems")
    return table


def confidence_intervals(scores: ArrayLike, seed: int = 0) -> np.ndarray:
    """The 95% percentile bootstrap interval of each column's mean over rows: shape (2, columns).

    Args:
        scores: A table with a row for each query and a column for each system.
        seed: Draws the bootstrap samples.
    """
    table = np.asarray(scores, np.float64)
    random, n = np.random.default_rng(seed), len(table)
    counts = (np.bincount(random.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    means = [np.einsum("q,q...->...", weights / n, table) for weights in counts]
    return np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
