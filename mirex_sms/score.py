"""What a file holds: voices, chords, bars, repeats and words. A melody is one line through it.

Times are ticks *as written*, before any repeat is played. Pitches are MIDI numbers as they sound.
A written note is known by its voice, its start and its pitch.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import itemgetter
from typing import NamedTuple, TypeVar

from mirex_sms.errors import InputError
from mirex_sms.melody import Key, Metre

MAX_SCORE_NOTES = 200_000
"""The most notes in all voices of a score together, with repeats played."""

TICKS = 2**10 * 3**3 * 5 * 7 * 11 * 13
"""Ticks in a quarter note of written music: enough to time its tuplets exactly."""

FIFTHS = "FCGDAEB"
SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}

Note = tuple[int, int, int, int, int]
"""Start, end, pitch, the alteration of its letter, and its layer.

A layer is a line of its own on a staff, from 0. The notes of a chord share a start and a layer.
This is a plain tuple because readers make millions.
"""
Span = tuple[int, int]
"""From one written time up to another."""

T = TypeVar("T")


class Rest(NamedTuple):
    """A rest that is drawn. Any other silence is left blank, or filled as a writer sees fit."""

    start: int
    end: int
    layer: int = 0


class Tuplet(NamedTuple):
    """Within it, `actual` notes of a written value take the time of `normal` such notes."""

    start: int
    end: int
    actual: int
    normal: int
    layer: int = 0


class Grace(NamedTuple):
    """A grace note before the note at `time`. It is drawn, and is not part of a melody."""

    time: int
    pitch: int
    alter: int
    layer: int = 0


class Syllable(NamedTuple):
    time: int
    text: str
    verse: int = 0
    hyphen: bool = False
    """Whether its word goes on in the next syllable."""
    layer: int = 0


class Clef(NamedTuple):
    sign: str
    """G, F or C."""
    line: int
    octave: int = 0
    """-1 where the notes sound an octave lower than the plain clef says."""


class Sign(Enum):
    END = auto()
    DOUBLE_BAR = auto()
    START = auto()
    ENDING = auto()


class Mark(NamedTuple):
    """A repeat sign, a double bar or the start of an ending, which lasts until the next mark."""

    time: int
    sign: Sign
    passes: tuple[int, ...] = ()
    """The passes that play an ending; for the end of a repeat, its last pass, if not the second."""


@dataclass(slots=True)
class Bars:
    """How a voice is barred, and played. Voices that are barred alike may share one."""

    starts: list[int] = field(default_factory=list)
    """Strictly ascending, from 0. Empty for music without bar lines."""
    end: int = 0
    numbers: list[int] = field(default_factory=list)
    """One for each bar, if the source numbers them."""
    metres: list[tuple[int, Metre | None]] = field(default_factory=list)
    """Each metre with the time from which it holds, in order. None is free time."""
    marks: list[Mark] = field(default_factory=list)
    """In order of time; at one time, in the order of `Sign`."""
    order: list[Span] | None = None
    """All that is played, in turn, if the source lists its sections. Else the marks decide."""


@dataclass(slots=True)
class Voice:
    """A staff, an ABC voice, or a channel of a MIDI track. Its notes may be in any order."""

    notes: list[Note] = field(default_factory=list)
    place: str = ""
    """Where it is in the file, such as "track 2, channel 1"."""
    name: str = ""
    bars: Bars = field(default_factory=Bars)
    tied: set[tuple[int, int, int]] = field(default_factory=set)
    """The start, pitch and layer of each note that is tied to the next."""
    keys: list[tuple[int, Key]] = field(default_factory=list)
    """Each key as it sounds, with the time from which it holds, in order; so too `clefs`."""
    clefs: list[tuple[int, Clef]] = field(default_factory=list)
    rests: list[Rest] = field(default_factory=list)
    tuplets: list[Tuplet] = field(default_factory=list)
    graces: list[Grace] = field(default_factory=list)
    lyrics: list[Syllable] = field(default_factory=list)
    chord_symbols: list[tuple[int, str]] = field(default_factory=list)
    program: int | None = None
    """Its General MIDI instrument, from 0."""
    sung: float = 0.0
    """From 0 to 1, how strongly lyrics mark it as the tune."""


@dataclass(slots=True)
class Score:
    """One piece or movement of a file. Percussion is left out."""

    voices: list[Voice] = field(default_factory=list)
    ticks: int = TICKS
    """Ticks in a quarter note."""
    number: str = ""
    """What tells it from the other scores of its file; empty if there are none."""
    title: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    has_rhythm: bool = True
    has_octaves: bool = True
    spelled: bool = True
    """Whether the notes' alterations are known."""
    written: bool = True
    """True for notation, where voices come top down and notes never overlap by accident."""
    excerpt: tuple[str, bytes] | None = None
    """If its file holds other scores: the suffix and contents of a file with this one alone."""
    fault: str = ""
    """Why it cannot be used, if it cannot."""
    warning: str = ""
    """What is wrong with it, if it can be used all the same."""


def in_force(changes: Sequence[tuple[int, T]], time: int) -> T | None:
    """The last of the keys, metres or clefs that starts by `time`, or else the first."""
    if not changes:
        return None
    return changes[max(bisect_right(changes, time, key=itemgetter(0)) - 1, 0)][1]


def check_note_count(count: int) -> None:
    """Refuse a score that has grown past the limit."""
    if count > MAX_SCORE_NOTES:
        raise InputError(f"too many notes (the limit is {MAX_SCORE_NOTES:,} in all voices)")


def bar_length(metre: Metre) -> float:
    """Quarter notes in a bar."""
    return 4 * metre[0] / metre[1]


def dotted(length: int, dots: int) -> int:
    """A note value with its dots."""
    return 2 * length - (length >> max(dots, 0))


def key_signature(fifths: int) -> dict[str, int]:
    """Each letter's alteration in the key with that many sharps."""
    return {letter: (fifths - place + 6) // 7 for place, letter in enumerate(FIFTHS)}


def key_name(key: Key) -> str:
    """A key in words, such as "F# minor"."""
    place = key.fifths - MODE_FIFTHS.get(key.mode, 0) + 1
    return f"{FIFTHS[place % 7]}{'#' * (place // 7)}{'b' * -(place // 7)} {key.mode}"


MODE_FIFTHS = {
    "lydian": 1,
    "major": 0,
    "mixolydian": -1,
    "dorian": -2,
    "minor": -3,
    "phrygian": -4,
    "locrian": -5,
}
"""Sharps that each mode has more than the major key on the same tonic."""
