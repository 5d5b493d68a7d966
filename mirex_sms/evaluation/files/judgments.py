"""Reading judgments: TREC qrels, ordered groups, tables of grades, and pools."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files import trec
from mirex_sms.evaluation.files.nested import nested_numbers, parse_json
from mirex_sms.evaluation.grades import Grade, parse_grade
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.ids import typed_id, unquote
from mirex_sms.notices import report
from mirex_sms.tables import (
    ID_NAMES,
    QUERY_NAMES,
    Records,
    Rows,
    at_line,
    number,
    read_text,
    split_rows,
    table_in,
)

_VALUES = {
    "broad": ("broad",),
    "fine": ("fine",),
    "relevance": ("relevance", "relevant", "rel", "grade"),
    "group": ("group",),
}
_COLUMNS = {
    "query": (*QUERY_NAMES, "q_id"),
    "id": (*ID_NAMES, "corpus-id"),
    "grader": ("grader", "judge", "assessor", "rater"),
    **_VALUES,
}
_BEIR = {
    "query": _COLUMNS["query"],
    "id": _COLUMNS["id"],
    "relevance": ("score",),
    "rank": ("rank",),
}
_ITERATION = re.compile(r"Q?[0-9]{1,2}([.,][0-9])?", re.IGNORECASE)

_Line = tuple[int, str, str, str]
"""A line's number, query, id and value."""


def is_pool(path: str | Path) -> bool:
    """Whether the file is an SQLite database, as pools are."""
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_judgments(path: str | Path) -> Judgments:
    """TREC's, BEIR's or nested qrels, ordered groups, a table of grades, or a pool.

    Args:
        path: The file, which may be gzipped. Its content shows which layout it has.
    """
    if is_pool(path):
        from mirex_sms.evaluation.grading.pooling import pool_judgments

        return pool_judgments(path)
    text = read_text(path)
    judgments = _from_json(path, text) if text.lstrip()[:1] == "{" else _from_text(path, text)
    if not judgments.queries:
        raise InputError(f"{path}: has no judgments")
    return judgments


def _from_json(path: str | Path, text: str) -> Judgments:
    groups = parse_json(path, text)
    if any(type(value) is dict for value in groups.values()):
        return Judgments.from_relevance(nested_numbers(path, groups, "relevance"))
    try:
        for ordered in groups.values():
            if not (type(ordered) is list and all(type(group) is list for group in ordered)):
                raise InputError('write ordered groups as {"query": [["best", …], ["next", …]]}')
            ordered[:] = [list(map(str, group)) for group in ordered]
        return Judgments.from_groups(groups)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _is_header(found: Set[str], _: list[str]) -> bool:
    return found >= {"query", "id"} and not found.isdisjoint(_VALUES)


def _is_beir_header(found: Set[str], _: list[str]) -> bool:
    """Beside a rank, a score is a run's."""
    return found == {"query", "id", "relevance"}


def _from_text(path: str | Path, text: str) -> Judgments:
    if table := table_in(text, path, _COLUMNS, _is_header):
        return _from_table(path, table.records())
    if table := table_in(text, path, _BEIR, _is_beir_header):
        judgments = _from_table(path, records := table.records())
        if any((number(record["relevance"]) or 0) % 1 for _, record in records):
            raise InputError(
                f"{path}: has fractions, as a run's scores; head judgments 'relevance'"
            )
        return judgments
    if relevance := trec.plain_qrels(text):
        return Judgments.from_relevance(relevance)
    lines = enumerate(map(str.split, text.splitlines()), 1)
    rows = [(n, words) for n, words in lines if words]
    if not all(len(words) == 4 and words[1].isalnum() for _, words in rows):
        cells = ((n, list(filter(None, row))) for n, row in split_rows(text, path))
        split = [(n, row if len(row) == 4 else " ".join(row).split()) for n, row in cells]
        rows = max(rows, split, key=lambda rows: sum(_has_four(row) for _, row in rows))
    return _from_four_columns(path, rows)


def _has_four(cells: list[str]) -> bool:
    return len(cells) == 4 and number(cells[3]) is not None


