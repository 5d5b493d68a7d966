"""How well a method labels pieces that it has not learnt from."""

from typing import Any, NamedTuple

import numpy as np

from mirex_sms.analysis.style.pieces import Method, Pieces
from mirex_sms.analysis.style.profile import Profile
from mirex_sms.errors import InputError
from mirex_sms.notices import log, track
from mirex_sms.threads import map_threads

ONE_OUT_UP_TO = 200
FOLDS = 10


class HeldOut(NamedTuple):
    """The label that each piece got from a model trained without it."""

    pieces: Pieces
    folds: int
    given: np.ndarray
    """For each piece, a place in `pieces.labels`."""

    @property
    def accuracy(self) -> float:
        return float((self.given == self.pieces.group).mean())

    @property
    def confusion(self) -> np.ndarray:
        """Counts of pieces, by true label (rows) and by the label given (columns)."""
        counts = np.zeros((len(self.pieces.labels),) * 2, np.int64)
        np.add.at(counts, (self.pieces.group, self.given), 1)
        return counts

    def as_dict(self) -> dict[str, Any]:
        """`accuracy`, `folds`, `labels`, `confusion` and each id's label `given`, for JSON."""
        labels, ids = self.pieces.labels, self.pieces.tunes.ids_at(self.pieces.position)
        return {
            "accuracy": self.accuracy,
            "folds": self.folds,
            "labels": labels,
            "confusion": self.confusion.tolist(),
            "given": {id: labels[group] for id, group in zip(ids, self.given, strict=True)},
        }


def evaluate(
    pieces: Pieces,
    method: Method | None = None,
    folds: int | None = None,
    threads: int | None = None,
) -> HeldOut:
    """Cross-validate a method, repeating all of its training for each fold.

    Folds are dealt at random, from a fixed seed and without a look at the labels. Copies of a
    piece, in any key, are left out together.

    Args:
        pieces: The labelled pieces.
        method: `Profile()` (the default), `BestFit(…)` or `Svm(…)`.
        folds: How many folds. By default each piece is left out in turn, or past 200 pieces each
            tenth of them.
        threads: How many threads to use; all cores by default. It never changes the result.
    """
    method = method or Profile()
    pieces.check_learnable()
    if folds is not None and folds < 2:
        raise InputError(f"folds must be at least 2, not {folds}")
    seen: dict[bytes, int] = {}
    copy_of = [seen.setdefault(np.diff(m.pitch).tobytes(), len(seen)) for m in pieces.melodies]
    if (count := len(seen)) < 2:
        raise InputError(f"{pieces.tunes.path}: every labelled piece is a copy of the same one")
    folds = min(count, folds or (count if count <= ONE_OUT_UP_TO else FOLDS))
    if lone := [pieces.labels[n] for n in np.flatnonzero(np.bincount(pieces.group) == 1)]:
        log.warning("A label with only one piece cannot be given to it: %s.", ", ".join(lone))
    fold_of = np.random.default_rng(0).permutation(count)[copy_of] % folds

    def predict(fold: int) -> np.ndarray:
        rows, unseen = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        known, group = np.unique(pieces.group[rows], return_inverse=True)
        if len(known) == 1:
            return known
        return known[method.predict(method.fit(pieces, rows, group, threads), pieces, rows, unseen)]

    given = np.empty(len(pieces), np.int64)
    results = map_threads(predict, range(folds), threads)
    for fold, groups in enumerate(track(results, f"Evaluating {method.name}", folds)):
        given[fold_of == fold] = groups
    return HeldOut(pieces, folds, given)
