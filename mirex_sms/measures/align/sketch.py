"""The shortlist index: a two-byte sketch of every note, and what a query makes of it.

A melody's estimated score depends on it and the query alone, and never on the segments.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Arrays, Batch, frozen, offsets_of, ranges
from mirex_sms.kernels.lanes import LANES, aligned
from mirex_sms.measures.align.features import LEVELS
from mirex_sms.measures.align.kernels.sweep import (
    ABREAST,
    NARROW,
    ROW_UNIT,
    STRIDE,
    SURE,
    TURN,
    ZERO,
    estimates,
    sieve,
    sweep,
)
from mirex_sms.measures.align.lines import can_follow
from mirex_sms.measures.align.model import NAMES, OPENING, allowance
from mirex_sms.measures.align.notes import Notes, is_even, levels, notes_part
from mirex_sms.measures.align.weights import SketchWeights
from mirex_sms.melody import MAX_NOTES, Melody

PART = "sketch"
FEATURES = ("local length", "accent", "step in", "height")
"""A note's symbol has its levels of these for digits. One more length stands for no rhythm."""
PITCHES = LEVELS**2
PADDING = (LEVELS**2 + 1) * PITCHES
WINDOW = LANES - STRIDE + 1  # notes of the query in one sweep; the other lanes let a stride end

_NARROW_WINDOW = NARROW - STRIDE + 1
_OPENING_NOTES = 6 * TURN  # of a candidate
_ALL_NOTES = 2 * MAX_NOTES
_MIDDLE = (LEVELS - 1) / 2
_REPEATED_NOTE = 4  # its level of "step in"
_TURNED = np.array([6, 7, 7, 7, 4, 0, 0, 1])  # the level of each step if it goes the other way
_SIEVED_STEPS = 12
_SIEVED_FROM = 250_000  # notes; among fewer, compiling the sieve would never pay
_NOTES_AT_ONCE = 50_000  # bounds the memory for unpacking them


