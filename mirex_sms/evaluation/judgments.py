"""What counts as a right answer: graded relevance, ordered groups, grades or labels."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from functools import cached_property
from itertools import chain
from statistics import fmean

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files.labels import labels_by_id
from mirex_sms.evaluation.grades import Grade
from mirex_sms.evaluation.metrics import BROAD_GAINS, DEFAULT_METRICS, Truth, get_metric
from mirex_sms.ids import Resolver, other_forms, without_extension

_FINE_ABOVE = 10  # relevance that goes higher is on the scale of 0 to 100


class Judgments:
    """The truth of each query. Read one with `read_judgments`, or use a `from_…` method.

    Examples:
        >>> Judgments.from_groups({"query.mid": [["a.mid", "b.mid"], ["c.mid"]]})
        >>> Judgments.from_labels({"a.mid": "Barbara Allen", "b.mid": "Barbara Allen"})
    """

    by_label = False
    """If so, only the queries that a run has are scored, and none is its own result."""

    def __init__(self, truths: Mapping[str, Truth]) -> None:
        self._truths = truths
        self.renamed: dict[str, str] = {}
        """Ids that older runs may use, and the ids that those melodies have here."""

    @staticmethod
    def from_relevance(relevance: Mapping[str, Mapping[str, float]]) -> "Judgments":
        """From each query's ids and their relevance, as in TREC qrels.

        Relevance of 0, 1 and 2 is also a broad grade; one that goes above 10 is also a fine grade.

        Args:
            relevance: `{query: {id: relevance}}`.
        """
        levels = set().union(*(by_id.values() for by_id in relevance.values()))
        is_broad = all(level < 0 or level in (0, 1, 2) for level in levels)
        is_fine = _FINE_ABOVE < max(levels, default=0) <= 100
        shares = {level: (float(level == 1), float(level == 2)) for level in levels}.__getitem__
        return Judgments(
            {
                query: Truth(
                    by_id,
                    dict(zip(by_id, map(shares, by_id.values()), strict=True)) if is_broad else {},
                    {id: max(level, 0) for id, level in by_id.items()} if is_fine else {},
                )
                for query, by_id in relevance.items()
            }
        )

    @staticmethod
    def from_groups(
        groups: Mapping[str, Iterable[Iterable[str]]],
        irrelevant: Mapping[str, Iterable[str]] | None = None,
    ) -> "Judgments":
        """From each query's groups of relevant ids, best first, and ids judged not relevant.

        Args:
            groups: `{query: [[best, …], [next, …]]}`.
            irrelevant: `{query: [id, …]}`.
        """
        relevance = {query: dict.fromkeys(ids, 0) for query, ids in (irrelevant or {}).items()}
        for query, ordered in groups.items():
            levels = relevance.setdefault(query, {})
            for level, group in enumerate(filter(None, map(list, reversed(list(ordered)))), 1):
                for id in group:
                    if levels.setdefault(id, level) != level:
                        raise InputError(f"{id} is in two groups of the query {query}")
        return Judgments({query: Truth(levels) for query, levels in relevance.items()})

    @staticmethod
    def from_grades(grades: Iterable[tuple[str, str, Grade]]) -> "Judgments":
        """From (query, id, grade), with an entry for each grader. Graders are averaged.

        Args:
            grades: The triples. A `Grade` has a `broad` part, a `fine` part, or both.
        """
        given: dict[tuple[str, str], list[Grade]] = defaultdict(list)
        for query, id, grade in grades:
            given[query, id].append(grade)
        any_broad = any(
            grade.broad is not None for given_grades in given.values() for grade in given_grades
        )
        parts: dict[str, tuple[dict, dict, dict]] = defaultdict(lambda: ({}, {}, {}))
        for (query, id), given_grades in given.items():
            relevance, broad, fine = parts[query]
            if scores := [grade.fine for grade in given_grades if grade.fine is not None]:
                relevance[id] = fine[id] = fmean(scores)
            levels = [grade.broad for grade in given_grades if grade.broad is not None]
            if any_broad and (levels := levels or [min(int(3 * s / 100), 2) for s in scores]):
                relevance[id] = fmean(levels)
                broad[id] = levels.count(1) / len(levels), levels.count(2) / len(levels)
        return Judgments({query: Truth(*given_grades) for query, given_grades in parts.items()})

    @staticmethod
    def from_labels(labels: Mapping[str, str]) -> "Judgments":
        """From each id's family: the rest of a query's family is relevant to it.

        Args:
            labels: `{id: family}`.
        """
        return _Labels(labels)

    @cached_property
    def queries(self) -> Collection[str]:
        """The queries that can be scored."""
        return self._truths.keys()

    @cached_property
    def ids(self) -> Collection[str]:
        """Every melody that is judged for some query."""
        return set().union(*(truth.relevance for truth in self._truths.values()))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Other ways to write judged ids: former names, and accents in another Unicode form."""
        forms = other_forms(chain(self.ids, self.queries)).items()
        taken = self.ids, self.queries
        aliases = {form: id for form, id in forms if not any(form in names for names in taken)}
        return aliases | self.renamed

    def for_ids(self, ids: Iterable[str]) -> "Judgments":
        """These judgments, as they apply to runs that have those ids."""
        return self

    def truth(self, query: str) -> Truth:
        return self._truths[query]

    def judged(self, query: str) -> Container[str]:
        """The melodies that are known to be relevant to the query, or known not to be."""
        return self._truths[query].relevance

    def metrics(self, wanted: Iterable[str] = ()) -> list[str]:
        """The `wanted` metrics in their usual spelling, or else the default ones that apply."""
        lacking = {}
        if not any(truth.broad for truth in self._truths.values()):
            lacking = dict.fromkeys(BROAD_GAINS, "broad grades (0, 1, 2)")
        if not any(truth.fine for truth in self._truths.values()):
            lacking["Fine"] = "fine grades (0 to 100)"
        names = list(dict.fromkeys(get_metric(name)[0] for name in wanted))
        for name in filter(lacking.__contains__, names):
            raise InputError(f"{name} needs {lacking[name]}, which these judgments do not have")
        return names or [name for name in DEFAULT_METRICS if name not in lacking]


class _Labels(Judgments):
    """Makes each truth on demand: all of them would take a family's size squared."""

    by_label = True

    def __init__(self, labels: Mapping[str, str]) -> None:
        super().__init__({})
        self.ids = self._labels = labels
        self._families = defaultdict(list)
        for id, label in labels.items():
            self._families[label].append(id)
        self.queries = {id: label for id, label in labels.items() if self._families[label][1:]}

    def for_ids(self, ids: Iterable[str]) -> Judgments:
        """Labels may name melodies loosely.

        A run shows only a part of its collection. So once one of its ids is labelled as it
        stands, `a.mid` is not taken for `old/a.mid`, and only the extension may be missing.
        """
        found = set(ids)
        names = self._labels.keys() - found
        if len(names) < len(self._labels):
            names &= set(map(without_extension, found - self._labels.keys()))
        if not names:
            return self
        loose = {name: label for name, label in self._labels.items() if name in names}
        exact = {name: label for name, label in self._labels.items() if name not in names}
        return _Labels(labels_by_id(loose, Resolver(sorted(found)), "labels") | exact)

    def truth(self, query: str) -> Truth:
        return Truth({id: 1 for id in self._families[self._labels[query]] if id != query})

    def judged(self, query: str) -> Container[str]:
        return self._labels
