"""Bringing a folder's index up to date: only new and changed files are read."""

from array import array
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from mirex_sms.batch import Arrays, offsets_of
from mirex_sms.formats.reading import Inaccessible
from mirex_sms.index import bundle
from mirex_sms.index.bundle import Texts
from mirex_sms.index.cache import Cache
from mirex_sms.index.coding import coded
from mirex_sms.index.listing import Listing
from mirex_sms.index.manifest import in_id_order, make_manifest
from mirex_sms.index.problems import compressed, problem_lists
from mirex_sms.index.reading import read_files
from mirex_sms.index.segment import FULL_MELODIES, FULL_NOTES, in_groups, segment_arrays
from mirex_sms.index.store import Store
from mirex_sms.melody import Melody
from mirex_sms.notices import counted, log, track


class Update:
    """From the old index (which may be empty) and a listing, the new manifest and segments."""

    def __init__(self, old: Store, listing: Listing, threads: int | None) -> None:
        self.old, self.listing, self.threads = old, listing, threads
        number_of = {name: number for number, name in enumerate(listing.names)}
        # Each old file's number in the listing, or -1 if it has gone or is to be read again.
        stamps = old.manifest["stamps"]
        now = np.array([number_of.get(name, -1) for name in old.names[: len(stamps)]], int)
        there = np.flatnonzero(now >= 0)
        changed = (listing.stamps[now[there]] != stamps[there]).any(axis=1)
        now[there[changed]] = -1
        now[old.about["inaccessible"]] = -1
        self.inaccessible: list[int] = []  # files to try again, although they have not changed
        self.unread = np.ones(len(listing.names), np.bool_)
        self.unread[now[now >= 0]] = False
        self.file = now[old.manifest["file"]]
        lists = problem_lists(old.manifest)
        self.problems = [(int(now[file]), data) for file, data in lists if now[file] >= 0]
        self._file_of: dict[str, int] = {}  # by id, for melodies on their way into a segment

    def run(self) -> tuple[dict[str, np.ndarray], list[Arrays]]:
        old = self.old
        slot, bounds = old.manifest["slot"], old.manifest["bounds"]
        home = bounds.searchsorted(slot, "right") - 1
        rewritten = self._to_rewrite(np.bincount(home[self.file >= 0], minlength=len(bounds) - 1))
        moves = (self.file >= 0) & rewritten[home]
        stays = (self.file >= 0) & ~rewritten[home]

        reused = [old.segment(number) for number in np.flatnonzero(~rewritten).tolist()]
        segments = [(segment.name, segment.arrays) for segment in reused]
        files = array("i")
        for group in in_groups(chain(self._moved(np.flatnonzero(moves)), self._read())):
            arrays = coded(segment_arrays(group), "duration")
            name = bundle.digest(arrays)
            segments.append((name, old.cache.put(name, arrays)))
            files.extend(self._file_of.pop(melody.id) for melody in group)
            group.clear()  # before the next is read

        # The melodies that stay keep their order, and their slots close up.
        new_bounds = offsets_of(np.diff(bounds) * ~rewritten)
        staying_slots = (slot - bounds[home] + new_bounds[home])[stays]
        # Each added melody goes in at its id's place among them.
        added = in_id_order([Texts(arrays, "id") for _, arrays in segments[len(reused) :]])
        pairs = ((old.place_of(id) if reused else 0, row) for id, row in added)
        old_places, rows = np.fromiter(pairs, np.dtype((np.int64, 2))).T
        places = offsets_of(stays)[old_places]
        slots = np.insert(staying_slots, places, new_bounds[-1] + rows)
        file_numbers = np.insert(self.file[stays], places, np.array(files, int)[rows])

        sizes = [(name, len(arrays["has_rhythm"])) for name, arrays in segments]
        problems = sorted(self.problems, key=itemgetter(0))
        about = {**old.about, "inaccessible": self.inaccessible}
        manifest = make_manifest(about, self.listing, sizes, slots, file_numbers, problems)
        return manifest, [arrays for _, arrays in segments]

    def _to_rewrite(self, alive: np.ndarray) -> np.ndarray:
        """Segments that are half dead, and small ones no larger than all smaller ones together.

        So sizes double from one segment to the next, and a melody is copied only a few times.
        """
        chosen = 2 * alive <= np.diff(self.old.manifest["bounds"])
        small = [
            number
            for number in np.argsort(alive, kind="stable").tolist()
            if alive[number] < FULL_MELODIES // 2
            and len(self.old.segment(number).pitch) < FULL_NOTES // 2
        ]
        crowded = np.flatnonzero(alive[small] <= offsets_of(alive[small])[:-1])
        if len(crowded):
            chosen[small[: crowded[-1] + 1]] = True
        return chosen

    def _moved(self, positions: np.ndarray) -> Iterator[Melody]:
        for position in positions:
            segment, row = self.old.locate(position)
            melody = segment.stored(row)
            self._file_of[melody.id] = self.file[position]
            yield melody

    def _read(self) -> Iterator[Melody]:
        numbers = np.flatnonzero(self.unread).tolist()
        if not numbers:
            return
        names = [self.listing.names[number] for number in numbers]
        log.info("Indexing %s.", counted(len(names), "file"))
        self.listing.settle()
        sizes = self.listing.stamps[numbers, 0].tolist()
        results = read_files(self.old.folder, names, sizes, self.old.about["voice"], self.threads)
        for file, _, reading in track(results, "Reading", sum(sizes), lambda result: result.size):
            number = numbers[file]
            if any(isinstance(problem, Inaccessible) for problem in reading.problems):
                self.inaccessible.append(number)
            if reading.problems:
                self.problems.append((number, compressed(reading.problems)))
            for melody in reading.melodies:
                self._file_of[melody.id] = number
                yield melody


def empty_store(root: Path, about: dict[str, Any], cache: Cache) -> Store:
    """The index of no files, from which a first build is an update like any other."""
    nothing = np.zeros(0, int)
    listing = Listing([], nothing.reshape(0, 3))
    about = {**about, "inaccessible": []}
    return Store(root, make_manifest(about, listing, [], nothing, nothing), [], cache)
