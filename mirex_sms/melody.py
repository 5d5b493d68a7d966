"""One melody: its notes, and what its source says about it."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mirex_sms.curve import Curve
from mirex_sms.errors import InputError
from mirex_sms.shown import Shown

MAX_NOTES = 200_000
MAX_QUARTERS = 50_000  # seven hours at 120 beats a minute


class Key(NamedTuple):
    """A key signature: sharps (negative for flats), and a mode such as "minor" or "dorian"."""

    fifths: int
    mode: str = "major"


Metre = tuple[int, int]


class BarRun(NamedTuple):
    """Bars of one length, numbered upwards, as they are played from `time` until the next run."""

    time: float
    number: int
    length: float
    metre: Metre | None = None
    """The metre from here on, if it changes here; so too `key`."""
    key: Key | None = None
    delay: float = 0
    """The quarter notes by which repeats make these bars later than they are written."""

    @staticmethod
    def from_json(
        time: float,
        number: int,
        length: float,
        metre: Any = None,
        key: Any = None,
        delay: float = 0,
    ) -> "BarRun":
        return BarRun(time, number, length, metre and tuple(metre), key and Key(*key), delay)


class Origin(NamedTuple):
    """The notation that a melody was read from, for `formats.score_of` to read again."""

    suffix: str
    data: bytes
    """A file that holds its score, compressed with zlib."""
    place: int
    """Which score of that file it is, from 0."""
    voices: tuple[int, ...]
    """The voices that its notes are from, from 0."""


class Polyphony(NamedTuple):
    """What a piece has besides its melody."""

    voices: dict[int, "Melody"]
    """The top line of each of its other voices, by the voice's number from 1."""
    texture: "Melody"
    """Every note of every voice, by onset and then upward."""
    voice_of: np.ndarray
    """For each note of the texture, its voice's place in `names`. uint16."""
    names: tuple[str, ...]
    belongs_to: str
    """The melody's fingerprint. A copy with other notes is no longer this piece."""


