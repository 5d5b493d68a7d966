"""Readings of a figure: the ways in which the notes of a piece can be taken for it.

A run of the whole figure is a strict reading, and a seed that has been extended is a free one.
Time is linear in the notes, since no step looks at more than a fixed number of them.
"""

import numpy as np

from mirex_sms.kernels.jit import kernel
from mirex_sms.search.find import links
from mirex_sms.search.find.altered import ALONG_THE_SCALE, extend
from mirex_sms.search.find.figure import EXACT, SEED, Figure
from mirex_sms.search.find.runs import next_run


@kernel
def readings(
    figure: Figure,
    columns: links.Columns,
    letters: np.ndarray,
    known_exits: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    has_rhythm: np.ndarray,
    room: int,
) -> tuple[np.ndarray, int]:
    """Each reading as its index in `rows`, its kind, its cost in thousandths, and its notes.

    `letters` and `known_exits` are those of the batch, or empty. A note that a reading lacks
    is -1. Also gives how many rows are done: it stops at `room` readings.
    """
    count, longest = len(figure.pitch), (offsets[rows + 1] - offsets[rows]).max()
    found, size = np.empty((16, 3 + count), np.int32), 0
    chain, costs, source = np.empty(count, np.int32), np.empty(count), np.empty(count, np.int64)
    every_note, latest = np.empty(longest, links.NOTE), np.empty(links.MOST_VOICES, np.int32)
    fresh_exits = np.empty((len(links.WAITS), longest), np.uint32)
    exits = known_exits if known_exits.size else fresh_exits
    for index, row in enumerate(rows):
        start, stop = offsets[row], offsets[row + 1]
        notes, letter, column = every_note[: stop - start], letters[start:stop], start
        links.link(columns, start, latest, notes)
        if not known_exits.size:
            column = 0
            links.exits(notes, fresh_exits, column)
        timed, before = figure.has_rhythm and has_rhythm[row], size
        for run in range(len(figure.runs)):
            first, last, kind = figure.runs[run, 0], figure.runs[run, 1], figure.runs[run, 2]
            origin = -1
            while True:
                origin = next_run(
                    figure, run, notes, letter, exits, column, timed, origin + 1, chain
                )
                if origin < 0:
                    break
                cost = 0.0
                for n in range(first + 1, last + 1):
                    interval = notes[chain[n]].pitch - notes[chain[n - 1]].pitch
                    cost += ALONG_THE_SCALE * (not figure.sizes[EXACT, n, interval])
                if kind == SEED:
                    if links.in_cluster(notes, origin):
                        continue
                    cost = extend(figure, notes, timed, first, last, cost, chain, costs, source)
                    if cost > figure.budget:
                        continue
                if size == room:
                    return found[:before], index
                if size == len(found):
                    found = np.concatenate((found, found))
                found[size, 0], found[size, 1], found[size, 2] = index, kind, round(1000 * cost)
                for n in range(count):
                    found[size, 3 + n] = chain[n]
                size += 1
    return found[:size], len(rows)
