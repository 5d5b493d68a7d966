"""A pool: pairs of melodies to grade blind, and their grades, in one SQLite file.

docs/stored-files.md describes it. Melodies are kept by their notes, so that no change to the
collection can part a grade from what was graded.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.evaluation.grades import Grade, parse_grade
from mirex_sms.evaluation.grading.graders import (
    BY_GRADER,
    amended,
    composed,
    grades_by,
    store_grade,
    stored_forms,
)
from mirex_sms.melody import BarRun, Key, Melody

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SMSp")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE melodies (fingerprint TEXT PRIMARY KEY, melody TEXT NOT NULL)",
    """CREATE TABLE names (
        role TEXT, id TEXT, fingerprint TEXT NOT NULL REFERENCES melodies, PRIMARY KEY (role, id)
    )""",
    """CREATE TABLE pairs (
        pair TEXT PRIMARY KEY, query TEXT NOT NULL REFERENCES melodies,
        candidate TEXT NOT NULL REFERENCES melodies, itself INTEGER NOT NULL, place TEXT NOT NULL
    )""",
    "CREATE INDEX pairs_in_order ON pairs (place)",
    """CREATE TABLE grades (
        pair TEXT REFERENCES pairs, grader TEXT,
        broad INTEGER CHECK (broad IN (0, 1, 2)), fine REAL CHECK (fine BETWEEN 0 AND 100),
        saved TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY (pair, grader)
    )""",
)


class Pair(NamedTuple):
    """Two melodies without their ids, titles or metadata, and one grader's grade so far."""

    id: str
    query: Melody
    candidate: Melody
    grade: Grade


class Progress(NamedTuple):
    graded: int
    total: int


class Graded(NamedTuple):
    """One grader's grade of a pair, whose melodies are given by their fingerprints."""

    query: str
    candidate: str
    itself: bool
    """Whether a run returned the query's own file and tune."""
    grader: str
    grade: Grade


