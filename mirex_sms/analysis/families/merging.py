"""Average-linkage clustering of sparse links, which decides by itself when to stop."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mirex_sms.analysis.families.links import WEAKEST, Linker, Links, ranks
from mirex_sms.analysis.families.membership import pair_keys

UNLINKED = 2.5
"""The strength assumed of a pair without a link: real tunes are a little closer than decoys."""
_BEST_LINK = 20.0  # counts as this at most, or one medley would join two families
_SHARP = 48.0  # about the strength of a link between copies under `align`
_CROWD_RANKS = 50, 100  # a sixth of the collection, within these bounds
_MOST_CROWDING = 4.0  # that one melody takes from a link
_SAMPLE, _SAMPLED_GROUPS = 6, 3


class Rule(NamedTuple):
    """When two groups merge. `evaluation/families.py` cross-validates these."""

    bar: float = 8.0
    relief: float = 0.4
    """How much lower the bar is for large, varied groups."""
    best_link: float = 0.25
    """The say of the best link between two groups, against the mean of all their pairs."""


class _Between(NamedTuple):
    """The links of each two groups that have any."""

    a: np.ndarray
    b: np.ndarray
    total: np.ndarray
    """Of their strengths above `UNLINKED`."""
    best: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Between":
        return _Between(*(column[chosen] for column in self))

    def summed(self) -> "_Between":
        """With one entry for each two groups."""
        pairs = pair_keys(self.a, self.b)
        order = np.argsort(pairs, stable=True)
        starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        total = np.add.reduceat(self.total[order], starts)
        best = np.maximum.reduceat(self.best[order], starts)
        a, b = np.divmod(pairs[order[starts]], 1 << 32)
        return _Between(a, b, total, best)


def _crowding(links: Links, count: int) -> np.ndarray:
    """The strength of each row's link at a rank that few families reach, or 0 if it has fewer."""
    rank = int(np.clip(count // 6, *_CROWD_RANKS))
    ends, strength = np.append(links.first, links.second), np.tile(links.strength, 2)
    sizes, crowding = np.bincount(ends, minlength=count), np.zeros(count)
    ranked = np.sort(ends.astype(np.int64) << 32 | strength.view(np.int32))  # positive floats
    crowded = sizes >= rank
    crowding[crowded] = ranked[sizes.cumsum()[crowded] - rank].astype(np.int32).view("f4")
    return crowding


def _discounted(links: Links, crowding: np.ndarray) -> Links:
    discount = (crowding - WEAKEST).clip(0, _MOST_CROWDING).astype(np.float32)
    strength = links.strength - discount[links.first] - discount[links.second]
    return links._replace(strength=strength.clip(UNLINKED))


def _full_bar(rule: Rule, sizes: np.ndarray, perfect: float) -> float:
    """The more melodies have no relative so far, the likelier it is that a close pair is luck.

    A blunt measure, under which even copies are not far above chance, gets a lower bar.
    """
    return float((rule.bar + np.log1p((sizes == 1).sum())) * np.cbrt(min(perfect / _SHARP, 1)))


def merge(links: Links, linker: Linker, rule: Rule) -> tuple[np.ndarray, Links]:
    """For each row, a number that it shares with its family; and the links as they counted.

    A link counts for less if its melodies resemble a whole crowd, as hornpipes do.
    """
    crowding = _crowding(links, linker.count)
    counted = _discounted(links, crowding)
    group = _merge_linked(counted, linker.count, linker.perfect, rule)
    while (merged := _merge_crowds(group, counted, crowding, linker, rule)) is not None:
        group = merged
    return group, counted


def _merge_linked(links: Links, count: int, perfect: float, rule: Rule) -> np.ndarray:
    """In each round, any two groups that are each other's best choice merge, if they pass the bar.

    Luck counts for less in a mean over many melodies, so groups get some relief. They lose it if
    they are all but copies.
    """
    strong = links.strength > WEAKEST
    strength = links.strength[strong].astype(float)
    group, inside = np.arange(count), np.zeros(count)
    ends = links.first[strong].astype(np.int64), links.second[strong].astype(np.int64)
    between = _Between(*ends, strength - UNLINKED, strength.clip(max=_BEST_LINK))
    while True:
        sizes = np.bincount(group, minlength=count).astype(float)
        full = _full_bar(rule, sizes, perfect)
        places = np.flatnonzero(between.total > (full * (1 - rule.relief) - UNLINKED))
        a, b, total, best = between.take(places)
        mean = UNLINKED + total / (sizes[a] * sizes[b])
        closeness = mean + rule.best_link * (best - mean).clip(0)
        likeness = (UNLINKED + 2 * inside / np.maximum(sizes * (sizes - 1), 1)) / perfect
        effective_size = sizes / (1 + (sizes - 1) * likeness.clip(max=1) ** 2).clip(1)
        relief = rule.relief * (1 - 1 / np.sqrt(effective_size[a] * effective_size[b]))
        bar = full * (1 - relief)
        if not len(passed := np.flatnonzero(closeness > bar)):
            return group
        passed = passed[np.lexsort((b[passed], a[passed], -(closeness / bar)[passed]))]
        mutual = passed[_first_for_both(a[passed], b[passed], count)]
        inside[b[mutual]] += inside[a[mutual]] + total[mutual]
        target, changed = np.arange(count), np.zeros(count, np.bool_)
        target[a[mutual]] = b[mutual]
        changed[a[mutual]] = changed[b[mutual]] = True
        touched = changed[between.a] | changed[between.b]
        moved = between.take(np.flatnonzero(touched))
        moved = moved._replace(a=target[moved.a], b=target[moved.b])
        pieces = between.take(np.flatnonzero(~touched)), moved.take(moved.a != moved.b).summed()
        between, group = _Between(*map(np.concatenate, zip(*pieces, strict=True))), target[group]


def _first_for_both(a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    """Which pairs are the first in the list for both of their groups."""
    place, first = np.arange(len(a)), np.full(count, len(a))
    np.minimum.at(first, np.append(a, b), np.tile(place, 2))
    return (first[a] == place) & (first[b] == place)


def _merge_crowds(
    group: np.ndarray, links: Links, crowding: np.ndarray, linker: Linker, rule: Rule
) -> np.ndarray | None:
    """Merge parts of a family so large that most of its pairs have no link; None if there are none.

    The mean between two such parts is taken from a sample of their pairs, scored for the purpose.
    """
    count = len(group)
    sizes = np.bincount(group, minlength=count)
    full = _full_bar(rule, sizes, linker.perfect)
    crowded = np.bincount(group, crowding, count) > sizes * full * (1 - rule.relief)
    a, b = np.append(group[links.first], group[links.second]).reshape(2, -1)
    outward = (a != b) & (crowded[a] | crowded[b]) & (links.strength > full)
    if not outward.any():
        return None
    strength = links.strength[outward]
    a, b, total, _ = _Between(a[outward], b[outward], strength, strength).summed()
    tried = (ranks(np.append(a, b), np.tile(total, 2)) < _SAMPLED_GROUPS).reshape(2, -1).any(axis=0)
    a, b = a[tried], b[tried]
    members, starts = np.argsort(group, stable=True), sizes.cumsum() - sizes
    spread = (np.arange(_SAMPLE) + 0.5) / _SAMPLE
    ours, theirs = (
        members[starts[g, None] + (sizes[g, None] * spread).astype(int)] for g in (a, b)
    )
    sample = pair_keys(ours[:, :, None], theirs[:, None])
    pairs, back = np.unique(sample.ravel(), return_inverse=True)
    first, second = np.divmod(pairs, 1 << 32)
    sampled = _discounted(Links(first, second, linker.strengths(first, second)), crowding)
    means = sampled.strength[back].reshape(len(a), -1).mean(axis=1)
    if not (passed := means > full).any():
        return None
    joins = csr_array((passed[passed], (a[passed], b[passed])), (count, count))
    return connected_components(joins, directed=False)[1].astype(np.int64)[group]