def features_of(batch: Batch) -> np.ndarray:
    """Each note's levels of `FEATURES`."""
    packed, columns = Notes.of(batch).packed, [NAMES.index(name) for name in FEATURES]
    pieces = np.array_split(packed, 1 + len(packed) // _NOTES_AT_ONCE)
    return np.concatenate([levels(piece)[:, columns].astype(np.uint8) for piece in pieces])


def build(batch: Batch) -> Arrays:
    """Melodies in order of length, as `sweep` reads them, and each row's `place` among them."""
    offsets = notes_part(batch)["offsets"]
    lengths = np.diff(offsets)
    symbols = np.zeros(offsets[-1], np.uint16)
    for digit in features_of(batch).T:
        symbols = symbols * LEVELS + digit
    untimed = np.repeat(~batch.has_rhythm, lengths)
    symbols[untimed] = symbols[untimed] % PITCHES + (PADDING - PITCHES)

    order = np.argsort(lengths, kind="stable")
    place = np.argsort(order)
    starts = offsets_of(-(-lengths[order] // TURN) * TURN)
    laid_out = np.full(starts[-1], PADDING, np.uint16)
    laid_out[ranges(starts[place], lengths)] = symbols
    by_melody = {"starts": starts, "place": place, "lengths": lengths[order]}
    return {
        "symbols": laid_out * (NARROW // ROW_UNIT),
        **{name: column.astype(np.int32) for name, column in by_melody.items()},
    }


class Window(NamedTuple):
    """What each symbol scores against some notes of the query, and what a skipped note costs."""

    table: np.ndarray
    narrow: bool
    gap: int


def _window(query: Melody, notes: np.ndarray, weights: SketchWeights) -> Window:
    """Shorter windows get larger scores, to make use of the byte that holds their sum."""
    theirs, ours = np.arange(LEVELS)[:, None], notes.T[:, None, :].astype(float)
    apart = weights.length_apart, weights.accent_apart, weights.step_apart, weights.height_apart
    length, accent, step, height = -np.reshape(apart, (-1, 1, 1)) * abs(theirs - ours)
    far = abs(theirs - _MIDDLE) + abs(ours - _MIDDLE) - 3
    if not query.has_octaves:  # a step may go the other way round, and the height is unknown
        other_way = np.where(_TURNED[notes[:, 2]] == theirs, -weights.step_apart / 2, step)
        step, height = np.maximum(step, other_way), np.full_like(height, -weights.height_apart)
        far[3] = 1
    pitch = (step + weights.same_step * (step == 0))[:, None] + height
    rare = weights.leap * far[2][:, None] + weights.high_or_low * far[3]
    stressed = (pitch + weights.pair) * (1 + weights.stress * (ours[1] / _MIDDLE - 1)) + rare
    plain = pitch + weights.pair_without_rhythm + rare
    rhythm = (length + weights.long * (theirs + ours[0] - 2 * _MIDDLE))[:, None] + accent
    scale, gap = np.sqrt(30 / max(len(notes), 8)), weights.skip
    if not query.has_pitch:
        turn = abs(np.sign(theirs - _REPEATED_NOTE) - np.sign(ours[2] - _REPEATED_NOTE))
        plain = np.broadcast_to((1 - turn)[:, None], plain.shape)
        scale, gap = (SURE - 1) // max(len(notes), 8), 1.5

    def scaled(scores: np.ndarray) -> np.ndarray:
        rows = np.zeros((PITCHES, width), np.int8)
        rows[:, lanes] = np.rint(scale * scores).clip(-64, 63).reshape(PITCHES, len(notes))
        return rows

    narrow, note = len(notes) <= _NARROW_WINDOW, np.arange(len(notes))
    width = NARROW if narrow else LANES
    lanes = note + STRIDE - 1 if narrow else note // 2 + note % 2 * NARROW
    table = aligned(PADDING + 1, 0)
    rows = table[: PADDING * width].reshape(-1, PITCHES, width)
    rows[:] = scaled(plain)
    if query.has_pitch and query.has_rhythm and not is_even(query):
        np.add(scaled(rhythm)[:, None], scaled(stressed), out=rows[:-1])
    return Window(table, narrow, round(scale * gap))


class Probe:
    """A query, made ready to be held against the sketches of any number of batches."""

    def __init__(
        self,
        query: Melody,
        weights: SketchWeights,
        incipit: bool,
        occurrences: Callable[[Melody, Batch, np.ndarray], np.ndarray],
    ) -> None:
        self.query, self._occurrences = query, occurrences
        self.follows_lines = not incipit and can_follow(query)
        compared = slice(OPENING if incipit else None)
        self._notes = features_of(Batch.alone(query))[compared][int(not query.has_pitch) :]
        self._weights, self.length = weights, len(self._notes)
        self.longest = (self.length * 5 // 4 // TURN + 1) * TURN if incipit else _ALL_NOTES
        # The rest of a window's share adds little, and would cost a sweep of its own.
        shares = np.array_split(self._notes, max(round(self.length / WINDOW), 1))
        self.windows = [_window(query, share[:WINDOW], weights) for share in shares]
        self._steps = _rare_steps(query, compared)

    def estimate(self, batch: Batch, rows: np.ndarray | None = None) -> np.ndarray:
        """For each melody, or those rows, a float32 that tends to grow with its `align` score."""
        return self._estimate(batch, rows, self.windows, opening=False)

    def estimate_openings(self, batch: Batch) -> np.ndarray:
        """Far quicker: how like the query's each melody's opening and length are."""
        return self._estimate(batch, None, self._opening, opening=True)

    @cached_property
    def _opening(self) -> list[Window]:
        return [_window(self.query, self._notes[:_NARROW_WINDOW], self._weights)]

    def _estimate(
        self, batch: Batch, rows: np.ndarray | None, windows: list[Window], opening: bool
    ) -> np.ndarray:
        part, state = batch.part(PART, build), aligned(2 * ABREAST + 1, ZERO)
        places = part["place"] if rows is None else frozen({"": part["place"][rows]})[""]
        by_length = np.arange(len(batch), dtype=np.int32) if rows is None else np.sort(places)
        notes = min(self.longest, _OPENING_NOTES) if opening else self.longest
        scores = np.empty((len(windows), len(batch)), np.uint8)
        for window, row in zip(windows, scores, strict=True):
            sweep(part["symbols"], part["starts"], by_length, notes, *window, state, row)
        bits = int(part["lengths"][-1]).bit_length()
        allowances = _allowances(self.length, self.longest, len(windows), opening, bits)
        return estimates(scores, places, part["lengths"], *allowances)

    def contained(self, batch: Batch) -> np.ndarray:
        """A mask of the melodies that have the query exactly, as `align` understands that."""
        if len(batch.pitch) < _SIEVED_FROM:
            return self._occurrences(self.query, batch, np.arange(len(batch))) >= 0
        found = sieve(batch.pitch, batch.offsets, self._steps, self.query.has_octaves)
        if len(rows := np.flatnonzero(found)):
            found[rows] = self._occurrences(self.query, batch, rows) >= 0
        return found


@lru_cache(maxsize=16)
def _allowances(
    length: int, longest: int, windows: int, opening: bool, bits: int
) -> tuple[np.ndarray, np.ndarray]:
    """What `estimates` takes for a query of that length, and candidates' lengths of those bits."""
    ratio = np.arange(1 << bits).clip(1, longest) / length
    # Luck in more windows than a melody can fill must not add up.
    room = np.maximum(1.3 * windows * ratio, 1)
    usual = allowance(np.maximum(ratio, 1 / ratio) if opening else ratio)
    return room.astype(np.float32), usual.astype(np.float32)


def _rare_steps(query: Melody, compared: slice) -> np.ndarray:
    """The query's widest steps, as `sieve` takes them."""
    steps = np.diff(query.pitch[compared][:LANES].astype(np.int64))
    lowest, span = steps, np.zeros_like(steps)
    if not query.has_pitch:
        lowest, span = np.where(steps < 0, -127, np.sign(steps)), 126 * (steps != 0)
    width = abs(steps) if query.has_octaves else abs(np.mod(steps + 6, 12) - 6)
    widest = np.argsort(-width, kind="stable")[:_SIEVED_STEPS]
    return np.column_stack([widest, lowest[widest], span[widest]])