class Pool:
    """An open pool. Threads and processes may share one: each call is a transaction of its own.

    Args:
        path: The pool's file.
        create: Make the file if it is not there.

    Examples:
        >>> pool = Pool("grades.pool")
        >>> pair = pool.next_pair("grader 1")
        >>> pool.save(pair.id, "grader 1", broad=2, fine=90)
    """

    def __init__(self, path: str | Path, create: bool = False) -> None:
        self.path = Path(path)
        if not (create or self.path.is_file()):
            raise InputError(f"{path}: no such pool; make one with: mirex-sms pool add")
        self._address = self.path.absolute().as_uri()
        with self._transaction(write=create, create=create) as db:
            if create and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    db.execute(statement)
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise InputError(f"{path}: not a pool of mirex-sms")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise InputError(f"{path}: a pool of version {version} needs a newer mirex-sms")

    @contextmanager
    def _transaction(
        self, write: bool = False, create: bool = False
    ) -> Iterator[sqlite3.Connection]:
        address = f"{self._address}?mode={'rwc' if create else 'rw'}"
        try:
            with closing(sqlite3.connect(address, 30, isolation_level=None, uri=True)) as db:
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
                db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: cannot be used as a pool: {error}") from error

    def add(self, pairs: Iterable[tuple[Melody, Melody]], seed: int = 0) -> int:
        """Add (query, candidate) pairs, and say how many were new. No grade is touched.

        A query's pairs stay together; `seed` shuffles the queries, and the pairs of each.
        """
        with self._transaction(write=True) as db:
            fingerprints: dict[tuple[str, Melody], str] = {}
            new = 0
            for query, candidate in pairs:
                for key in (("query", query), ("candidate", candidate)):
                    fingerprints[key] = fingerprints.get(key) or _keep(db, *key)
                notes = fingerprints["query", query], fingerprints["candidate", candidate]
                pair = "p" + _digest(*notes)
                row = pair, *notes, _digest(seed, notes[0]) + _digest(seed, *notes)
                new += db.execute("INSERT OR IGNORE INTO pairs VALUES (?,?,?,0,?)", row).rowcount
                if query.id == candidate.id:
                    db.execute("UPDATE pairs SET itself = 1 WHERE pair = ?", (pair,))
        return new

    def pairs(self, grader: str) -> dict[str, Grade]:
        """Every pair's id in the order of grading, with that grader's grade."""
        with self._transaction() as db:
            grades = grades_by(db, grader)
            ids = db.execute("SELECT pair FROM pairs ORDER BY place")
            return {id: grades.get(id, Grade()) for (id,) in ids}

    def pair(self, id: str, grader: str) -> Pair:
        """The pair of that id, with that grader's grade."""
        statement = """SELECT q.melody, c.melody FROM pairs
            JOIN melodies q ON q.fingerprint = query JOIN melodies c ON c.fingerprint = candidate
            WHERE pair = ?"""
        with self._transaction() as db:
            self._check_pair(db, id)
            query, candidate = db.execute(statement, (id,)).fetchone()
            grade = grades_by(db, grader, id).get(id, Grade())
        return Pair(id, _melody(query, "query"), _melody(candidate, "candidate"), grade)

    def _check_pair(self, db: sqlite3.Connection, id: str) -> None:
        if not db.execute("SELECT 1 FROM pairs WHERE pair = ?", (id,)).fetchone():
            raise InputError(f"{self.path.name} has no pair {id!r}")

    def next_pair(self, grader: str, after: str | None = None) -> Pair | None:
        """The first pair that the grader has not graded, or None when all are done.

        Args:
            grader: The grader's name. Letter case and spacing do not count.
            after: A pair's id. The search starts beyond it, and goes on at the top if need be.
        """
        statement = f"""SELECT pair FROM pairs
            WHERE NOT EXISTS (SELECT 1 FROM grades WHERE grades.pair = pairs.pair AND {BY_GRADER})
            AND place > coalesce((SELECT place FROM pairs WHERE pair = ?), '')
            ORDER BY place LIMIT 1"""
        with self._transaction() as db:
            forms = stored_forms(db, grader)
            found = db.execute(statement, (forms, after)).fetchone()
            found = found or db.execute(statement, (forms, None)).fetchone()
        return self.pair(found[0], grader) if found else None

    def save(self, pair: str, grader: str, broad: object = None, fine: object = None) -> None:
        """Keep a broad grade (0 to 2, or its name), a fine one (0 to 100), or both.

        A part that is not given stays as it was. When this returns, the grade is on the disk.

        Args:
            pair: The pair's id.
            grader: The grader's name. Letter case and spacing do not count.
            broad: 0, 1 or 2; or "NS", "SS" or "VS".
            fine: A number from 0 to 100.
        """
        self.save_all([(pair, grader, parse_grade(broad, fine))])

    def save_all(self, grades: Iterable[tuple[str, str, Grade]]) -> None:
        """`save` for many (pair, grader, grade): all are kept, or none."""
        with self._transaction(write=True) as db:
            for pair, grader, grade in grades:
                if grade == Grade():
                    raise InputError("give a broad grade, a fine grade or both")
                self._check_pair(db, pair)
                earlier = grades_by(db, grader, pair).get(pair, Grade())
                store_grade(db, pair, grader, amended(earlier, grade))

    def replace(self, pair: str, grader: str, broad: object = None, fine: object = None) -> None:
        """Like `save`, but a part that is not given is removed. With none, the pair is ungraded.

        Args:
            pair: The pair's id.
            grader: The grader's name. Letter case and spacing do not count.
            broad: As for `save`; so too `fine`.
        """
        with self._transaction(write=True) as db:
            self._check_pair(db, pair)
            store_grade(db, pair, grader, parse_grade(broad, fine))

    def progress(self, grader: str | None = None) -> Progress:
        """How many pairs that grader has graded, or anyone has, and how many there are."""
        statement = "SELECT count(DISTINCT pair), (SELECT count(*) FROM pairs) FROM grades"
        if grader is None:
            return Progress(*self._rows(statement)[0])
        with self._transaction() as db:
            counts = db.execute(f"{statement} WHERE {BY_GRADER}", (stored_forms(db, grader),))
            return Progress(*counts.fetchone())

    def graders(self) -> list[str]:
        """Everyone who has given a grade."""
        return sorted(
            {composed(name) for (name,) in self._rows("SELECT DISTINCT grader FROM grades")}
        )

    def grades(self) -> list[Graded]:
        """Every grade."""
        rows = self._rows(
            """SELECT query, candidate, itself, grader, broad, fine
            FROM grades JOIN pairs USING (pair) ORDER BY pair, grader"""
        )
        return [
            Graded(q, c, bool(itself), composed(grader), Grade(*grade))
            for q, c, itself, grader, *grade in rows
        ]

    def names(self, role: str) -> dict[str, str]:
        """The fingerprint that each "query" or "candidate" id had when it was last pooled."""
        rows = self._rows("SELECT id, fingerprint FROM names WHERE role = ? ORDER BY id", role)
        return {json.loads(id): fingerprint for id, fingerprint in rows}

    def melody(self, fingerprint: str) -> Melody:
        """The notes that are kept under a fingerprint."""
        ((text,),) = self._rows("SELECT melody FROM melodies WHERE fingerprint = ?", fingerprint)
        return _melody(text, fingerprint)

    def first_graded(self) -> float | None:
        """When the oldest grade was saved, in seconds since 1970."""
        ((seconds,),) = self._rows("SELECT strftime('%s', min(saved)) FROM grades")
        return seconds and float(seconds)

    def fingerprints(self, role: str) -> set[str]:
        """The fingerprints of all the pairs' "query" or "candidate" melodies."""
        place = ("query", "candidate").index(role)
        return {row[place] for row in self._rows("SELECT query, candidate FROM pairs")}

    def note(self, about: Mapping[str, Any]) -> None:
        """Keep facts about where the melodies came from."""
        with self._transaction(write=True) as db:
            values = ((name, json.dumps(value)) for name, value in about.items())
            db.executemany("REPLACE INTO about VALUES (?,?)", values)

    def about(self) -> dict[str, Any]:
        """What `note` has kept."""
        return {name: json.loads(value) for name, value in self._rows("SELECT * FROM about")}

    def _rows(self, statement: str, *values: object) -> list[Any]:
        with self._transaction() as db:
            return db.execute(statement, values).fetchall()


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:12]


def _keep(db: sqlite3.Connection, role: str, melody: Melody) -> str:
    """Store the melody and its id, and give its fingerprint."""
    fields = {
        name: getattr(melody, name) for name in ("has_rhythm", "key", "metre", "pickup", "bars")
    }
    spelling = None if melody.spelling is None else melody.spelling.tolist()
    text = json.dumps({"notes": melody.notes, "spelling": spelling, **fields})
    fingerprint = melody.fingerprint()
    db.execute("INSERT OR IGNORE INTO melodies VALUES (?,?)", (fingerprint, text))
    # As JSON, because a file's name need not be valid Unicode.
    db.execute("REPLACE INTO names VALUES (?,?,?)", (role, json.dumps(melody.id), fingerprint))
    return fingerprint


def _melody(text: str, id: str) -> Melody:
    fields = json.loads(text)
    fields["key"] = fields["key"] and Key(*fields["key"])
    fields["metre"] = fields["metre"] and tuple(fields["metre"])
    fields["bars"] = tuple(BarRun.from_json(*run) for run in fields.get("bars", ()))
    return Melody.from_notes(id=id, **fields)
