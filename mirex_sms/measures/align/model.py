"""The alignment's weights, and the similarities that they give."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mirex_sms.measures.align.features import (
    FEATURES,
    LEVELS,
    NOTE_BYTES,
    PITCH_FEATURES,
    RHYTHM_FEATURES,
)
from mirex_sms.measures.align.kernels.any_order import cover_all
from mirex_sms.measures.align.kernels.lanewise import (
    BIAS,
    EMBEDDED,
    LANES,
    MISMATCH,
    PITCH,
    SKIP,
    align_all,
)
from mirex_sms.measures.align.notes import Notes

EXACT = 0.95
"""A melody scores more than this if, and only if, it contains the query note for note."""
FRAGMENT = 24  # notes; a query no longer than this is not expected to begin where tunes do
OPENING = 20  # notes of the query that `incipit` compares
JUMP = 400  # what it costs to go on with another passage: four or five matched notes
NAMES = PITCH_FEATURES + RHYTHM_FEATURES
TABLES = ("places", "matches", "skips", "mismatches")


class Aligned(NamedTuple):
    """The best alignments, a row a query and a column a candidate."""

    total: np.ndarray
    shift: np.ndarray
    """Semitones added to the query after both were moved to begin on the same pitch class."""
    query_size: np.ndarray
    """The total that each query reaches with itself."""
    size: np.ndarray
    odds: float

    def similarity(self, symmetric: bool = False) -> np.ndarray:
        """Totals as shares of what the pair could reach, `bent`, from 0 to 1."""
        ours = self.query_size[:, None]
        reach = np.sqrt(ours * self.size) if symmetric else ours * allowance(self.size / ours)
        return bent(np.minimum(self.total / reach, 1), self.odds)


def bent(share: np.ndarray, odds: float) -> np.ndarray:
    """Shares bent by a model's `odds`, so that chance scores alike under all models."""
    return share / (share + odds * (1 - share))


def allowance(ratio: np.ndarray) -> np.ndarray:
    """The total expected of a candidate `ratio` times the query's size, if 1 of an equal one.

    Up to about twice the query's size, what a candidate leaves unmatched counts against it.
    Beyond that the query is a fragment, and length only gives luck a little more room.
    Square roots, unlike powers, round alike on every machine.
    """
    square = ratio * ratio
    return np.sqrt(np.sqrt(2 * square / (1 + square) * np.sqrt(np.sqrt(ratio))))


