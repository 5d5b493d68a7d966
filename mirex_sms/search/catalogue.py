"""Browsing a collection: filtering and sorting by titles and metadata."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import numpy as np

from mirex_sms.batch import Arrays
from mirex_sms.errors import InputError
from mirex_sms.ids import fold, natural
from mirex_sms.index import bundle
from mirex_sms.index.bundle import Texts
from mirex_sms.index.segment import Segment
from mirex_sms.index.store import Store

Where = Mapping[str, str] | Iterable[tuple[str, str]]
"""Fields and the values that they must have. A field given twice may have either value."""

_FACET_VALUES = 200  # a field with more values than this is typed, not chosen from a list
_FACET_SHARE = 0.02  # of the melodies, at least, must lie outside a field's largest group
_MAIN_VALUES = 8  # of a field, by which it is judged
_APOSTROPHES = str.maketrans("", "", "'‘`ʼ")
_WORD = re.compile(r"(?:[\w#/]|(?<=\d)\.(?=\d))+")  # also F#, 6/8 and 1.2.1


class Catalogue:
    """The fields of a collection's melodies, with those of its metadata.csv on top."""

    def __init__(self, store: Store) -> None:
        self._store, self._metadata = store, store.metadata
        self._version = bundle.digest({"table": bundle.from_json(self._metadata.table)})

    @cached_property
    def fields(self) -> list[str]:
        """The names that melodies can be filtered and sorted by."""

        def build() -> Arrays:
            names: set[str] = set()
            for segment, rows, _ in self._store.segment_rows():
                names.update(*(self._metadata.fields(segment, row) for row in rows.tolist()))
            return Texts.arrays("name", sorted(names - {"id", "title"}))

        return ["id", "title", *Texts(self._derived("fields", build), "name")]

    @property
    def _titles(self) -> list[str]:
        return [field for field in ("title", "alias") if field in self.fields]

    def _derived(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        return self._store.derived(f"{key}-{self._version}", build)

    def value(self, field: str, position: int) -> str:
        """What one melody has in a field; empty if nothing."""
        return self._value(field, *self._store.locate(position))

    def _value(self, field: str, segment: Segment, row: int) -> str:
        if field == "id":
            return segment.ids[row]
        if field == "title":
            return self._metadata.title(segment, row)
        return self._metadata.fields(segment, row).get(field, "")

    def _column(self, field: str) -> Arrays:
        """A field's distinct values in natural order, blank last; each melody's; their order."""
        field = field.strip().lower()
        if field not in ("id", "title") and field not in self.fields:
            raise InputError(f"no melody has the field {field!r}; use {', '.join(self.fields)}")

        def build() -> Arrays:
            numbers: dict[str, int] = {}
            code = np.empty(len(self._store), np.int32)
            for segment, rows, positions in self._store.segment_rows():
                values = (self._value(field, segment, row) for row in rows.tolist())
                code[positions] = [numbers.setdefault(value, len(numbers)) for value in values]
            ordered = sorted(numbers, key=lambda value: (not value, natural(value), value))
            code = np.argsort([numbers[value] for value in ordered]).astype(np.int32)[code]
            folded = [f"\t{fold(value)}\n" for value in ordered]
            return {
                **Texts.arrays("value", ordered),
                **Texts.arrays("folded", folded),
                **Texts.arrays("words", (value.translate(_APOSTROPHES) for value in folded)),
                "code": code,
                "order": np.argsort(code, kind="stable").astype(np.int32),
            }

        return self._derived(f"field-{field}", build)

    def values(self, field: str) -> Texts:
        """The distinct values of a field, in order."""
        return Texts(self._column(field), "value")

    def order(self, field: str) -> np.ndarray:
        """All positions, sorted by a field."""
        return self._column(field)["order"]

    def containing(self, field: str, text: str) -> np.ndarray:
        """Which positions have each word of `text` in that field.

        Letter case, accents, apostrophes and the punctuation between words do not count.
        """
        return self._containing([field], text)

    def _containing(self, fields: list[str], text: str) -> np.ndarray:
        plain = fold(text).translate(_APOSTROPHES)
        passed = np.ones(len(self._store), np.bool_)
        for word in set(_WORD.findall(plain) or plain.split()):
            passed &= np.logical_or.reduce([self._having(name, "words", word) for name in fields])
        return passed

    def _having(self, field: str, form: str, text: str) -> np.ndarray:
        """Which positions have the text in one form of the field's values."""
        column = self._column(field)
        pattern = re.escape(text.encode("utf-8", "surrogatepass"))
        found = [match.end() for match in re.finditer(pattern, column[form].data)]
        offsets = column[f"{form}_offsets"]
        chosen = np.zeros(len(offsets) - 1, np.bool_)
        chosen[offsets.searchsorted(found) - 1] = True
        return chosen[column["code"]]

    def matching(self, where: Where) -> np.ndarray:
        """Which positions have the given values, whatever the case and accents."""
        if self._metadata.fault:
            raise InputError(f"cannot filter by metadata: {self._metadata.fault}")
        either: dict[str, np.ndarray] = {}
        for field, value in where.items() if isinstance(where, Mapping) else where:
            having = self._having(field, "folded", f"\t{fold(str(value))}\n")
            either[fold(field)] = having | either.get(fold(field), False)
        return np.logical_and.reduce([np.ones(len(self._store), np.bool_), *either.values()])

    def facets(self) -> dict[str, list[str]]:
        """The values of each field that sorts the melodies into few groups; the best field first.

        Values that a filter does not tell apart are one, in their commonest spelling. This also
        makes any later sort or filter quick.
        """
        count = len(self._store)
        few = min(_FACET_VALUES, 0.8 * count)
        found = {}
        for field in self.fields:
            spellings = len(self.values(field))
            if field in ("id", *self._titles) or "=" in field or spellings > 5 * few:
                continue
            sizes = self._group_sizes(field)
            if len(sizes) <= few and max(sizes.values()) <= (1 - _FACET_SHARE) * count:
                found[field] = Counter({value: size for value, size in sizes.items() if value})
        best_first = sorted(found, key=lambda field: -_pairs_divided(found[field]))
        return {field: sorted(found[field], key=natural) for field in best_first}

    def _group_sizes(self, field: str) -> Counter[str]:
        counts = np.bincount(self._column(field)["code"]).tolist()
        names: dict[str, str] = {}
        sizes = Counter[str]()
        for value, size in Counter(
            dict(zip(self.values(field), counts, strict=True))
        ).most_common():
            sizes[names.setdefault(fold(value), value)] += size
        return sizes

    def browse(
        self, words: str = "", field: str = "", where: Where = (), sort: str = ""
    ) -> np.ndarray | range:
        """The positions that pass `where` and have the `words`, sorted by a field or by id.

        The words are looked for in `field`, or else in the titles and the id. Without a filter,
        the cost does not depend on the size of the collection.
        """
        order = self.order(sort) if sort else range(len(self._store))
        masks = [self.matching(where)] if where else []
        if words:
            masks.append(self._containing([field] if field else [*self._titles, "id"], words))
        if not masks:
            return order
        passed = np.logical_and.reduce(masks)
        return np.flatnonzero(passed) if isinstance(order, range) else order[passed[order]]

    def by_title(self, text: str) -> np.ndarray:
        """The positions with these words in their titles; only the best, if there is one best."""
        in_any_title = self._containing(self._titles, text)
        for fits in (self.matching({"title": text}), self.containing("title", text), in_any_title):
            if fits.sum() == 1:
                break
        return np.flatnonzero(fits)


def _pairs_divided(groups: Counter[str]) -> int:
    """How many pairs of melodies are in two different ones of the largest groups."""
    sizes = [size for _, size in groups.most_common(_MAIN_VALUES)]
    return (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
