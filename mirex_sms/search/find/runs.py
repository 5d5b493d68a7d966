"""Runs: notes of one voice that follow one another as a stretch of the figure does."""

import numpy as np

from mirex_sms.kernels.jit import kernel
from mirex_sms.search.find.figure import DIATONIC, EXACT, SEED, Figure
from mirex_sms.search.find.links import REACH, REGISTER, SIXTH, WAITS, between, together

STRICT_TEMPO, SEED_TEMPO = 1.1, 1.4  # the factor by which a run's note may be too long or short
TRIES = 8  # for each note of a run, so that a cluster cannot branch without end


@kernel(_nrt=False)
def next_run(
    figure: Figure,
    run: int,
    notes: np.ndarray,
    letter: np.ndarray,
    exits: np.ndarray,
    column: int,
    timed: bool,
    start: int,
    chain: np.ndarray,
) -> int:
    """The first note from `start` on that begins the figure's `run`, or -1.

    Its earliest run is put in `chain`. The notes' `exits` begin at `column`. `letter` may be empty.
    """
    first, last, kind = figure.runs[run, 0], figure.runs[run, 1], figure.runs[run, 2]
    wanted, steps, rests = figure.onset, figure.steps, figure.rests
    spelled = kind == DIATONIC and len(letter) > 0 and letter[0] >= 0
    table = EXACT if spelled or kind == EXACT else DIATONIC
    sizes, size_sets = figure.sizes[table], figure.size_sets[table]
    any_size = 2**32 - 1 if spelled else 0
    slack = SEED_TEMPO if kind == SEED else STRICT_TEMPO
    guessing = not (timed or figure.has_octaves)
    openings, opening = exits[rests[first + 1], column:], size_sets[first + 1] | any_size
    for origin in range(start, len(notes)):
        if not openings[np.uint64(origin)] & opening:
            continue
        chain[first] = tried = origin
        n = first + 1
        for _ in range(TRIES * (last - first)):
            a, shortest, longest = chain[n - 1], 0.0, np.inf
            note = notes[np.uint64(a)]
            if timed and n > first + 1:
                tempo = (note.onset - notes[origin].onset) / (wanted[n - 1] - wanted[first])
                length = tempo * (wanted[n] - wanted[n - 1])
                shortest, longest = length / slack, length * slack
            onward, needed = exits[0, column:], 0
            if n < last:
                onward, needed = exits[rests[n + 1], column:], size_sets[n + 1] | any_size
            fitting, waits = sizes[n], WAITS[1] if rests[n] else WAITS[0]

            b, struck, passed, follower, blocked = note.after, a, 0, -1, False
            for _ in range(REACH):
                if b < 0 or notes[np.uint64(b)].onset - note.onset > longest:
                    break
                other = notes[np.uint64(b)]
                if not together(notes[np.uint64(struck)], other):
                    passed += notes[np.uint64(struck)].onset >= note.end
                    if passed > waits or blocked:
                        break
                    struck = b
                    if other.onset >= note.end:  # then it is between `a` and any later note
                        near = abs(other.pitch - note.pitch) <= REGISTER
                        blocked = near | (note.alone & other.alone)
                interval = other.pitch - note.pitch
                fits = fitting[np.uint8(interval)]
                if spelled:
                    fits |= steps[n, np.uint8(letter[b] - letter[a])]
                if guessing:
                    fits &= (note.alone & other.alone) | (abs(interval) <= SIXTH)
                due = (struck != a) & (b > tried) & (other.onset - note.onset >= shortest)
                goes_on = (n == last) | (onward[np.uint64(b)] & needed != 0)
                if fits & due & goes_on and not between(notes, a, b):
                    follower = b
                    break
                b = other.after

            if follower >= 0:
                chain[n] = tried = follower
                n += 1
            else:
                tried = a
                n -= 1
            if n > last:
                return origin
            if n == first:
                break
    return -1
