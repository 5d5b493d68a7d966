"""The top line of a part that has chords, inner voices or notes that overlap."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import itemgetter, le

from mirex_sms.score import Note, Score

_START, _END = itemgetter(0), itemgetter(1)
SPREAD = 1 / 12  # quarter notes within which a player strikes the notes of one chord
_NEARBY = 12  # notes to each side that set the level of the line
LEGATO = 1 / 7  # an overlap up to this long is a player's legato, however short the notes


def is_single_line(notes: list[Note], ticks: int) -> bool:
    """Whether each note starts after the one before has all but ended."""
    return all(a[0] < b[0] and a[1] - b[0] <= LEGATO * ticks for a, b in pairwise(sorted(notes)))


def top_line(notes: list[Note], score: Score, thinned: bool | None = None) -> list[Note]:
    """One note at a time, in order: the top of each chord, without what moves beneath it.

    `thinned` also leaves out accompaniment in the rests of the tune. By default that is done only
    for a performance that has an accompaniment.
    """
    notes = sorted(notes)
    if all(map(le, map(_END, notes), map(_START, notes[1:]))):
        return notes
    chords = _chords(notes, 0 if score.written else SPREAD * score.ticks)
    line = [max(chord, key=lambda note: (note[2], note[1])) for chord in chords]
    thick = sum(len({note[2] for note in chord}) > 1 for chord in chords)
    if score.written or thick > 0.05 * len(chords):
        uncovered = _uncovered(line, score.ticks)
        # Double stops in a tune are no accompaniment, and notation shows what a voice has.
        accompanied = thick > 0.3 * len(chords) or len(uncovered) < 0.97 * len(line)
        if thinned is None:
            thinned = accompanied and not score.written
        line = _without_fill(uncovered, notes) if thinned else uncovered
    return [(a[0], min(a[1], b[0]), *a[2:]) for a, b in pairwise(line)] + line[-1:]


def _chords(notes: list[Note], spread: float) -> list[list[Note]]:
    """Group notes that start together. A quick note that ends as the next begins stands alone."""
    chords = [[notes[0]]]
    for note in notes[1:]:
        start, end = chords[-1][0][:2]
        if note[0] == start or (note[0] - start <= spread and end - note[0] > 1.5 * spread):
            chords[-1].append(note)
        else:
            chords.append([note])
    return chords


def _uncovered(tops: list[Note], ticks: int) -> list[Note]:
    """Leave out the notes that sound for the most part under a higher note that is held."""
    line = tops[:1]
    for note in tops[1:]:
        held = line[-1]
        overlap = held[1] - note[0]
        covered = overlap > LEGATO * ticks and overlap >= min(
            0.6 * (note[1] - note[0]), 0.7 * ticks
        )
        if not (covered and note[2] < held[2]):
            line.append(note)
    return line


def _without_fill(line: list[Note], notes: list[Note]) -> list[Note]:
    """Leave out accompaniment that shows in the tune's rests.

    Such a note is well below the line around it, among the notes nearby that the line hides.
    """
    tops = {(note[0], note[2]) for note in line}
    starts = [note[0] for note in line]
    hidden = [0] * len(line)  # the highest note under each note of the line
    accompanied: set[int] = set()  # notes of the line over a note that is not of their own chord
    for start, end, pitch, _, _ in notes:
        if (start, pitch) not in tops:
            index = max(bisect_right(starts, start) - 1, 0)
            hidden[index] = max(hidden[index], pitch)
            last = bisect_left(starts, end - (end - start) // 4)
            accompanied.update(
                over
                for over in range(index, min(last, index + _NEARBY))
                if line[over][:2] != (start, end)
            )
    pitches = [note[2] for note in line]
    melody = []
    for index, note in enumerate(line):
        window = slice(max(index - _NEARBY, 0), index + _NEARBY + 1)
        around = sorted(pitches[window])
        level, beneath = around[3 * len(around) // 4], max(hidden[window])
        below = level - note[2]
        far_down = below > 12 and note[2] - beneath < below
        low = far_down or (below > 4 and note[2] <= beneath < level - 4)
        if index in accompanied or not low:
            melody.append(note)
    return melody
