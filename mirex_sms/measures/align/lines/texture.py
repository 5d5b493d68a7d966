"""A piece's notes as the search for lines sees them: in slices, and by how they stand out.

Costs are whole eighths of a natural logarithm, so that every machine agrees on them.
"""

import json
import zlib
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Arrays, Batch, offsets_of
from mirex_sms.kernels.jit import kernel
from mirex_sms.measures.align.lines.features import describe, slices

WEIGHTS = Path(__file__).with_name("salience.json")
UNIT = 8
HIDDEN, HIDDEN_LEGATO = 10, 3  # the most that a note costs if no others crowd it
CROWD = 6  # semitones within which notes that are struck together crowd each other
SUREST = 0.89  # the highest chance that a slice is given of having a note of the melody
LONGEST_HELD = 32  # slices
_ODDS = np.arange(-8 * UNIT, 8 * UNIT + 1)
_CHANCE = 1 / (1 + np.exp(-_ODDS / UNIT))
_SHARES = np.rint(256 * _CHANCE).astype(np.int64)


def _costs(chances: np.ndarray) -> np.ndarray:
    return np.rint(-UNIT * np.log(chances)).astype(np.uint8)


_HIDDEN = _costs(_CHANCE)
_PASSING = _costs(1 - np.minimum(np.arange(257) / 256, SUREST))
_CROWDING = _costs(1 / np.arange(1, 2 * CROWD + 2))


class Texture(NamedTuple):
    """Pieces end to end. The first seven arrays have an entry for each note."""

    pitch: np.ndarray
    onset: np.ndarray
    duration: np.ndarray
    slice_of: np.ndarray
    held: np.ndarray
    """How many later slices begin while the note sounds."""
    hidden: np.ndarray
    """The cost of taking the note into a line: little if it is likely to be melody."""
    hidden_legato: np.ndarray
    """The same where it ends just as the line's next note begins, as in any part of a score."""
    firsts: np.ndarray
    """Each slice's first note, and then the number of notes."""
    passed: np.ndarray
    """The cost of passing over all slices before each one: much for those with melody."""
    piece_slices: np.ndarray
    """Each piece's first slice, and then the number of slices."""


class Salience:
    """A network with one hidden layer, from `features` to the log odds that a note is melody."""

    def __init__(self, inner: list[list[float]], outer: list[float]) -> None:
        """Each layer's last row is its bias."""
        self.inner, self.outer = np.array(inner, np.float32), np.array(outer, np.float32)
        self.digest = zlib.crc32(self.inner.tobytes() + self.outer.tobytes())

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return _log_odds(features, self.inner, self.outer)


@kernel
def _log_odds(features: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Not a product of matrices, whose sums are taken in another order on each machine."""
    found = np.empty(len(features), np.float32)
    units = np.empty(inner.shape[1], np.float32)
    for note in range(len(features)):
        for unit in range(len(units)):
            units[unit] = inner[-1, unit]
        for feature in range(features.shape[1]):
            value = features[note, feature]
            for unit in range(len(units)):
                units[unit] += value * inner[feature, unit]
        total = outer[-1]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * outer[unit]
        found[note] = total
    return found


@cache
def salience() -> Salience:
    """The weights that `python -m evaluation.fit_voices` fits."""
    return Salience(**json.loads(WEIGHTS.read_bytes()))


def texture_of(batch: Batch) -> Texture:
    """A batch of whole pieces, prepared."""
    network = salience()
    part = batch.part(f"align-lines-{network.digest:08x}", partial(_build, network))
    return Texture(batch.pitch, batch.onset, batch.duration, **part)


def _build(network: Salience, batch: Batch) -> Arrays:
    columns = batch.pitch, batch.onset, batch.onset + batch.duration
    pieces = zip(*(np.split(column, batch.offsets[1:-1]) for column in columns), strict=True)
    prepared = [_prepared(network, *(column.copy() for column in piece)) for piece in pieces]
    held, hidden, hidden_legato, sizes, passing = map(np.concatenate, zip(*prepared, strict=True))
    return {
        "slice_of": np.arange(len(sizes), dtype=np.int32).repeat(sizes),
        "held": held,
        "hidden": hidden,
        "hidden_legato": hidden_legato,
        "firsts": offsets_of(sizes),
        "passed": offsets_of(passing),
        "piece_slices": offsets_of([len(piece[-1]) for piece in prepared]),
    }


def _prepared(
    network: Salience, pitch: np.ndarray, onset: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, ...]:
    firsts = slices(onset, end)
    starts, sizes = firsts[:-1], np.diff(firsts)
    odds = np.rint(UNIT * network(describe(pitch, onset, end, firsts)))
    level = odds.clip(_ODDS[0], _ODDS[-1]).astype(np.int64) - _ODDS[0]
    passing = _PASSING[np.minimum(np.add.reduceat(_SHARES[level], starts), 256)]

    slice_of = np.arange(len(starts)).repeat(sizes)
    held = onset[starts].searchsorted(end - (end - onset) / 16) - slice_of - 1
    keys = 256 * slice_of + pitch
    distinct = np.unique(keys)
    others = distinct.searchsorted(keys + CROWD, "right") - distinct.searchsorted(keys - CROWD) - 1
    hidden = [
        np.minimum(_HIDDEN[level], cap + _CROWDING[others]) for cap in (HIDDEN, HIDDEN_LEGATO)
    ]
    return held.clip(0, LONGEST_HELD).astype(np.uint8), *hidden, sizes, passing
