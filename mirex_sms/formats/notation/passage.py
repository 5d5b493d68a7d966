"""Which notes to show, and the score and bars that hold them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.formats import score_of
from mirex_sms.formats.notation.estimate import estimated, on_two_staves
from mirex_sms.formats.notation.measures import Measure, for_any_player, measures_of
from mirex_sms.formats.repeats import play
from mirex_sms.formats.written import Written, WrittenNote
from mirex_sms.melody import Melody, Origin
from mirex_sms.score import TICKS, Score


class Passage(NamedTuple):
    """The notes `start` up to `stop` of a melody, in `bars` at most.

    A melody that was read from notation is shown in whole bars, as written, so a note that is
    played twice stands once.

    >>> passage = Passage(tune, 0, 8, marks={2: "marked", 3: "marked"})
    """

    melody: Melody
    start: int = 0
    stop: int | None = None
    marks: Mapping[int, str] = {}
    """A class for some of the melody's notes."""
    bars: int | None = None
    lead_in: int = 0
    """How many notes before `start` may be added so that it begins with a bar."""
    written_marks: Mapping[WrittenNote, str] = {}
    """A class for notes in any voice of the melody's score."""
    all_staves: bool = False
    """Whether to show every voice that is barred as the melody's is."""
    words: bool = False
    """Whether to show lyrics, chord symbols and the names of staves."""
    span: tuple[int, int] | None = None
    """The written ticks of the score to show, in place of those that hold the notes."""


def stop_after(melody: Melody, start: int, notes: int) -> int:
    """Where a passage with room for that many notes stops. A chord takes the room of one."""
    last_onset = np.unique(melody.onset[start:])[:notes][-1]
    return int(melody.onset.searchsorted(last_onset, "right"))


class Selection(NamedTuple):
    """What a passage shows of a score."""

    score: Score
    voices: list[int]
    measures: list[Measure]
    classes: dict[WrittenNote, list[str]]


class _Source(NamedTuple):
    written: Written
    voices: list[int]
    """Those that the melody is from."""
    alike: list[int]
    """All that are barred as they are."""
    measures: list[Measure]
    places: list[int]
    """The measure of each note of the melody."""


@dataclass(frozen=True)
class _Notes:
    """A melody as the key of a cache. Those that came through a pipe are never the same object."""

    origin: Origin
    pitch: bytes
    onset: bytes
    melody: Melody = field(compare=False)


def _source(melody: Melody) -> _Source | None:
    if melody.origin is None or (melody.bars and melody.bars[0].time):
        return None
    return _read(_Notes(melody.origin, melody.pitch.tobytes(), melody.onset.tobytes(), melody))


@lru_cache(64)
def _read(notes: _Notes) -> _Source | None:
    """None unless the melody is all of a line through voices that are barred alike."""
    written = score_of(notes.melody)
    if written is None or written.score.ticks != TICKS:
        return None
    voices, all_voices = sorted(notes.origin.voices), written.score.voices
    end = float((notes.melody.onset + notes.melody.duration).max()) * TICKS
    if any(note[0] > end - 1000 for v in voices for note in play(all_voices[v])[-1:]):
        return None
    lines = all_voices[voices[0]].bars.starts
    alike = [
        place
        for place, voice in enumerate(all_voices)
        if voice.notes and lines[: len(voice.bars.starts) or None] == voice.bars.starts
    ]
    return _placed(written, voices, alike) if set(voices) <= set(alike) else None


def _placed(written: Written, voices: list[int], alike: list[int]) -> _Source:
    measures = measures_of(written.score, written.score.voices[voices[0]])
    starts = [measure.start for measure in measures]
    places = [bisect_right(starts, note.start) - 1 for note in written.notes]
    return _Source(written, voices, alike, measures, places)


def select(passage: Passage, to_play: bool = False) -> Selection:
    """The passage in its own score, or in one that is estimated.

    If it is `to_play`, a whole melody keeps any silence before it, and gets repeat signs that
    other programs follow.
    """
    melody, start = passage.melody, passage.start
    stop = len(melody) if passage.stop is None else min(passage.stop, len(melody))
    if not 0 <= start < stop:
        raise InputError(f"{melody.id}: has no notes from {start + 1} to {stop}")
    first = 0
    if source := _source(melody):
        shown = _written_order(source, passage, stop)
    else:
        written, first = estimated(melody, start, stop, passage.lead_in)
        if not to_play:
            written = on_two_staves(written, melody.duration[first:])
        staves = list(range(len(written.score.voices)))
        source = _placed(written, staves, staves)
        shown = list(range(source.places[0], len(source.measures)))
        if stop < len(melody):
            source.measures[-1].line = "none"
    score = source.written.score
    measures = [source.measures[index] for index in shown[: passage.bars]]
    if to_play and stop - start == len(melody) and not (passage.bars or passage.span):
        measures = for_any_player(source.measures, score.voices[source.voices[0]])
    voices = source.alike if passage.all_staves else source.voices
    if source.written.score.written:
        marked = {note.voice for note in passage.written_marks}
        voices = sorted({*voices, *marked.intersection(source.alike)})
    return Selection(score, voices, measures, _classes(source, passage, first, measures))


