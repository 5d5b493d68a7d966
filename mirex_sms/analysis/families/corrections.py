"""A user's table of pairs that are the `same` or `different`: reading it, and adding to it."""

import csv
import io
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.files import replacing
from mirex_sms.formats.text import decode
from mirex_sms.ids import fold, typed_id
from mirex_sms.tables import find_table, guarded, read_text, separator_of, split_rows

RELATIONS = ("same", "different")
_COLUMNS = {"a": ("a",), "b": ("b",), "relation": ("relation",)}
_COMMENT = re.compile(r'(?m)(?:^|(?<=\r))[ \t]*#[# ][^"\r\n]*(?=[\r\n]|\Z)')
_LINE_END = re.compile(r"\r\n?|\n")
_TRIES = 5


class Correction(NamedTuple):
    line: int
    a: str
    b: str
    relation: str
    """One of `RELATIONS`, or empty for a pair that is not decided."""


class Corrections(NamedTuple):
    """The rows of a table with the columns `a`, `b` and `relation`, among any others."""

    path: Path
    rows: list[Correction]
    columns: dict[str, int]
    width: int
    separator: str

    @staticmethod
    def read(path: str | Path) -> "Corrections":
        return Corrections.parse(read_text(path), Path(path))

    @staticmethod
    def parse(text: str, path: Path) -> "Corrections":
        text = _COMMENT.sub("", text)
        rows = [row for row in split_rows(text, path) if not _is_comment(row[1])]
        table = find_table(path, rows, _COLUMNS, lambda found, _: len(found) == len(_COLUMNS))
        if table is None:
            relations = [_plain("".join(cells[2:3])) for _, cells in rows]
            if rows and next(filter(None, relations), "") not in RELATIONS:
                cause = "no header row with the columns a, b and relation (same or different)"
                raise InputError(f"{path}: {cause}")
            header = [*_COLUMNS, *[""] * max((len(cells) - 3 for _, cells in rows), default=0)]
            table = find_table(path, [(0, header), *rows], _COLUMNS, lambda *_: True)
            assert table is not None
        corrections = []
        for line, cells in table.records():
            a, b, relation = typed_id(cells["a"]), typed_id(cells["b"]), _plain(cells["relation"])
            if relation not in ("", *RELATIONS):
                cause = f"the relation must be same or different, not {cells['relation']!r}"
                raise InputError(f"{path}, line {line}: {cause}")
            if relation and not (a and b):
                raise InputError(f"{path}, line {line}: needs a melody under both a and b")
            if a and b:
                corrections.append(Correction(line, a, b, relation))
        separator = separator_of(text) if rows or text.lower().startswith("sep=") else ","
        return Corrections(path, corrections, table.columns, len(table.header), separator)


def _plain(relation: str) -> str:
    return fold(relation).rstrip(".")


def _is_comment(cells: list[str]) -> bool:
    """A file's name may start with # too, but then its row has a relation."""
    has_relation = any(_plain(cell) in RELATIONS for cell in cells)
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not has_relation)


def record(
    path: Path,
    decision: tuple[str, str, str],
    id_of: Callable[[str], str],
    check: Callable[[Corrections], object],
) -> None:
    """Put (a, b, relation) on the disk: in the rows of that pair, or else in a new last one.

    All other bytes of the file stay as they are at this moment. `id_of` says what a name in the
    table means, and `check` may refuse the table that would result.
    """
    for _ in range(_TRIES):
        before = _contents(path)
        after = _revised(path, before, decision, id_of)
        check(Corrections.parse(decode(after), path))
        with suppress(_Overtaken):
            with replacing(path) as aside, open(aside, "wb") as file:
                file.write(after)
                file.flush()
                os.fsync(file.fileno())
                if _contents(path) != before:
                    raise _Overtaken
            return _sync(path.resolve().parent)
    raise InputError(f"{path}: another program keeps changing it; try again")


class _Overtaken(Exception):
    """Someone has saved the file since it was read."""


def _contents(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _sync(folder: Path) -> None:
    """A file's new name is on the disk only once its folder is. Windows cannot open one."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _encoding(path: Path, data: bytes) -> str:
    """The one that `decode` takes it to be in. These keep a byte order mark as a letter."""
    text = decode(data)
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251"):
        with suppress(UnicodeError):
            if data.decode(encoding).removeprefix("\ufeff") == text:
                return encoding
    raise InputError(f"{path}: is not all in one encoding; save it as UTF-8")


def _revised(
    path: Path, data: bytes, decision: tuple[str, str, str], id_of: Callable[[str], str]
) -> bytes:
    encoding = _encoding(path, data)
    whole = data.decode(encoding)
    text = whole.removeprefix("\ufeff")
    newline = next(iter(_LINE_END.findall(text)), "\n")
    table, lines = Corrections.parse(text, path), io.StringIO(text, newline="").readlines()

    def written(cells: list[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=table.separator, lineterminator="\r\n").writerow(cells)
        return line.getvalue().removesuffix("\r\n") + newline

    a, b, relation = decision
    earlier = [row for row in table.rows if {id_of(row.a), id_of(row.b)} == {a, b}]
    for row in reversed(earlier):
        reader = csv.reader(lines[row.line - 1 :], delimiter=table.separator, skipinitialspace=True)
        cells = next(reader)
        cells += [""] * (table.width - len(cells))
        cells[table.columns["relation"]] = relation
        lines[row.line - 1 : row.line - 1 + reader.line_num] = [written(cells)]
    if relation and not earlier:
        if lines and not lines[-1].endswith(("\r", "\n")):
            lines.append(newline)
        if all(_is_comment(cells) for _, cells in split_rows(text, path)):
            lines.append(written(list(_COLUMNS)))
        cells = [""] * table.width
        for column, value in zip(_COLUMNS, decision, strict=True):
            cells[table.columns[column]] = str(guarded(value))
        lines.append(written(cells))
    text = whole.removesuffix(text) + "".join(lines)
    with suppress(UnicodeError):
        if decode(revised := text.encode(encoding)) == text.removeprefix("\ufeff"):
            return revised
    raise InputError(f"{path}: its encoding cannot hold {a} and {b}; save it as UTF-8")
