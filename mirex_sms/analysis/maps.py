"""Maps: melodies as points whose distances follow a measure's, by classical scaling."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mirex_sms.analysis.cache import cached_result
from mirex_sms.analysis.matrix import SHORT, lengths_at, score_matrix, scores_of
from mirex_sms.errors import InputError
from mirex_sms.measures import Measure, get_measure
from mirex_sms.notices import track
from mirex_sms.search import Collection

LANDMARKS = 200
MAX_POINTS = 5_000


class Scaling(NamedTuple):
    """Places a melody by its distances to some landmarks (Torgerson's and Gower's method)."""

    centre: np.ndarray
    """Each landmark's mean squared distance to the landmarks."""
    axes: np.ndarray
    """Shape (landmarks, dimensions), the widest axis first. An axis without spread is zero."""

    @staticmethod
    def fit(distances: np.ndarray, dimensions: int = 2) -> "Scaling":
        """From the landmarks' symmetric matrix of distances."""
        squares = distances**2
        centre = squares.mean(axis=0)
        values, vectors = np.linalg.eigh((centre + centre[:, None] - centre.mean() - squares) / 2)
        count = min(dimensions, int((values > 1e-9 * max(values[-1], 1e-3)).sum()))
        values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
        signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
        axes = np.zeros((len(centre), dimensions))
        axes[:, :count] = vectors * signs / np.sqrt(values)
        return Scaling(centre, axes)

    def place(self, distances: np.ndarray) -> np.ndarray:
        """Coordinates from distances of shape (melodies, landmarks)."""
        return (self.centre - distances**2) @ self.axes / 2


def as_if_unseen(distances: np.ndarray) -> np.ndarray:
    """The landmarks' matrix, with each as far from itself as from its nearest neighbour.

    Long pieces are all nearly as far apart as can be. A landmark's 0 to itself would then push
    it far out from where a piece just like it is placed.
    """
    if len(distances) <= 3:
        return distances
    return distances + np.diag(np.partition(distances, 1, axis=1)[:, 1])


class Map(NamedTuple):
    """Melodies of a collection, by ascending position, and their points, shape (n, 2)."""

    position: np.ndarray
    points: np.ndarray


def map_collection(
    tunes: Collection,
    measure: str | Measure = "align",
    *,
    among: np.ndarray | None = None,
    threads: int | None = None,
) -> Map:
    """A point for each melody, or for each of the positions `among`.

    Past `MAX_POINTS` melodies a fixed sample is mapped. The axes come from at most `LANDMARKS`
    of the melodies, and the rest are placed by their distances to those. The index keeps the
    map of a whole collection.

    Args:
        tunes: The collection.
        measure: A `Measure`, or its `name` or `name:key=value,key=value`.
        among: Positions, counted from 0 in id order.
        threads: How many threads to use; all cores by default. It never changes the result.

    Examples:
        >>> position, points = map_collection(tunes)
    """
    chosen, tunes = get_measure(measure).pairwise, tunes.melody_only
    if among is None:
        whole = partial(_map, tunes, chosen, np.arange(len(tunes)), threads)
        return Map(**cached_result(tunes, "map", chosen, lambda: whole()._asdict()))
    if not len(among):
        raise InputError(f"{tunes.path}: no melodies to map")
    return _map(tunes, chosen, np.unique(among), threads)


def _map(tunes: Collection, measure: Measure, among: np.ndarray, threads: int | None) -> Map:
    among = among[_sample(len(among), MAX_POINTS)]
    # Landmarks are the queries that place the others, and a short one is found in everything.
    lengths = lengths_at(tunes, among).clip(max=SHORT)
    longest = np.flatnonzero(lengths >= np.sort(lengths)[-LANDMARKS:][0])
    marks = longest[_sample(len(longest), LANDMARKS)]
    matrix = score_matrix(tunes, measure, among=among[marks], threads=threads)
    distances = matrix.distances
    if len(others := np.delete(np.arange(len(among)), marks)):
        distances = np.empty((len(among), len(marks)))
        distances[marks] = as_if_unseen(matrix.distances)
        task = partial(scores_of, measure=measure, among=among[others])
        columns = track(tunes.map(task, among[marks], threads), "Placing melodies", len(marks))
        distances[others] = np.maximum(matrix.ceiling - np.column_stack(list(columns)), 0)
    return Map(among, Scaling.fit(matrix.distances).place(distances))


def _sample(count: int, most: int) -> np.ndarray:
    """At most `most` of the numbers below `count`, ascending; always the same ones."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
