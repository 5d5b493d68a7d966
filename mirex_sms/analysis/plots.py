"""The clustered heat map of a matrix, and the map of a collection.

>>> from mirex_sms.analysis.matrix import score_matrix
>>> heat_map(score_matrix(tunes)).savefig("heat.svg")
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mirex_sms.analysis.matrix import Matrix
from mirex_sms.analysis.style.svm import Regions
from mirex_sms.errors import InputError
from mirex_sms.evaluation.figures import COLOURS, MARKERS, drawing, short_label

_OTHERS = "#c4c4c4"
_NAMED_UP_TO = 100  # melodies
_PIXELS = 1_200
_GRID = 500


def _colours(labels: Sequence[str | None]) -> dict[str, str]:
    """A colour for each of the commonest labels, in alphabetical order."""
    common = Counter(filter(None, labels)).most_common(len(COLOURS))
    return dict(zip(sorted(label for label, _ in common), COLOURS, strict=False))


def _legend(figure: Figure, keys: Sequence[Artist], labels: Sequence[str]) -> None:
    names = [short_label(label) for label in labels]
    columns = int(11 * figure.get_figwidth() / (8 + max(map(len, names), default=0)))
    figure.legend(keys, names, loc="outside lower center", ncols=columns)


def heat_map(matrix: Matrix, labels: Mapping[str, str] | None = None) -> Figure:
    """The distances, in the order of their average-linkage tree, which is drawn beside them.

    Args:
        matrix: What `score_matrix` gave. Up to 100 melodies are named.
        labels: `{id: label}`, for a strip of colours.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    count = len(matrix.ids)
    if count < 2:
        raise InputError("a heat map needs at least two melodies")
    pairs = squareform(matrix.distances, checks=False)
    tree = linkage(pairs, "average", optimal_ordering=count <= _NAMED_UP_TO)
    order = leaves_list(tree)
    low, high = np.quantile(pairs, [min(0.01, 1 / count), 0.98], overwrite_input=True)
    ids = [matrix.ids[row] for row in order]

    with drawing(10, 8) as figure:
        widths = [6, 1, 40] if labels else [6, 40]
        left, *strip, axes = figure.subplots(1, len(widths), width_ratios=widths, sharey=True)
        extent = (-0.5, count - 0.5, count - 0.5, -0.5)
        look = {"aspect": "auto", "interpolation": "none", "extent": extent}
        image = axes.imshow(_shrunk(matrix.distances, order), "magma", **look)
        image.set_clim(low if low < high else 0, high or 1)
        figure.colorbar(
            image,
            label="distance",
            extend="both",
            location="bottom",
            shrink=0.4,
            pad=0.02,
            aspect=30,
        )
        _draw_tree(left, tree, order)
        if labels:
            row_labels = [labels.get(id) for id in ids]
            colours = _colours(row_labels)
            strip[0].imshow(
                [[to_rgb(colours.get(name or "", _OTHERS))] for name in row_labels], **look
            )
            strip[0].set_axis_off()
            _legend(figure, [Patch(color=colour) for colour in colours.values()], list(colours))
        named = ids if count <= _NAMED_UP_TO else []
        axes.set_xticks([])
        axes.set_yticks(range(len(named)), [short_label(id, 40) for id in named])
        axes.tick_params(
            left=False, labelleft=False, labelright=True, labelsize=min(9, 420 / count)
        )
        axes.spines[:].set_visible(False)
        axes.set_title(f"{count:,} melodies, by {matrix.measure}")
    return figure


def _shrunk(distances: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The reordered matrix, as the means of blocks if it has more rows than a picture."""
    blocks = np.array_split(order, min(len(order), _PIXELS))
    rows = np.array([distances[block].mean(axis=0) for block in blocks])
    return np.array([rows[:, block].mean(axis=1) for block in blocks])


def _draw_tree(axes: Axes, tree: np.ndarray, order: np.ndarray) -> None:
    """scipy's `dendrogram` recurses, which a deep tree does not survive."""
    place = np.argsort(order).tolist()
    height = [max(0.0, tree[0, 2] - 0.1 * np.ptp(tree[:, 2]) - 1e-3)] * len(order)
    lines = []
    for (a, b), top in zip(tree[:, :2].astype(int).tolist(), tree[:, 2].tolist(), strict=True):
        lines.append(
            [(height[a], place[a]), (top, place[a]), (top, place[b]), (height[b], place[b])]
        )
        place.append((place[a] + place[b]) / 2)
        height.append(top)
    width = 0.8 if len(order) <= _NAMED_UP_TO else 0.3
    axes.add_collection(LineCollection(lines, colors="#444444", linewidths=width), autolim=False)
    axes.set_xlim(1.02 * height[-1] - 0.02 * height[0] + 1e-3, height[0])
    axes.set_axis_off()


def style_map(
    points: np.ndarray, labels: Sequence[str | None], title: str = "", regions: bool = True
) -> Figure:
    """Points of shape (n, 2), coloured by their labels, over the regions of a linear SVM.

    Only the ten commonest labels get a colour and a region.

    Args:
        points: What `map_collection` gave.
        labels: A label, or None, for each point.
        title: The figure's heading.
        regions: Whether to draw the regions, which needs the style extra.
    """
    colours = _colours(labels)
    numbers = {name: number for number, name in enumerate(colours)}
    group = np.array([numbers.get(label or "", -1) for label in labels])
    size = float(np.clip(9_000 / len(points), 8, 36))
    with drawing(8, 7.2) as figure:
        figure.set_layout_engine("compressed")
        axes = figure.subplots()
        rest = points[group < 0]
        colour = _OTHERS if colours else COLOURS[0]
        axes.scatter(rest[:, 0], rest[:, 1], s=size, c=colour, linewidths=0)
        keys = []
        for number, colour in enumerate(colours.values()):
            members, marker = points[group == number], MARKERS[number % len(MARKERS)]
            keys.append(
                axes.scatter(members[:, 0], members[:, 1], s=size, c=colour, marker=marker, lw=0)
            )
        if keys:
            _legend(figure, keys, list(colours))
        # One scale for both axes, so that distances can be read off in any direction.
        middle, shape = (points.min(axis=0) + points.max(axis=0)) / 2, np.array([4, 3])
        reach = 0.55 * shape * ((np.ptp(points, axis=0) / shape).max() or 1)
        x, y = np.linspace(middle - reach, middle + reach, _GRID).T
        if regions and len(colours) > 1:
            fitted = Regions.fit(points[group >= 0], group[group >= 0])
            winners = [fitted.votes(np.column_stack([x, 0 * x + row])).argmax(axis=1) for row in y]
            tints = 0.85 + 0.15 * np.array([to_rgb(colour) for colour in colours.values()])
            axes.imshow(tints[np.array(winners)], origin="lower", extent=(*x[[0, -1]], *y[[0, -1]]))
        axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]], aspect="equal", title=short_label(title, 80))
        axes.set(xlabel="first axis", ylabel="second axis")
    return figure
