"""The normalised information distance, estimated with grammars (Mondol, 2020)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.kernels.grammar.scans import FEWEST_BITS, GREEDY_BITS, SYMBOLS
from mirex_sms.measures.base import Scores, parameter
from mirex_sms.measures.grammar_sizes import Pairs, sizes_alone
from mirex_sms.measures.registry import register
from mirex_sms.measures.representations import Representation
from mirex_sms.measures.strings import StringMeasure

Stage = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From indices of rows and their shifts to the scores of those pairs, or to upper bounds."""


@register
@dataclass(frozen=True)
class CfgNid(StringMeasure):
    """Information distance, from the sizes of context-free grammars (Mondol 2020)."""

    name = "cfg-nid"
    slow = True

    estimate: str = parameter(
        "joint",
        "how conditional sizes are found; dictionary is the thesis's way, and ranks poorly",
        choices=["joint", "dictionary"],
    )

    def scan_strings(
        self,
        shifted: np.ndarray,
        rep: Representation,
        batch: Batch,
        rows: np.ndarray,
        k: int | None,
    ) -> Scores:
        strings = rep.strings(batch)
        pairs = Pairs(shifted, strings, rows)
        if self.estimate == "dictionary":
            return _best_shifts(*_by_dictionaries(pairs), k)

        def prepare(_: Batch) -> Arrays:
            return {"size": sizes_alone(strings)}

        alone = batch.part(f"grammar-sizes-{rep.name}", prepare)["size"][rows]
        return _best_shifts(
            *_by_joint_sizes(pairs, alone, prune=k is not None and k < len(rows)), k
        )


def _by_joint_sizes(pairs: Pairs, alone: np.ndarray, prune: bool) -> tuple[np.ndarray, list[Stage]]:
    """1 − (2·N(x#y) − N(x) − N(y)) / N(x#y), which falls as N(x#y) grows."""
    apart = alone[:, None] + sizes_alone(pairs.queries)

    def score(both: np.ndarray, apart: np.ndarray) -> np.ndarray:
        return 1 - (2 * both - apart) / both

    def exact(places: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return score(pairs.joint_sizes(places, shifts, SYMBOLS), apart[places, shifts])

    return score(pairs.least_joint_sizes() if prune else np.ones(pairs.shape), apart), [exact]


def _by_dictionaries(pairs: Pairs) -> tuple[np.ndarray, list[Stage]]:
    """1 − (K(x|y*) + K(y|x*)) / K(x#y). The greedy grammar's K is no less than the smallest's."""
    places, shifts = np.indices(pairs.shape).reshape(2, -1)
    greedy = pairs.joint_sizes(places, shifts, GREEDY_BITS).reshape(pairs.shape)
    least = [pairs.conditional_bits(places, shifts, side, exact=False) for side in range(2)]
    given = np.reshape(least, (2, *pairs.shape))

    def closer(side: int, places: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        given[side, places, shifts] = pairs.conditional_bits(places, shifts, side, exact=True)
        return 1 - given[:, places, shifts].sum(axis=0) / greedy[places, shifts]

    def exact(places: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        both = pairs.joint_sizes(places, shifts, FEWEST_BITS)
        return 1 - given[:, places, shifts].sum(axis=0) / both

    return 1 - given.sum(axis=0) / greedy, [partial(closer, 0), partial(closer, 1), exact]


def _best_shifts(ceilings: np.ndarray, stages: Sequence[Stage], k: int | None) -> Scores:
    """Each row's best score, from upper bounds by row and shift and ever closer `stages`.

    The last stage is exact. The likeliest pairs go first, and a pair is dropped once its bound is
    below its row's best score, or below those of k rows.
    """
    count = len(ceilings)
    k = min(k or count, count)
    scores, floors = np.full(ceilings.shape, -np.inf), np.full(count, -np.inf)
    waiting = np.ones(ceilings.shape, np.bool_)
    places = np.argsort(-ceilings.max(axis=1))[: 2 * k]
    shifts, share = ceilings[places].argmax(axis=1), 4 * k
    while len(places):
        waiting[places, shifts] = False
        for stage in stages:
            found = stage(places, shifts)
            hopeful = found >= floors[places]
            places, shifts, found = places[hopeful], shifts[hopeful], found[hopeful]
        scores[places, shifts] = found
        best = scores.max(axis=1)
        last = np.partition(best, -k)[-k]
        floors = np.maximum(best, last)
        waiting &= ceilings >= floors[:, None]
        likeliest = np.sort(np.argsort(-ceilings[waiting])[:share])
        places, shifts = (axis[likeliest] for axis in np.nonzero(waiting))
        share *= 4
    return Scores(np.where(best < last, -np.inf, best), scores.argmax(axis=1).astype(np.int8))