@dataclass(frozen=True, eq=False)
class Melody(Shown):
    """Notes in onset order, timed in quarter notes from the start of the piece. It cannot change.

    Examples:
        >>> Melody.from_notes([(60, 0, 1), (62, 1, 1), (64, 2, 2)], id="steps")
    """

    id: str
    pitch: np.ndarray
    """MIDI numbers, int16."""
    onset: np.ndarray
    duration: np.ndarray
    title: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    has_rhythm: bool = True
    """False if only the order of the notes is known; each then lasts a quarter note."""
    has_pitch: bool = True
    """False if only the direction of each step is known, as in Parsons code."""
    key: Key | None = None
    metre: Metre | None = None
    pickup: float | None = None
    """Quarter notes from time 0 to the first bar line; 0 if the piece starts with a full bar."""
    spelling: np.ndarray | None = None
    """Each note's alteration of its letter: 1 for F sharp, -1 for G flat, 0 for G. int8."""
    voice: str = ""
    """Which part of a polyphonic file this is, in words."""
    source: Path | None = None
    """The file that it was read from."""
    bars: tuple[BarRun, ...] = ()
    """The source's bars, if it has any, as they are played."""
    origin: Origin | None = None
    voice_name: str = ""
    """What a musician would call its voice, such as "Soprano" or "track 2"."""
    polyphony: Polyphony | None = None
    """The rest of a polyphonic piece, which a search looks through too."""
    curve: Curve | None = None
    """The recording that the notes were heard in. `align` matches this and not the notes."""
    has_octaves: bool = True
    """False if only the names of the notes are known; each is then nearest to the one before."""

    def __post_init__(self) -> None:
        pitch = np.asarray(self.pitch)
        onset = np.array(self.onset, np.float64)
        duration = np.array(self.duration, np.float64)
        if fault := _fault(pitch, onset, duration):
            raise InputError(f"{self.id}: {fault}")
        pitch = pitch.astype(np.int16)
        for name, array in (("pitch", pitch), ("onset", onset), ("duration", duration)):
            array.setflags(write=False)  # what is derived from a query is remembered
            object.__setattr__(self, name, array)
        if self.spelling is not None:
            object.__setattr__(self, "spelling", np.array(self.spelling, np.int8))
        if self.polyphony and self.polyphony.belongs_to != self.fingerprint():
            object.__setattr__(self, "polyphony", None)

    @classmethod
    def from_notes(
        cls, notes: Iterable[Sequence[float]], id: str = "melody", **fields: Any
    ) -> "Melody":
        """A melody from `(pitch, onset, duration)` triples.

        Args:
            notes: MIDI numbers, with their times in quarter notes.
            id: What the melody is called in results.
            **fields: Other fields of a `Melody`, such as `title` and `metadata`.
        """
        pitch, onset, duration = np.array(list(notes), np.float64).reshape(-1, 3).T
        return cls(id, pitch, onset, duration, **fields)

    @classmethod
    def from_pitches(cls, pitches: Iterable[int], id: str = "melody", **fields: Any) -> "Melody":
        """A melody without rhythm.

        Args:
            pitches: MIDI numbers, in order.
            id: What the melody is called in results.
            **fields: Other fields of a `Melody`, such as `title` and `metadata`.
        """
        pitch = np.array(list(pitches))
        count = len(pitch)
        return cls(id, pitch, np.arange(count), np.ones(count), has_rhythm=False, **fields)

    def __len__(self) -> int:
        return len(self.pitch)

    def __repr__(self) -> str:
        return f"<Melody {self.id!r}, {len(self)} notes>"

    @property
    def notes(self) -> list[tuple[int, float, float]]:
        """`(pitch, onset, duration)` for each note."""
        columns = self.pitch.tolist(), self.onset.tolist(), self.duration.tolist()
        return list(zip(*columns, strict=True))

    @property
    def lines(self) -> list[str]:
        """The names of the piece's lines: "melody", and the numbers of any other voices."""
        return ["melody", *map(str, self.polyphony.voices if self.polyphony else ())]

    def line(self, name: str) -> "Melody":
        """One of `lines`, or every note "merged", with the piece's id, title and metadata."""
        if name not in (*self.lines, "merged"):
            raise InputError(f"{self.id}: its lines are {', '.join(self.lines)} and merged")
        if name == "melody" or self.polyphony is None:
            return self
        line = self.polyphony.texture if name == "merged" else self.polyphony.voices[int(name)]
        shared = {key: getattr(self, key) for key in ("id", "title", "metadata", "source")}
        return replace(line, **shared)

    def bar_at(self, time: float) -> int | None:
        """The source's number for the bar that is played at that time, if it has bars.

        Args:
            time: Quarter notes from the start, with repeats played.

        Examples:
            >>> parse_abc("M:3/4\\nL:1/4\\nK:C\\nG|:CDE|F3:|").bar_at(8)
            1
        """
        if not self.bars:
            return None
        time += 1e-6  # a bar line may be a rounding error late
        run = self.bars[max(bisect_right(self.bars, time, key=itemgetter(0)) - 1, 0)]
        return run.number + max(int((time - run.time) // run.length), 0)

    @property
    def written_onset(self) -> np.ndarray:
        """When each note would start if the score were read straight through, without repeats.

        >>> parse_abc("L:1/4\\nK:C\\n|:C|1 D:|2 E|").written_onset
        array([0., 1., 0., 2.])
        """
        times, delays = np.array([(0, 0), *((run.time, run.delay) for run in self.bars)]).T
        return self.onset - delays[times[1:].searchsorted(self.onset + 1e-6)]

    def excerpt(self, start: int, stop: int) -> "Melody":
        """Notes `start` up to `stop`, moved to time 0, with the bar lines where they were.

        Args:
            start: The first note, counted from 0.
            stop: The first note that is left out.
        """
        onset = self.onset[start:stop]
        shift = float(onset[0]) if len(onset) else 0.0
        pickup = None
        if self.metre and self.pickup is not None:
            pickup = round(self.pickup - shift, 6) % (4 * self.metre[0] / self.metre[1])
        return replace(
            self,
            pitch=self.pitch[start:stop],
            onset=onset - shift,
            duration=self.duration[start:stop],
            spelling=None if self.spelling is None else self.spelling[start:stop],
            pickup=pickup,
            source=None,
            curve=None,
            bars=tuple(run._replace(time=run.time - shift) for run in self.bars),
        )

    def fingerprint(self) -> str:
        """A digest of the notes alone. Users' files store it, so it must never change."""
        times = np.rint(np.concatenate([self.onset - self.onset[0], self.duration]) * 960)
        data = self.pitch.astype("<i2").tobytes() + times.astype("<i8").tobytes()
        return hashlib.blake2b(data, digest_size=16).hexdigest()


def notes_alone(melody: Melody, notes: Sequence[int] | np.ndarray) -> Melody:
    """Some notes of a melody, at their own times, and nothing else of it."""
    chosen = list(notes)
    return Melody(melody.id, melody.pitch[chosen], melody.onset[chosen], melody.duration[chosen])


def _fault(pitch: np.ndarray, onset: np.ndarray, duration: np.ndarray) -> str | None:
    """Why the arrays are not a melody. The comparisons are written so that NaN fails them."""
    if not (pitch.ndim == 1 and pitch.shape == onset.shape == duration.shape):
        return "pitch, onset and duration must be lists of one length"
    if len(pitch) == 0:
        return "no notes"
    if len(pitch) > MAX_NOTES:
        return f"too many notes (the limit is {MAX_NOTES:,})"
    if not (pitch.min() >= 0 and pitch.max() <= 127):
        return "a pitch is outside the MIDI range, 0 to 127"
    if pitch.dtype.kind == "f" and (pitch % 1).any():
        return "a pitch is not a whole MIDI number"
    if not (onset[0] >= 0 and (onset[1:] >= onset[:-1]).all()):
        return "onsets must not be negative or out of order"
    if not duration.min() > 0:
        return "a note has no length"
    if not (onset + duration).max() <= MAX_QUARTERS:
        return f"too long (the limit is {MAX_QUARTERS:,} quarter notes)"
    return None
