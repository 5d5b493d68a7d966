"""The passes over a whole collection that make a shortlist: see docs/methods/shortlist.md."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from mirex_sms.kernels.jit import kernel
from mirex_sms.kernels.lanes import (
    LANES,
    Lanes,
    add,
    fill,
    intrinsic,
    least,
    load,
    loader,
    lower,
    most,
    signed_add,
    signed_highest,
    signed_most,
    store,
    subtract,
    where_equal,
)

STRIDE = 3  # a candidate's notes between two chances to skip one
TURN = 2 * STRIDE  # notes
ABREAST = 16  # candidates that take turns, so that none waits for its own last step
NARROW = LANES // 2  # lanes, which are enough for a short window
ROW_UNIT = 8  # bytes; a processor can multiply an index by this for nothing
ZERO = -128  # scores count from the bottom of the signed range, where sums stop by themselves
SURE = 255  # the score at which a sweep stops counting
_FIRST_STEPS = 4  # after which the sieve goes on only where some place is left
_AHEAD, _NOTES_AHEAD = 32, 2048  # how many candidates, or pitches, are fetched before their turn
_load_narrow = loader(NARROW)


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring an item into the cache. An index outside the array does no harm."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        item = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        address, word = builder.bitcast(item, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, to keep, data

    return types.void(array, types.intp), emit


def _shuffle(picks: list[int]) -> Any:
    """An operation on two vectors, which gives those of their lanes, counted through both."""

    def shuffle(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.shuffle_vector(*args, Lanes(32, len(picks)).vector()(picks))

        return first(first, first), emit

    return intrinsic(shuffle)


# Each moves the cells, its second vector, on by some notes, and fills up from its first.
_slide_2, _slide_3, _slide_4 = (
    _shuffle([*range(NARROW - notes, 2 * NARROW - notes)]) for notes in (2, 3, 4)
)
# A wide vector has its even notes first. Those only change places, which in two registers is free.
_slide_wide = _shuffle(
    [LANES - 1, *range(LANES + NARROW, 2 * LANES - 1), *range(LANES, LANES + NARROW)]
)


@kernel(inline="always")
def _wide_stride(
    cells: Lanes, zero: Lanes, gap: int, table: np.ndarray, symbols: np.ndarray, at: int
) -> Lanes:
    straight = _slide_wide(zero, cells)
    skipped = signed_most(cells, _slide_wide(zero, straight))
    cells = signed_most(straight, signed_add(skipped, fill(zero, -gap)))
    for note in range(STRIDE):
        if note:
            cells = _slide_wide(zero, cells)
        row = np.int64(symbols[np.uint64(at + note)]) * 2 * ROW_UNIT
        cells = signed_add(cells, load(table, row))
    return cells


@kernel(inline="always")
def _narrow_stride(
    cells: Lanes, zero: Lanes, gap: int, table: np.ndarray, symbols: np.ndarray, at: int
) -> Lanes:
    """The cells make the whole stride at once, and each row is read as far ahead as they are."""
    skipped = signed_most(_slide_2(zero, cells), _slide_4(zero, cells))
    cells = signed_most(_slide_3(zero, cells), signed_add(skipped, fill(zero, -gap)))
    for note in range(STRIDE):
        row = np.int64(symbols[np.uint64(at + note)]) * ROW_UNIT
        cells = signed_add(cells, _load_narrow(table, row + note))
    return cells


def _sweeper(load_lanes: Any, stride: Any) -> Any:
    @kernel(inline="always")
    def sweep_group(
        symbols: np.ndarray,
        firsts: np.ndarray,
        count: int,
        length: int,
        table: np.ndarray,
        gap: int,
        state: np.ndarray,
        scores: np.ndarray,
    ) -> None:
        """The scores of `count` candidates of one length."""
        zero = load_lanes(state, 2 * ABREAST * LANES)  # a constant would get slower slides
        for vector in range(2 * count):
            store(state, vector * LANES, zero)
        for note in range(0, length, TURN):
            for n in range(count):
                slot, at = 2 * n * LANES, firsts[np.uint64(n)] + note
                halfway = stride(load_lanes(state, slot), zero, gap, table, symbols, at)
                cells = stride(halfway, zero, gap, table, symbols, at + STRIDE)
                best = signed_most(load_lanes(state, slot + LANES), signed_most(halfway, cells))
                store(state, slot, cells)
                store(state, slot + LANES, best)
        for n in range(count):
            scores[np.uint64(n)] = signed_highest(load_lanes(state, (2 * n + 1) * LANES)) - ZERO

    return sweep_group


_sweep_wide, _sweep_narrow = _sweeper(load, _wide_stride), _sweeper(_load_narrow, _narrow_stride)


@kernel
def sweep(
    symbols: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    most_notes: int,
    table: np.ndarray,
    narrow: bool,
    gap: int,
    state: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Set the `scores` of the candidates `places` to that of a rough local alignment, up to `SURE`.

    A candidate is whole turns of `symbols` from its entry in `starts`, of which `most_notes` are
    read. It is quickest if equally long ones follow each other.

    A symbol is a row of the int8 `table`, times `NARROW // ROW_UNIT`. A row says what it scores
    against each note of the query: the even ones of `LANES` notes and then the odd ones, or if
    `narrow`, `NARROW` lanes that begin with `STRIDE - 1` zeros.
    `state` is `2 * ABREAST + 1` vectors of `ZERO`.
    """
    firsts, found = np.empty(ABREAST, np.int64), np.empty(ABREAST, np.uint8)
    done = 0
    while done < len(places):
        count = length = 0
        while count < ABREAST and done + count < len(places):
            place = places[np.uint64(done + count)]
            first = np.int64(starts[np.uint64(place)])
            notes = min(starts[np.uint64(place + 1)] - first, most_notes)
            if count and notes != length:
                break
            later = places[np.uint64(min(done + count + _AHEAD, len(places) - 1))]
            for line in range(3):
                _prefetch(symbols, starts[np.uint64(later)] + min(line * LANES // 2, notes))
            firsts[np.uint64(count)] = first
            count, length = count + 1, notes
        if narrow:
            _sweep_narrow(symbols, firsts, count, length, table, gap, state, found)
        else:
            _sweep_wide(symbols, firsts, count, length, table, gap, state, found)
        for n in range(count):
            scores[np.uint64(places[np.uint64(done + n)])] = found[np.uint64(n)]
        done += count


@kernel
def estimates(
    scores: np.ndarray, places: np.ndarray, lengths: np.ndarray, room: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """For each of the candidates `places`, one number from its `scores`, which have a row a window.

    By a candidate's length, `room` is the most windows that count, and `usual` divides their sum.
    """
    found = np.empty(len(places), np.float32)
    for n in range(len(places)):
        place = np.uint64(places[n])
        length = np.uint64(lengths[place])
        total = best = np.float32(scores[0, place])
        for window in range(1, len(scores)):
            score = np.float32(scores[window, place])
            best, total = max(best, score), total + score
        total = min(total, best * room[length])
        if best == SURE:  # or a near copy in a long piece would lose to luck in short ones
            total += total
        found[n] = total / usual[length]
    return found


@kernel(inline="always")
def _within_octave(semitones: Lanes) -> Lanes:
    """Signed bytes of up to 108 either way, modulo 12."""
    rest = add(semitones, fill(semitones, 108))
    for multiple in (192, 96, 48, 24, 12):
        rest = least(rest, subtract(rest, fill(rest, multiple)))
    return rest


@kernel(inline="always")
def _has_zero(lanes: Lanes) -> bool:
    none = fill(lanes, 0)
    return signed_highest(where_equal(lanes, none, fill(lanes, 1), none)) != 0


@kernel(inline="always")
def _excess(pitch: np.ndarray, start: int, steps: np.ndarray, i: int, octaves: bool) -> Lanes:
    """Zero in the lanes, which are notes from `start` on, where a run has step `i`."""
    before, after = load(pitch, start + steps[i, 0]), load(pitch, start + steps[i, 0] + 1)
    above = subtract(subtract(after, before), fill(before, steps[i, 1]))
    return lower(above if octaves else _within_octave(above), fill(before, steps[i, 2]))


@kernel
def sieve(pitch: np.ndarray, offsets: np.ndarray, steps: np.ndarray, octaves: bool) -> np.ndarray:
    """A mask of all melodies that have a run of notes, and of a few that lie next to them.

    A row of `steps` is a note of the run, the lowest step from it in semitones, and how much
    higher that may be. Without `octaves`, it is any that leads to the same pitch class as the
    lowest. It is quickest with the rarest steps first.
    """
    found = np.zeros(len(offsets) - 1, np.bool_)
    row = reach = 0
    for i in range(len(steps)):
        reach = max(reach, steps[i, 0] + 1)
    for start in range(0, len(pitch), LANES):
        if len(steps) and start + LANES + reach <= len(pitch):
            _prefetch(pitch, start + _NOTES_AHEAD)
            excess = fill(load(pitch, start), 0)
            for i in range(_FIRST_STEPS):
                excess = most(excess, _excess(pitch, start, steps, min(i, len(steps) - 1), octaves))
            if not _has_zero(excess):
                continue
            for i in range(_FIRST_STEPS, len(steps)):
                excess = most(excess, _excess(pitch, start, steps, i, octaves))
            if not _has_zero(excess):
                continue
        while offsets[row + 1] <= start:
            row += 1
        for touched in range(row, len(found)):
            if offsets[touched] >= start + LANES:
                break
            found[touched] = True
    return found


@kernel
def copy_runs(
    source: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    width: int,
    target: np.ndarray,
    done: int,
) -> int:
    """Append runs of items, each `width` bytes, to the `done` bytes of `target`; count them all."""
    for run in range(len(starts)):
        first, size = starts[run] * width, (stops[run] - starts[run]) * width
        for i in range(size):
            target[np.uint64(done + i)] = source[np.uint64(first + i)]
        done += size
    return done
