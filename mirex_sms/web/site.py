"""What the site keeps between requests."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

from flask import current_app, g
from markupsafe import Markup

from mirex_sms.analysis.families.sources import Sources
from mirex_sms.errors import InputError
from mirex_sms.evaluation.grading.database import Pool
from mirex_sms.formats.notation import Passage, engraving
from mirex_sms.formats.notation.passage import Page, page_of
from mirex_sms.melody import Melody
from mirex_sms.notices import counted, log
from mirex_sms.search import Collection
from mirex_sms.threads import map_threads, thread_count
from mirex_sms.web import limits
from mirex_sms.web.compiling import Compilers
from mirex_sms.web.edition import Edition
from mirex_sms.web.guards import quietly
from mirex_sms.web.queues import Queue
from mirex_sms.web.readers import Readers
from mirex_sms.web.review import Review, Reviewed
from mirex_sms.web.searching import described_measures
from mirex_sms.web.trials import compile_kernels, trial_queries
from mirex_sms.web.worker import WorkerLost, Workers
from mirex_sms.writing import write_bytes

_FEWEST_SHARED = 4  # passages for which a worker of their own pays
_CHECK_EVERY = 2.0  # seconds, at least
_CHECKING_SHARE = 0.02  # of a core, at most


class Site:
    """The collection as it is now, the worker processes, and the pool if there is one."""

    def __init__(
        self,
        tunes: Collection,
        pool: Pool | None = None,
        title: str | None = None,
        threads: int | None = None,
        corrections: Path | None = None,
        warm: bool = True,
    ) -> None:
        """Without `warm`, only the default search is prepared until `warm_up` is called."""
        self.review = Review(corrections, Sources([tunes])) if corrections else None
        name = tunes.path.name if tunes.path.is_dir() else tunes.path.stem
        self.title = title or name[:1].upper() + name[1:]
        self.pool, self._threads = pool, threads
        self._shares = min(thread_count(threads), 4)
        # One more than a long engraving takes, so that a short one never waits for it.
        self.engravers = Workers(self._shares + 1, limits.ENGRAVING_SECONDS)
        self.readers = Readers()
        self.long_searches, self.long_engravings = Queue(thread_count(threads)), Queue(1)
        self.measures = described_measures()
        self._closed = threading.Event()
        self.compilers = Compilers()
        self.edition = Edition(tunes, threads)
        if warm:
            self.warm_up()

    def warm_up(self) -> None:
        """Start, compile and index now what a request would else wait for."""
        self.strips([Passage(trial_queries()[0])] * _FEWEST_SHARED * self._shares)
        with quietly():
            self.edition.try_the_default()
            compile_kernels()
            self.edition.index_other_measures()

    @property
    def queued_at_most(self) -> int:
        """How many requests can be in its queues at once, each on a thread of the server."""
        uploads = self.readers.quick_queue, self.readers.slow_queue
        queues = self.long_searches, self.long_engravings, self.compilers.queue, *uploads
        return sum(queue.capacity for queue in queues)

    def _turn_to_engrave(self, passages: list[Passage]) -> AbstractContextManager[None]:
        notes = sum(len(passage.melody.pitch[passage.start : passage.stop]) for passage in passages)
        short = notes <= limits.SHORT_ENGRAVING_NOTES
        return nullcontext() if short else self.long_engravings.turn(notes)

    def strips(self, passages: list[Passage]) -> list[Markup | None]:
        """Each passage in notation on one line, or None if it cannot be drawn."""
        passages = list(_quick_to_read(passages))
        size = max(-(-len(passages) // self._shares), _FEWEST_SHARED)
        shares = [passages[start : start + size] for start in range(0, len(passages), size)]
        with self._turn_to_engrave(passages):
            return list(chain.from_iterable(map_threads(self._strips, shares, max(len(shares), 1))))

    def _strips(self, passages: list[Passage]) -> list[Markup | None]:
        with suppress(WorkerLost):
            return list(map(Markup, self.engravers.call(engraving.strips, passages)))
        if len(passages) == 1:
            return [None]
        half = len(passages) // 2
        return self._strips(passages[:half]) + self._strips(passages[half:])

    def lines(self, passage: Passage, width: int) -> Markup | None:
        """The passage on lines of that many pixels, or None if it cannot be drawn."""
        with self._turn_to_engrave([passage]), suppress(WorkerLost):
            return Markup("".join(self.engravers.call(engraving.lines, passage, width)))
        return None

    def page(self, melody: Melody, size: int, number: int, note: int) -> Page:
        """`page_of` the melody's score; of its notes alone, if the score takes too long to read."""
        if melody.origin:
            with suppress(WorkerLost):
                return self.engravers.call(page_of, melody, size, number, note)
        return page_of(replace(melody, origin=None), size, number, note)

    def download(self, melody: Melody, name: str) -> bytes:
        """The melody as a file of that name."""
        with self._turn_to_engrave([Passage(melody)]), suppress(WorkerLost):
            return self.engravers.call(write_bytes, melody, name)
        raise InputError(f"{melody.id}: too long for this site to write; use mirex-sms show -o")

    def refresh(self) -> bool:
        """Switch to the collection as it is now, if it has changed, once that is ready."""
        tunes = self.edition.tunes.refreshed(self._threads)
        if tunes is self.edition.tunes:
            return False
        edition = Edition(tunes, self._threads)
        with quietly():
            edition.try_the_default()
            edition.index_other_measures()
        self.edition = edition
        log.info("The collection has changed: now serving %s.", counted(len(tunes), "melody"))
        return True

    def watch(self) -> None:
        """`refresh` every few seconds, until the site is closed."""
        pause, reported = _CHECK_EVERY, ""
        while not self._closed.wait(pause):
            start = time.thread_time()
            try:
                if not self.refresh():
                    pause = max(_CHECK_EVERY, (time.thread_time() - start) / _CHECKING_SHARE)
                reported = ""
            except (InputError, OSError) as error:
                if str(error) != reported:
                    log.warning("Still serving the collection as it was: %s", error)
                reported = str(error)

    def close(self) -> None:
        self._closed.set()
        self.engravers.close()
        self.readers.close()


def _quick_to_read(passages: list[Passage]) -> Iterator[Passage]:
    """Past a limit, passages of large scores are to be drawn from their notes and bars alone."""
    left = limits.LARGE_SCORES_BYTES
    for passage in passages:
        size = len(passage.melody.origin.data) if passage.melody.origin else 0
        if size > max(left, limits.SMALL_SCORE_BYTES):
            passage = passage._replace(melody=replace(passage.melody, origin=None))
        elif size > limits.SMALL_SCORE_BYTES:
            left -= size
        yield passage


def site() -> Site:
    """The site that the current request came to."""
    return cast(Site, current_app.extensions["mirex_sms"])


def edition() -> Edition:
    """The collection as it was when the current request first looked."""
    return cast(Edition, g.setdefault("edition", site().edition))


def reviewed_families(wait: float) -> Reviewed | None:
    """The edition's families under the site's corrections, or None if they are not known yet."""
    later, review = edition().families, site().review
    if (found := later.get(wait) if later else None) is None:
        return None
    return review.current(found) if review else Reviewed(found, {})
