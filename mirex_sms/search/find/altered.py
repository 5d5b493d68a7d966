"""Grows a short run, the *seed*, both ways into an altered figure, at a cost for what differs."""

import numpy as np

from mirex_sms.formats.skyline import LEGATO
from mirex_sms.kernels.jit import kernel
from mirex_sms.search.find.figure import Figure, half_steps
from mirex_sms.search.find.links import REACH, SIXTH, between, together

# Costs, in wrong notes.
ALONG_THE_SCALE = 0.05
ALTERED = 0.5  # a tonal answer's interval, a chromatic one, the last one, or an added note
DOUBTFUL = 0.4  # a step that may be into another line, where the query cannot tell
ACCOMPANYING = 0.2  # a note between two that are in chords and in time
OTHER_VOICE = 0.9
SETBACK = 4  # beyond one in four notes, after which a long figure is given up
RUBATO = 0.2  # of the log2 of a length; only more than this costs anything
FREE_TEMPO = 2.1  # the factor by which a note may be too long or short

_HALF_STEPS = half_steps(np.arange(-255, 256))


@kernel(_nrt=False)
def extend(
    figure: Figure,
    notes: np.ndarray,
    timed: bool,
    first: int,
    last: int,
    cost: float,
    chain: np.ndarray,
    costs: np.ndarray,
    source: np.ndarray,
) -> float:
    """Fill in `chain` on both sides of a seed, and give the cost.

    Each note of the figure keeps its cheapest reading, reached from one of the three before it.
    `costs` and `source` are room to work in.
    """
    wanted, count = figure.onset, len(chain)
    for way, edge, far, final in ((1, last, first, count - 1), (-1, first, last, 0)):
        costs[edge], outermost = cost, edge
        cost += abs(final - edge)
        for to in range(edge + way, final + way, way):
            costs[to], within_budget = np.inf, False
            most = min(figure.budget, costs[edge] + SETBACK + abs(to - edge) / 4)
            for missing in range(min(3, abs(to - edge))):
                n = to - way * (missing + 1)
                so_far = costs[n] + missing
                within_budget |= so_far <= most
                if so_far <= most and so_far < costs[to]:
                    span = notes[chain[n]].onset - notes[chain[far]].onset
                    tempo = span / (wanted[n] - wanted[far])
                    below = min(costs[to], figure.budget + 1e-9) - so_far
                    price, note = _cheapest(figure, notes, tempo * timed, chain[n], n, to, below)
                    if note >= 0 and so_far + price < costs[to]:
                        costs[to], chain[to], source[to] = so_far + price, note, n
            if not within_budget:
                break
            if costs[to] + abs(final - to) < cost:
                cost, outermost = costs[to] + abs(final - to), to
        if cost > figure.budget:
            break
        for n in range(final, edge, -way):
            if n == outermost:
                outermost = source[n]
            else:
                chain[n] = -1
    return cost


@kernel(_nrt=False)
def _cheapest(
    figure: Figure, notes: np.ndarray, tempo: float, note: int, n: int, to: int, below: float
) -> tuple[float, int]:
    """The cost and the note that best stand for the figure's note `to`, if `note` is its `n`.

    The note is -1 if none costs less than `below`. A tempo of 0 means that rhythm is ignored.
    """
    way, count, low, high = (1 if to > n else -1), len(figure.pitch), min(n, to), max(n, to)
    length, wanted = figure.onset[high] - figure.onset[low], figure.pitch[high] - figure.pitch[low]
    # An entry's first note is often cut short.
    weight, slack = (0.5, FREE_TEMPO**2) if low == 0 else (1.0, FREE_TEMPO)
    any_voice = tempo > 0 and below > OTHER_VOICE
    best, best_note, passed, seen = below, -1, 0, 0
    last_gap = timing = 0.0
    other = in_voice = int(np.int64(note))
    while seen < REACH and best > 0:
        if any_voice and abs(other - note) < REACH:
            other += way
        else:
            other = notes[in_voice].after if way > 0 else notes[in_voice].before
        if not 0 <= other < len(notes):
            break
        a, b = min(note, other), max(note, other)
        first, second = notes[np.uint64(a)], notes[np.uint64(b)]
        gap, same_voice = second.onset - first.onset, first.voice == second.voice
        if same_voice:
            in_voice, seen = other, seen + 1
        if together(first, second) or gap * slack < tempo * length:
            continue
        cost, in_chords = 0.0, not (first.alone and second.alone)
        if tempo:
            if gap > tempo * length * slack:
                break
        else:
            passed += second.onset >= first.end
            if passed > 4 * (high - low + 1):
                break
            if high - low == 1 and in_chords:
                cost = DOUBTFUL * (not first.end <= second.onset <= first.end + 2 * LEGATO)

        interval, doubt = second.pitch - first.pitch, 0.0
        if not figure.has_octaves:
            if abs(interval) > 12:
                continue
            doubt = DOUBTFUL * (abs(interval) > SIXTH and in_chords)
            interval = wanted + (interval - wanted + 6) % 12 - 6
        by_pitch = _interval_cost(interval, wanted, high, count) + OTHER_VOICE * (not same_voice)
        if by_pitch >= best:
            continue
        if tempo:
            if gap != last_gap:
                last_gap, timing = gap, max(abs(np.log2(gap / (tempo * length))) - RUBATO, 0)
            cost = weight * timing
        cost = cost + doubt + by_pitch
        if cost < best:
            added = max(between(notes, a, b) - (high - low - 1), 0)
            cost += added * (ALTERED if first.alone or second.alone or not tempo else ACCOMPANYING)
            if cost < best:
                best, best_note = cost, other
    return best, best_note


@kernel(_nrt=False)
def _interval_cost(interval: int, wanted: int, n: int, count: int) -> float:
    """For the interval that leads to note `n` of `count`."""
    semitones = abs(interval - wanted)
    apart = abs(_HALF_STEPS[np.uint64(interval + 255)] - _HALF_STEPS[np.uint64(wanted + 255)])
    cost = (ALTERED if n == count - 1 else 1.0) + min(semitones, 12) / 500  # the nearer of two
    cost = ALTERED if (semitones == 1) | (apart <= 3) & (3 * (n - 1) < count) else cost
    cost = ALONG_THE_SCALE if apart <= 1 else cost
    return cost if semitones else 0.0