def _written_order(source: _Source, passage: Passage, stop: int) -> list[int]:
    """The measures to show. Marked notes are followed back through a repeat, and others not."""
    measures, places = source.measures, source.places
    if passage.span:
        begin, end = passage.span
        return [i for i, m in enumerate(measures) if m.end > begin and m.start < end]
    last_marked = max((note for note in passage.marks if note < stop), default=0)
    followed = places[passage.start : max(last_marked, passage.start) + 1]
    shown = dict.fromkeys(followed[:1])
    for before, place in pairwise(followed):
        shown |= dict.fromkeys(range(min(before + 1, place), place + 1))
    once = Counter(dict(zip(source.written.notes, places, strict=True)).values())
    count = sum(once[place] for place in shown)
    last = places[stop - 1] if stop < len(places) else len(measures) - 1
    for place in range(next(reversed(shown)) + 1, len(measures)):
        if place in shown or (count >= stop - passage.start and not place <= last < place + 2):
            break
        shown[place] = None
        count += once[place]
    return list(shown)


def _classes(
    source: _Source, passage: Passage, first: int, measures: list[Measure]
) -> dict[WrittenNote, list[str]]:
    """The classes of each written note that is shown, and of those that it is tied to."""
    begin, end = min(m.start for m in measures), max(m.end for m in measures)
    voices = source.written.score.voices
    classes: dict[WrittenNote, list[str]] = {}
    for index, note in enumerate(source.written.notes, first):
        if begin <= note.start < end:
            classes.setdefault(note, []).append(f"n{index}")
            if index in passage.marks:
                classes[note].append(passage.marks[index])
    for note, name in passage.written_marks.items():
        classes.setdefault(note, []).append(name)
    for place in {note.voice for note in classes if 0 <= note.voice < len(voices)}:
        tied = voices[place].tied
        for start, stop, pitch, _, _ in sorted(n for n in voices[place].notes if n[::2] in tied):
            if names := classes.get(WrittenNote(place, start, pitch)):
                classes.setdefault(WrittenNote(place, stop, pitch), names)
    return classes


class Page(NamedTuple):
    passage: Passage
    number: int
    pages: int


def page_of(melody: Melody, size: int, number: int = 0, note: int = 0) -> Page:
    """A page of the melody's whole score: that of the number, from 1, or the one with the note.

    A page has about `size` notes, and at most as many bars, in all its staves together. A number
    past the end gives the last page.
    """
    source = _source(melody)
    if source is None:
        pages = -(-len(melody) // size)
        number = min(number or note // size + 1, pages)
        start = (number - 1) * size
        stop = min(start + size, len(melody))
        return Page(Passage(melody, start, stop, bars=size), number, pages)
    firsts = _page_starts(source, size)
    number = min(number or bisect_right(firsts, source.places[note]), len(firsts))
    first, stop = [*firsts, len(source.measures)][number - 1 : number + 1]
    notes = [index for index, place in enumerate(source.places) if first <= place < stop]
    if not notes:  # the melody is silent throughout
        notes = [min(sum(place < first for place in source.places), len(melody) - 1)]
    span = source.measures[first].start, source.measures[stop - 1].end
    passage = Passage(melody, notes[0], notes[-1] + 1, all_staves=True, words=True, span=span)
    return Page(passage, number, len(firsts))


def _page_starts(source: _Source, size: int) -> list[int]:
    starts = [measure.start for measure in source.measures]
    voices = [source.written.score.voices[place] for place in source.alike]
    counts = Counter(bisect_right(starts, n[0]) - 1 for voice in voices for n in voice.notes)
    firsts, notes = [0], 0
    for index in range(len(starts)):
        if notes >= size or (index - firsts[-1]) * len(voices) >= size:
            firsts.append(index)
            notes = 0
        notes += counts[index]
    return firsts
