"""Labelled pieces, and what every method of learning from them provides."""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from mirex_sms.analysis.labels import labels_of
from mirex_sms.errors import InputError
from mirex_sms.melody import Melody
from mirex_sms.notices import counted, log
from mirex_sms.search import Collection

MAX_PIECES = 5_000
MAX_LABELS = 100

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Pieces:
    """The melodies of a collection that have a label, in id order."""

    tunes: Collection
    position: np.ndarray
    labels: list[str]
    """The distinct labels, in order."""
    group: np.ndarray
    """For each piece, its label's place in `labels`."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _lock: Any = field(default_factory=threading.Lock, repr=False)

    @staticmethod
    def read(
        collection: str | Path,
        labels: str | Path,
        voice: str = "merged",
        threads: int | None = None,
    ) -> "Pieces":
        """From a collection and a table. By default every note counts, not the melody alone.

        Args:
            collection: A folder, a file of many tunes or a packed collection.
            labels: A table of id and label.
            voice: What to take from polyphonic files.
            threads: How many threads to use; all cores by default. It never changes the result.
        """
        tunes = Collection.open(collection, voice, threads)
        return Pieces.of(tunes, labels_of(tunes, labels))

    @staticmethod
    def of(tunes: Collection, labels: Mapping[str, str]) -> "Pieces":
        """The melodies whose ids `labels` names. The others are left out."""
        position = [place for place, id in enumerate(tunes.ids) if id in labels]
        if not position:
            raise InputError(f"{tunes.path}: no melody has a label; ids are like {tunes.ids[0]}")
        if unlabelled := len(tunes) - len(position):
            log.info("Leaving out %s without a label.", counted(unlabelled, "melody"))
        names, group = np.unique([labels[tunes.ids[p]] for p in position], return_inverse=True)
        return Pieces(tunes, np.array(position), names.tolist(), group)

    def __len__(self) -> int:
        return len(self.position)

    @cached_property
    def melodies(self) -> list[Melody]:
        return [self.tunes.melody(position) for position in self.position]

    def shared(self, key: Hashable, build: Callable[[], T]) -> T:
        """What `build` works out without the labels, once for all the folds."""
        with self._lock:
            if key not in self._shared:
                self._shared[key] = build()
            return self._shared[key]

    def check_learnable(self) -> None:
        """Raise `InputError` if there is too little or too much to learn from."""
        if not 2 <= len(self.labels) <= MAX_LABELS:
            fault = f"2 to {MAX_LABELS} different labels, not {len(self.labels):,}"
        elif len(self) > MAX_PIECES:
            fault = f"at most {MAX_PIECES:,} labelled pieces, not {len(self):,}"
        elif self.tunes.voice == "all":
            fault = "one melody for each piece, which the voice 'all' does not give"
        else:
            return
        raise InputError(f"{self.tunes.path}: a style model needs {fault}")


class Classifier:
    """What a method has learnt. Groups are numbered from 0."""

    def scores(self, melodies: Sequence[Melody]) -> np.ndarray:
        """How well each melody fits each group, shape (melodies, groups); higher is better."""
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        raise NotImplementedError


class Method:
    """A way to learn styles. Subclasses are frozen dataclasses of its settings."""

    name: ClassVar[str]
    classifier: ClassVar[type[Classifier]]

    def fit(
        self, pieces: Pieces, rows: np.ndarray, group: np.ndarray, threads: int | None = None
    ) -> Classifier:
        """Learn from the pieces `rows`, whose groups are 0, 1, … with none missing."""
        raise NotImplementedError

    def predict(
        self, fitted: Any, pieces: Pieces, rows: np.ndarray, unseen: np.ndarray
    ) -> np.ndarray:
        """The groups that what was fitted to the pieces `rows` gives to the pieces `unseen`."""
        return fitted.scores([pieces.melodies[row] for row in unseen]).argmax(axis=1)
