"""A run: what one system returned for each query, and the layouts that it is read from."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files import trec
from mirex_sms.evaluation.files.nested import nested_numbers, parse_json
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.ids import typed_id, unquote, without_extension
from mirex_sms.notices import report
from mirex_sms.tables import (
    HEADER_WITHIN,
    ID_NAMES,
    QUERY_NAMES,
    find_table,
    number,
    read_text,
    table_in,
)

UNNAMED = ""
"""The query of results that do not say whose they are."""

_COLUMNS = {
    "query": (*QUERY_NAMES, "q_id"),
    "id": (*ID_NAMES, "corpus-id"),
    "rank": ("rank",),
    "score": ("score", "similarity"),
    "distance": ("distance",),
    "system": ("run", "system", "measure"),
}
_NAME_THEM = "add a header that names the columns, such as: query id rank score"
_SAMPLE = 200  # lines that show the layout
_JSON = re.compile(r'\s*(\[\s*[{\]]|\{\s*["}])')
_FROM_A_SPREADSHEET = re.compile(r'^".*"$|\.[A-Za-z]{3,8}(#[\w.~-]+)?"?[,;]')
_TABLE_FOR_PEOPLE = re.compile(r"^ *rank +score +transposition +id\b", re.MULTILINE)


@dataclass
class Run:
    """Each query's ids, best first, and their scores where they are known.

    Args:
        name: What tables call the run.
        rankings: By query, the ids.
        scores: By query, a score for each of those ids.

    Examples:
        >>> Run("mine", {"query.mid": ["a.mid", "b.mid"]})
    """

    name: str
    rankings: dict[str, list[str]] = field(default_factory=dict)
    scores: dict[str, list[float]] = field(default_factory=dict)


def read_run(path: str | Path, judgments: Judgments | None = None, query: str | None = None) -> Run:
    """A run from a file, or from a folder with a file for each query.

    It reads what `search` writes for programs, MelodyShape's output, nested JSON, and one result a
    line, gzipped or not.

    Args:
        path: The file or folder.
        judgments: Tell the query of results that name none: it is their only query, or the one that
            the file is named after.
        query: The query of results that name none, whatever the judgments.
    """
    ids, queries = (judgments.ids, judgments.queries) if judgments else ((), ())
    return read_results(Path(path), ids, queries, query)


def read_results(
    path: Path, ids: Container[str], queries: Collection[str], query: str | None = None
) -> Run:
    """`read_run`, given the ids and the queries that the run may have."""
    run = Run(path.absolute().name)
    for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
        part = parse_run(read_text(file), str(file), ids)
        if UNNAMED in part.rankings:
            _name_query(part, file, ids, queries, query)
        for id in filter(run.rankings.__contains__, part.rankings):
            raise InputError(f"{path}: two files have results for {id}; name each run by itself")
        run.rankings |= part.rankings
        run.scores |= part.scores
    return run


def read_runs(
    paths: Iterable[str | Path], judgments: Judgments | None = None, query: str | None = None
) -> list[Run]:
    """`read_run` for each path. Runs whose files share a name go by their paths.

    Args:
        paths: The files or folders.
        judgments: As for `read_run`; so too `query`.
    """
    runs = {path: read_run(path, judgments, query) for path in map(Path, paths)}
    names = [run.name for run in runs.values()]
    for path, run in runs.items():
        if names.count(run.name) > 1:
            run.name = str(path)
    return list(runs.values())


def _name_query(
    run: Run, file: Path, known: Container[str], queries: Collection[str], query: str | None
) -> None:
    ids = run.rankings.pop(UNNAMED)
    if query is None and all(q in queries and q not in known for q in ids):
        run.rankings = {query: [] for query in ids}  # MIREX lines without a single result
        return
    if query is None:
        stem = Path(file.name.removesuffix(".gz")).stem
        alike = (q for q in queries if stem in (q, without_extension(q)))
        candidates = list(queries if len(queries) == 1 else alike)
        query = candidates[0] if len(candidates) == 1 else None
    if query is None and ids[0] in queries and not run.scores:
        query = ids[0]
        report(file, "no query is named, so the first id is taken for it", [query])
    if query is None:
        raise InputError(
            f"{file}: does not name its query; name the file after it, or give --query"
        )
    if run.scores:
        run.scores = {query: run.scores[UNNAMED]}
    elif ids[0] == query and (query in ids[1:] or (queries and query not in known)):
        del ids[0]  # the query's name after all
    run.rankings[query] = ids


def parse_run(text: str, source: str, known: Container[str] = ()) -> Run:
    """The run that `text` holds. `known` ids tell a name with spaces from a list of names."""
    if "\0" in text[:10_000]:
        raise InputError(f"{source}: is not text, so it is not a run")
    if _JSON.match(text):
        if isinstance(data := parse_json(source, text), dict):
            return _from_nested(source, data)
        return _from_records(source, _json_records(source, data))
    if _TABLE_FOR_PEOPLE.search(text[:10_000]):
        raise InputError(f"{source}: is a table for people; search with --format trec instead")
    if table := table_in(text, source, _COLUMNS, _is_header):
        return _from_records(source, table.records())
    lines = text.splitlines()
    if any(map(trec.is_run_line, lines[:HEADER_WITHIN])):
        run = Run(source)
        for query, ids, scores in trec.run_results(source, text, lines):
            run.rankings[query], run.scores[query] = ids, scores
        return run
    filled = [line.strip() for line in lines if line.strip() and not line.startswith("# ")]
    return _from_lists(source, filled, known)


def _is_header(found: Set[str], _: list[str]) -> bool:
    return "id" in found and len(found - {"system"}) > 1


def _from_nested(source: str, data: dict[str, Any]) -> Run:
    """By score. The keys of an object have no order, so ties go as in trec_eval."""
    run = Run(source)
    for query, scores in nested_numbers(source, data, "score").items():
        ids = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
        run.rankings[query], run.scores[query] = ids, [scores[id] for id in ids]
    return run


def _json_records(source: str, items: list[Any]) -> Iterator[tuple[int, dict[str, str]]]:
    for place, item in enumerate(items, 1):
        if not (isinstance(item, dict) and "id" in item):
            raise InputError(f"{source}: must be a list of objects with a query, an id and a rank")
        yield place, {name: str(item[name]) for name in _COLUMNS if item.get(name) is not None}


def _from_records(source: str, records: Iterable[tuple[int, dict[str, str]]]) -> Run:
    """By rank, score or distance, or else as listed. A row without an id only names its query."""
    systems: dict[str, str] = {}
    found: dict[str, list[tuple[float, str, float | None]]] = defaultdict(list)
    for line, record in records:
        query, system = typed_id(record.get("query", UNNAMED)), record.get("system", "")
        results = found[query]
        if not record.get("id"):
            continue
        if system and systems.setdefault(query, system) != system:
            raise trec.several_systems(source, systems[query], system)
        order = next((name for name in ("rank", "score", "distance") if name in record), None)
        place = number(record[order]) if order else 0
        if place is None:
            raise InputError(f"{source}, row {line}: the {order} is not a number")
        score = number(record.get("score", ""))
        results.append((-place if order == "score" else place, typed_id(record["id"]), score))
    if not found.get(UNNAMED):
        found.pop(UNNAMED, None)
    elif len(found) > 1:
        raise InputError(f"{source}: the result {found[UNNAMED][0][1]} has no query")
    run = Run(source)
    for query, results in found.items():
        results.sort(key=lambda result: result[0])
        run.rankings[query] = [id for _, id, _ in results]
        if len(scores := [score for *_, score in results if score is not None]) == len(results):
            run.scores[query] = scores
    return run


def _cells(lines: list[str], known: Container[str]) -> list[list[str]]:
    """Split at tabs, or else at white space, unless each line is one id with spaces in it."""
    if any("\t" in line for line in lines):
        return [list(filter(None, map(str.strip, line.split("\t")))) for line in lines]
    if any(" " in line and line in known for line in lines):
        return [[line] for line in lines]
    return [list(map(unquote, line.split())) for line in lines]


def _from_lists(source: str, lines: list[str], known: Container[str]) -> Run:
    """`query id id …`, `[query] id score` or a bare id on each line; the order is the ranking."""
    rows = _cells(lines, known)
    if table := find_table(source, list(enumerate(rows, 1)), _COLUMNS, _is_header, within=1):
        return _from_records(source, table.records())
    for cell in chain.from_iterable(rows[:_SAMPLE]):
        if cell not in known and number(cell) is None and _FROM_A_SPREADSHEET.search(cell):
            raise InputError(f"{source}: has commas, semicolons or quotes; {_NAME_THEM}")
    run = Run(source)
    widths = set(map(len, rows))
    if widths == {4} and all(row[1] in ("0", "Q0") and number(row[3]) is not None for row in rows):
        raise InputError(f"{source}: holds judgments (query 0 id relevance), not a run")
    if widths in ({2}, {3}) and _end_in_scores(rows):
        for *query, id, score in rows:
            name = typed_id(query[0]) if query else UNNAMED
            run.rankings.setdefault(name, []).append(typed_id(id))
            run.scores.setdefault(name, []).append(number(score) or 0.0)
        for scores in run.scores.values():
            given = list(filter(None, scores))  # MelodyShape's NaN has no place in the order
            if given not in (sorted(given), sorted(given, reverse=True)):
                raise InputError(
                    f"{source}: its lines are not in their numbers' order; {_NAME_THEM}"
                )
    elif _mix_in_numbers(rows[:_SAMPLE], known):
        raise InputError(f"{source}: has ranks or scores among its ids; {_NAME_THEM}")
    elif widths == {1} or (len(rows) == 1 and "\t" in lines[0]):
        run.rankings[UNNAMED] = [typed_id(id) for row in rows for id in row]
    else:
        for name, *ids in rows:
            run.rankings.setdefault(typed_id(name), []).extend(map(typed_id, ids))
    return run


def _mix_in_numbers(rows: list[list[str]], known: Container[str]) -> bool:
    """Whether every line has a number that is no id: a fraction, or a whole one among files."""

    def has_stray(row: list[str]) -> bool:
        numbers = [cell for cell in row[1:] if number(cell) is not None]
        among_files = any("." in cell and number(cell) is None for cell in row[1:])
        return any(n not in known and (among_files or not n.isdigit()) for n in numbers)

    full = [row for row in rows if len(row) > 2]
    return bool(full) and all(map(has_stray, full[1:] or full))  # the first may be a header


def _end_in_scores(rows: list[list[str]]) -> bool:
    """Whether the last column holds scores. Whole numbers after whole numbers are ids."""
    if all(row[-1].isdigit() and row[-2].isdigit() for row in rows):
        return False
    return all(number(row[-1]) is not None or row[-1] == "NaN" for row in rows)
