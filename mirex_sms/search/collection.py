"""A collection that can be searched: the library's front door."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mirex_sms.batch import Arrays
from mirex_sms.errors import InputError, QueryError
from mirex_sms.formats import SUFFIXES, Problem, as_melodies, as_melody, check_voice
from mirex_sms.ids import Resolver, natural
from mirex_sms.index import Store, open_store
from mirex_sms.index.listing import stamp
from mirex_sms.index.opening import is_current
from mirex_sms.measures import Measure, get_measure
from mirex_sms.measures.corpus import Span
from mirex_sms.melody import Melody
from mirex_sms.notices import log
from mirex_sms.search.catalogue import Catalogue, Where
from mirex_sms.search.head_start import give_head_start
from mirex_sms.search.hits import Results
from mirex_sms.search.job import SearchJob
from mirex_sms.search.occurrence import Occurrence
from mirex_sms.search.shortlist import prepare_shortlists
from mirex_sms.threads import map_threads, thread_count

DEFAULT_MEASURE = "consensus"

T = TypeVar("T")
R = TypeVar("R")


class Collection:
    """Melodies by id, as they were when it was opened. Safe to share between threads.

    Examples:
        >>> tunes = Collection.open("tunes/")
        >>> for hit in tunes.search(query, k=10):
        ...     print(hit.id, hit.score, hit.transposition)
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._metadata_stamp = self._stamp_metadata()

    @classmethod
    def open(
        cls,
        path: str | Path,
        voice: str = "any",
        threads: int | None = None,
        rebuild: bool = False,
    ) -> "Collection":
        """Open a folder, a file of many tunes or a packed collection, indexing what has changed.

        Args:
            path: Where the collection is.
            voice: What to take from polyphonic files: "melody", "all", "merged" or a voice's
                number. With "any", a piece is its melody, and a search looks through all of its
                voices.
            threads: How many threads to use; all cores by default. It never changes the result.
            rebuild: Read every file again, whether or not it has changed.
        """
        voice = check_voice(voice)
        store = open_store(path, "any" if voice == "melody" else voice, threads, rebuild)
        tunes = cls(store.melody_only() if voice == "melody" else store)
        if not len(tunes):
            if first := next(tunes.each_problem(), None):
                raise InputError(f"{path}: no melody could be read; {first.id}: {first.cause}")
            if len(tunes._store.manifest["stamps"]):
                raise InputError(f"{path}: no notes")
            raise InputError(f"{path}: has no melody files ({', '.join(sorted(SUFFIXES))})")
        if summary := tunes._store.about["summary"]:
            log.warning("%s List them with: mirex-sms index --problems %s", summary, path)
        return tunes

    def _stamp_metadata(self) -> object:
        path = self._store.metadata_path
        return path and stamp(path)

    def refreshed(self, threads: int | None = None) -> "Collection":
        """This collection if none of its files has changed, or else the collection as it is now.

        Args:
            threads: How many threads to use; all cores by default. It never changes the result.
        """
        if is_current(self._store) and self._metadata_stamp == self._stamp_metadata():
            return self
        return self.open(self.path, self.voice, threads)

    @property
    def path(self) -> Path:
        return self._store.root

    @property
    def is_packed(self) -> bool:
        return bool(self._store.about["kind"] == "packed")

    @property
    def voice(self) -> str:
        """What was taken from polyphonic files."""
        return self._store.about["voice"] if self._store.polyphonic else "melody"

    @cached_property
    def melody_only(self) -> "Collection":
        """This collection with each piece as its melody alone, for what compares pieces."""
        if not any(span.batch.textures for span in self.spans()):
            return self
        return Collection(self._store.melody_only())

    @property
    def files(self) -> list[Path]:
        """The files that it was read from."""
        return [self._store.folder / name for name in self._store.names]

    @property
    def index_folder(self) -> Path | None:
        """Where its index is kept; None if it could not be."""
        return None if self._store.cache.failed else self._store.cache.folder

    @cached_property
    def resolver(self) -> Resolver:
        """Finds the ids that loosely written names mean."""
        return Resolver(self.ids, self._store.folder)

    @cached_property
    def catalogue(self) -> Catalogue:
        """Titles and metadata, to filter and sort by."""
        return Catalogue(self._store)

    @cached_property
    def problems(self) -> list[Problem]:
        """The files and tunes that were skipped, or kept with a doubt, and why."""
        return list(self.each_problem())

    def each_problem(self) -> Iterator[Problem]:
        """The `problems`, without holding them all in memory."""
        return self._store.problems()

    @cached_property
    def ids(self) -> list[str]:
        """Every id, in order. A melody's place in this list is its *position*."""
        return self.ids_at(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self._store)

    def __iter__(self) -> Iterator[Melody]:
        return map(self.melody, range(len(self)))

    def __contains__(self, id: str) -> bool:
        return self._store.find(id) is not None

    def __getitem__(self, id: str) -> Melody:
        position = self._store.find(id)
        if position is None:
            raise KeyError(f"{self.path} has no melody {id!r}")
        return self.melody(position)

    def __repr__(self) -> str:
        return f"<Collection {str(self.path)!r}, {len(self):,} melodies>"

    def position(self, id: str) -> int | None:
        """Where the melody with that id is, if there is one."""
        return self._store.find(id)

    def place_of(self, id: str) -> int:
        """How many ids come before `id`, which need not be one."""
        return self._store.place_of(id)

    def id(self, position: int) -> str:
        return self._store.id(position)

    def ids_at(self, positions: np.ndarray) -> list[str]:
        return self._store.ids(positions)

    def title(self, position: int) -> str:
        return self._store.title(position)

    def melody(self, position: int) -> Melody:
        return self._store.melody(position)

    def notes(self, position: int) -> tuple[np.ndarray, np.ndarray | None]:
        """A melody's pitches (uint8), and its onsets if it has rhythm: quicker than all of it."""
        batch, row = self._store.locate(position)
        notes = slice(batch.offsets[row], batch.offsets[row + 1])
        return batch.pitch[notes], batch.onset[notes] if batch.has_rhythm[row] else None

    def spans(self, positions: np.ndarray | None = None) -> list[Span]:
        """Distinct positions, or all, as the rows of batches that a measure scans."""
        return self._store.spans(positions)

    def cached(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        """The arrays that `build` gives. The index keeps them until the collection changes."""
        return self._store.derived(key, build)

    def carried(self, key: str, revise: Callable[[Arrays | None], Arrays]) -> Arrays:
        """The arrays that `revise` makes of its last ones, which may be of an earlier state."""
        return self._store.carried(key, revise)

    def fingerprint(self) -> str:
        """A digest of every id and its notes, wherever the collection is and however it grew."""

        def build() -> dict[str, np.ndarray]:
            state = hashlib.sha256()
            for melody in self:
                state.update(ascii((melody.id, melody.has_rhythm, len(melody))).encode())
                for notes in (melody.pitch, melody.onset, melody.duration):
                    state.update(notes.tobytes())
                if melody.polyphony:
                    state.update(melody.polyphony.texture.fingerprint().encode())
                    state.update(melody.polyphony.voice_of.tobytes())
            return {"digest": np.frombuffer(state.digest()[:16], np.uint8)}

        return self.cached(f"fingerprint {self.voice}", build)["digest"].tobytes().hex()

    def _names_for(self, path: Path) -> Iterator[str]:
        """The names that a file may have here: by where it is, and by what it links to."""
        absolute = Path(os.path.abspath(path))
        if self._store.about["kind"] != "folder":
            if absolute.resolve() == self.path.resolve():
                yield self.path.name
            return
        if absolute.is_relative_to(self.path):  # the common case needs no system call
            yield absolute.relative_to(self.path).as_posix()
        for folder in reversed(absolute.parents):
            if folder.resolve() == self.path:
                yield absolute.relative_to(folder).as_posix()
        if absolute.resolve().is_relative_to(self.path):
            yield absolute.resolve().relative_to(self.path).as_posix()

    def in_file(self, path: Path, start: str = "") -> list[Melody]:
        """The melodies that a file of this collection gave; or those numbered `#start…`."""
        for name in self._names_for(path):
            if positions := list(self._store.in_file(name, start)):
                return sorted(map(self.melody, positions), key=lambda melody: natural(melody.id))
        return []

    def own_position(self, melody: Melody) -> int | None:
        """Where the melody's own file and tune is in this collection, if it is in it."""
        if melody.source is None:
            return None
        for name in self._names_for(melody.source):
            within = name + melody.id.rpartition(melody.source.name)[2]
            id = melody.id if self.is_packed else within
            if (position := self._store.find(id)) is not None:
                return position
        return None

    def search(
        self,
        query: Melody,
        measure: str | Measure = DEFAULT_MEASURE,
        k: int | None = 10,
        *,
        threads: int | None = None,
        exclude_self: bool = False,
        where: Where | None = None,
        shortlist: int | None = None,
    ) -> Results:
        """The `k` melodies closest to `query` (None for all), by score and then by id.

        Raises `QueryError` if the query is too short for the measure.

        Args:
            query: The melody to look for, or a music21 stream.
            measure: A `Measure`, or its `name` or `name:key=value,key=value`. For openings only,
                use "consensus:incipit=true".
            k: How many hits, counted after `exclude_self` and `where`.
            threads: How many threads to use; all cores by default. It never changes the result.
            exclude_self: Leave out the query's own file and tune.
            where: Metadata that a melody must have, as `{field: value}` or as pairs. A field that
                is given twice may have either value.
            shortlist: How many candidates of a faster method are scored: 0 for all, None for the
                measure's default.
        """
        (results,) = self.search_many(
            [as_melody(query, self.voice)],
            measure,
            k,
            threads=threads,
            exclude_self=exclude_self,
            where=where,
            shortlist=shortlist,
        )
        return results

    def search_many(
        self,
        queries: Iterable[Melody],
        measure: str | Measure = DEFAULT_MEASURE,
        k: int | None = 10,
        *,
        threads: int | None = None,
        exclude_self: bool = False,
        where: Where | None = None,
        shortlist: int | None = None,
        scheduler: str | None = None,
        on_error: Callable[[QueryError], object] | None = None,
    ) -> Iterator[Results]:
        """`search` for each query, in order, several at a time on threads or on a Dask cluster.

        Args:
            queries: The melodies to look for.
            measure: As for `search`; so too `k`, `exclude_self`, `where` and `shortlist`.
            threads: How many threads to use; all cores by default. It never changes the result.
            scheduler: The address of a Dask scheduler, to run on its cluster.
            on_error: Is given the error of a query that cannot be searched with, which is then
                passed over. Without it, the error is raised.
        """
        if k is not None and (isinstance(k, str) or k < 1):
            raise InputError(f"k must be at least 1, or None for all, not {k!r}")
        if shortlist is not None and shortlist < 0:
            raise InputError(f"shortlist must be 0 or more, not {shortlist}")
        measure = get_measure(measure)
        if scheduler is None:
            give_head_start(measure, threads)
        allowed = self._allowed(where)

        queries = as_melodies(queries, self.voice)
        first = list(islice(queries, 2))
        alone = len(first) < 2  # then the threads share its scan
        k = k and min(k, len(self))
        count = len(self) if allowed is None else int(allowed.sum())
        if shortlist and shortlist < min(k or count, count):
            log.warning(
                "Only the shortlist is ranked: %s of %s melodies.", f"{shortlist:,}", f"{count:,}"
            )
        if scheduler is None:
            prepare_shortlists(self._store, measure, shortlist, threads)
        job = SearchJob(measure, k, allowed, shortlist, thread_count(threads) if alone else 1)
        items = ((q, self.own_position(q) if exclude_self else None) for q in chain(first, queries))
        for found in self.map(job, items, 1 if alone else threads, scheduler):
            if not isinstance(found, QueryError):
                if len(found.ranking.score) and not found.ranking.score.any():
                    log.warning("%s: every hit scores 0 under %s.", found.query.id, measure)
                yield Results(self._store, measure, found)
            elif on_error:
                on_error(found)
            else:
                raise found

    def _allowed(self, where: Where | None) -> np.ndarray | None:
        allowed = self.catalogue.matching(where) if where else None
        if allowed is not None and not allowed.any():
            log.warning("No melody has the metadata that was asked for.")
        return allowed

    def find(self, query: Melody, **options: Any) -> list[Occurrence]:
        """Every place where the query occurs, by id and then by time. Options as for `find_each`.

        Args:
            query: The figure to look for. A recording stands for the passage closest to it.
            **options: The keywords of `find_each`.

        Examples:
            >>> for found in tunes.find(query, diatonic=True):
            ...     print(found.id, found.voice, found.first_bar, found.score)
        """
        return list(self.find_each(query, **options))

    def find_each(
        self,
        query: Melody,
        *,
        exact: bool = False,
        diatonic: bool = False,
        inverted: bool = False,
        where: Where | None = None,
        positions: Iterable[int] | None = None,
        threads: int | None = None,
    ) -> Iterator[Occurrence]:
        """`find`, as it goes, without holding the occurrences in memory.

        Args:
            query: The figure to look for. A recording stands for the passage closest to it.
            exact: Take only the same intervals.
            diatonic: Take only the same steps of the scale.
            inverted: Take mirror images too.
            where: Metadata that a melody must have, as `{field: value}` or as pairs. A field that
                is given twice may have either value.
            positions: Look only in these pieces, counted from 0 in id order.
            threads: How many threads to use; all cores by default. It never changes the result.
        """
        from mirex_sms.search.find.occurrences import occurrences
        from mirex_sms.search.find.recorded import as_written

        query = as_written(as_melody(query, self.voice), self.search, threads)
        chosen = (
            np.arange(len(self)) if positions is None else np.unique(np.fromiter(positions, int))
        )
        if len(chosen) and not 0 <= chosen[0] <= chosen[-1] < len(self):
            raise InputError(f"positions must be from 0 to {len(self) - 1}")
        if (allowed := self._allowed(where)) is not None:
            chosen = chosen[allowed[chosen]]
        return occurrences(self._store, query, chosen, exact, diatonic, inverted, threads)

    def prepare(self, measure: str | Measure = DEFAULT_MEASURE, threads: int | None = None) -> None:
        """Build and compile now what the first search with `measure` would.

        Args:
            measure: A `Measure`, or its `name` or `name:key=value,key=value`.
            threads: How many threads to use; all cores by default. It never changes the result.
        """
        query = Melody.from_notes((60 + 5 * time % 12, time, 1) for time in range(40))
        measure = get_measure(measure)
        give_head_start(measure, threads)
        prepare_shortlists(self._store, measure, None, threads)
        SearchJob(measure, 1, None, None, thread_count(threads))(self, (query, None))

    def map(
        self,
        task: Callable[["Collection", T], R],
        items: Iterable[T],
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> Iterator[R]:
        """`task(collection, item)` for each item, in order: on threads, or on a Dask cluster.

        For a cluster the task, items and results must pickle; results should be plain data.
        """
        if scheduler is None:
            return map_threads(partial(task, self), items, threads)
        from mirex_sms.search.cluster import map_cluster

        return map_cluster(scheduler, self, task, items)
