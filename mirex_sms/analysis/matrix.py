"""Every melody of a collection scored against every other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from mirex_sms.errors import InputError
from mirex_sms.ids import quote
from mirex_sms.measures import Measure, get_measure
from mirex_sms.notices import track
from mirex_sms.search import Collection
from mirex_sms.tables import csv_text

MAX_MELODIES = 10_000
TINY, SHORT = 6, 16
"""A query of `TINY` notes is found in most melodies. From `SHORT` on, a match means more."""


class GroupMeans(NamedTuple):
    """Mean distances between different melodies. NaN where there is no such pair."""

    labels: list[str]
    sizes: np.ndarray
    means: np.ndarray
    """Shape (labels, labels); the diagonal is within a group."""
    to_others: np.ndarray
    """From each group to the melodies of all the others."""
    within: float
    """Over all pairs with one label."""
    between: float
    """Over all pairs with two labels."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """`scores[i, j]` is the similarity of melody `ids[j]` to the query `ids[i]`."""

    ids: list[str]
    scores: np.ndarray
    measure: Measure
    lengths: np.ndarray | None = None
    """Each melody's number of notes. Without them, none counts as short."""

    @property
    def ceiling(self) -> float:
        """The score that is no distance: 1, unless the measure goes higher."""
        return max(1.0, float(self.scores.max()))

    @cached_property
    def distances(self) -> np.ndarray:
        """`ceiling` less a pair's `mutual_scores`, and 0 from a melody to itself."""
        lengths = np.full(len(self.ids), SHORT) if self.lengths is None else self.lengths
        distances = mutual_scores(self.scores, self.scores.T, lengths, lengths)
        distances *= -1
        distances += self.ceiling
        np.fill_diagonal(distances, 0)
        return distances

    def group_means(self, labels: Mapping[str, str]) -> GroupMeans:
        """The mean distances within and between the groups of the melodies that have a label."""
        from scipy.sparse import csr_array

        rows = [row for row, id in enumerate(self.ids) if id in labels]
        if not rows:
            raise InputError("none of the melodies has a label")
        names, group = np.unique([labels[self.ids[row]] for row in rows], return_inverse=True)
        members = csr_array((np.ones(len(rows)), (group, rows)), (len(names), len(self.ids)))
        sums, sizes = members @ (members @ self.distances).T, np.bincount(group)
        pairs = np.outer(sizes, sizes) - np.diag(sizes)
        with np.errstate(invalid="ignore", divide="ignore"):
            within = sums.trace() / pairs.trace()
            outside, others = (table.sum(axis=1) - table.diagonal() for table in (sums, pairs))
            overall = float(within), float(outside.sum() / others.sum())
            return GroupMeans(names.tolist(), sizes, sums / pairs, outside / others, *overall)

    def csv_lines(self, distances: bool = False) -> Iterator[str]:
        """A header of ids, then a row for each query: its id and its scores, or distances."""
        yield csv_text([["id", *self.ids]])
        for id, row in zip(self.ids, self.distances if distances else self.scores, strict=True):
            yield f"{csv_text([[id]])[:-1]},{','.join(map(repr, row.tolist()))}\n"

    def write_npy(self, file: BinaryIO, distances: bool = False) -> None:
        """The scores, or distances, as `numpy.save` writes them; `file` may be a pipe."""
        values = self.distances if distances else self.scores
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(values))
        file.writelines(row.tobytes() for row in values)

    def phylip_lines(self) -> Iterator[str]:
        """The distances as a square PHYLIP matrix, in the relaxed form that keeps long names."""
        yield f"{len(self.ids)}\n"
        numbers = " %.6f" * len(self.ids)
        for id, row in zip(self.ids, self.distances, strict=True):
            yield f"{quote(id):10}{numbers % tuple(row.tolist())}\n"


def mutual_scores(
    forth: np.ndarray, back: np.ndarray, row_lengths: np.ndarray, column_lengths: np.ndarray
) -> np.ndarray:
    """One score from each pair's two: their mean, or the lower if one of the melodies is `TINY`.

    A few notes score high as a query against anything, and the mean would make them everyone's
    neighbour. Between `TINY` and `SHORT` notes the score moves from the lower to the mean.
    """
    row_doubt, column_doubt = (
        np.interp(lengths, [TINY, SHORT], [1, 0]) for lengths in (row_lengths, column_lengths)
    )
    scores = forth + back
    if row_doubt.any() or column_doubt.any():
        for row, doubt in enumerate(row_doubt):  # by rows, so as to need no further matrix
            scores[row] -= np.maximum(doubt, column_doubt) * np.abs(forth[row] - back[row])
    scores /= 2
    return scores


def lengths_at(tunes: Collection, among: np.ndarray) -> np.ndarray:
    """The numbers of notes of the melodies at the ascending positions `among`."""
    lengths = np.empty(len(among), np.int64)
    for batch, rows, positions in tunes.spans(among):
        lengths[among.searchsorted(positions)] = batch.lengths(rows)
    return lengths


def score_matrix(
    tunes: Collection,
    measure: str | Measure = "align",
    *,
    among: np.ndarray | None = None,
    mirror: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Matrix:
    """The scores of all pairs, in id order; with `among`, of the melodies at those positions.

    Args:
        tunes: The collection.
        measure: A `Measure`, or its `name` or `name:key=value,key=value`.
        among: Positions, counted from 0 in id order.
        mirror: Score each pair once, as under a symmetric measure. The lower id is the query, or
            the longer melody if one has under 16 notes.
        threads: How many threads to use; all cores by default. It never changes the result.
        scheduler: The address of a Dask scheduler, to run on its cluster.

    Examples:
        >>> score_matrix(Collection.open("tunes/"), "ncd-lzfc").distances
    """
    measure, tunes = get_measure(measure).pairwise, tunes.melody_only
    among = np.arange(len(tunes)) if among is None else np.unique(among)
    count = len(among)
    if count > MAX_MELODIES:
        raise InputError(
            f"{tunes.path}: {count:,} melodies are too many for a full matrix (the limit is "
            f"{MAX_MELODIES:,}); 'families' needs none"
        )
    lengths, order = lengths_at(tunes, among), np.arange(count)
    if mirror and not measure.symmetric:
        order = np.argsort(-lengths.clip(max=SHORT), stable=True)
    mirror = mirror or measure.symmetric
    blocks = blocks_of(count)
    task = partial(_score_rows, measure, among[order], mirror)
    done = tunes.map(task, blocks, threads, scheduler)
    rows = (row for block in track(done, "Scoring pairs", len(blocks)) for row in block)
    scores = np.empty((count, count))
    for number, row in enumerate(rows):
        columns = np.sort(order[count - len(row) :], stable=True)
        scores[order[number], columns] = row
        if mirror:
            scores[columns, order[number]] = row
    return Matrix(tunes.ids_at(among), scores, measure, lengths)


def blocks_of(count: int) -> list[range]:
    """That many rows as tasks: few enough to hand out, and enough to share evenly."""
    step = min(1 + count // 200, 64)
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def scores_of(tunes: Collection, position: int, measure: Measure, among: np.ndarray) -> np.ndarray:
    """The scores of the ascending positions `among`, for the melody at `position` as the query."""
    return measure.scan_spans(tunes.melody(position), tunes.spans(among)).scores_by_position()


def _score_rows(
    measure: Measure, among: np.ndarray, mirror: bool, tunes: Collection, rows: range
) -> list[np.ndarray]:
    return [
        scores_of(tunes, among[row], measure, np.sort(among[row * mirror :], stable=True))
        for row in rows
    ]
