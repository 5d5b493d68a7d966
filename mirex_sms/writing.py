"""Melodies to files."""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.files import replacing
from mirex_sms.formats import as_melody, midi_bytes
from mirex_sms.formats.notation.abc import abc_text
from mirex_sms.formats.notation.mei import mei_text
from mirex_sms.formats.notation.musicxml import musicxml_text
from mirex_sms.melody import Melody


class Writer(NamedTuple):
    suffixes: tuple[str, ...]
    media_type: str
    write: Callable[[Melody], str | bytes]


WRITERS = {
    "abc": Writer((".abc",), "text/vnd.abc", abc_text),
    "musicxml": Writer(
        (".musicxml", ".xml"), "application/vnd.recordare.musicxml+xml", musicxml_text
    ),
    "mei": Writer((".mei",), "application/mei+xml", mei_text),
    "midi": Writer((".mid", ".midi"), "audio/midi", midi_bytes),
}


def write_bytes(melody: Melody, name: str) -> bytes:
    """The contents that `write` would give a file called `name`."""
    for writer in WRITERS.values():
        if PurePath(name).suffix.lower() in writer.suffixes:
            contents = writer.write(melody)
            return contents if isinstance(contents, bytes) else contents.encode()
    known = " ".join(writer.suffixes[0] for writer in WRITERS.values())
    raise InputError(f"{name}: not a kind of file that can be written (these are: {known})")


def write(melody: Melody, path: str | Path) -> None:
    """Save a melody as ABC, MusicXML, MEI or MIDI, as the path's extension says.

    One that was read from notation keeps its staff as written: bars, repeats, chords and words.
    Timing that was played by hand is rounded to note values, except in MIDI.

    Args:
        melody: The melody to save.
        path: A name that ends in .abc, .musicxml, .mei or .mid.

    Examples:
        >>> write(tune, "tune.musicxml")
    """
    contents = write_bytes(as_melody(melody), str(path))
    with replacing(Path(path)) as aside:
        aside.write_bytes(contents)
