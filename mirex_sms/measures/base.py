"""What a measure is: parameters, and a way to score one query against a batch of melodies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mirex_sms.batch import Arrays, Batch, Nested
from mirex_sms.errors import InputError, QueryError
from mirex_sms.measures.corpus import Corpus, Ranking, Span
from mirex_sms.melody import Melody
from mirex_sms.source import PACKAGE, source_files
from mirex_sms.threads import map_threads

_THREADS_PAY_FROM = 10_000  # melodies, for sharing out whole batches


class Scores(NamedTuple):
    """One entry for each row that was scanned."""

    score: np.ndarray
    """float64; higher is closer. -inf where pruning showed that the row is not in the top k."""
    transposition: np.ndarray
    """int8; semitones, 0 to 11, that were added to the query. 0 if the measure needs none."""

    def raised(
        self, rows: np.ndarray, nested: Nested, scan: Callable[[np.ndarray], "Scores"]
    ) -> "Scores":
        """These scores of `rows`, or higher ones that `scan` gives to rows nested in them."""
        if not len(inner := nested.rows_of(rows)):
            return self
        other = scan(inner)
        places, best = nested.best(rows, other.score)
        higher = other.score[best] > self.score[places]
        result = Scores(self.score.copy(), self.transposition.copy())
        for column, values in zip(result, other, strict=True):
            column[places[higher]] = values[best[higher]]
        return result


class Located(NamedTuple):
    """Where in a piece a query matched."""

    line: str
    """As `Melody.line` takes it."""
    melody: Melody
    pairs: np.ndarray | None
    """As `Measure.matched` gives them, for that line."""


class Comparison(NamedTuple):
    """How close two melodies are, and the semitones (0 to 11) added to the first to get there."""

    score: float
    transposition: int


def parameter(
    default: Any,
    help: str,
    *,
    choices: Sequence[str] = (),
    low: float | None = None,
    high: float | None = None,
    file: bool = False,
) -> Any:
    """A field of a measure that users set as `name:key=value`. Its type is the default's.

    Args:
        default: Its value unless one is given.
        help: What `mirex-sms measures` says about it.
        choices: The only texts that are allowed, if any are listed.
        low: The least value that is allowed.
        high: The greatest.
        file: Whether it names a file. Such a value keeps its letter case.
    """
    limits = {"help": help, "choices": tuple(choices), "low": low, "high": high, "file": file}
    return field(default=default, metadata=limits)


@cache
def built_in_modules() -> dict[str, str]:
    """By name, the module of each of our measures. It is named after it, in any folder here."""
    modules = {}
    for path in source_files(PACKAGE / "measures"):
        if b"\n@register\n" in path.read_bytes():
            parts = path.relative_to(PACKAGE).with_suffix("").parts
            module = ".".join(["mirex_sms", *parts]).removesuffix(".__init__")
            modules[module.rpartition(".")[2].replace("_", "-")] = module
    return modules


def _written(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Measure:
    """Subclass as a frozen dataclass whose fields are `parameter`s; define `name` and `scan`.

    The first line of the subclass's docstring describes it to users. A measure that looks at the
    whole collection may also define `candidates`, `rank`, `expect` and `better_than_chance`.
    """

    name: ClassVar[str]
    slow: ClassVar[bool] = False
    """Whether a scan costs enough that threads always share it, and the site shortlists it."""
    shared_from: ClassVar[float] = 600_000
    """Otherwise threads share a scan once its rows times the query's notes reach this."""
    symmetric: ClassVar[bool] = False
    """Whether a matrix may score each pair once, with the lower id as the query."""
    exact_above: ClassVar[float] = np.inf
    """A higher score means that the melody contains the query exactly."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            choices, low, high = (item.metadata.get(key) for key in ("choices", "low", "high"))
            if choices and value not in choices:
                wanted = "one of " + ", ".join(choices)
            elif low is not None and not value >= low:
                wanted = f"at least {low}"
            elif high is not None and not value <= high:
                wanted = f"at most {high}"
            else:
                continue
            raise InputError(f"{self.name}: {item.name} must be {wanted}, not {value!r}")

    def __str__(self) -> str:
        """The measure as users name it, without the parameters that have their defaults."""
        defaults = {item.name: _written(item.default) for item in fields(self)}
        changed = [f"{k}={v}" for k, v in self.parameters().items() if v != defaults[k]]
        return f"{self.name}:{','.join(changed)}" if changed else self.name

    def parameters(self) -> dict[str, str]:
        """Every parameter's value, as users write it."""
        return {item.name: _written(getattr(self, item.name)) for item in fields(self)}

    def describe(self) -> dict[str, Any]:
        """The summary, and each parameter's default, help and limits."""
        parameters = {
            item.name: {
                "help": "",
                "choices": (),
                **{key: value for key, value in item.metadata.items() if key != "parse"},
                "default": _written(item.default),
            }
            for item in fields(self)
        }
        return {"summary": (self.__doc__ or "").strip().split("\n")[0], "parameters": parameters}

    @property
    def is_built_in(self) -> bool:
        """Whether it and its base are ours. A user's code can change without our noticing."""
        return all(
            type(m).__module__ == built_in_modules().get(m.name) for m in (self, self.pairwise)
        )

    @property
    def files_digest(self) -> str:
        """Stands for the contents of the files that its parameters name, in keys of caches."""
        return "" if self.pairwise is self else self.pairwise.files_digest

    @property
    def pairwise(self) -> "Measure":
        """The measure that scores pairs: this one, unless it re-ranks another."""
        return self

    def for_incipits(self) -> Self:
        """The same measure, comparing openings only."""
        if "incipit" not in self.parameters():
            raise InputError(f"{self.name} cannot match openings only; use align or consensus")
        return replace(self, incipit=True)  # type: ignore[call-arg]

    def check(self, query: Melody) -> None:
        """Raise `QueryError` if searching with `query` would rank the collection arbitrarily."""
        if len(query) < 2:
            raise QueryError(f"{query.id}: too short to search with: it has only one note")

    def scan(self, query: Melody, batch: Batch, rows: np.ndarray, k: int | None = None) -> Scores:
        """Score `query` against the melodies `rows` (int64, ascending, not empty) of `batch`.

        With `k`, a row that scores strictly less than `k` others may be given up on.
        What can be worked out before the query is known belongs in `batch.part`.
        """
        raise NotImplementedError

    def matched(self, query: Melody, melody: Melody) -> np.ndarray | None:
        """Pairs (query's note, melody's note) that the score rests on, shape (n, 2), if known."""
        return None

    def scan_pieces(
        self, query: Melody, batch: Batch, rows: np.ndarray, k: int | None = None
    ) -> Scores:
        """As `scan`, with each polyphonic piece scored by its best voice."""
        found = self.scan(query, batch, rows, k)
        if (voices := batch.other_voices) is None:
            return found
        enough = k and k * int(np.diff(voices.first).max())  # rows that are sure to hold k pieces
        return found.raised(
            rows, voices, lambda inner: self.scan(query, voices.batch, inner, enough)
        )

    def locate(self, query: Melody, piece: Melody) -> Located:
        """The line of a piece that gives it its score, and the notes that matched there."""
        name = "melody"
        if piece.lines[1:]:
            lines = [replace(piece, polyphony=None), *map(piece.line, piece.lines[1:])]
            scores = self.scan(query, Batch.of(lines), np.arange(len(lines))).score
            name = piece.lines[int(scores.argmax())]
        line = piece.line(name)
        return Located(name, line, self.matched(query, line))

    def compare(self, query: Melody, melody: Melody) -> Comparison:
        """Score one pair, by the same code as a search."""
        score, transposition = self.pairwise.scan_pieces(
            query, Batch.of([melody]), np.zeros(1, np.int64)
        )
        return Comparison(float(score[0]), int(transposition[0]))

    def scan_spans(
        self, query: Melody, spans: Sequence[Span], k: int | None = None, threads: int = 1
    ) -> Ranking:
        """`scan_pieces` for each span, in order, on several threads where that pays."""

        def scan(span: Span) -> Ranking:
            return Ranking(span.positions, *self.scan_pieces(query, span.batch, span.rows, k))

        count = sum(len(span.rows) for span in spans)
        if (
            self.slow
            or any(span.batch.textures for span in spans)
            or count * len(query) >= self.shared_from
        ):
            if len(spans) < 4 * threads and threads > 1:
                spans = [piece for span in spans for piece in _divided(span, threads)]
        elif count < _THREADS_PAY_FROM or len(spans) == 1:
            threads = 1
        found = list(map_threads(scan, spans, threads))
        if len(found) == 1:
            return found[0]
        return Ranking(*map(np.concatenate, zip(*found, strict=True)))

    def rank(
        self, corpus: Corpus, query: Melody, spans: Sequence[Span], k: int | None, threads: int = 1
    ) -> Ranking:
        """The best `k` melodies of the spans, or all, in order. Override it to re-rank them."""
        return self.scan_spans(query, spans, k, threads).best(k)

    @property
    def shortlist_part(self) -> tuple[str, Callable[[Batch], Arrays]] | None:
        """If the measure has `candidates`, the key and the builder of the part that they read."""
        return None

    def candidates(
        self,
        corpus: Corpus,
        query: Melody,
        size: int,
        allowed: np.ndarray | None,
        threads: int,
        with_relatives: bool = False,
    ) -> list[Span]:
        """A shortlist of `size` melodies, drawn faster than by scoring them all.

        `allowed` is a mask of the positions that may be on it. `with_relatives` also asks for
        melodies that resemble the best hit more than the query, as a re-ranking needs them.
        """
        raise NotImplementedError

    def is_crowded(self, corpus: Corpus, query: Melody, shortlist: Sequence[Span]) -> bool:
        """Whether relatives fill so much of a shortlist that the closest may be missing."""
        return False

    def containing(self, corpus: Corpus, query: Melody) -> np.ndarray:
        """The positions of all melodies that score more than `exact_above`."""
        found = self.scan_spans(query, corpus.spans())
        return found.position[found.score > self.exact_above]

    def expect(
        self, corpus: Corpus, query: Melody, scores: np.ndarray, sample: np.ndarray | None = None
    ) -> np.ndarray | None:
        """For each score, how many unrelated melodies would reach it; None if not known.

        `sample` is that of the measure's own `Reranking`, if it made one.
        """
        return None

    def better_than_chance(self, corpus: Corpus, query: Melody, ranking: Ranking) -> bool | None:
        """For a measure without `expect`: whether the best hit means anything, if known."""
        return None


def _divided(span: Span, pieces: int) -> list[Span]:
    places = np.arange(len(span.rows))
    return [span.take(share) for share in np.array_split(places, min(pieces, len(places)))]
