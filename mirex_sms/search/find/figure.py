"""From a query to the tables that say what an occurrence of it is."""

from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.errors import QueryError
from mirex_sms.melody import Melody
from mirex_sms.search.find.links import interval_bit

EXACT, DIATONIC, SEED = range(3)
MAX_FIGURE_NOTES = 2_000
LEAST_SCORE = 0.825
_WITHOUT_RHYTHM = 0.025  # more, since pitches alone agree more often by chance
_FREE_FROM = 5  # notes; a shorter figure with one of them changed is another figure
_SEEDS = 5
_INTERVALS = np.r_[0:128, -128:0]  # so that a negative one indexes from the end
_INTERVAL_BITS = np.array([interval_bit.py_func(n) for n in _INTERVALS.tolist()], np.uint32)
_HALF_STEPS = np.array([0, 2, 2, 4, 4, 6, 7, 8, 10, 10, 12, 12])


class Figure(NamedTuple):
    """Row n of a table is for the interval that leads to note n."""

    pitch: np.ndarray
    onset: np.ndarray
    has_rhythm: bool
    has_octaves: bool
    sizes: np.ndarray
    """By `EXACT` or `DIATONIC`, note and semitones, whether the interval will do."""
    size_sets: np.ndarray
    """The same, with the semitones as a set of `interval_bit`."""
    steps: np.ndarray
    """By note and steps of the scale, whether a spelled interval will do as `DIATONIC`."""
    rests: np.ndarray
    """By note, 1 if a rest comes before it, and else 0."""
    runs: np.ndarray
    """The first note, last note and kind of each run to look for."""
    budget: float
    """The most that a free reading may cost."""


def figure_of(query: Melody, strictest: int, inverted: bool = False) -> Figure:
    """What to look for: `EXACT` readings only, `DIATONIC` ones too, or free ones from a `SEED`."""
    tops = np.lexsort((query.pitch, query.onset))[np.diff(query.onset, append=np.inf) > 0]
    if len(tops) < 2:
        raise QueryError(f"{query.id}: too short to search with: it has only one note")
    if len(tops) > MAX_FIGURE_NOTES:
        raise QueryError(f"{query.id}: too long to find (the limit is {MAX_FIGURE_NOTES:,} notes)")
    mirror = -1 if inverted else 1
    pitch, onset = mirror * query.pitch[tops].astype(np.int64), query.onset[tops]
    intervals = np.diff(pitch, prepend=pitch[0])[:, None]
    written = half_steps(intervals)
    if query.spelling is not None:
        letter = mirror * _letters(query)[tops].astype(np.int64)
        written = 2 * np.diff(letter, prepend=letter[0])[:, None]

    def will_do(sizes: np.ndarray, wanted: np.ndarray, octave: int, slack: int) -> np.ndarray:
        if query.has_octaves:
            return abs(sizes - wanted) <= slack
        return ((sizes - wanted + slack) % octave <= 2 * slack) & (abs(sizes) <= octave)

    exact = will_do(_INTERVALS, intervals, 12, 0)
    diatonic = exact | will_do(half_steps(_INTERVALS), written, 14, 1)
    steps = will_do(2 * _INTERVALS, written, 14, 1)
    if not query.has_pitch:
        exact = diatonic = np.sign(_INTERVALS) == np.sign(intervals)
        strictest = EXACT
    rests = np.r_[0, np.diff(onset) - query.duration[tops][:-1]] > 0.2 * np.diff(onset).min()
    sizes = np.array([exact, diatonic])
    return Figure(
        pitch,
        onset,
        query.has_rhythm,
        query.has_octaves,
        sizes,
        np.bitwise_or.reduce(sizes * _INTERVAL_BITS, axis=2),
        steps,
        rests.astype(np.uint8),
        _runs(len(tops), strictest),
        (1 - LEAST_SCORE - _WITHOUT_RHYTHM * (not query.has_rhythm)) * (len(tops) - 1),
    )


def _runs(count: int, strictest: int) -> np.ndarray:
    runs = [(0, count - 1, kind) for kind in (EXACT, DIATONIC) if kind <= strictest]
    if strictest == SEED and count >= _FREE_FROM:
        intervals = 3 if count > 7 else 2
        firsts = np.unique(np.linspace(0, count - 1 - intervals, _SEEDS).round().astype(int))
        runs += [(first, first + intervals, SEED) for first in firsts.tolist()]
    return np.array(runs, np.int64)


def half_steps(intervals: np.ndarray) -> np.ndarray:
    """Twice the steps of the scale in each. A tritone lies between a fourth and a fifth."""
    octaves, semitones = np.divmod(np.abs(intervals), 12)
    return np.sign(intervals) * (14 * octaves + _HALF_STEPS[semitones])


def _letters(melody: Melody) -> np.ndarray:
    """Each note's line or space, counted upward; -1 if the melody is not spelled."""
    if melody.spelling is None:
        return np.full(len(melody), -1, np.int8)
    return ((7 * (melody.pitch - melody.spelling) + 18) // 12).astype(np.int8)


def letters_of(batch: Batch) -> np.ndarray:
    """The line or space of every note of the batch."""

    def build(batch: Batch) -> Arrays:
        return {"letter": np.concatenate([_letters(batch.melody(n)) for n in range(len(batch))])}

    return batch.part("letters", build)["letter"]
