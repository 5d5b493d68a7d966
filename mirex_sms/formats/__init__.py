"""Files and typed notes in, `Melody` out."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from mirex_sms.errors import InputError
from mirex_sms.formats import reading
from mirex_sms.formats.melodies import melodies_of
from mirex_sms.formats.reading import SUFFIXES as SUFFIXES
from mirex_sms.formats.reading import Problem as Problem
from mirex_sms.formats.reading import Reading as Reading
from mirex_sms.formats.streams import is_parts, is_stream, stream_scores
from mirex_sms.formats.written import Written, locate
from mirex_sms.melody import Melody
from mirex_sms.notices import log

_LARGEST_ORIGIN = 64 << 20


def check_voice(voice: str | int) -> str:
    """`voice` in its plain form: "any", "melody", "all", "merged" or a number from 1."""
    text = str(voice).strip().lower().lstrip("0")
    if not re.fullmatch(r"any|melody|all|merged|[0-9]{1,6}", text):
        raise InputError(
            f"voice must be any, melody, all, merged or a number from 1, not {voice!r}"
        )
    return text


def read_file(path: Path, name: str, voice: str = "any") -> Reading:
    """Read a file whose melodies' ids start with `name`. Bad input becomes a `Problem`."""
    return reading.run_all(reading.file_tasks(path, name, check_voice(voice)))


def read(path: str | Path | Any, voice: str | int = "any") -> list[Melody]:
    """The melodies of a MIDI, ABC, MusicXML, kern, MEI, Plaine & Easie, MARC or text file.

    Raises `InputError` if the file gives no melody. A recording gives the notes that were heard, at
    two quarter notes a second, with the pitch itself as their `curve`.

    Args:
        path: The file, or a music21 stream, which is read as the MusicXML that music21 writes for
            it.
        voice: What to take from a polyphonic score: the "melody", "all" voices, every note
            "merged", or the voice of that number. "any" takes the melody, with the rest of the
            piece as its `polyphony`.

    Examples:
        >>> [tune.title for tune in read("tunes/songs.abc")]
    """
    if not isinstance(path, str | PathLike):
        return _from_stream(path, voice)
    return _usable(read_file(Path(path), Path(path).name, check_voice(voice)), str(path))


def _from_stream(stream: Any, voice: str | int) -> list[Melody]:
    name = "stream.musicxml"
    melodies = [
        replace(melody, id=id + melody.id.removeprefix(name), title=_stream_title(melody))
        for id, data in stream_scores(stream)
        for melody in read_bytes(data, name, voice)
    ]
    if not melodies:
        raise InputError("the stream has no notes")
    return melodies


def _stream_title(melody: Melody) -> str:
    """Without a title, the reader takes the name of the file, which a stream does not have."""
    return "" if melody.title == "stream" else melody.title


def as_melodies(given: Iterable[Any], voice: str = "any") -> Iterator[Melody]:
    """Melodies as they are, and those of music21 streams. One stream, such as an opus, will do."""
    for item in [given] if is_stream(given) and not is_parts(given) else given:
        yield from [item] if isinstance(item, Melody) else _from_stream(item, voice)


def as_melody(given: Any, voice: str = "any") -> Melody:
    """A melody as it is, or the one melody of a music21 stream."""
    first, *others = as_melodies([given], voice)
    if others:
        raise InputError(f"the stream has {len(others) + 1} melodies; take one of read(stream)")
    return first


def read_around(path: Path, number: str, voice: str = "any") -> list[Melody]:
    """Like `read`, but of a large file only the parts that may have the melody `FILE#number`."""
    tasks = reading.file_tasks(path, path.name, check_voice(voice), number)
    return _usable(reading.run_all(tasks), str(path))


def read_bytes(data: bytes, name: str, voice: str | int = "any") -> list[Melody]:
    """Like `read`, for the contents of a file called `name`."""
    voice = check_voice(voice)
    with _naming(name):
        found = reading.run_all(reading.tasks_of(BytesIO(data), name, voice, None))
    return _usable(found, name)


def parse_notes(text: str, id: str = "notes") -> Melody:
    """A melody from typed notes. Without any lengths, it has no rhythm.

    Args:
        text: Names or MIDI numbers, and `r` for a rest. `:2` makes one two quarter notes long.
        id: What the melody is called in results.

    Examples:
        >>> parse_notes("C4 D4 E4:2 r G4:0.5")
        >>> parse_notes("g g a f# g a")
    """
    from mirex_sms.formats.typed import notes_score

    with _naming(id):
        return melodies_of(notes_score(text), id)[0]


def parse_abc(text: str, id: str = "abc") -> Melody:
    """A melody from one ABC tune, or from bare notes: in C and in eighths, unless fields say more.

    Args:
        text: The ABC, with or without its header.
        id: What the melody is called in results.

    Examples:
        >>> parse_abc("[K:G] GABc d2 B2")
    """
    from mirex_sms.formats.abc.tunebook import fragment_score

    with _naming(id):
        score = fragment_score(text)
        return melodies_of(score, id, origin=reading.excerpt_origin(score))[0]


def parse_pae(text: str, id: str = "pae") -> Melody:
    """A melody from a Plaine & Easie incipit, in any form that a `.pae` file can have.

    Args:
        text: Bare code, one line with clef, key and metre, or fields such as `@data:…`.
        id: What the melody is called in results.

    Examples:
        >>> parse_pae("%G-2$xF@3/4 '4D/G8AB4''C/2D")
    """
    from mirex_sms.formats.incipits.pae import typed_score

    with _naming(id):
        score = typed_score(text)
        melody = melodies_of(score, id, origin=reading.excerpt_origin(score))[0]
    if score.warning:
        log.warning("%s: %s", id, score.warning)
    return melody


def parse_contour(text: str, id: str = "contour") -> Melody:
    """A melody of which only the direction of each step is known, from Parsons code.

    Args:
        text: `U` for up, `D` for down and `R` for a repeated note, after an optional `*`.
        id: What the melody is called in results.

    Examples:
        >>> parse_contour("*RUURDDDD")
    """
    from mirex_sms.formats.typed import contour_pitches

    with _naming(id):
        pitches = contour_pitches(text)
    return Melody.from_pitches(pitches, id, has_pitch=False)


def score_of(melody: Melody) -> Written | None:
    """The score that a melody was read from, with the written note for each of its notes.

    None if it is not from notation, or has been altered since.

    >>> score_of(parse_abc("|:[CE]G:|")).notes[2]
    WrittenNote(voice=0, start=0, pitch=64)
    """
    if (origin := melody.origin) is None:
        return None
    try:  # a packed collection may come from anywhere
        data = zlib.decompressobj().decompress(origin.data, _LARGEST_ORIGIN)
        parts, _ = reading.parts_of(BytesIO(data), origin.suffix)
        scores = (score for part in parts for score in part.scores())
        score = next(islice(scores, origin.place, None), None)
        return locate(melody, score, origin.voices) if score else None
    except (InputError, zlib.error):
        return None


def midi_bytes(melody: Melody) -> bytes:
    """A MIDI file of the melody, with its title, key and metre, that reads back to its notes."""
    from mirex_sms.formats.midi import writer

    return writer.midi_bytes(melody)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _usable(found: Reading, name: str) -> list[Melody]:
    if not found.melodies:
        raise InputError(f"{name}: {found.problems[0].cause if found.problems else 'no notes'}")
    for problem in found.problems:
        log.warning("%s: %s%s", problem.id, "skipped: " * problem.skipped, problem.cause)
    return found.melodies
