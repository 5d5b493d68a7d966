"""What the links within a family say about each of its members."""

from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Arrays

DOUBTFUL = 0.4
"""The strength below which a membership or a link deserves a look."""


class Ties(NamedTuple):
    """Links between positions, by falling strength."""

    first: np.ndarray
    second: np.ndarray
    strength: np.ndarray

    @staticmethod
    def of(arrays: Arrays) -> "Ties":
        return Ties(arrays["first"], arrays["second"], arrays["strength"])

    def take(self, chosen: np.ndarray) -> "Ties":
        return Ties(*(column[chosen] for column in self))


class Memberships(NamedTuple):
    """By position."""

    strength: np.ndarray
    """The weakest link between it and the core of its family; NaN if it has no relative."""
    closest: np.ndarray
    """The position of its closest relative, or -1."""
    centrality: np.ndarray
    """The sum of its links."""
    weakest: np.ndarray
    """The two positions of the link that gives it its strength, or -1."""

    @staticmethod
    def of(ties: Ties, is_copy: np.ndarray) -> "Memberships":
        """A family is built up from its strongest links, and each counts for its lighter side.

        A side weighs as much as the links that have joined it, so two lone melodies both get
        theirs. Exact duplicates weigh nothing, so that copies of a stranger do not vouch for it.
        """
        count, needed = len(is_copy), backbone(ties)
        strength, closest, weight = [np.nan] * count, [-1] * count, [0.0] * count
        joined, sides, weakest = Components(), {}, [(-1, -1)] * count
        for first, second, link in zip(*(column.tolist() for column in needed), strict=True):
            for end, other in (first, second), (second, first):
                if closest[end] < 0:
                    strength[end], closest[end], sides[end] = link, other, [end]
                    weakest[end] = first, second
            roots = joined.root(first), joined.root(second)
            lighter, heavier = sorted(roots, key=lambda root: (weight[root], len(sides[root])))
            to_copy = is_copy[first] or is_copy[second]
            are_lone = weight[heavier] == 0 and not to_copy
            for member in sides[lighter] + (sides[heavier] if are_lone else []):
                strength[member], weakest[member] = link, (first, second)
            joined.join(lighter, heavier)
            sides[heavier] += sides.pop(lighter)
            weight[heavier] += weight[lighter] + (0 if to_copy else link)
        distinct = ties.take(~is_copy[ties.first] & ~is_copy[ties.second])
        ends, weights = np.append(distinct.first, distinct.second), np.tile(distinct.strength, 2)
        centrality = np.bincount(ends, weights, count)
        return Memberships(np.array(strength), np.array(closest), centrality, np.array(weakest))


class Components:
    """Things that are joined into ever larger sets."""

    def __init__(self) -> None:
        self._parent: dict[int, int] = {}

    def root(self, item: int) -> int:
        """The one that stands for the item's set."""
        while (parent := self._parent.get(item, item)) != item:
            self._parent[item] = self._parent.get(parent, parent)
            item = self._parent[item]
        return item

    def join(self, item: int, into: int) -> None:
        """The root of `into` stays a root."""
        item, into = self.root(item), self.root(into)
        self._parent[item] = into


def backbone(ties: Ties) -> Ties:
    """The strongest links that hold each family together, and no more of them."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    ends = np.array(ties[:2], np.int32)
    count, ranks = ends.max(initial=0) + 1, np.arange(1.0, len(ties.first) + 1)
    tree = minimum_spanning_tree(csr_array((ranks, tuple(ends)), (count, count)))
    return ties.take(np.sort(tree.data).astype(np.int64) - 1)


def pair_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One number for each pair, whichever comes first: the higher is above the lowest 32 bits."""
    return np.maximum(a, b) << 32 | np.minimum(a, b)
