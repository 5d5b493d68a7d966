"""Families as corrections leave them. One that no correction names stays as it is."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mirex_sms.analysis.families.corrections import Correction, Corrections
from mirex_sms.analysis.families.membership import Components, Ties, pair_keys
from mirex_sms.analysis.families.sources import Sources
from mirex_sms.errors import InputError

Pair = tuple[int, int]


class Verdicts(NamedTuple):
    """Corrections by position, with all that follows from them through tunes that have gone."""

    same: list[Pair]
    different: list[Pair]
    notices: list[str]
    """A line for each row that cannot be obeyed."""

    @staticmethod
    def of(corrections: Corrections, sources: Sources) -> "Verdicts":
        """Raises `InputError` for a contradiction, or a name that fits several melodies."""
        gone: dict[str, int] = {}
        notices: list[str] = []

        def position(name: str, line: int) -> int:
            where, ids = f"{corrections.path}, line {line}", sources.matches(name)
            if len(ids) > 1:
                raise InputError(f"{where}: {name} could be {ids[0]} or {ids[1]}; write more of it")
            if ids:
                return sources.index(ids[0])
            notices.append(f"{where}: {name} is not in the collection; the row waits for it")
            return gone.setdefault(name, len(sources) + len(gone))

        rows = [
            (position(row.a, row.line), position(row.b, row.line), row)
            for row in corrections.rows
            if row.relation
        ]
        joined = Components()
        for a, b, row in rows:
            if row.relation == "same":
                joined.join(a, b)
        for a, b, row in rows:
            if row.relation == "different" and joined.root(a) == joined.root(b):
                raise InputError(f"{corrections.path}, {_contradiction(a, b, row, rows)}")
        present: dict[int, int] = {}  # for each set of the same, one that is in the collection
        named = [end for a, b, _ in rows for end in (a, b) if end < len(sources)]
        for end in named:
            present.setdefault(joined.root(end), end)
        same = [(a, b) for a, b, row in rows if row.relation == "same" and max(a, b) < len(sources)]
        by_gone = (end for a, b, _ in rows if max(a, b) >= len(sources) for end in (a, b))
        same += [(end, present[joined.root(end)]) for end in by_gone if end < len(sources)]
        apart = ((joined.root(a), joined.root(b)) for a, b, r in rows if r.relation == "different")
        different = [(present[a], present[b]) for a, b in apart if a in present and b in present]
        return Verdicts([(a, b) for a, b in same if a != b], different, notices)


def _contradiction(
    a: int, b: int, row: Correction, rows: Iterable[tuple[int, int, Correction]]
) -> str:
    """Names the shortest chain of `same` from one to the other."""
    neighbours = defaultdict(list)
    for one, other, link in rows:
        if link.relation == "same":
            neighbours[one].append((other, link))
            neighbours[other].append((one, link))
    chains: dict[int, list[Correction]] = {a: []}
    waiting = [a]
    for reached in waiting:
        for other, link in neighbours[reached]:
            if other not in chains:
                chains[other] = [*chains[reached], link]
                waiting.append(other)
    lines = ", ".join(f"line {link.line} ({link.a} and {link.b})" for link in chains[b])
    cause = f"the same by {lines}" if lines else "one melody"
    return f"line {row.line}: a contradiction: {row.a} and {row.b} are different, but {cause}"


def obeyed(group: np.ndarray, ties: Ties, verdicts: Verdicts) -> tuple[np.ndarray, Ties]:
    """`same` joins two families. `different` then cuts one at the weakest links that will do."""
    same = np.array(verdicts.same, np.int64).reshape(-1, 2).T
    given = Ties(same[0], same[1], np.ones(same.shape[1], np.float32))
    keys = pair_keys(given.first, given.second)
    repeated = np.isin(pair_keys(ties.first, ties.second), keys)
    given = given.take(np.unique(keys, return_index=True)[1])
    ties = Ties(*map(np.concatenate, zip(given, ties.take(~repeated), strict=True)))
    joined = Components()
    for a, b in group[same].T.tolist():
        joined.join(a, b)
    target = np.arange(group.max() + 1)
    for number in np.unique(group[same]).tolist():
        target[number] = joined.root(number)
    group = target[group]
    apart = [(a, b) for a, b in verdicts.different if group[a] == group[b]]
    cut = np.isin(group, [group[a] for a, _ in apart])
    parts = _joined_but(ties.take(cut[ties.first]), apart)
    group[cut] = [len(target) + parts.root(member) for member in np.flatnonzero(cut).tolist()]
    return group, ties.take(group[ties.first] == group[ties.second])


def _joined_but(ties: Ties, apart: Sequence[Pair]) -> Components:
    """Follows the links from the strongest, except one that would join two that stay `apart`."""
    parts, avoided = Components(), defaultdict(set)
    for a, b in apart:
        avoided[a].add(b)
        avoided[b].add(a)
    for first, second in zip(ties.first.tolist(), ties.second.tolist(), strict=True):
        a, b = parts.root(first), parts.root(second)
        if a != b and all(parts.root(other) != b for other in avoided[a]):
            parts.join(a, b)
            avoided[b] |= avoided.pop(a)
    return parts
