"""Names for families, which stay when the collection grows.

A family is named after its most central member. Additions can move the centre, so the melodies that
have given a name are remembered, and a family that has one of them goes on being named after it.
"""

import json
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from mirex_sms.analysis.families.sources import Sources
from mirex_sms.atomic import written_whole
from mirex_sms.errors import InputError
from mirex_sms.ids import typed_id
from mirex_sms.measures import Measure
from mirex_sms.notices import log
from mirex_sms.tables import find_table, read_rows

Namesakes = dict[int, tuple[str, int, str]]
"""By position: the name that a melody gave, the most members that had it, and its title then."""


def family_names(
    sources: Sources,
    measure: Measure,
    family: np.ndarray,
    centrality: np.ndarray,
    earlier: Path | None,
) -> list[str]:
    """Each family's name, by its number. Those of an `earlier` table of families come first."""
    titles = sources.titles
    remembered = _recall(sources, measure)
    namesakes = {p: known for p, known in remembered.items() if known[2] == titles[p]}
    if earlier:
        published = _published(sources, earlier, family, centrality)
        taken = {name for name, _, _ in published.values()}
        settled = {int(family[position]) for position in published}
        namesakes = published | {
            position: known
            for position, known in namesakes.items()
            if known[0] not in taken and family[position] not in settled
        }
    numbers, sizes = family.tolist(), np.bincount(family).tolist()
    chosen: dict[int, int] = {}
    for position in sorted(namesakes, key=lambda position: (-namesakes[position][1], position)):
        chosen.setdefault(numbers[position], position)
    names, used = [""] * len(sizes), set()
    reserved = {name for name, _, _ in namesakes.values()}
    for position in np.lexsort((-centrality, np.array(titles, object) == "", family)).tolist():
        chosen.setdefault(numbers[position], position)
    for number, position in chosen.items():
        name, most, title = namesakes.get(position, ("", 0, titles[position]))
        if not name or name in used:
            id = sources.ids[position]
            name = title or id
            while name in used or name in reserved:
                name = f"{name} ({id})"
        used.add(name)
        names[number] = name
        namesakes[position] = name, max(most, sizes[number]), title
    if namesakes != remembered:
        _remember(sources, measure, namesakes)
    return names


def _published(
    sources: Sources, path: Path, family: np.ndarray, centrality: np.ndarray
) -> Namesakes:
    """Each name of the table, for a melody of the family that most of its bearers are in now."""
    wanted = {"id": ("id",), "name": ("name",)}
    table = find_table(path, read_rows(path), wanted, lambda found, _: len(found) == 2)
    if table is None:
        raise InputError(f"{path}: no header row with the columns id and name")
    bearers: dict[str, list[int]] = {}
    for _, row in table.records():
        if row["name"] and len(ids := sources.matches(typed_id(row["id"]))) == 1:
            bearers.setdefault(row["name"], []).append(sources.index(ids[0]))
    if not bearers:
        raise InputError(f"{path}: names no melody of {sources}; ids are like {sources.id(0)}")
    namesakes = {}
    for name, positions in bearers.items():
        ((number, size),) = Counter(family[positions].tolist()).most_common(1)
        position = max((p for p in positions if family[p] == number), key=centrality.__getitem__)
        namesakes[position] = name, size, sources.titles[position]
    return namesakes


def _files(sources: Sources, measure: Measure) -> list[Path | None]:
    """Where each collection's namesakes are: beside its index, but not rebuilt with it."""
    name = f"{zlib.crc32(ascii(str(measure)).encode()):08x}.json"
    folders = (tunes.index_folder for tunes in sources.collections)
    return [folder and folder / "family-names" / name for folder in folders]


def _recall(sources: Sources, measure: Measure) -> Namesakes:
    namesakes = {}
    files = _files(sources, measure)
    for tunes, start, path in zip(
        sources.collections, sources.starts.tolist(), files, strict=False
    ):
        with suppress(OSError, ValueError):
            stored = json.loads(path.read_bytes()) if path else {}
            for position, id in enumerate(tunes.ids, start):
                if id in stored:
                    name, most, title = stored[id]
                    namesakes[position] = name, most, title
    return namesakes


def _remember(sources: Sources, measure: Measure, namesakes: Namesakes) -> None:
    files = _files(sources, measure)
    for tunes, start, path in zip(
        sources.collections, sources.starts.tolist(), files, strict=False
    ):
        stored = {id: namesakes[p] for p, id in enumerate(tunes.ids, start) if p in namesakes}
        try:
            if path:
                path.parent.mkdir(exist_ok=True)
                with written_whole(path) as aside:
                    aside.write_text(json.dumps(stored))
        except OSError as error:
            log.warning("The families' names are not remembered (%s: %s).", path, error.strerror)
