"""Grouping unlabelled collections into tune families. docs/methods/families.md explains how."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mirex_sms.analysis.families.corrections import Corrections
from mirex_sms.analysis.families.grouping import grouped
from mirex_sms.analysis.families.membership import DOUBTFUL, Memberships, Ties, backbone
from mirex_sms.analysis.families.names import family_names
from mirex_sms.analysis.families.obeying import Verdicts, obeyed
from mirex_sms.analysis.families.sources import Sources
from mirex_sms.batch import Arrays
from mirex_sms.measures import Measure, get_measure
from mirex_sms.notices import log
from mirex_sms.search import Collection, Hit


class Duplicate(NamedTuple):
    """`id` repeats `of`, which comes before it, in any key and tempo."""

    id: str
    of: str
    kind: str
    """"exact" for the same intervals and rhythm, or else "near"."""
    changes: int
    """Intervals that were changed, added or dropped."""


class Member(NamedTuple):
    """A melody and its place in its family."""

    id: str
    family: int
    title: str
    strength: float | None
    """How firmly it belongs, from 0 to 1. None, as is `closest`, if it has no relative."""
    closest: str | None
    name: str
    """The family's."""

    @property
    def is_doubtful(self) -> bool:
        return self.strength is not None and self.strength < DOUBTFUL


class Families:
    """The families of some collections, numbered from 1 by falling size. Every melody has one.

    Examples:
        >>> families = find_families(tunes)
        >>> families.members(families.of("songs.abc#4")), families.rows()[0]
    """

    def __init__(
        self,
        sources: Sources,
        measure: Measure,
        found: Arrays,
        corrections: Corrections | None = None,
        names: Path | None = None,
    ) -> None:
        self.sources, self._measure, self._found, self._names = sources, measure, found, names
        self.verdicts = Verdicts.of(corrections, sources) if corrections else Verdicts([], [], [])
        group, self._ties = obeyed(found["group"], Ties.of(found), self.verdicts)
        self.family = by_size(group)
        """Each melody's family, by its position in the collection."""
        self.sizes = np.bincount(self.family)
        """Each family's number of melodies, by its number; `sizes[0]` is 0."""

    def corrected(self, corrections: Corrections) -> "Families":
        """The families that were found, under these corrections in place of any others."""
        return Families(self.sources, self._measure, self._found, corrections, self._names)

    def __len__(self) -> int:
        return len(self.sizes) - 1

    @property
    def summary(self) -> str:
        """The numbers of melodies, families and duplicates, as a sentence."""
        alone = int((self.sizes == 1).sum())
        return (
            f"Melodies: {len(self.family):,}; without a relative: {alone:,}; families of two or "
            f"more: {len(self) - alone:,}; exact duplicates: {len(self._exact):,}; "
            f"near duplicates: {len(self._near):,}."
        )

    def of(self, id: str) -> int:
        """The family of a melody."""
        return int(self.family[self.sources.index(id)])

    def members(self, family: int) -> list[str]:
        """The ids of a family's melodies, in order."""
        return list(map(self.sources.id, np.flatnonzero(self.family == family).tolist()))

    def as_dict(self) -> dict[str, int]:
        """Each id's family, in id order."""
        return dict(zip(self.sources.ids, self.family.tolist(), strict=True))

    @cached_property
    def memberships(self) -> Memberships:
        """A correction that calls two melodies the same is a link of strength 1."""
        return Memberships.of(self._ties, self._found["first_copy"] != np.arange(len(self.family)))

    @cached_property
    def names(self) -> list[str]:
        """Each family's name, by its number. No two are the same."""
        centrality = self.memberships.centrality
        return family_names(self.sources, self._measure, self.family, centrality, self._names)

    def rows(self, positions: np.ndarray | None = None) -> list[Member]:
        """The melodies at those positions, or all."""
        ids, titles, names = self.sources.ids, self.sources.titles, self.names
        chosen = np.arange(len(ids)) if positions is None else positions
        columns = chosen, self.family[chosen], *(each[chosen] for each in self.memberships[:2])
        return [
            Member(ids[p], family, titles[p], round(strength, 3), ids[closest], names[family])
            if closest >= 0
            else Member(ids[p], family, titles[p], None, None, names[family])
            for p, family, strength, closest in zip(*(c.tolist() for c in columns), strict=True)
        ]

    @cached_property
    def backbone(self) -> Ties:
        """The links that hold the families together, the weakest last. `different` cuts one."""
        return backbone(self._ties)

    def fold(self, hits: Iterable[Hit]) -> list[list[Hit]]:
        """Hits from this collection, a list for each family, in the order of their best hits."""
        folded: dict[int, list[Hit]] = {}
        for hit in hits:
            folded.setdefault(self.of(hit.id), []).append(hit)
        return list(folded.values())

    @cached_property
    def _exact(self) -> np.ndarray:
        first = self._found["first_copy"]
        copies = np.flatnonzero(first != np.arange(len(first)))
        return np.column_stack([first[copies], copies, 0 * copies])

    @cached_property
    def _near(self) -> np.ndarray:
        near = self._found["near"]
        return near[self.family[near[:, 0]] == self.family[near[:, 1]]]

    def duplicates(self) -> list[Duplicate]:
        """The exact duplicates, each with its first copy, and then the near ones."""
        return [
            Duplicate(self.sources.ids[later], self.sources.ids[earlier], kind, changes)
            for kind, pairs in (("exact", self._exact), ("near", self._near))
            for earlier, later, changes in pairs.tolist()
        ]


def by_size(group: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 1 by falling size and then by their first members."""
    _, firsts, group, sizes = np.unique(group, True, True, True)
    return 1 + np.argsort(np.lexsort((firsts, -sizes)))[group]


def find_families(
    tunes: Collection | Sequence[Collection],
    measure: str | Measure = "align",
    threads: int | None = None,
    *,
    corrections: str | Path | None = None,
    names: str | Path | None = None,
) -> Families:
    """Group the melodies of one or several collections, by any measure.

    The index keeps the result, and the scores for when the collection changes. That never changes
    the families.

    Args:
        tunes: A collection, or several that are grouped as if they lay in one folder.
        measure: A `Measure`, or its `name` or `name:key=value,key=value`.
        threads: How many threads to use; all cores by default. It never changes the result.
        corrections: A table of pairs that are the same or different.
        names: An earlier table of families, whose names are to be kept.
    """
    chosen = get_measure(measure).pairwise
    sources = Sources([tunes] if isinstance(tunes, Collection) else tunes)
    table = Corrections.read(corrections) if corrections else None
    for notice in Verdicts.of(table, sources).notices if table else ():  # before the long work
        log.warning("%s", notice)
    earlier = Path(names) if names else None
    return Families(sources, chosen, grouped(sources, chosen, threads), table, earlier)
