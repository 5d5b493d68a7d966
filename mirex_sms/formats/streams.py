"""music21's streams. They go in as the MusicXML that music21 writes for them."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from mirex_sms.errors import InputError


def is_stream(given: object) -> bool:
    """Also true of a selection from one, such as `part.recurse().notes`. It imports nothing."""
    return hasattr(given, "srcStream") or hasattr(given, "isStream")


def is_parts(stream: Any) -> bool:
    """Whether it is a selection such as `score.parts`, in which each stands for a melody."""
    return hasattr(stream, "srcStream") and all("Part" in item.classes for item in stream)


def stream_scores(given: Any) -> Iterator[tuple[str, bytes]]:
    """The name and MusicXML of each score in the stream, which is left as it was."""
    if not is_stream(given):
        raise InputError(f"give music21 streams or Melody objects, not {type(given).__name__}")
    exporter = import_module("music21.musicxml.m21ToXml").GeneralObjectExporter
    stream = given.stream() if hasattr(given, "srcStream") else given
    name = stream.id if isinstance(stream.id, str) and stream.id else "stream"
    is_opus = "Opus" in stream.classes
    for number, score in enumerate(stream.scores if is_opus else [stream], 1):
        id = f"{name}#{number}" if is_opus else name
        try:
            yield id, exporter(score).parse()
        except import_module("music21.exceptions21").Music21Exception as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{id}: music21 cannot write it as MusicXML: {cause}") from error
