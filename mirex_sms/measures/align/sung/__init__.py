"""What `align` and `consensus` do with a recording. docs/recordings.md explains it.

A path's score is in *nats*: natural logarithms of the odds that its tune is the one that was
sung. Users see it on the scale of `align`, on which its order and its differences are kept.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mirex_sms.batch import Batch
from mirex_sms.curve import FRAME_SECONDS, QUARTER_SECONDS
from mirex_sms.measures.align import lines
from mirex_sms.measures.align.chance import Chance
from mirex_sms.measures.align.model import EXACT
from mirex_sms.measures.align.sung.chords import standing_out
from mirex_sms.measures.align.sung.follower import Follower
from mirex_sms.measures.align.sung.matcher import built_in_costs
from mirex_sms.measures.align.sung.moves import MOST_STRETCHES
from mirex_sms.measures.align.sung.skim import Skim
from mirex_sms.measures.align.sung.takes import takes_of, together
from mirex_sms.measures.base import Scores
from mirex_sms.melody import Melody

_USUAL_LOG_ODDS = -1.4  # of an unrelated tune's score
_SLOPE = 0.5  # a score's log odds for a nat, times the root of the recording's stretches
_ONLY = np.zeros(1, np.int64)  # the row of a batch of one
_SUREST = 0.94  # below `EXACT`, even if the heard notes are right
_AMPLE = 16  # stretches
_MOST_TRACED = 2 * 10**7  # cells, of 8 bytes


class Hearing:
    """A recording, made ready to be held against melodies."""

    usual_chance = Chance(_USUAL_LOG_ODDS, spread=0.4)

    def __init__(self, query: Melody, incipit: bool) -> None:
        assert query.curve is not None
        self.query, self.curve, costs = query, query.curve, built_in_costs()
        matched = self.curve._replace(stretches=self.curve.stretches[:MOST_STRETCHES])
        self._stretches, self._whole = len(matched.stretches), Follower(matched, costs, incipit)
        takes = takes_of(matched)
        self._takes = [Follower(take, costs, incipit) for take in takes] if takes[1:] else []
        self._slope = _SLOPE / np.sqrt(self._stretches + 1)

    @staticmethod
    @lru_cache(maxsize=32)
    def of(query: Melody, incipit: bool = False) -> "Hearing":
        """Remembered for a while: a query is prepared once for all its scans."""
        return Hearing(query, incipit)

    def scores(self, nats: np.ndarray) -> np.ndarray:
        """From 0 up to `EXACT`, which no recording reaches."""
        return EXACT / (1 + np.exp(-self._slope * nats - _USUAL_LOG_ODDS))

    def nats(self, scores: np.ndarray) -> np.ndarray:
        return (np.log(scores / np.maximum(EXACT - scores, 1e-15)) - _USUAL_LOG_ODDS) / self._slope

    def scan(self, batch: Batch, rows: np.ndarray) -> Scores:
        nats, semitones, _ = self._best(batch, rows)
        return Scores(self.scores(nats), (semitones % 12).astype(np.int8))

    def _best(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nats and semitones, and what they rest on: 0 for the whole, or a take from 1."""
        found = np.array([one.scan(batch, rows) for one in (self._whole, *self._takes)])
        nats, chosen = found[0, 0], np.zeros(len(rows), np.int64)
        if self._takes:
            apart = together(found[1:, 0])
            chosen = np.where(apart > nats, 1 + found[1:, 0].argmax(axis=0), 0)
            nats = np.maximum(nats, apart)
        return nats, found[chosen, 1, np.arange(len(rows))], chosen

    def scan_chords(
        self, batch: Batch, by_notes: Callable[[np.ndarray], Scores], rows: np.ndarray
    ) -> Scores:
        """The better of two ways through `rows` of the batch's textures.

        `by_notes` follows the heard notes as typed ones, which finds a line however well it is
        hidden. The curve is held against the notes that stand out, which forgives a poor singer.
        """
        assert batch.textures
        found = by_notes(rows)
        found.score.clip(max=_SUREST, out=found.score)
        if len(thick := np.flatnonzero(found.score > 0)):
            line, _ = standing_out(batch.textures.batch, rows[thick])
            by_curve = self.scan(line, np.arange(len(line)))
            better = by_curve.score > found.score[thick]
            for column, values in zip(found, by_curve, strict=True):
                column[thick[better]] = values[better]
        return found

    def matched_in_chords(self, piece: Batch, score: float) -> np.ndarray | None:
        """As `lines.matched`, in the way that gave the piece its `score`."""
        assert piece.textures
        line, notes = standing_out(piece.textures.batch, _ONLY)
        if self.scan(line, _ONLY).score[0] < score:
            return lines.matched(self.query, piece)
        pairs = self.matched(line.melody(0))
        return None if pairs is None else np.column_stack([pairs[:, 0], notes[pairs[:, 1]]])

    def skim(self) -> Skim:
        """Of the longest take, if that is enough to go by."""
        ample = [take for take in self._takes if len(take.curve.stretches) >= _AMPLE]
        chosen = max(ample, key=lambda take: len(take.curve.stretches), default=self._whole)
        return Skim(chosen.moves, chosen.costs, chosen.incipit)

    def path(self, melody: Melody) -> np.ndarray | None:
        """For each step of the best path: where it starts and stops in the recording, in
        frames, and in the melody, in notes. None if the melody is too long to trace."""
        if len(melody) * self._stretches > _MOST_TRACED:
            return None
        batch = Batch.of([replace(melody, polyphony=None)])
        chosen = self._best(batch, _ONLY)[2][0] if self._takes else 0
        return (self._whole, *self._takes)[chosen].path(batch)

    def matched(self, melody: Melody) -> np.ndarray | None:
        """Each note of the melody on the best path, after the heard note that sounds with it."""
        if (path := self.path(melody)) is None:
            return None
        notes = np.arange(path[0, 2], path[-1, 3])
        edges = np.append(path[:, 2], path[-1, 3]), np.append(path[:, 0], path[-1, 1])
        times = np.interp(notes + 0.5, *edges) * FRAME_SECONDS / QUARTER_SECONDS
        return np.column_stack([self.query.onset.searchsorted(times, "right") - 1, notes])
