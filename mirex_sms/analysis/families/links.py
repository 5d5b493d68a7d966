"""Links between melodies that are more alike than chance, on a scale that suits any measure."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mirex_sms.analysis.families.candidates import Pairs, all_earlier, by_passages, by_relatives
from mirex_sms.analysis.families.decoys import DECOYS, Background
from mirex_sms.analysis.families.scoring import Scorer
from mirex_sms.errors import InputError
from mirex_sms.notices import track
from mirex_sms.threads import map_threads

NEIGHBOURS = 128
WEAKEST = 6.0
"""The strength below which a link is dropped."""
_ALL_SCORED, _ALL_SCORED_IF_SLOW = 1_500, 500  # melodies; past that, only likely pairs are scored
_CLOSE = 8.0  # the strength at which a melody's relatives are candidates too


class Links(NamedTuple):
    """Pairs of rows, each once."""

    first: np.ndarray
    second: np.ndarray
    strength: np.ndarray
    """How far the score is above what the two melodies score by chance, in the chance's `unit`s."""


class Linker:
    """Links each row to the closest of those before it, which are no longer.

    So each pair is scored once, in the direction that does not reward a short query's luck.
    """

    def __init__(self, scorer: Scorer, threads: int | None) -> None:
        self._scorer, self._threads, self.count = scorer, threads, len(scorer)
        rows = np.arange(self.count)

        def against(decoy: int) -> np.ndarray:
            return scorer(np.full(self.count, self.count + decoy), rows)

        table = np.array(list(map_threads(against, range(DECOYS), threads)))
        if not len(usable := np.flatnonzero(np.isfinite(table).all(axis=1))):
            raise InputError(f"{scorer.sources}: {scorer.measure} cannot compare these melodies")
        self._chance = Background.of(table[usable], scorer.perfect(usable[:4]))
        self.perfect = self._chance.reach / self._chance.unit
        """The strength of a link between two copies."""

    def strengths(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of distinct pairs in ascending order, each with its later row first."""
        level, unit, _ = self._chance
        return (self._scorer(first, second) - level[first] - level[second]) / np.float32(unit)

    def links(self) -> Links:
        """Each row's `NEIGHBOURS` strongest, if they are above `WEAKEST`."""
        if self.count <= (_ALL_SCORED_IF_SLOW if self._scorer.measure.slow else _ALL_SCORED):
            return self._link(all_earlier, "Finding relatives")
        passages = by_passages(self._scorer.spans(np.arange(self.count)), self.count)
        found = self._link(passages.pairs, "Finding relatives")
        del passages
        close = found.strength > _CLOSE
        relatives = by_relatives(found.first[close], found.second[close], self.count)
        linked = np.append(found.first.astype(np.int64) << 32 | found.second, 2**62)

        def unlinked(block: range) -> Pairs:
            first, second = relatives.pairs(block)
            pairs = first << 32 | second
            new = linked[linked.searchsorted(pairs)] != pairs
            return first[new], second[new]

        more = self._link(unlinked, "Finding their relatives")
        return Links(*map(np.concatenate, zip(found, more, strict=True)))

    def _link(self, offer: Callable[[range], Pairs], title: str) -> Links:
        def link(block: range) -> Links:
            first, second = offer(block)
            strength = self.strengths(first, second)
            strong = np.flatnonzero(strength > WEAKEST)
            best = strong[ranks(first[strong], strength[strong], NEIGHBOURS) < NEIGHBOURS]
            ends = first[best].astype(np.int32), second[best].astype(np.int32)
            return Links(*ends, strength[best])

        step = min(1 + self.count // 50, 512)
        blocks = [range(self.count)[start : start + step] for start in range(0, self.count, step)]
        found = track(map_threads(link, blocks, self._threads), title, len(blocks))
        return Links(*map(np.concatenate, zip(*found, strict=True)))


def ranks(owners: np.ndarray, strength: np.ndarray, fewest: int = 0) -> np.ndarray:
    """Each link's rank among its owner's, from 0 for the strongest; 0 if it has under `fewest`."""
    places = np.flatnonzero(np.bincount(owners)[owners] >= fewest)
    places = places[np.lexsort((-strength[places], owners[places]))]
    rank, ordered = np.zeros(len(owners), np.int64), owners[places]
    rank[places] = np.arange(len(places)) - ordered.searchsorted(ordered)
    return rank
