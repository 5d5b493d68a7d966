"""Many melodies as flat arrays: the form in which measures see candidates."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from mirex_sms.melody import Melody

Arrays = Mapping[str, np.ndarray]


class Column(Protocol):
    """An array, or what gives the items of one for a slice or an array of indices."""

    def __getitem__(self, notes: Any, /) -> np.ndarray: ...


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of the pieces starts when they are laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The `lengths` numbers from each of `starts` on, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def gather(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the pieces `rows`, and their offsets once they are laid end to end."""
    lengths = offsets[rows + 1] - offsets[rows]
    return ranges(offsets[rows], lengths), offsets_of(lengths)


def frozen(arrays: Arrays) -> dict[str, np.ndarray]:
    """Read-only contiguous views.

    Numba compiles a kernel anew for read-only arrays, and memory-mapped ones are read-only.
    Making all of them so lets one compilation serve both `search` and `compare`.
    """
    views = {name: np.ascontiguousarray(array).view() for name, array in arrays.items()}
    for view in views.values():
        view.flags.writeable = False
    return views


_NO_VOICES = frozen({"": np.zeros(0, np.uint16)})[""]


def note_arrays(melodies: Sequence[Melody]) -> dict[str, np.ndarray]:
    """What a `Batch` of one or more melodies is made from."""
    return {
        "offsets": offsets_of([len(m) for m in melodies]),
        "pitch": np.concatenate([m.pitch for m in melodies]).astype(np.uint8),
        "onset": np.concatenate([m.onset for m in melodies]),
        "duration": np.concatenate([m.duration for m in melodies]),
        "has_rhythm": np.array([m.has_rhythm for m in melodies], np.bool_),
    }


class Nested(NamedTuple):
    """A batch whose rows `first[row]` up to `first[row + 1]` belong to a row of another."""

    batch: "Batch"
    first: np.ndarray

    def best(self, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Given a value for each of `rows_of(rows)`, the first highest for each of `rows`.

        Gives the indices of those of `rows` that have any, and of their highest values.
        """
        counts = self.first[rows + 1] - self.first[rows]
        having = np.flatnonzero(counts)
        owner = np.repeat(np.arange(len(rows)), counts)
        return having, np.lexsort((-values, owner))[offsets_of(counts)[having]]

    def has(self, rows: np.ndarray) -> np.ndarray:
        """A mask of those rows of the other batch that have any here."""
        return self.first[rows + 1] > self.first[rows]

    def rows_of(self, rows: np.ndarray) -> np.ndarray:
        """The rows here that belong to those of the other batch."""
        return gather(self.first, rows)[0]


class Batch:
    """Melodies end to end. Melody `row` owns notes `offsets[row]` up to `offsets[row + 1]`."""

    other_voices: Nested | None = None
    """The top lines of the polyphonic pieces' other voices, if there are any."""
    textures: Nested | None = None
    """Every note of each polyphonic piece, by onset and then upward, if there is one."""

    def __init__(
        self,
        arrays: Arrays,
        melody: Callable[[int], Melody],
        parts: Mapping[str, Arrays] | None = None,
        durations: Column | None = None,
    ) -> None:
        arrays = frozen(arrays)
        self.offsets = arrays["offsets"]  # int64
        self.pitch = arrays["pitch"]  # uint8
        self.onset = arrays["onset"]  # float64
        self.durations: Column = durations or arrays["duration"]
        """Gives some notes of `duration` without making all of it."""
        self.has_rhythm = arrays["has_rhythm"]  # bool, one a melody
        self.voice_of = arrays.get("voice_of", _NO_VOICES)
        """In `textures`, each note's `Polyphony.voice_of`; else empty."""
        self.melody = melody
        """Gives the whole melody of a row, with its id, key, metre and metadata."""
        self._parts = dict(parts or {})
        self._building = threading.RLock()

    @cached_property
    def duration(self) -> np.ndarray:
        """float64. An index keeps it coded, since the default search does not read it."""
        return frozen({"": self.durations[:]})[""]

    @staticmethod
    def of(melodies: Iterable[Melody], **more: np.ndarray) -> "Batch":
        """One or more melodies."""
        melodies = list(melodies)
        batch = Batch(note_arrays(melodies) | more, melodies.__getitem__)
        if voices := [melody.polyphony.voice_of for melody in melodies if melody.polyphony]:
            batch.other_voices = _nested([list(map(m.line, m.lines[1:])) for m in melodies])
            textures = [[m.line("merged")] if m.polyphony else [] for m in melodies]
            batch.textures = _nested(textures, voice_of=np.concatenate(voices))
        return batch

    @staticmethod
    @lru_cache(maxsize=32)
    def alone(melody: Melody) -> "Batch":
        """One melody, remembered for a while: a query is prepared once for all its scans."""
        return Batch.of([replace(melody, polyphony=None) if melody.polyphony else melody])

    def __len__(self) -> int:
        return len(self.has_rhythm)

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        """The numbers of notes of some rows."""
        return self.offsets[rows + 1] - self.offsets[rows]

    def take(self, rows: np.ndarray) -> "Batch":
        """A copy of some rows, whose parts are built anew and never stored."""
        if self.textures:
            return Batch.of(map(self.melody, rows))
        places, offsets = gather(self.offsets, rows)
        columns: dict[str, Column] = {
            "pitch": self.pitch,
            "onset": self.onset,
            "duration": self.durations,
        }
        notes = {name: column[places] for name, column in columns.items()}
        arrays = {**notes, "offsets": offsets, "has_rhythm": self.has_rhythm[rows]}
        return Batch(arrays, lambda row: self.melody(rows[row]))

    def part(self, key: str, build: Callable[["Batch"], Arrays]) -> Arrays:
        """Read-only arrays that `build` derives from these melodies, built once for each `key`.

        A batch that belongs to an index keeps them on disk. `key` must name every parameter
        that `build` depends on. No score may depend on which melodies share a batch.
        """
        if key not in self._parts:
            with self._building:
                if key not in self._parts:
                    self._parts[key] = self._make_part(key, build)
        return self._parts[key]

    def _make_part(self, key: str, build: Callable[["Batch"], Arrays]) -> Arrays:
        return frozen(build(self))


def _nested(groups: list[list[Melody]], **more: np.ndarray) -> Nested | None:
    melodies = [melody for group in groups for melody in group]
    return (
        Nested(Batch.of(melodies, **more), offsets_of(list(map(len, groups)))) if melodies else None
    )
