"""The systems that an experiment compares: our measures, and runs that were made elsewhere."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from mirex_sms.errors import InputError, QueryError
from mirex_sms.evaluation.files.runs import read_run
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.measures import Measure, load_measure
from mirex_sms.measures.own_files import is_from_file
from mirex_sms.measures.sweeps import Point, sweep
from mirex_sms.melody import Melody
from mirex_sms.search import Collection
from mirex_sms.search.job import SearchJob
from mirex_sms.search.timing import timed
from mirex_sms.source import search_version


class Answer(NamedTuple):
    """What a system gave for one query."""

    ids: list[str]
    scores: list[float] | None = None
    seconds: float | None = None
    failure: str = ""


class Query(NamedTuple):
    melody: Melody
    position: int | None
    """Where the query itself is in the collection, if it is there."""
    digest: str


class Setting(NamedTuple):
    """What is the same for every system."""

    tunes: Collection
    judgments: Judgments | None
    threads: int | None
    scheduler: str | None


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def as_query(tunes: Collection, melody: Melody, by_id: bool) -> Query:
    """With `by_id`, as under labels, a copy of a melody under its id is that melody."""
    position = tunes.own_position(melody)
    if position is None and by_id:
        position = tunes.position(melody.id)
    arrays = melody.pitch, melody.onset, melody.duration, *(melody.curve or ())
    notes = (array.tobytes().hex() for array in arrays)
    about = melody.id, melody.has_rhythm, melody.key, melody.metre, melody.pickup
    return Query(melody, position, digest(*notes, about, position))


@dataclass(frozen=True)
class System:
    """Something that answers queries."""

    name: str
    _: KW_ONLY
    k: int | None = 10
    """How many results of each query are kept; None for all."""
    exclude_self: bool = False

    def __post_init__(self) -> None:
        if self.k is not None and (isinstance(self.k, str) or self.k < 1):
            raise InputError(f'k must be at least 1, or "all", not {self.k!r}')

    def parameters(self) -> dict[str, Any]:
        """Every setting, for the record."""
        return {"k": self.k or "all", "exclude_self": self.exclude_self}

    def settings(self) -> list[tuple[Point, "System"]]:
        """If it is a sweep, a system for each of its settings."""
        return []

    def keys(self, setting: Setting, queries: Sequence[Query]) -> Sequence[str | None]:
        """For each query, a digest of all that its answer rests on; None if that is not known."""
        return [None] * len(queries)

    def answer(self, setting: Setting, queries: Sequence[Query]) -> Iterator[Answer]:
        raise NotImplementedError

    def trimmed(self, tunes: Collection, query: Query, answer: Answer) -> Answer:
        """The first `k` results, without the query itself if that is to be left out."""
        ids, scores = answer.ids, answer.scores
        if self.exclude_self and query.position is not None:
            own_id = tunes.id(query.position)
            scores = scores and [
                score for id, score in zip(ids, scores, strict=True) if id != own_id
            ]
            ids = [id for id in ids if id != own_id]
        return answer._replace(ids=ids[: self.k], scores=scores and scores[: self.k])


@dataclass(frozen=True)
class MeasureSystem(System):
    """A measure: ours, a registered one or `FILE.py:name`; or a sweep such as `fldc:m=4..8`.

    Args:
        name: What tables call the system.
        measure: A `Measure`, or the text that `-m` takes.
        shortlist: How many candidates are scored: 0 for all, None for the measure's default.
        k: How many results of each query are kept; None for all.
        exclude_self: Leave out the query's own file and tune.
    """

    measure: str | Measure
    shortlist: int | None = None
    folder: Path | None = field(default=None, compare=False, kw_only=True)
    """Where the paths in `measure` start."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self._measures  # so that every setting is checked, and every file read, now
        if self.shortlist is not None and self.shortlist < 0:
            raise InputError(f"shortlist must be 0 or more, not {self.shortlist}")

    @cached_property
    def _measures(self) -> list[tuple[Point, Measure]]:
        if isinstance(self.measure, Measure):
            return [(Point(str(self.measure), {}), self.measure)]
        return [(point, load_measure(point.spec, self.folder)) for point in sweep(self.measure)]

    def settings(self) -> list[tuple[Point, System]]:
        if len(self._measures) == 1:
            return []
        named = "" if self.name == self.measure else f"{self.name} "
        return [
            (point, replace(self, name=named + point.spec, measure=measure))
            for point, measure in self._measures
        ]

    def parameters(self) -> dict[str, Any]:
        _, measure = self._measures[0]
        given = measure.parameters().items()
        settings = ",".join(f"{key}={value}" for key, value in given if value)
        shortlist = "default" if self.shortlist is None else self.shortlist
        full = f"{measure.name}:{settings}".removesuffix(":")
        kind = "code" if is_from_file(measure) else "weights"
        files = {kind: measure.files_digest} if measure.files_digest else {}
        return {"measure": full, **files, "shortlist": shortlist, **super().parameters()}

    def keys(self, setting: Setting, queries: Sequence[Query]) -> Sequence[str | None]:
        _, measure = self._measures[0]
        if not (measure.is_built_in or is_from_file(measure)):
            return super().keys(setting, queries)
        settings = self.parameters(), measure.parameters()
        common = digest(search_version(), setting.tunes.fingerprint(), settings)
        return [digest(common, query.digest) for query in queries]

    def answer(self, setting: Setting, queries: Sequence[Query]) -> Iterator[Answer]:
        tunes, (_, measure) = setting.tunes, self._measures[0]
        job = SearchJob(measure, self.k and min(self.k, len(tunes)), None, self.shortlist, 1)
        items = ((q.melody, q.position if self.exclude_self else None) for q in queries)
        return tunes.map(partial(_timed_answer, job), items, setting.threads, setting.scheduler)


def _timed_answer(job: SearchJob, tunes: Collection, item: tuple[Melody, int | None]) -> Answer:
    found, seconds = timed(partial(job, tunes, item))
    if isinstance(found, QueryError):
        return Answer([], failure=str(found).removeprefix(f"{item[0].id}: "))
    return Answer(tunes.ids_at(found.ranking.position), found.ranking.score.tolist(), seconds)


@dataclass(frozen=True)
class RecordedRun(System):
    """A run from a file, in any layout that `read_run` reads. It has no times.

    Args:
        name: What tables call the system.
        path: The run's file or folder.
        k: How many results of each query are kept; None for all.
        exclude_self: Leave out the query's own file and tune.
    """

    path: Path

    def parameters(self) -> dict[str, Any]:
        return {"run": self.path.name, **super().parameters()}

    def answer(self, setting: Setting, queries: Sequence[Query]) -> Iterator[Answer]:
        only = queries[0].melody.id if len(queries) == 1 else None
        run = read_run(self.path, setting.judgments, only)
        names = setting.tunes.resolver
        run_names = {names.id(name): name for name in run.rankings} | {
            id: id for id in run.rankings
        }
        for query in queries:
            if name := run_names.get(query.melody.id):
                found = Answer(list(map(names.id, run.rankings[name])), run.scores.get(name))
                yield self.trimmed(setting.tunes, query, found)
            else:
                yield Answer([], failure="not in the run")
