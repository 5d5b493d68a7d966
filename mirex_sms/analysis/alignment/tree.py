"""Who is closest to whom among some variants: their average-linkage tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from mirex_sms.batch import Batch
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.pairs import resemblance_matrix
from mirex_sms.melody import Melody

ROW, WIDTH = 28, 160  # pixels


class Tree(NamedTuple):
    """Its root is on the left, and the earlier two branches part, the less alike they are."""

    leaves: list[Melody]
    """From the top down, a `ROW` each."""
    path: str
    """The branches, for SVG."""
    height: int
    width: int = WIDTH


def tree_of(melodies: Sequence[Melody]) -> Tree:
    """The tree of two or more melodies."""
    distances = 1 - resemblance_matrix(Align(), Batch.of(melodies))
    joins = linkage(distances[np.triu_indices(len(melodies), 1)].clip(0), "average")
    order = leaves_list(joins).tolist()
    points = {leaf: (float(WIDTH), ROW * (place + 0.5)) for place, leaf in enumerate(order)}
    path = ""
    for node, (upper, lower, distance, _) in enumerate(joins.tolist(), len(melodies)):
        (x1, y1), (x2, y2) = points[int(upper)], points[int(lower)]
        x = (WIDTH - 8) * (1 - distance / max(joins[-1, 2], 0.3)) + 2
        path += f"M{x1:.0f} {y1:.0f}H{x:.0f}V{y2:.0f}H{x2:.0f}"
        points[node] = x, (y1 + y2) / 2
    return Tree([melodies[leaf] for leaf in order], path, ROW * len(melodies))
