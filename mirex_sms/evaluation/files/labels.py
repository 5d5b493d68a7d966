"""Tables that give each melody a label: its tune family, its composer, its genre."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from pathlib import Path
from unicodedata import normalize

from mirex_sms.errors import InputError
from mirex_sms.ids import Resolver, typed_id
from mirex_sms.notices import report
from mirex_sms.tables import HEADER_WITHIN, ID_NAMES, Rows, find_table, read_rows, read_text

_LABEL_NAMES = ("label", "family", "tune family", "class", "group", "composer", "genre", "style")
_COLUMNS = {"id": (*ID_NAMES, "query"), "label": _LABEL_NAMES}
_NO_LABEL = re.compile(r"[?–—-]*|#?N/A|n/a|NA|NaN|nan|NULL|#(?:REF|VALUE)!")
_FILE_NAME = re.compile(r".\.[A-Za-z]{3,8}(#\S+)?$")


def read_labels(path: str | Path) -> dict[str, str]:
    """Each id's label, from a table of two columns, or a wider one that names `id` and `label`.

    The label's column may also be called family, class, group, composer, genre or style. Spacing
    makes no second label; letter case does, and is reported. An id is left out if its label
    is empty, or a mark for a missing value such as `?`, `-` or `NA`.

    Args:
        path: The table, split by tabs, semicolons or commas.

    Examples:
        >>> read_labels("labels.csv")["songs.abc#4"]
    """
    rows, id_place, label_place = _layout(path, read_rows(path))
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    blank, repeated = [], []
    for line, cells in rows:
        id, label = (cells[n] if n < len(cells) else "" for n in (id_place, label_place))
        if not id or _NO_LABEL.fullmatch(label):
            blank.append(line)
            continue
        id = typed_id(id)
        label = spellings.setdefault(" ".join(normalize("NFC", label).split()), label)
        if id in labels:
            repeated.append(line)
        if labels.setdefault(id, label) != label:
            raise InputError(f"{path}, line {line}: {id} already has the label {labels[id]!r}")
    if not labels:
        raise InputError(f"{path}: has no labels; each row needs an id and a label")
    report(path, "lines without an id or a label, left out", blank)
    report(path, "lines that repeat an earlier one", repeated)
    folded = Counter(map(str.casefold, spellings))
    alike = sorted((label for label in spellings if folded[label.casefold()] > 1), key=str.casefold)
    report(path, "labels that differ only in letter case, kept apart", alike)
    return labels


def read_ids(path: str | Path) -> list[str]:
    """The ids of a file that lists one a line.

    Args:
        path: The file.
    """
    ids = [typed_id(line.strip()) for line in read_text(path).splitlines() if line.strip()]
    if not ids:
        raise InputError(f"{path}: lists no ids")
    return list(dict.fromkeys(ids))


def _layout(path: str | Path, rows: Rows) -> tuple[Rows, int, int]:
    """The rows of data, and the places of the id and the label in them."""
    data = (n for n, (_, cells) in enumerate(rows, 1) if _is_data(cells))
    within = min(next(data, HEADER_WITHIN), HEADER_WITHIN)
    if table := find_table(path, rows, _COLUMNS, _is_header, within):
        id_place = table.columns["id"]
        others = [place for place, cell in enumerate(table.header) if cell and place != id_place]
        return table.rows, id_place, table.columns.get("label", others[0])
    columns = sorted({place for _, cells in rows for place, cell in enumerate(cells) if cell})
    if len(columns) > 2:
        line = next(line for line, cells in rows if any(cells[columns[2] :]))
        raise InputError(
            f"{path}, line {line}: more than two columns; name two of them 'id' and 'label'"
        )
    if len(columns) < 2:
        raise InputError(f"{path}: needs two columns, id and label, split by tabs, ';' or ','")
    return _without_known_header(rows, *columns)


def _is_data(cells: list[str]) -> bool:
    return any(map(_FILE_NAME.search, cells)) and sum(map(bool, cells)) > 1


def _is_header(found: Set[str], cells: list[str]) -> bool:
    """It names both columns, or the ids' and one other."""
    return len(found) == 2 or ("id" in found and sum(map(bool, cells)) == 2 and not _is_data(cells))


def labels_by_id(labels: Mapping[str, str], resolver: Resolver, source: object) -> dict[str, str]:
    """The labels under the ids that their names mean. A name that means none stays as it is."""
    resolved: dict[str, str] = {}
    for name, label in labels.items():
        id, *others = resolver.matches(name) or [name]
        if others:
            raise InputError(f"{source}: {name} could be {id} or {others[0]}")
        if resolved.setdefault(id, label) != label:
            raise InputError(f"{source}: gives {id} two different labels")
    return resolved


def _without_known_header(rows: Rows, left: int, right: int) -> tuple[Rows, int, int]:
    """Where the ids are file names, they show which column is theirs and where it starts."""
    for id_place, label_place in ((left, right), (right, left)):
        named = [len(cells) > id_place and _FILE_NAME.search(cells[id_place]) for _, cells in rows]
        start = next((n for n, found in enumerate(named) if found), None)
        if start is not None and 2 * sum(map(bool, named)) >= len(rows) - start > start // 2:
            return rows[start:], id_place, label_place
    return rows, left, right
