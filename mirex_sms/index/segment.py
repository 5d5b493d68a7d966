"""A segment: up to some thousands of melodies, in id order, written once and never changed."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from mirex_sms.batch import Arrays, Batch, Nested, note_arrays, offsets_of
from mirex_sms.errors import InputError
from mirex_sms.index.bundle import Texts
from mirex_sms.index.cache import Cache
from mirex_sms.index.coding import Coded
from mirex_sms.melody import BarRun, Key, Melody, Origin, Polyphony

VOICES, TEXTURES = "voices/", "textures/"
FULL_MELODIES = 32_768
FULL_NOTES = 2_000_000
FULL_QUARTERS = 8_000_000  # bounds the pitch-rest strings, which grow with time and not with notes
_DETAILS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(["key", "metre", "bars", "polyphony", "origin"], (list,)),
    **dict.fromkeys(["spelling", "voice", "voice_name"], (str,)),
    "metadata": (dict,),
    "pickup": (int, float),
    "has_pitch": (bool,),
}


class Segment(Batch):
    """A batch that also knows its melodies' ids and details, and keeps its parts in the cache."""

    def __init__(
        self,
        name: str,
        arrays: Arrays,
        cache: Cache,
        melody: Callable[[int], Melody],
        prefix: str = "",
        polyphonic: bool = True,
    ) -> None:
        """Voices and textures are segments within one, whose arrays' names have a `prefix`."""
        durations = None if "duration" in arrays else Coded(arrays, "duration")
        super().__init__(arrays, melody, durations=durations)
        self.name, self.arrays, self._cache, self._prefix = name, arrays, cache, prefix
        self.ids, self.titles = Texts(arrays, "id"), Texts(arrays, "title")
        self._details = Texts(arrays, "details")
        self._inner: dict[str, tuple[Segment, np.ndarray]] = {}
        if polyphonic:
            self.other_voices, self.textures = self._nested(VOICES), self._nested(TEXTURES)

    def _nested(self, prefix: str) -> Nested | None:
        if not (arrays := nested_arrays(self.arrays, prefix)):
            return None
        first = arrays["first"]

        def melody(row: int) -> Melody:
            owner = int(first.searchsorted(row, "right")) - 1
            piece = self.melody(owner)
            return piece.line(piece.lines[1 + row - first[owner]] if prefix == VOICES else "merged")

        self._inner[prefix] = Segment(self.name, arrays, self._cache, melody, prefix), first
        return Nested(*self._inner[prefix])

    def _make_part(self, key: str, build: Callable[[Batch], Arrays]) -> Arrays:
        part = self._cache.derived(self.name, self._prefix + key, lambda: build(self))
        vars(self).pop("duration", None)  # if it was decoded for this, it would only take memory
        return part

    def details(self, row: int) -> dict[str, Any]:
        """The fields of the melody, other than its id, title and notes, that are set."""
        with self._checking(row):
            details = json.loads(self._details[row] or "{}")
            _expect(all(type(value) in _DETAILS[name] for name, value in details.items()))
            _expect(all(type(value) is str for value in details.get("metadata", {}).values()))
            return details

    @contextmanager
    def _checking(self, row: int) -> Iterator[None]:
        """Another program may have packed it. Checking a million rows at once would be slow."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise InputError(f"{self.ids[row]}: damaged in its packed collection") from error

    def stored(self, row: int, source: Path | None = None, notation: bytes = b"") -> Melody:
        """The whole melody, as it was read. A voice is given its piece's `notation`."""
        with self._checking(row):
            return self._stored(row, source, notation)

    def _stored(self, row: int, source: Path | None, notation: bytes) -> Melody:
        details = self.details(row)
        if "key" in details:
            details["key"] = Key(*details["key"])
        if "metre" in details:
            details["metre"] = tuple(details["metre"])
        if "spelling" in details:
            details["spelling"] = np.frombuffer(details["spelling"].encode(), np.int8) - ord("M")
        if "bars" in details:
            details["bars"] = tuple(BarRun.from_json(*run) for run in details["bars"])
        if "origin" in details:
            suffix, place, voices = details["origin"]
            _expect(type(suffix) is str and _are_counts(place, *voices) and bool(voices))
            if not self._prefix:
                notation = self.arrays["origins"][
                    slice(*self.arrays["origin_spans"][row])
                ].tobytes()
            details["origin"] = Origin(suffix, notation, place, tuple(voices))
        if (polyphony := details.pop("polyphony", None)) and self.textures:
            details["polyphony"] = self._polyphony(row, notation, *polyphony)
        notes = slice(self.offsets[row], self.offsets[row + 1])
        _check_signs(details, notes.stop - notes.start)
        return Melody(
            self.ids[row],
            self.pitch[notes],
            self.onset[notes],
            self.durations[notes],
            self.titles[row],
            has_rhythm=bool(self.has_rhythm[row]),
            source=source,
            **details,
        )

    def _polyphony(
        self, row: int, notation: bytes, numbers: list[int], names: list[str], belongs_to: str
    ) -> Polyphony:
        def stored(prefix: str, turn: int = 0) -> Melody:
            segment, first = self._inner[prefix]
            return segment._stored(first[row] + turn, None, notation)

        voices = {number: stored(VOICES, turn) for turn, number in enumerate(numbers)}
        textures, first = self._inner[TEXTURES]
        voice_of = textures.voice_of[slice(*textures.offsets[first[row] :][:2])]
        _expect(voice_of.max() < len(names) and all(type(name) is str for name in names))
        return Polyphony(voices, stored(TEXTURES), voice_of.copy(), tuple(names), belongs_to)


