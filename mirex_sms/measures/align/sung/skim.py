"""The shortlist for a recording: a rough path, in bytes, by its likeliest moves alone.

Each move covers one note, and is judged by its step from the note before, so a path carries no
key or tempo. A score loses 1 for each quarter of a semitone by which that step is off, and for
each eighth of a doubling in the ratio of the two lengths. That is about an eighth of a nat.
"""

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.kernels.jit import kernel
from mirex_sms.kernels.lanes import (
    LANES,
    add,
    fill,
    least,
    load,
    signed_add,
    signed_least,
    signed_most,
    store,
    subtract,
)
from mirex_sms.measures.align.sung.columns import lengths_of
from mirex_sms.measures.align.sung.kernels import size_of
from mirex_sms.measures.align.sung.matcher import Costs, most_gained, outputs
from mirex_sms.measures.align.sung.moves import Moves

PART = "ratios"
WIDTH = 1024  # notes at once
SEMITONE, DOUBLING, NAT = 4, 8, 8
TOP, START, DEAD = 127, 64, -128
FIRST = DEAD  # the ratio of a melody's first note
LEFT = 11  # the price of each stretch that a path stops short of

_STRETCHES, _MOVES_EACH = 28, 3
_OPENING = 3  # stretches, any of which may be the first that counts
_PITCH_CAP, _TIME_CAP = 18, 14
_USUAL_ERRORS = 0.35, 0.6, 0.7, 0.15, 0.3  # of a right path, for each price of the full match
_USUAL_COST = 0.6  # nats, of a right path's step here
_USUAL_LOSS = 1.0  # nats for each stretch, given back so that scores stay within a byte
_INSIDE = 20  # the price of starting inside a melody


def build(batch: Batch) -> Arrays:
    """A byte for each note: the logarithm of its length over that of the note before."""
    lengths = lengths_of(batch, np.arange(len(batch.pitch)), batch.offsets)
    ratios = np.rint(DOUBLING * np.diff(np.log2(lengths), prepend=0)).clip(-48, 48).astype(np.int8)
    ratios[batch.offsets[:-1]] = FIRST
    return {"ratios": ratios}


class Skim:
    """A recording as the shortlist holds it against the collection, as `sketch.Probe` does."""

    def __init__(self, moves: Moves, costs: Costs, incipit: bool) -> None:
        values = outputs(moves.features, costs.move)
        gains = values[:, 0] - values[:, 1:6] @ _USUAL_ERRORS
        sources, targets, notes = moves.routes.T
        last = min(targets[-1], _STRETCHES)
        usable = (notes == 1) & (targets <= last) & ((sources > 0) | (moves.begins < _OPENING))
        chosen = _likeliest(sources, targets, gains, np.flatnonzero(usable), _MOVES_EACH * last)
        sources, targets = sources[chosen], targets[chosen]
        gains = gains[chosen] + _USUAL_COST * (sources > 0)
        most = most_gained(sources, targets, gains, last)
        shortfall = gains + most[sources] - most[targets]
        best_first = np.lexsort((-shortfall, targets))
        before = chosen[best_first[targets.searchsorted(sources)]]  # the best move to each source
        columns = [
            SEMITONE * (moves.pitch[chosen] - moves.pitch[before]),
            DOUBLING * (moves.length[chosen] - moves.length[before]),
            (NAT * (shortfall + _USUAL_LOSS * (targets - sources))).clip(-64, 64),
            _TIME_CAP * (targets < last),  # the last note may have been cut off
        ]
        self.moves = np.rint(np.column_stack(columns)).astype(np.int64)
        self.routes = np.column_stack([sources, targets])
        self.inside = DEAD if incipit else START - _INSIDE

    def estimate(self, batch: Batch) -> np.ndarray:
        ratios = batch.part(PART, build)["ratios"]
        best = skim(batch.pitch, ratios, self.routes, self.moves, self.inside)
        return _highest(best, batch.offsets) - np.float32(DEAD)

    def contained(self, batch: Batch) -> np.ndarray:
        """No melody contains a recording exactly."""
        return np.zeros(len(batch), np.bool_)