def _from_four_columns(path: str | Path, rows: Rows) -> Judgments:
    """`query 0 id relevance`, or Urbano's `list query id group`, under any title or comments."""
    data = [row for _, row in rows if _has_four(row)]
    if not data:
        raise InputError(
            f"{path}: neither qrels (query 0 id relevance), JSON nor a table whose header has "
            "query, id and one of group, broad, fine and relevance"
        )
    firsts = {row[0] for row in data if _ITERATION.fullmatch(row[1])} or {row[0] for row in data}
    start = next(n for n, (_, row) in enumerate(rows) if row[0] in firsts or row[1:2] == ["0"])
    report(path, "lines above the judgments, left out", [n for n, _ in rows[:start]])
    rows = [(n, cells) for n, cells in rows[start:] if cells[0][0] != "#" or _has_four(cells)]
    for n, cells in rows:
        if len(cells) != 4:
            raise InputError(f"{path}, line {n}: needs four fields: query 0 id relevance")
    if all(map(_ITERATION.fullmatch, {cells[1] for _, cells in rows})):
        lines = ((n, unquote(query), unquote(id), value) for n, (query, _, id, value) in rows)
        return Judgments.from_relevance(_numbers(path, lines, "relevance"))
    if len({cells[0] for _, cells in rows}) == 1 and number(rows[0][1][2]) is None:
        return _from_groups(path, ((n, query, id, group) for n, (_, query, id, group) in rows))
    raise InputError(f"{path}: not qrels (query 0 id relevance); add a header to name its columns")


def _from_table(path: str | Path, records: Records) -> Judgments:
    for line, record in records:
        if not (record["query"] and record["id"]):
            raise InputError(f"{path}, line {line}: needs both a query and an id")
    given = [kind for kind in _VALUES if any(record.get(kind) for _, record in records)]
    blank = [line for line, record in records if not any(map(record.get, given))]
    report(path, "lines without a judgment, left out", blank)
    records = [(line, record) for line, record in records if any(map(record.get, given))]
    if not given or "broad" in given or (given[0] == "fine" and "relevance" not in given):
        return Judgments.from_grades(_grades(path, records))
    kind = "relevance" if "relevance" in given else "group"
    lines = [(line, record["query"], record["id"], record[kind]) for line, record in records]
    if kind == "group":
        return _from_groups(path, lines)
    # Beside graders or fine grades, or in words, "relevance" is a broad grade.
    in_words = all(number(value) is None for *_, value in lines)
    if "grader" in records[0][1] or "fine" in given or in_words:
        as_broad = [(line, {**record, "broad": record["relevance"]}) for line, record in records]
        return Judgments.from_grades(_grades(path, as_broad))
    return Judgments.from_relevance(_numbers(path, lines, "relevance"))


def _grades(path: str | Path, records: Records) -> Iterator[tuple[str, str, Grade]]:
    """Where no column names the graders, each row of a pair is another grader's."""
    seen: dict[tuple[str, ...], Grade] = {}
    repeated = []
    for line, record in records:
        query, id = typed_id(record["query"]), typed_id(record["id"])
        key = query, id, record.get("grader", "").lower()
        with at_line(path, line):
            grade = parse_grade(record.get("broad"), record.get("fine"))
            if key in seen:
                repeated.append(line)
            if key in seen and key[2]:
                if seen[key] != grade:
                    raise InputError(f"a second, different grade by {record['grader']} for {id}")
                continue
        seen[key] = grade
        yield query, id, grade
    named = bool(records) and "grader" in records[0][1]
    report(path, "repeated lines" if named else "pairs graded again, averaged, on lines", repeated)


def _numbers(path: str | Path, lines: Iterable[_Line], what: str) -> dict[str, dict[str, float]]:
    values: dict[str, dict[str, float]] = defaultdict(dict)
    repeated = []
    for line, query, id, text in lines:
        of_query, id, value = values[typed_id(query)], typed_id(id), number(text)
        if value is None or (what == "group" and value < 0):
            wanted = "a number from 0" if what == "group" else "a number"
            raise InputError(f"{path}, line {line}: the {what} must be {wanted}, not {text!r}")
        if id in of_query:
            repeated.append(line)
        if of_query.setdefault(id, value) != value:
            raise InputError(f"{path}, line {line}: a second, different {what} for {id}")
    report(path, "repeated lines", repeated)
    return dict(values)


def _from_groups(path: str | Path, lines: Iterable[_Line]) -> Judgments:
    """Group 1 is the best, and group 0 is not relevant."""
    groups, irrelevant = {}, {}
    for query, numbers in _numbers(path, lines, "group").items():
        members = defaultdict(list)
        for id, group in numbers.items():
            members[group].append(id)
        irrelevant[query] = members.pop(0, [])
        groups[query] = [members[group] for group in sorted(members)]
    return Judgments.from_groups(groups, irrelevant)
