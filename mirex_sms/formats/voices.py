"""From the voices of a score to single lines of notes: which voice, and which of its notes."""

import re
from collections import Counter
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.formats.guess import distinct, melody_voice
from mirex_sms.formats.skyline import is_single_line, top_line
from mirex_sms.melody import MAX_QUARTERS
from mirex_sms.score import Note, Score, Voice

_NO_NAME = re.compile(r"[\W\d_]*|MusicXML Part|\W*(unnamed|untitled)\W*\d*", re.IGNORECASE)
"""A piece's number where the name would be printed, a ruled line, or a program's stand-in."""


class Line(NamedTuple):
    """Played notes that make a melody."""

    notes: list[Note] | np.ndarray
    voices: tuple[int, ...]
    """The places in the score of the voices that they are from."""
    name: str = ""
    description: str = ""


def note_table(notes: list[Note] | np.ndarray) -> np.ndarray:
    """Notes as int64 rows."""
    if isinstance(notes, np.ndarray):
        return notes
    try:
        return np.fromiter(chain.from_iterable(notes), np.int64, 5 * len(notes)).reshape(-1, 5)
    except OverflowError:
        raise InputError(f"too long (the limit is {MAX_QUARTERS:,} quarter notes)") from None


class Voices:
    """The voices of a score that have notes, as they are played, and the lines that they give."""

    def __init__(self, score: Score, played: dict[int, list[Note]]) -> None:
        """`played` has each voice's notes by its place in the score."""
        if not played:
            raise InputError("no notes")
        self._score, self._played, self._places = score, played, tuple(played)
        self._top_lines = [top_line(notes, score) for notes in played.values()]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each voice's name, or else its place in the file; with its number if two are alike."""
        voices = [self._score.voices[place] for place in self._places]
        tracks = [voice.place.partition(",")[0] for voice in voices]
        names = [
            self._name_of(voice) or (track if tracks.count(track) == 1 else voice.place)
            for voice, track in zip(voices, tracks, strict=True)
        ]
        counts, turns = Counter(names), Counter[str]()
        for index, name in enumerate(names):
            if counts[name] > 1:
                turns[name] += 1
                names[index] = f"{name} ({turns[name]})"
        return tuple(names)

    def _name_of(self, voice: Voice) -> str:
        is_title = voice.name == self._score.title and not self._score.written
        return "" if is_title or _NO_NAME.fullmatch(voice.name) else voice.name

    def choose(self, voice: str) -> list[Line]:
        """The lines for "melody", "all", "merged" or the number of a voice."""
        count = len(self._places)
        if voice == "merged":
            return [self.merged()[0]]
        if voice == "all":
            return list(map(self._line, range(count)))
        if voice != "melody":
            if int(voice) > count:
                raise InputError(f"no voice {voice} (it has {count})")
            return [self._line(int(voice) - 1)]
        if count == 1:
            return [self._line(0)]
        everything = list(chain.from_iterable(self._played.values()))
        if is_single_line(everything, self._score.ticks):
            notes, description = (
                top_line(everything, self._score),
                f"{count} voices that take turns",
            )
            return [Line(notes, self._places, " and ".join(self.names), description)]
        return [self._line(melody_voice(self._score, self._played, self._top_lines))]

    def has_more_than(self, line: Line) -> bool:
        """Whether the score has other voices, or notes that the line leaves out."""
        return len(self._places) > 1 or line.description != ""

    def merged(self) -> tuple[Line, np.ndarray]:
        """Every note, by onset and then upward, and the index of each one's voice."""
        count, tables = len(self._places), list(map(note_table, self._played.values()))
        notes = np.concatenate(tables)
        voice_of = np.repeat(np.arange(count, dtype=np.uint16), list(map(len, tables)))
        order = np.lexsort((notes[:, 2], notes[:, 0]))
        description = f"all {count} voices merged" if count > 1 else ""
        return Line(notes[order], self._places, "", description), voice_of[order]

    def _line(self, index: int) -> Line:
        place, line = self._places[index], self._top_lines[index]
        voice, notes, count = self._score.voices[place], self._played[place], len(self._places)
        words = []
        if count > 1:
            where = ", ".join(filter(None, [voice.place, voice.name]))
            words.append(f"voice {index + 1} of {count} ({where})")
        if len(line) < len(notes) and len(line) < distinct(notes):
            words.append("top line")
        # A lone track is named after the piece, if at all.
        name = self.names[index] if words else self._name_of(voice) * self._score.written
        return Line(line, (place,), name, ", ".join(words))