def _likeliest(
    sources: np.ndarray, targets: np.ndarray, gains: np.ndarray, among: np.ndarray, count: int
) -> np.ndarray:
    """The moves on the ways through the recording that gain most."""
    sources, targets, gains, last = sources[among], targets[among], gains[among], targets[among[-1]]
    before = most_gained(sources, targets, gains, last)
    after = most_gained(last - targets[::-1], last - sources[::-1], gains[::-1], last)[::-1]
    through = (before[sources] + gains + after[targets]).round(6)
    return among[through >= np.sort(through)[-min(count, len(among))]]


@kernel
def skim(
    pitch: np.ndarray, ratios: np.ndarray, routes: np.ndarray, moves: np.ndarray, inside: int
) -> np.ndarray:
    """For each note, the int8 score of the best path that ends with it.

    A move is its step in pitch, its ratio of lengths, its score, and the cap on its error in time.
    Those from row 0 start a path, at the score `inside` unless on a melody's first note.
    """
    rows, stride = routes[-1, 1] + 1, LANES + WIDTH
    cells = np.full(rows * stride, DEAD, np.int8)
    notes = np.zeros(4 * WIDTH, np.int8)  # step, ratio, score to start, most to go on with
    best = np.empty(len(pitch) + WIDTH, np.int8)
    dead = fill(load(notes, 0), DEAD)
    pitch_cap = fill(dead, _PITCH_CAP)
    for first in range(0, len(pitch), WIDTH):
        _unpack(pitch[first : first + WIDTH], ratios[first : first + WIDTH], inside, notes)
        notes[0] = SEMITONE * (pitch[first] - pitch[first - 1])
        for end in range(stride, len(cells) + 1, stride):
            cells[end - WIDTH - 1] = cells[end - 1]
        for move in range(len(routes)):
            source, target = routes[move, 0] * stride + LANES - 1, routes[move, 1] * stride + LANES
            step, ratio = fill(dead, moves[move, 0]), fill(dead, moves[move, 1])
            gain, time_cap = fill(dead, moves[move, 2]), fill(dead, moves[move, 3])
            if not move or routes[move, 1] != routes[move - 1, 1]:
                for at in range(0, WIDTH, LANES):
                    store(cells, target + at, dead)
            if routes[move, 0] == 0:
                for at in range(0, WIDTH, LANES):
                    score = signed_add(load(notes, 2 * WIDTH + at), gain)
                    store(cells, target + at, signed_most(load(cells, target + at), score))
                continue
            for at in range(0, WIDTH, LANES):
                off = least(size_of(subtract(load(notes, at), step)), pitch_cap)
                late = least(size_of(subtract(load(notes, WIDTH + at), ratio)), time_cap)
                score = signed_add(load(cells, source + at), subtract(gain, add(off, late)))
                score = signed_least(score, load(notes, 3 * WIDTH + at))
                store(cells, target + at, signed_most(load(cells, target + at), score))
        for at in range(0, WIDTH, LANES):
            ended = dead
            for row in range(stride + LANES + at, len(cells), stride):
                ended = signed_most(signed_add(ended, fill(dead, -LEFT)), load(cells, row))
            store(best, first + at, ended)
    return best[: len(pitch)]


@kernel
def _unpack(pitch: np.ndarray, ratios: np.ndarray, inside: int, notes: np.ndarray) -> None:
    """All but the first step."""
    for note in range(len(pitch) - 1):
        notes[note + 1] = SEMITONE * (pitch[note + 1] - pitch[note])
    for note in range(len(pitch)):
        is_first = ratios[note] == FIRST
        notes[WIDTH + note] = ratios[note]
        notes[2 * WIDTH + note] = START if is_first else inside
        notes[3 * WIDTH + note] = DEAD if is_first else TOP


@kernel
def _highest(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    highest = np.empty(len(offsets) - 1, np.float32)
    for row in range(len(highest)):
        most = np.int8(DEAD)
        for note in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            most = max(most, scores[note])
        highest[row] = most
    return highest
