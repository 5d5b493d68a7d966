"""Which reader a file goes to, and what comes of it. A reader is imported when first needed."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path, PurePath
from stat import S_ISREG
from typing import BinaryIO, NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.formats.melodies import melodies_of
from mirex_sms.formats.parts import Part
from mirex_sms.melody import Melody, Origin
from mirex_sms.score import MAX_SCORE_NOTES, Score


class _Format(NamedTuple):
    module: str
    """Has `read_scores(data: bytes) -> Iterable[Score]`, unless `in_parts`."""
    megabytes: int | None
    """The largest file that it reads; None if it streams."""
    in_parts: bool = False
    """It has `read_parts(file: BinaryIO) -> Iterator[Part]`, whose scores have excerpts."""


_MARC = _Format("incipits.marc", None, in_parts=True)
_FORMATS = {
    **dict.fromkeys([".mid", ".midi", ".kar", ".rmi", ".smf"], _Format("midi.reader", 8)),
    ".abc": _Format("abc.tunebook", 64, in_parts=True),
    **dict.fromkeys([".musicxml", ".xml", ".mxl", ".mei", ".krn"], _Format("scores.reader", 32)),
    ".pae": _Format("incipits.pae", 64, in_parts=True),
    **dict.fromkeys([".marcxml", ".mrc", ".marc"], _MARC),
    ".txt": _Format("plain", 8),
}
SUFFIXES = frozenset(_FORMATS)
"""Lower-case extensions of the files that a collection reads."""
_AUDIO = ".wav .wave .aif .aiff .caf .flac .mp3 .m4a .aac .amr .3ga .ogg .oga .opus .weba .mka"
_VIDEO = ".webm .mkv .mp4 .m4v .mov .3gp .3gpp"
RECORDING_SUFFIXES = frozenset(_AUDIO.split() + _VIDEO.split())
"""Those of audio and video files, which can only be queries."""
RECORDING_MEGABYTES = 100
_RECORDING_SIGNATURE = re.compile(
    rb"(RIFF|RF64)....WAVE|FORM....AIF|caff|fLaC|OggS|#!AMR|....ftyp|\x1a\x45\xdf\xa3"
    rb"|ID3[\2-\4]|\xff[\xe2-\xfd]",  # the last is a frame of MP3 or AAC
    re.DOTALL,
)

_NOTES_PER_BYTE = 4  # real tunebooks stay below 2
_SCORE_OR_CATALOGUE = re.compile(
    rb"<(?:[\w.-]{1,99}:)?(?:score-\w+wise|opus|mei|meiCorpus"
    rb"|(record|datafield|OAI-PMH|searchRetrieveResponse))[\s>]"
)


class Problem(NamedTuple):
    """A file or tune that was skipped, or that was kept although something is wrong with it."""

    id: str
    cause: str
    skipped: bool = True


class Inaccessible(Problem):
    """The system would not give the file, so this says nothing of its contents."""


class Reading(NamedTuple):
    """All that a file gave, or a part of one."""

    melodies: list[Melody]
    problems: list[Problem]


class Task(NamedTuple):
    """The reading of `size` bytes of a file. It can be sent to another process."""

    size: int
    run: Callable[[], Reading]


def file_tasks(path: Path, name: str, voice: str, number: str = "") -> Iterator[Task]:
    """Tasks that read the file, whose melodies' ids start with `name`. Bad input is a `Problem`.

    With a `number`, only for the parts that may have that score, or else for the first.
    """
    try:
        if not S_ISREG(path.stat().st_mode):
            raise InputError("a folder, not a file" if path.is_dir() else "not a regular file")
        with path.open("rb") as file:
            yield from tasks_of(file, name, voice, path, number)
    except OSError as error:
        kind = Problem if error.errno is None else Inaccessible
        problem = kind(name, (error.strerror or "cannot be read").lower())
        yield Task(0, partial(Reading, [], [problem]))
    except InputError as error:
        yield Task(0, partial(Reading, [], [Problem(name, str(error))]))


def tasks_of(
    file: BinaryIO, name: str, voice: str, source: Path | None, number: str = ""
) -> Iterator[Task]:
    """Like `file_tasks`, for an open file. Raises `InputError` if it cannot be cut into parts."""
    suffix = PurePath(source.name if source else name).suffix.lower()
    if is_recording(file, suffix):
        yield Task(_size(file, RECORDING_MEGABYTES), partial(_hear, file.read(), name, source))
        return
    parts, data = parts_of(file, suffix)
    for part in _that_may_have(number, parts) if number else parts:
        yield Task(part.size, partial(_read_part, part, name, voice, source, (suffix, data)))


def is_recording(file: BinaryIO, suffix: str) -> bool:
    """By its lower-case extension or, if that is unknown or missing, by how it begins."""
    if suffix in SUFFIXES:
        return False
    head = file.read(12)
    file.seek(0)
    return suffix in RECORDING_SUFFIXES or bool(_RECORDING_SIGNATURE.match(head))


def parts_of(file: BinaryIO, suffix: str) -> tuple[Iterable[Part], bytes]:
    """The file's parts, and its contents if its format is not one that is cut."""
    format = _format(file, suffix)
    module = import_module(f"{__package__}.{format.module}")
    if format.in_parts:
        return module.read_parts(file), b""
    data = file.read()
    return [Part(len(data), partial(module.read_scores, data))], data


