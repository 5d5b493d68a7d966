"""A packed collection: any number of melodies in one versioned file.

It is a run of bundles: `{"format": 2}` as JSON, the segments, and one that holds only `order`,
the segments' rows (laid end to end) in id order. The segments of format 1 lack some columns,
and have none that is coded.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mirex_sms.batch import Arrays
from mirex_sms.errors import InputError
from mirex_sms.files import replacing
from mirex_sms.formats import as_melodies
from mirex_sms.index import bundle
from mirex_sms.index.bundle import Texts
from mirex_sms.index.cache import Cache
from mirex_sms.index.coding import coded, decoded
from mirex_sms.index.listing import Listing
from mirex_sms.index.manifest import in_id_order, make_manifest
from mirex_sms.index.segment import TEXTURES, VOICES, in_groups, nested_arrays, segment_arrays
from mirex_sms.melody import MAX_QUARTERS, Melody

FORMAT = 2
SUFFIX = ".sms"
_TIMES = "onset", "duration"
_NEEDED = {
    *("offsets", "pitch", "onset", "duration", "has_rhythm"),
    *("id", "id_offsets", "title", "title_offsets", "details", "details_offsets"),
}


def is_packed(path: Path) -> bool:
    """Whether a file is meant as a packed collection, by its name or its first bytes."""
    return path.is_file() and (path.suffix.lower() == SUFFIX or _magic(path) == bundle.MAGIC)


def _magic(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(len(bundle.MAGIC))


def write_collection(path: str | Path, melodies: Iterable[Melody]) -> int:
    """Write melodies with distinct ids, in any order, as one file. Returns how many there were.

    Only one segment's worth is held in memory. An earlier packed collection at `path` is replaced
    once the new one is whole; any other file there is refused.

    Args:
        path: The file to write.
        melodies: Any iterable. Numbers in ids, titles and metadata become text, and None counts as
            blank.

    Examples:
        >>> write_collection("catalogue.sms", (tune for tune in tunes if len(tune) > 40))
    """
    path = Path(path)
    if path.exists() and not (path.is_file() and _magic(path) in (bundle.MAGIC, b"")):
        raise InputError(f"{path}: exists and is not a packed collection, so it is not replaced")
    with replacing(path) as aside, open(aside, "w+b") as file:
        bundle.write({"about": bundle.from_json({"format": FORMAT})}, file)
        starts = []
        for group in in_groups(map(_with_text, as_melodies(melodies))):
            starts.append(file.tell())
            bundle.write(coded(segment_arrays(group), *_TIMES), file)
        if not starts:
            raise InputError(f"{path}: there are no melodies to write")
        file.flush()
        data = bundle.map_file(file)
        ids = [Texts(bundle.read(data[start:]), "id") for start in starts]
        order = np.fromiter(_distinct_rows(path, ids), "<i4")
        bundle.write({"order": order}, file)
    return len(order)


def _with_text(melody: Melody) -> Melody:
    """A database gives numbers for ids, and None for what it does not know."""
    if type(melody.id) is type(melody.title) is str and None not in melody.metadata.values():
        return melody
    id, title = ("" if value is None else str(value) for value in (melody.id, melody.title))
    known = {name: value for name, value in melody.metadata.items() if value is not None}
    return replace(melody, id=id, title=title, metadata=known)


def _distinct_rows(path: Path, ids: list[Texts]) -> Iterator[int]:
    previous = ""
    for id, row in in_id_order(ids):
        if id == previous:
            cause = f"two melodies have the id {id!r}" if id else "a melody has no id"
            raise InputError(f"{path}: {cause}")
        previous = id
        yield row


def unpack(
    path: Path, about: dict[str, Any], listing: Listing, cache: Cache
) -> tuple[Arrays, list[Arrays]]:
    """Check the whole file, and copy its segments into the index. Gives the manifest, and them.

    The file is never mapped, so whatever is done to it later leaves an open collection as it is.
    """
    try:
        with open(path, "rb") as file:
            before = os.fstat(file.fileno())
            segments, order = _copy_segments(path, bundle.load_each(file), cache)
            after = os.fstat(file.fileno())
        if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
            raise bundle.DamagedError("it is still being written")
        sizes = [(name, len(arrays["has_rhythm"])) for name, arrays in segments]
        if not np.array_equal(np.sort(order), np.arange(sum(size for _, size in sizes))):
            raise bundle.DamagedError("its melodies do not add up")
    except bundle.DamagedError as error:
        raise InputError(f"{path}: not a whole packed collection: {error}") from None
    manifest = make_manifest(about, listing, sizes, order, np.zeros(len(order)))
    return manifest, [arrays for _, arrays in segments]


def _copy_segments(
    path: Path, bundles: Iterator[dict[str, np.ndarray]], cache: Cache
) -> tuple[list[tuple[str, Arrays]], np.ndarray]:
    """The segments with their names, as the cache has them, and the order of their rows."""
    segments: list[tuple[str, Arrays]] = []
    for number, arrays in enumerate(bundles):
        if number == 0:
            if (version := _format(arrays)) not in range(1, FORMAT + 1):
                raise InputError(
                    f"{path}: is in format {version}; this mirex-sms reads 1 to {FORMAT}"
                )
        elif "order" in arrays:
            return segments, arrays["order"]
        else:
            _check_segment(plain := decoded(arrays, *_TIMES))
            arrays = coded(plain, "duration")  # searches read the onsets where they lie
            name = bundle.digest(arrays)
            found = cache.find(name)
            segments.append((name, bundle.read(found) if found else cache.put(name, arrays)))
    raise bundle.DamagedError("it is cut short")


def _format(arrays: Arrays) -> object:
    try:
        return bundle.to_json(arrays["about"])["format"]
    except (LookupError, TypeError, ValueError):
        raise bundle.DamagedError("it does not name its format") from None


def _check_segment(arrays: Arrays) -> None:
    """Kernels do not check bounds, so a file from elsewhere must be shown to be in order."""
    _check_notes(arrays)
    for prefix in (VOICES, TEXTURES):
        if nested := nested_arrays(arrays, prefix):
            _check_notes(nested)
            first = nested.get("first", np.zeros(0))
            if not (
                (first.dtype, first.shape) == (np.int64, arrays["offsets"].shape)
                and (first[0], first[-1]) == (0, len(nested["has_rhythm"]))
                and np.diff(first).min() >= 0
            ):
                raise bundle.DamagedError("a segment's voices are out of order")


def _check_notes(arrays: Arrays) -> None:
    model = segment_arrays([Melody.from_pitches([60])])
    for name in _NEEDED:
        if name not in arrays or (arrays[name].dtype, arrays[name].ndim) != (model[name].dtype, 1):
            raise bundle.DamagedError("a segment is incomplete")
    offsets, pitch, onset, duration = (arrays[n] for n in ("offsets", "pitch", "onset", "duration"))
    if not (
        len(offsets) == len(arrays["has_rhythm"]) + 1 > 1
        and offsets[0] == 0
        and offsets[-1] == len(pitch) == len(onset) == len(duration)
        and np.diff(offsets).min() > 0
        and pitch.max() <= 127
        and onset.min() >= 0
        and duration.min() > 0
        and (onset + duration).max() <= MAX_QUARTERS
        and np.isin(np.flatnonzero(np.diff(onset) < 0) + 1, offsets).all()
    ):
        raise bundle.DamagedError("a segment's notes are out of order")
    for name in ("id", "title", "details"):
        if not _are_texts(arrays[name], arrays[f"{name}_offsets"], len(offsets) - 1):
            raise bundle.DamagedError(f"a segment's column {name!r} is not text")


def _are_texts(data: np.ndarray, offsets: np.ndarray, count: int) -> bool:
    try:
        str(data.data, "utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return False
    return bool(
        len(offsets) == count + 1
        and (offsets[0], offsets[-1]) == (0, len(data))
        and np.diff(offsets).min() >= 0
        and (data[offsets[offsets < len(data)]] >> 6 != 0b10).all()  # none starts within a letter
    )