def _expect(is_so: bool) -> None:
    if not is_so:
        raise ValueError("a melody's details are not as they are written")


def _are_counts(*values: object) -> bool:
    return all(type(value) is int and 0 <= value < 2**31 for value in values)


def _check_signs(details: dict[str, Any], notes: int) -> None:
    """That keys, metres, bars and spellings can be counted with."""
    runs = details.get("bars", ())
    for key in filter(None, [details.get("key"), *(run.key for run in runs)]):
        _expect(_are_counts(abs(key.fifths)) and type(key.mode) is str)
    for metre in filter(None, [details.get("metre"), *(run.metre for run in runs)]):
        _expect(len(metre) == 2 and min(metre) > 0)
    _expect(all(run.length > 0 and isfinite(run.time + run.number) for run in runs))
    _expect("spelling" not in details or len(details["spelling"]) == notes)


def nested_arrays(arrays: Arrays, prefix: str) -> Arrays:
    """The arrays of a segment's voices or textures; empty if it has none."""
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def _origins(melodies: Sequence[Melody]) -> dict[str, np.ndarray]:
    """The melodies' notation, end to end; once for those that share it."""
    spans: dict[bytes, tuple[int, int]] = {b"": (0, 0)}
    size, files = 0, [melody.origin.data if melody.origin else b"" for melody in melodies]
    for data in files:
        if data not in spans:
            spans[data] = size, size + len(data)
            size += len(data)
    return {
        "origins": np.frombuffer(b"".join(spans), np.uint8),
        "origin_spans": np.array([spans[data] for data in files if size], np.int64).reshape(-1, 2),
    }


def _shortest(run: BarRun) -> tuple[Any, ...]:
    """The run without the defaults at its end."""
    return run if run.delay else run[:5] if run.metre or run.key else run[:3]


def _details(melody: Melody) -> str:
    spelling, origin, rest = melody.spelling, melody.origin, melody.polyphony
    details = {
        "metadata": {str(name): str(value) for name, value in melody.metadata.items()} or None,
        "key": melody.key,
        "metre": melody.metre,
        "pickup": melody.pickup,
        "spelling": None if spelling is None else (spelling + ord("M")).tobytes().decode(),
        "voice": melody.voice or None,
        "has_pitch": None if melody.has_pitch else False,
        "bars": list(map(_shortest, melody.bars)) or None,
        "voice_name": melody.voice_name or None,
        "polyphony": rest and (list(rest.voices), rest.names, rest.belongs_to),
        "origin": origin and (origin.suffix, origin.place, origin.voices),
    }
    given = {name: value for name, value in details.items() if value is not None}
    return json.dumps(given, separators=(",", ":"), default=np.generic.item) if given else ""


def segment_arrays(melodies: Sequence[Melody]) -> dict[str, np.ndarray]:
    """What a `Segment` of these melodies is made from."""
    arrays = _columns(melodies) | _origins(melodies)
    rests = [melody.polyphony for melody in melodies]
    voices = [list(rest.voices.values()) if rest else [] for rest in rests]
    textures = [[rest.texture] if rest else [] for rest in rests]
    for prefix, groups in ((VOICES, voices), (TEXTURES, textures)):
        if inner := [line for group in groups for line in group]:
            columns = _columns(inner) | {"first": offsets_of(list(map(len, groups)))}
            arrays |= {prefix + name: column for name, column in columns.items()}
    if any(rests):
        arrays[f"{TEXTURES}voice_of"] = np.concatenate([rest.voice_of for rest in rests if rest])
    return arrays


def _columns(melodies: Sequence[Melody]) -> dict[str, np.ndarray]:
    return {
        **note_arrays(melodies),
        **Texts.arrays("id", (melody.id for melody in melodies)),
        **Texts.arrays("title", (melody.title for melody in melodies)),
        **Texts.arrays("details", map(_details, melodies)),
    }


def in_groups(melodies: Iterable[Melody]) -> Iterator[list[Melody]]:
    """Cut a stream of melodies into groups that fit a segment, each sorted by id."""
    group: list[Melody] = []
    notes = quarters = 0
    for melody in melodies:
        group.append(melody)
        rest = melody.polyphony
        notes += len(rest.texture if rest else melody)
        quarters += (melody.onset[-1] + melody.duration[-1]) * len(melody.lines)
        if len(group) == FULL_MELODIES or notes >= FULL_NOTES or quarters >= FULL_QUARTERS:
            yield sorted(group, key=lambda melody: melody.id)
            group, notes, quarters = [], 0, 0
    if group:
        yield sorted(group, key=lambda melody: melody.id)
