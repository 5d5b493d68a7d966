"""A recording, or one take of it, on its best path through each melody."""

from functools import cache

import numpy as np

from mirex_sms.batch import Batch
from mirex_sms.curve import Curve
from mirex_sms.measures.align.sung.columns import Columns
from mirex_sms.measures.align.sung.matcher import Costs, Matcher
from mirex_sms.measures.align.sung.moves import moves_of
from mirex_sms.melody import Melody

_DECOYS, _DECOY_NOTES = 48, 56


@cache
def _decoys(timed: bool) -> Batch:
    """Random walks on a scale, which show what a recording scores with a tune that it is not."""
    rng, shape = np.random.default_rng(0), (_DECOYS, _DECOY_NOTES)
    steps = rng.choice([-4, -2, -1, -1, -1, 0, 0, 1, 1, 2, 3], shape).cumsum(axis=1)
    pitch = 60 + (12 * np.abs(steps % 20 - 10) + 5) // 7
    lengths = rng.choice([1, 1, 1, 1, 1, 2, 2, 3, 4], shape) if timed else np.ones(shape)
    onset = lengths.cumsum(axis=1) - lengths
    return Batch.of(Melody("", *notes) for notes in zip(pitch, onset, lengths, strict=True))


class Follower:
    """Its nats count from a usual decoy's."""

    def __init__(self, curve: Curve, costs: Costs, incipit: bool) -> None:
        self.curve, self.moves, self.costs, self.incipit = curve, moves_of(curve), costs, incipit
        self._matchers: dict[bool, tuple[Matcher, float]] = {}

    def _matcher(self, timed: bool) -> tuple[Matcher, float]:
        """For melodies with or without rhythm, and the nats that it gives the usual decoy."""
        if timed not in self._matchers:
            matcher = Matcher(self.moves, self.costs, timed, self.incipit)
            usual = matcher.scan(_decoys(timed), np.arange(_DECOYS))[0].mean()
            self._matchers[timed] = matcher, float(usual)
        return self._matchers[timed]

    def scan(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each melody's nats, and the semitones from the recording up to it."""
        nats, semitones = np.zeros((2, len(rows)))
        for timed in (True, False):
            if len(places := np.flatnonzero(batch.has_rhythm[rows] == timed)):
                matcher, usual = self._matcher(timed)
                nats[places], semitones[places] = matcher.scan(batch, rows[places])
                nats[places] -= usual
        return nats, semitones

    def path(self, melody: Batch) -> np.ndarray:
        """See `Hearing.path`; `melody` is a batch of one."""
        matcher, _ = self._matcher(bool(melody.has_rhythm[0]))
        move, stop = matcher.paths(Columns.of(melody, np.zeros(1, np.int64)))[0].T
        _, row, notes = self.moves.routes[move].T
        starts, stops = self.curve.stretches.T
        cuts = np.append(starts, stops[-1])
        return np.column_stack([cuts[self.moves.begins[move]], cuts[row], stop - notes, stop])
