"""Which note may follow which, in a piece whose notes are by onset and may have chords."""

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.formats.skyline import LEGATO, SPREAD
from mirex_sms.kernels.jit import kernel

REACH = 400  # notes of its voice, among which the one after a note is looked for
REGISTER = 2  # semitones around two notes, within which a third comes between them
SIXTH = 9  # semitones; in chords, a wider leap may be into another line
WAITS = (3, 16)  # onsets of other lines that may pass between two notes, and during a rest
CLUSTER = 32  # notes that one voice strikes together; among so many, any figure is almost there
MOST_VOICES = 2**16

NOTE = np.dtype(
    {
        "names": ["onset", "end", "before", "after", "pitch", "voice", "alone"],
        "formats": [np.float64, np.float64, np.int32, np.int32, np.int32, np.uint16, np.bool_],
    },
    align=True,
)
"""`end` leaves out legato. `before` and `after` are the note's neighbours in its voice, or -1.
It is `alone` if nothing else of its voice sounds with it."""

Columns = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""A batch's pitches, onsets, durations and voices. The last may be empty."""


def columns_of(batch: Batch) -> Columns:
    return batch.pitch, batch.onset, batch.duration, batch.voice_of


def exits_of(batch: Batch) -> np.ndarray:
    """The `exits` of every note of the batch."""

    def build(batch: Batch) -> Arrays:
        return {"exits": _every_exit(columns_of(batch), batch.offsets)}

    return batch.part("find-exits", build)["exits"]


@kernel
def _every_exit(columns: Columns, offsets: np.ndarray) -> np.ndarray:
    found, latest = np.empty((len(WAITS), offsets[-1]), np.uint32), np.empty(MOST_VOICES, np.int32)
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        notes = np.empty(stop - start, NOTE)
        link(columns, start, latest, notes)
        exits(notes, found, start)
    return found


@kernel(_nrt=False)
def link(columns: Columns, start: int, latest: np.ndarray, notes: np.ndarray) -> None:
    """Fill `notes` with the piece that begins at `start`. `latest` is room for each voice."""
    pitch, onset, duration, voice = columns
    for n in range(len(notes)):
        note, at = notes[n], np.uint64(start + n)
        note.pitch, note.onset, note.alone = pitch[at], onset[at], True
        note.end = onset[at] + duration[at] - min(LEGATO, duration[at] / 2)
        note.voice = voice[at] if len(voice) else 0
        note.before = latest[note.voice] = -1
    for n in range(len(notes) - 1, -1, -1):
        note = notes[n]
        note.after, latest[note.voice] = latest[note.voice], n
        if note.after >= 0:
            notes[note.after].before = n
    for n in range(len(notes)):  # `latest` now becomes the note that ends last so far
        note = notes[n]
        longest = latest[note.voice]
        held = notes[np.uint64(longest)]
        apart = (longest == n) | (note.onset >= held.end)
        note.alone &= apart
        held.alone &= apart
        latest[note.voice] = n if note.end > held.end else longest


@kernel(_nrt=False)
def together(earlier: np.record, later: np.record) -> bool:
    """Whether two notes are struck as one chord."""
    return later.onset < min(earlier.onset + SPREAD, earlier.end)


@kernel(_nrt=False)
def in_cluster(notes: np.ndarray, note: int) -> bool:
    """Whether the note is one of a `CLUSTER`."""
    count, earlier, later = 1, notes[note].before, notes[note].after
    while earlier >= 0 and together(notes[earlier], notes[note]) and count < CLUSTER:
        count, earlier = count + 1, notes[earlier].before
    while later >= 0 and together(notes[note], notes[later]) and count < CLUSTER:
        count, later = count + 1, notes[later].after
    return count == CLUSTER


@kernel(_nrt=False)
def between(notes: np.ndarray, a: int, b: int) -> int:
    """How many notes of a's voice come between a and b, as a listener would follow the line."""
    first, second = notes[a], notes[b]
    if second.onset <= first.end:
        return 0
    low, high = min(first.pitch, second.pitch) - REGISTER, max(first.pitch, second.pitch) + REGISTER
    count, n, exposed = 0, first.after, first.alone | second.alone
    for _ in range(b - a):
        if n < 0 or notes[np.uint64(n)].onset >= second.onset:
            break
        note = notes[np.uint64(n)]
        in_the_way = (low <= note.pitch) & (note.pitch <= high) | (note.alone & exposed)
        count += in_the_way & (note.onset >= first.end) & (not together(note, second))
        n = note.after
    return count


@kernel(_nrt=False)
def interval_bit(semitones: int) -> int:
    """An interval as a member of a set of 32 bits. The widest ones share the two outer bits."""
    return 1 << (min(max(semitones, -16), 15) + 16)


@kernel(_nrt=False)
def exits(notes: np.ndarray, found: np.ndarray, start: int) -> None:
    """For each of `WAITS` and each note, the intervals by which a line may go on from it.

    They are sets of `interval_bit`, put in the columns of `found` from `start` on. They may have
    too many members but never too few, and spare a search from looking at most notes.
    """
    for a in range(len(notes)):
        note, soon, ever = notes[a], 0, 0
        low, high = 0, 127  # the pitches that no note has yet come before
        struck, passed, b, earlier = a, 0, note.after, note.after
        for _ in range(REACH):
            if b < 0:
                break
            later = notes[np.uint64(b)]
            for _ in range(REACH):
                other = notes[np.uint64(earlier)]
                if earlier == b or together(other, later):
                    break
                if other.onset >= note.end:
                    if other.alone and note.alone:
                        high = -1
                    if other.pitch >= note.pitch - REGISTER:
                        high = min(high, other.pitch - REGISTER - 1)
                    if other.pitch <= note.pitch + REGISTER:
                        low = max(low, other.pitch + REGISTER + 1)
                earlier = other.after
            if not together(notes[struck], later):
                passed += notes[struck].onset >= note.end
                struck = b
            if passed > WAITS[1] or low > high:
                break
            if struck != a and low <= later.pitch <= high:
                ever |= interval_bit(later.pitch - note.pitch)
                soon = ever if passed <= WAITS[0] else soon
            b = later.after
        found[0, start + a], found[1, start + a] = soon, ever
