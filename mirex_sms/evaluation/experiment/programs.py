"""An outside program as a system: one call a query, with its results on standard output."""

import hashlib
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from mirex_sms.errors import InputError
from mirex_sms.evaluation.experiment.processes import run_process
from mirex_sms.evaluation.experiment.systems import Answer, Query, Setting, System, digest
from mirex_sms.evaluation.files.runs import UNNAMED, parse_run
from mirex_sms.formats import midi_bytes
from mirex_sms.formats.text import decode
from mirex_sms.ids import Resolver, typed_id
from mirex_sms.melody import Melody
from mirex_sms.search import Collection
from mirex_sms.source import code_version

_PLACEHOLDER = re.compile(r"\{(collection|query|k)\}")
_SETUP_TIMEOUT = 24 * 3600


@dataclass(frozen=True)
class Program(System):
    """A command in which `{collection}`, `{query}` and `{k}` are filled in. No shell reads it.

    Calls are made one at a time on this machine, so that they neither slow nor disturb each other.

    Args:
        name: What tables call the system.
        command: The program and its arguments.
        timeout: Seconds that one call may take.
        k: How many results of each query are kept; None for all.
        exclude_self: Leave out the query's own file and tune.
    """

    command: Sequence[str]
    setup: Sequence[str] = ()
    """A command that is run first and not timed, such as one that builds an index."""
    timeout: float = 600
    depends: Sequence[Path] = ()
    """Files and folders that the results rest on, besides those that the commands name."""
    folder: Path = Path()
    """Where the commands run."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.command, str) or not any("{query}" in word for word in self.command):
            raise InputError('a command is a list with "{query}" in it: ["prog", "{query}"]')
        if any("\0" in word for word in (*self.command, *self.setup)):
            raise InputError("a command cannot hold a NUL character")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout}")

    def parameters(self) -> dict[str, Any]:
        commands = {"command": list(self.command), "setup": list(self.setup)}
        limits = {"depends": [path.name for path in self.depends], "timeout": self.timeout}
        return {name: value for name, value in (commands | limits).items() if value} | (
            super().parameters()
        )

    def keys(self, setting: Setting, queries: Sequence[Query]) -> Sequence[str | None]:
        common = digest(
            code_version("formats", "kernels", "measures", "index", "search", "evaluation"),
            setting.tunes.fingerprint(),
            _contents(setting.tunes.files),
            _contents(self._own_files()),
            str(self.folder.resolve()),
            self.parameters() | {"timeout": None},  # a failure is never reused
        )
        files = (filter(None, [_own_file(query.melody)]) for query in queries)
        return [
            digest(common, q.digest, _contents(file))
            for q, file in zip(queries, files, strict=True)
        ]

    def _own_files(self) -> Iterator[Path]:
        for command in filter(None, (self.command, self.setup)):
            if found := shutil.which(command[0]):
                yield Path(found)
            yield from (
                self.folder / part for word in command for part in (word, word.partition("=")[2])
            )
        for path in self.depends:
            yield from sorted(path.rglob("*")) if path.is_dir() else [path]

    def answer(self, setting: Setting, queries: Sequence[Query]) -> Iterator[Answer]:
        tunes, names = setting.tunes, setting.tunes.resolver
        with tempfile.TemporaryDirectory() as scratch:
            failure = ""
            if self.setup:
                words = self._filled(self.setup, tunes, _file_for(queries[0].melody, Path(scratch)))
                failure = run_process(words, self.folder, _SETUP_TIMEOUT).failure
            for query in queries:
                if failure:
                    yield Answer([], failure=f"setup: {failure}")
                else:
                    file = _file_for(query.melody, Path(scratch))
                    yield self.trimmed(tunes, query, self._call(tunes, names, query.melody, file))

    def _filled(self, command: Sequence[str], tunes: Collection, query: Path) -> list[str]:
        k = self.k + self.exclude_self if self.k else len(tunes)
        values = {"collection": tunes.path, "query": query, "k": k}
        return [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in command]

    def _call(self, tunes: Collection, names: Resolver, query: Melody, file: Path) -> Answer:
        done = run_process(self._filled(self.command, tunes, file), self.folder, self.timeout)
        if done.failure:
            return Answer([], failure=done.failure)
        try:
            ids, scores = _results(decode(done.output), names, {query.id, file.name, file.stem})
        except InputError as error:
            return Answer([], failure=str(error))
        return Answer(ids, scores, done.seconds)


def _results(text: str, names: Resolver, query: set[str]) -> tuple[list[str], list[float] | None]:
    """The ids in a program's output, which may or may not start with one of the query's names."""
    run = parse_run(text, "its output", names)
    if not run.rankings:
        return [], None
    if len(run.rankings) > 1:
        raise InputError("its output is not the results of one query; messages belong on stderr")
    ((name, ids),) = run.rankings.items()
    scores = run.scores.get(name) or None

    def is_query(word: str) -> bool:
        return word in query or PurePosixPath(word).name in query

    if name != UNNAMED and not is_query(name) and name in names and scores is None:
        ids = [name, *ids]
    elif name == UNNAMED and is_query(ids[0]) and scores is None:
        again = names.id(ids[0]) in map(names.id, ids[1:])
        ids = ids[again or ids[0] not in names :]
    if ids and not any(id in names for id in ids):
        raise InputError(f"its output names no melody of the collection: {ids[0][:80]!r}")
    return list(map(names.id, ids)), scores


def _own_file(query: Melody) -> Path | None:
    """The query's file, if it holds no other melody."""
    if query.source and PurePosixPath(typed_id(query.id)).name == query.source.name:
        return query.source.absolute()
    return None


def _file_for(query: Melody, scratch: Path) -> Path:
    if file := _own_file(query):
        return file
    file = scratch / (re.sub(r"[^\w-]", "_", query.id)[-60:] + ".mid")
    file.write_bytes(midi_bytes(query))
    return file


def _contents(paths: Iterable[Path]) -> str:
    """A digest of those of the paths that are files that can be read."""
    state = hashlib.sha256()
    for path in filter(os.path.isfile, paths):
        with suppress(OSError), open(path, "rb") as file:
            state.update(hashlib.file_digest(file, "sha256").digest())
    return state.hexdigest()
