"""One state of the collection, with all that the site derives from it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from typing import Generic, TypeVar

from mirex_sms.analysis.families import find_families
from mirex_sms.analysis.families.sources import Sources
from mirex_sms.analysis.maps import MAX_POINTS, map_collection
from mirex_sms.errors import QueryError
from mirex_sms.measures import all_measures, get_measure
from mirex_sms.notices import log
from mirex_sms.search import Collection, Results
from mirex_sms.search.collection import DEFAULT_MEASURE
from mirex_sms.search.writers import records
from mirex_sms.web.chart import Chart, chart
from mirex_sms.web.following import checksum_of
from mirex_sms.web.guards import quietly
from mirex_sms.web.limits import opening
from mirex_sms.web.searching import INDEXED_UP_TO, Searcher
from mirex_sms.web.trials import trial_queries, trying

FAMILIES_UP_TO = 100_000
_RELATIVES = 5

T = TypeVar("T")


class Later(Generic[T]):
    """A value that a thread works out, once, from when it is first asked for."""

    def __init__(self, what: str, build: Callable[[], T]) -> None:
        self._what, self._build = what, build
        self._value: T | None = None
        self._claim, self._done = threading.Lock(), threading.Event()

    def get(self, wait: float = 0) -> T | None:
        """The value, or None if it is not there yet. Only the call that starts the work waits."""
        if self._claim.acquire(blocking=False):
            threading.Thread(target=self._run, name=self._what, daemon=True).start()
            self._done.wait(wait)
        return self._value

    def wait(self) -> None:
        """Return when the work is over."""
        self.get()
        self._done.wait()

    @property
    def failed(self) -> bool:
        return self._done.is_set() and self._value is None

    def _run(self) -> None:
        try:
            with quietly():
                self._value = self._build()
        except Exception:
            log.exception("The site has to do without %s.", self._what)
        finally:
            self._done.set()


class Edition:
    """Ready for the default search when made. A request sees one edition from start to end."""

    def __init__(self, tunes: Collection, threads: int | None = None) -> None:
        self.tunes, self.searcher = tunes, Searcher(tunes)
        self.facets = Later("sorting and filtering", lambda: tunes.catalogue.facets())
        """The values of each field to filter by. Once it is there, any sort or filter is quick."""
        self.sources = Sources([tunes])
        families = Later("families", lambda: find_families(tunes, threads=1))
        self.families = families if len(tunes) <= FAMILIES_UP_TO else None
        self.map = Later("the map", self._chart)
        self.checksum = lru_cache(4 * MAX_POINTS)(partial(checksum_of, tunes))
        self.relatives = lru_cache(32)(partial(_relatives, self.searcher))
        """Remembered, since each page of a long score shows them."""
        tunes.prepare(DEFAULT_MEASURE, threads)
        _ = tunes.catalogue  # read now, so that a fault in metadata.csv reaches the log
        if len(tunes) <= INDEXED_UP_TO:
            self.facets.wait()
        self.facets.get(wait=1)

    def _chart(self) -> Chart:
        drawn = chart(map_collection(self.tunes, threads=1))
        for id in self.tunes.ids_at(drawn.position):
            self.checksum(id)  # now, and not while a reader waits for the links
        return drawn

    def try_the_default(self) -> None:
        """Search in every way, so that what each needs is built, compiled and mapped."""
        ways = product(trial_queries(), ("", ":incipit=true"), (None, 5))
        for query, settings, shortlist in ways:
            measure = get_measure(DEFAULT_MEASURE + settings)
            results = self.searcher.search(query, measure, 3, shortlist=shortlist)
            _ = results.verdict, list(records(results))
        self.tunes.find(query, positions=[0])

    def index_other_measures(self) -> None:
        """Unless the collection is so large that they get a shortlist."""
        for measure in map(get_measure, all_measures()):
            if not measure.shortlist_part and len(self.tunes) <= INDEXED_UP_TO:
                for query in trial_queries():
                    with trying(measure.name), suppress(QueryError):
                        self.searcher.search(query, measure, 1, shortlist=2 * measure.slow)


def _relatives(searcher: Searcher, position: int, line: str) -> Results:
    query = opening(searcher.tunes.melody(position).line(line or "melody"))
    return searcher.search(query, get_measure(DEFAULT_MEASURE), _RELATIVES, exclude_self=True)