def run_all(tasks: Iterable[Task]) -> Reading:
    """What the tasks give together."""
    melodies, problems = [], []
    for task in tasks:
        reading = task.run()
        melodies += reading.melodies
        problems += reading.problems
    return Reading(melodies, problems)


def excerpt_origin(score: Score) -> Origin | None:
    if score.excerpt is None:
        return None
    suffix, data = score.excerpt
    return Origin(suffix, _compressed(data), 0, ())


def _compressed(data: bytes) -> bytes:
    if len(data) > 4096:
        return zlib.compress(data, 1)
    small = zlib.compressobj(1, wbits=10, memLevel=2)  # the usual tables take longer to set up
    return small.compress(data) + small.flush()


def _format(file: BinaryIO, suffix: str) -> _Format:
    format = _FORMATS.get(suffix)
    if format is None:
        raise InputError(f"not a known kind of file (these are: {' '.join(_FORMATS)}, or audio)")
    if suffix == ".xml":
        head = file.read(64 << 10).replace(b"\0", b"")  # so that UTF-16 is found too
        if (found := _SCORE_OR_CATALOGUE.search(head)) and found[1]:
            format = _MARC
    _size(file, format.megabytes)
    return format


def _size(file: BinaryIO, megabytes: int | None) -> int:
    size = file.seek(0, 2)
    file.seek(0)
    if size == 0:
        raise InputError("the file is empty")
    if megabytes and size > megabytes << 20:
        raise InputError(f"too large (the limit for this format is {megabytes} MB)")
    return size


def _hear(data: bytes, name: str, source: Path | None) -> Reading:
    audio = import_module(f"{__package__}.audio")
    try:
        return Reading([replace(audio.read_recording(data, name), source=source)], [])
    except InputError as error:
        return Reading([], [Problem(name, str(error))])


def _that_may_have(number: str, parts: Iterable[Part]) -> list[Part]:
    first: list[Part] = []
    found = []
    for part in parts:
        first = first or [part]
        if number.startswith(tuple(part.numbers)):
            found.append(part)
    return found or first


def _read_part(
    part: Part, name: str, voice: str, source: Path | None, whole: tuple[str, bytes]
) -> Reading:
    """`whole` is the suffix and contents of the file, for scores that have no excerpt."""
    reading = Reading([], [])
    allowance = MAX_SCORE_NOTES + _NOTES_PER_BYTE * part.size
    compressed = cache(lambda: _compressed(whole[1]))
    try:
        for place, score in enumerate(part.scores()):
            id = f"{name}#{score.number}" if score.number else name
            origin = excerpt_origin(score)
            if origin is None and score.written and any(v.bars.starts for v in score.voices):
                origin = Origin(whole[0], compressed(), place, ())
            try:
                melodies = melodies_of(score, id, voice, source, origin)
            except InputError as error:
                reading.problems.append(Problem(id, str(error)))
                continue
            reading.melodies.extend(melodies)
            if score.warning:
                reading.problems.append(Problem(id, score.warning, skipped=False))
            repeats = max(map(len, melodies)) / max(len(each.notes) for each in score.voices)
            allowance -= int(repeats * sum(len(each.notes) for each in score.voices))
            if allowance < 0:
                raise InputError("its repeats make far too many notes for a file of its size")
    except InputError as error:
        tunes = f" (tunes {part.numbers[0]} to {part.numbers[-1]})" * (len(part.numbers) > 1)
        return Reading([], [Problem(name, f"{error}{tunes}")])
    return reading