class Model:
    """Integer weights, as `fit.py` makes them.

    Each level of each feature has a place, a match score, a skip penalty and a mismatch penalty.
    A pair of notes scores all their matches, less the distances between their places, less all
    their mismatches if their pitch classes differ. A note that is passed over costs its skips.
    """

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.odds = weights.get("odds", 1.0)
        self.costs = np.zeros((len(TABLES) * FEATURES + 1, LEVELS), np.int64)
        tables = self.costs[:-1].reshape(-1, FEATURES, LEVELS)
        for table, title in zip(tables, TABLES, strict=True):
            for name, values in weights[title].items():
                table[NAMES.index(name)] = values
        places, matches, skips, mismatches = tables
        self._best_pair = 2 * matches.max(axis=1).sum()
        net = matches - mismatches
        pairs = net[:, :, None] + net[:, None] - np.abs(places[:, :, None] - places[:, None])
        if self._best_pair - min(pairs.min(axis=(1, 2)).sum(), 0) > 255 or places.max() > 127:
            raise ValueError("the scores of pairs of notes must fit in a byte")
        if skips.max(axis=1).sum() > 255:
            raise ValueError("a note's skips must fit in a byte")
        self.costs[-1] = 255 - self._best_pair

        # An embedded note is the sum of one row of `by_byte` for each of its bytes.
        by_half = np.zeros((1 + FEATURES, 16, EMBEDDED + 1), np.int32)
        by_half[0, :, PITCH] = range(16)
        for f in range(FEATURES):
            values = 2 * places[f], matches[f] - places[f], skips[f], mismatches[f], matches[f]
            by_half[1 + f, :, [f, BIAS, SKIP, MISMATCH, EMBEDDED]] = np.tile(values, 2)
        self.by_byte = (by_half[0::2, None] + by_half[1::2, :, None]).reshape(NOTE_BYTES, 256, -1)

    def embed(self, packed: np.ndarray) -> np.ndarray:
        """Notes as the kernels compare them, and in a last column each one's match score."""
        embedded = self.by_byte[0].take(packed[:, 0], axis=0)
        for k in range(1, len(self.by_byte)):
            embedded += self.by_byte[k].take(packed[:, k], axis=0)
        return embedded

    def align(self, queries: Notes, melodies: Notes, tries: int) -> Aligned:
        """Align each query with each melody in the `tries` likeliest keys."""
        packed, offsets = queries.flat()
        embedded = self.embed(packed)
        lengths = melodies.lengths
        narrow = min(queries.lengths.max(), lengths.max()) * self._best_pair + 255 < 2**16
        words = (embedded & 255).view(np.uint32) * np.uint32(0x01010101)
        words[:, SKIP] = embedded[:, SKIP] * (0x10001 if narrow else 1)
        order = np.argsort(np.minimum(lengths, 2**16 - 1).astype(np.uint16), kind="stable")
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        side_by_side = tries > 1 and 2 * len(order) <= LANES  # else most lanes would be idle
        if side_by_side:
            order, back = order.repeat(tries), back * tries
        totals, shifts, match_sums = align_all(
            words,
            offsets,
            queries.profiles,
            melodies.packed,
            melodies.starts[order],
            lengths[order],
            melodies.fold[order],
            melodies.profiles.take(order, axis=0),
            self.costs,
            tries,
            side_by_side,
            np.zeros(0, np.uint16 if narrow else np.uint32),
        )
        sizes = 2.0 * np.add.reduceat(embedded[:, -1], offsets[:-1]), 2.0 * match_sums[back]
        if side_by_side:
            winners = back + totals[:, back[:, None] + np.arange(tries)].argmax(axis=2)
            found = np.take_along_axis(totals, winners, 1), np.take_along_axis(shifts, winners, 1)
            return Aligned(*found, *sizes, self.odds)
        return Aligned(totals.take(back, 1), shifts.take(back, 1), *sizes, self.odds)

    def cover(self, query: Notes, melodies: Notes, shifts: np.ndarray) -> np.ndarray:
        """The shares of the query (row 0), and of each melody (row 1), that the other has.

        Passages may come in any order, and any number of times.
        """
        embedded = self.embed(query.flat()[0])
        order = np.argsort(melodies.lengths, kind="stable")
        totals, match_sums = cover_all(
            (embedded & 255).view(np.uint32) * np.uint32(0x01010101),
            melodies.packed,
            melodies.starts[order],
            melodies.lengths[order],
            melodies.fold[order],
            np.resize(shifts[order].astype(np.uint8), -(-len(order) // LANES) * LANES),
            self.costs,
            JUMP,
        )
        back = np.argsort(order)
        sizes = np.broadcast_arrays(2.0 * embedded[:, -1].sum(), 2.0 * match_sums[back])
        return np.minimum(totals[:, back] / sizes, 1)

    def path(self, query: Notes, melody: Notes, shift: int) -> np.ndarray:
        """The pairs of notes in the alignment of one query with one melody."""
        from mirex_sms.measures.align.kernels.trace import trace

        ours, theirs = query.indices(), melody.indices()
        columns = (
            self.embed(query.packed[ours]).T.copy(),
            self.embed(melody.packed[theirs]).T.copy(),
        )
        i, j = trace(*columns, shift).T
        return np.column_stack([ours[i] - query.starts[0], theirs[j] - melody.starts[0]])
