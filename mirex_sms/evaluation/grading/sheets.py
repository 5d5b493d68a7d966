"""Grading a pool without the site: a blind sheet and MIDI files out, grades back in."""

from pathlib import Path

from mirex_sms.errors import InputError
from mirex_sms.evaluation.grades import Grade, parse_grade
from mirex_sms.evaluation.grading.database import Pool
from mirex_sms.evaluation.grading.graders import check_grader
from mirex_sms.evaluation.grading.pooling import pooled_places
from mirex_sms.evaluation.query_sets import check_outside
from mirex_sms.files import replacing
from mirex_sms.notices import report, track
from mirex_sms.tables import at_line, csv_text, find_table, read_rows
from mirex_sms.writing import write

SHEET = "grades.csv"
_COLUMNS = {name: (name,) for name in ("pair", "grader", "broad", "fine")}


def export_sheet(pool: Pool, folder: str | Path, grader: str) -> Path:
    """Write the pairs that `grader` has yet to grade as a sheet, with their melodies as MIDI.

    Returns the sheet's path. A sheet that is already there is never overwritten.

    Args:
        pool: The open pool.
        folder: Where to write.
        grader: The grader's name. Letter case and spacing do not count.
    """
    sheet, grader = Path(folder) / SHEET, check_grader(grader)
    check_outside(sheet.parent, *pooled_places(pool))
    if sheet.exists():
        raise InputError(f"{sheet}: exists and may hold grades; export to another folder")
    waiting = [id for id, grade in pool.pairs(grader).items() if grade == Grade()]
    if not waiting:
        raise InputError(f"{pool.path}: {grader} has graded every pair")
    sheet.parent.mkdir(parents=True, exist_ok=True)
    rows = [["pair", "query", "candidate", "grader", "broad", "fine"]]
    queries: dict[str, str] = {}
    for id in track(waiting, "Exporting"):
        pair = pool.pair(id, grader)
        if (notes := pair.query.fingerprint()) not in queries:
            queries[notes] = f"query-{id}.mid"
            write(pair.query, sheet.with_name(queries[notes]))
        write(pair.candidate, sheet.with_name(f"{id}.mid"))
        rows.append([id, queries[notes], f"{id}.mid", grader, "", ""])
    with replacing(sheet) as aside:
        aside.write_text(csv_text(rows), "utf-8-sig")
    return sheet


def import_sheet(pool: Pool, path: str | Path, grader: str | None = None) -> int:
    """Save the grades of a filled sheet, all or none, and say how many there were.

    Rows without a grade are passed over.

    Args:
        pool: The open pool.
        path: The sheet, saved as CSV.
        grader: Takes the place of the names in the sheet.
    """
    path = Path(path) / SHEET if Path(path).is_dir() else path
    table = find_table(
        path, read_rows(path), _COLUMNS, lambda found, _: "pair" in found and len(found) > 1
    )
    if table is None:
        raise InputError(f"{path}: has no header with the columns pair, grader, broad and fine")
    grades: dict[tuple[str, str], Grade] = {}
    earlier: dict[str, dict[str, Grade]] = {}
    changed = []
    for line, record in table.records():
        with at_line(path, line):
            grade = parse_grade(record.get("broad"), record.get("fine"))
            if grade == Grade():
                continue
            pair, name = record["pair"].lower(), check_grader(grader or record.get("grader", ""))
            if name not in earlier:
                earlier[name] = pool.pairs(name)
            if pair not in earlier[name]:
                raise InputError(f"{pool.path} has no pair {pair!r}")
            if grades.setdefault((pair, name), grade) != grade:
                raise InputError(f"a second, different grade for {pair}")
        parts = zip(earlier[name][pair], grade, strict=True)
        if any(old != new and None not in (old, new) for old, new in parts):
            changed.append(line)
    if not grades:
        raise InputError(f"{path}: has no grades in its broad and fine columns")
    pool.save_all((pair, name, grade) for (pair, name), grade in grades.items())
    report(path, "lines that replaced an earlier grade", changed)
    return len(grades)
