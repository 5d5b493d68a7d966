"""Scaling of the distances between pieces, then a linear SVM, as in Mondol (2020)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import isqrt
from typing import Any, NamedTuple, Self

import numpy as np

from mirex_sms.analysis.maps import Scaling, as_if_unseen
from mirex_sms.analysis.matrix import Matrix, mutual_scores, score_matrix
from mirex_sms.analysis.style.pieces import Classifier, Method, Pieces
from mirex_sms.batch import Batch
from mirex_sms.errors import InputError, import_extra
from mirex_sms.measures import Measure, get_measure
from mirex_sms.melody import Melody

THESIS_MEASURE = "cfg-nid:rep=pitch"
MAX_DIMENSIONS = 100


def require_svm() -> Any:
    """scikit-learn's SVM, or an `InputError` that says how to install it."""
    return import_extra("sklearn.svm", "style", "An SVM").SVC


class Regions(NamedTuple):
    """A plane for each pair of groups (0, 1), (0, 2), … (1, 2), …; above it the first wins."""

    normals: np.ndarray
    offsets: np.ndarray

    @staticmethod
    def fit(points: np.ndarray, group: np.ndarray) -> "Regions":
        """Linear SVMs with C = 1 on the points scaled to unit spread; groups weigh the same."""
        spread = np.sqrt(points.var(axis=0).mean()) or 1.0
        svm = require_svm()(kernel="linear", class_weight="balanced")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # they are labels
            svm.fit(points / spread, group)
        sign = -1 if group.max() == 1 else 1  # scikit-learn turns a lone plane over
        return Regions(sign * svm.coef_ / spread, sign * svm.intercept_)

    def votes(self, points: np.ndarray) -> np.ndarray:
        """The pairs that each group wins, plus less than a half for its margins, to break ties."""
        count = (1 + isqrt(1 + 8 * len(self.offsets))) // 2
        first, second = (np.eye(count)[side] for side in np.triu_indices(count, 1))
        heights = points @ self.normals.T + self.offsets
        margins = heights @ (first - second)
        return (heights >= 0) @ first + (heights < 0) @ second + margins / (3 + 3 * abs(margins))


@dataclass(frozen=True, eq=False)
class SvmClassifier(Classifier):
    measure: Measure
    landmarks: list[Melody]
    ceiling: float
    scaling: Scaling
    regions: Regions

    def scores(self, melodies: Sequence[Melody]) -> np.ndarray:
        similarity = self._table(melodies, self.landmarks)
        if not self.measure.symmetric:
            lengths = (np.array(list(map(len, some))) for some in (melodies, self.landmarks))
            back = self._table(self.landmarks, melodies).T
            similarity = mutual_scores(similarity, back, *lengths)
        return self.regions.votes(self.scaling.place(np.maximum(self.ceiling - similarity, 0)))

    def _table(self, queries: Sequence[Melody], melodies: Sequence[Melody]) -> np.ndarray:
        batch, rows = Batch.of(melodies), np.arange(len(melodies))
        return np.array([self.measure.scan(query, batch, rows).score for query in queries])

    def to_json(self) -> dict[str, Any]:
        settings = ",".join(f"{key}={value}" for key, value in self.measure.parameters().items())
        arrays = self.scaling._asdict() | self.regions._asdict()
        return {
            "measure": f"{self.measure.name}:{settings}",
            "pieces": [{"notes": m.notes, "has_rhythm": m.has_rhythm} for m in self.landmarks],
            "ceiling": self.ceiling,
            **{name: array.tolist() for name, array in arrays.items()},
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            get_measure(data["measure"]),
            [Melody.from_notes(p["notes"], has_rhythm=p["has_rhythm"]) for p in data["pieces"]],
            float(data["ceiling"]),
            Scaling(*(np.array(data[name], np.float64) for name in Scaling._fields)),
            Regions(*(np.array(data[name], np.float64) for name in Regions._fields)),
        )


@dataclass(frozen=True)
class Svm(Method):
    """Places a piece on a map of the training pieces, which linear SVMs divide into regions.

    Args:
        measure: Gives the distances; "cfg-nid:rep=pitch" by default.
        dimensions: How many axes the map has.
    """

    name = "svm"
    classifier = SvmClassifier

    measure: str | Measure = THESIS_MEASURE
    dimensions: int = 2

    def __post_init__(self) -> None:
        get_measure(self.measure)
        if not 1 <= self.dimensions <= MAX_DIMENSIONS:
            raise InputError(f"dimensions must be 1 to {MAX_DIMENSIONS}, not {self.dimensions}")
        require_svm()

    def _matrix(self, pieces: Pieces, threads: int | None = None) -> Matrix:
        among = pieces.position
        build = partial(score_matrix, pieces.tunes, self.measure, among=among, threads=threads)
        return pieces.shared(self, build)

    def fit(
        self, pieces: Pieces, rows: np.ndarray, group: np.ndarray, threads: int | None = None
    ) -> SvmClassifier:
        matrix = self._matrix(pieces, threads)
        distances = matrix.distances[np.ix_(rows, rows)]
        scaling = Scaling.fit(distances, self.dimensions)
        regions = Regions.fit(scaling.place(as_if_unseen(distances)), group)
        landmarks = [pieces.melodies[row] for row in rows]
        return SvmClassifier(matrix.measure, landmarks, matrix.ceiling, scaling, regions)

    def predict(
        self, fitted: SvmClassifier, pieces: Pieces, rows: np.ndarray, unseen: np.ndarray
    ) -> np.ndarray:
        points = fitted.scaling.place(self._matrix(pieces).distances[np.ix_(unseen, rows)])
        return fitted.regions.votes(points).argmax(axis=1)
