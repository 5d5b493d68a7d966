"""A collection as measures see it: melodies numbered by *position*, held as rows of batches."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mirex_sms.batch import Batch
from mirex_sms.melody import Melody


class Span(NamedTuple):
    """Some rows of one batch, in ascending order, and their positions in the collection."""

    batch: Batch
    rows: np.ndarray
    positions: np.ndarray

    def take(self, chosen: np.ndarray) -> "Span":
        return Span(self.batch, self.rows[chosen], self.positions[chosen])


class Corpus(Protocol):
    """All that a measure may ask of a collection. Positions count from 0, in id order."""

    def __len__(self) -> int: ...

    def spans(self, positions: np.ndarray | None = None) -> list[Span]:
        """Distinct positions, or all of them, grouped by batch."""

    def melody(self, position: int) -> Melody: ...


def positions_of(spans: Sequence[Span]) -> np.ndarray:
    """The spans' positions, end to end."""
    return np.concatenate([span.positions for span in spans])


def select(spans: Sequence[Span], positions: np.ndarray) -> list[Span]:
    """What the spans have of those positions."""
    wanted = np.zeros(max(span.positions.max() for span in spans) + 1, np.bool_)
    wanted[positions] = True
    chosen = (span.take(wanted[span.positions]) for span in spans)
    return [span for span in chosen if len(span.rows)]


def best_places(positions: np.ndarray, scores: np.ndarray, k: int | None) -> np.ndarray:
    """The indices of the `k` highest scores, or of all, in order. Ties go by position."""
    places = np.arange(len(scores))
    if k is not None and k < len(scores):
        places = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return places[np.lexsort((positions[places], -scores[places]))[:k]]


class Ranking(NamedTuple):
    """Melodies of a collection, by position, with their scores."""

    position: np.ndarray
    score: np.ndarray
    transposition: np.ndarray

    @staticmethod
    def empty() -> "Ranking":
        return Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int8))

    def best(self, k: int | None) -> "Ranking":
        """The first `k`, or all: by score, then by id."""
        return self.take(best_places(self.position, self.score, k))

    def take(self, chosen: np.ndarray) -> "Ranking":
        return Ranking(*(column[chosen] for column in self))

    def scores_by_position(self) -> np.ndarray:
        """The scores, from that of the lowest position up."""
        return self.score[np.argsort(self.position, kind="stable")]


class Reranking(Ranking):
    """A ranking, with what its measure learnt on the way."""

    via: dict[int, int]
    """By position, the hit that lifted a melody, for those that were lifted."""
    sample: np.ndarray | None
    """The scores of a fair sample of the collection, if they were needed."""

    @staticmethod
    def of(ranking: Ranking, via: dict[int, int], sample: np.ndarray | None = None) -> "Reranking":
        reranking = Reranking(*ranking)
        reranking.via, reranking.sample = via, sample
        return reranking


def lifts_of(ranking: Ranking) -> dict[int, int]:
    """`Reranking.via`, of any ranking."""
    return ranking.via if isinstance(ranking, Reranking) else {}


def sampled(ranking: Ranking) -> np.ndarray | None:
    """`Reranking.sample`, of any ranking."""
    return ranking.sample if isinstance(ranking, Reranking) else None
