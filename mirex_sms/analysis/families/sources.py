"""One or several collections as one run of positions."""

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations

import numpy as np

from mirex_sms.batch import offsets_of
from mirex_sms.errors import InputError
from mirex_sms.ids import Resolver, fold
from mirex_sms.measures.corpus import Span
from mirex_sms.melody import Melody
from mirex_sms.search import Collection


class Sources:
    """With several collections, an id starts with the name of its collection.

    That is how it would read if they all lay in one folder. Their order does not matter.
    """

    def __init__(self, collections: Sequence[Collection]) -> None:
        if not collections:
            raise InputError("give at least one collection")
        for inner, outer in permutations(collections, 2):
            if inner.path == outer.path:
                raise InputError(f"{inner.path}: is given twice")
            if inner.path.is_relative_to(outer.path) and not inner.is_packed:
                raise InputError(f"{inner.path}: is part of {outer.path}; give only one of them")
        self.names = _names(collections)
        """In the order given."""
        self._turns = sorted(range(len(collections)), key=lambda turn: f"{self.names[turn]}/")
        self.collections = [collections[turn].melody_only for turn in self._turns]
        self._prefixes = [
            _prefix(self.names[turn], collections[turn]) if len(collections) > 1 else ""
            for turn in self._turns
        ]
        self.starts = offsets_of(list(map(len, self.collections)))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __str__(self) -> str:
        return ", ".join(str(tunes.path) for tunes in self.collections)

    def _locate(self, position: int) -> tuple[int, int]:
        number = int(self.starts.searchsorted(position, "right")) - 1
        return number, position - int(self.starts[number])

    def spans(self, positions: np.ndarray | None = None) -> list[Span]:
        """Distinct positions, or all, as the rows of batches."""
        spans = []
        for tunes, start in zip(self.collections, self.starts, strict=False):
            inside = None
            if positions is not None:
                inside = positions[(positions >= start) & (positions < start + len(tunes))] - start
            spans += [s._replace(positions=s.positions + start) for s in tunes.spans(inside)]
        return spans

    def melody(self, position: int) -> Melody:
        """The melody, under its id in its own collection."""
        number, place = self._locate(position)
        return self.collections[number].melody(place)

    def title(self, position: int) -> str:
        number, place = self._locate(position)
        return self.collections[number].title(place)

    def id(self, position: int) -> str:
        number, place = self._locate(position)
        return self._prefixes[number] + self.collections[number].id(place)

    @cached_property
    def ids(self) -> list[str]:
        named = zip(self._prefixes, self.collections, strict=True)
        return [prefix + id for prefix, tunes in named for id in tunes.ids]

    @cached_property
    def titles(self) -> list[str]:
        return [tunes.title(place) for tunes in self.collections for place in range(len(tunes))]

    def position(self, id: str) -> int | None:
        for prefix, tunes, start in zip(
            self._prefixes, self.collections, self.starts, strict=False
        ):
            if id.startswith(prefix) and (place := tunes.position(id[len(prefix) :])) is not None:
                return int(start) + place
        return None

    def index(self, id: str) -> int:
        """As `position`, but raises `KeyError` if there is no such melody."""
        if (position := self.position(id)) is None:
            raise KeyError(f"{self} has no melody {id!r}")
        return position

    @cached_property
    def resolver(self) -> Resolver:
        """Finds the ids that loosely written names mean."""
        if len(self.collections) == 1:
            return self.collections[0].resolver
        return Resolver(self.ids)

    def matches(self, name: str) -> list[str]:
        """The ids that a name could mean, also with more of its collection's path."""
        if self.position(name) is not None:
            return [name]
        named = zip(self._prefixes, self.collections, strict=True)
        return self.resolver.matches(name) or [
            prefix + id for prefix, tunes in named for id in tunes.resolver.matches(name)
        ]

    def id_of(self, name: str) -> str:
        """The one id that `name` means, or else `name`."""
        found = self.matches(name)
        return found[0] if len(found) == 1 else name

    def origins(self) -> list[str]:
        """Each melody's source: its collection, or within a single one its top folder or file."""
        if len(self.collections) > 1:
            named = zip(self._turns, self.collections, strict=True)
            return [self.names[turn] for turn, tunes in named for _ in range(len(tunes))]
        file_of = self.collections[0].catalogue.value
        return [
            id.partition("/")[0] if "/" in id else file_of("file", position)
            for position, id in enumerate(self.ids)
        ]

    def origin_names(self) -> list[str]:
        """The distinct `origins`, with collections in the order given."""
        return self.names if len(self.names) > 1 else list(dict.fromkeys(self.origins()))

    def matching(self, where: Sequence[Sequence[str]]) -> np.ndarray:
        """As `Catalogue.matching`. One collection may lack a field that another has."""
        asked = [(field.strip().lower(), value) for field, value in where]
        known = dict.fromkeys(name for tunes in self.collections for name in tunes.catalogue.fields)
        if unknown := [field for field, _ in asked if field not in known]:
            raise InputError(f"no melody has the field {unknown[0]!r}; use {', '.join(known)}")
        named = zip(self.collections, self._prefixes, strict=True)
        return np.concatenate([_matching(tunes, prefix, asked) for tunes, prefix in named])


def _matching(tunes: Collection, prefix: str, asked: list[tuple[str, str]]) -> np.ndarray:
    """Of one collection, whose ids and folders may be written with its prefix."""
    if any(field not in tunes.catalogue.fields for field, _ in asked):
        return np.zeros(len(tunes), np.bool_)

    def inside(field: str, value: str) -> str:
        has_prefix = field in ("id", "folder") and f"{fold(value)}/".startswith(fold(prefix))
        return fold(value)[len(fold(prefix)) :] if has_prefix else value

    return tunes.catalogue.matching([(field, inside(field, value)) for field, value in asked])


def _names(collections: Sequence[Collection]) -> list[str]:
    """The end of each path, as much of it as tells it from the others."""
    paths = [tunes.path.parts for tunes in collections]
    names = []
    for path in paths:
        depth = 1
        while sum(other[-depth:] == path[-depth:] for other in paths) > 1:
            depth += 1
        names.append("/".join(path[-depth:]).lstrip("/"))
    return names


def _prefix(name: str, tunes: Collection) -> str:
    """The ids of a file of tunes start with its name already."""
    if tunes.path.is_dir() or tunes.is_packed:
        return f"{name}/"
    return name.removesuffix(tunes.path.name)
