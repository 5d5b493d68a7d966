"""The string subsequence kernel (Lodhi, Saunders, Shawe-Taylor, Cristianini and Watkins 2002)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mirex_sms.batch import Arrays, Batch, frozen
from mirex_sms.errors import InputError
from mirex_sms.measures.base import Scores, parameter
from mirex_sms.measures.registry import register
from mirex_sms.measures.representations import Representation
from mirex_sms.measures.strings import StringMeasure, as_strings, best_of, each_string, normalized

_MOST_WORDS = 500_000  # times 12 transpositions, 48 MB of features
_MOST_STEPS = 2e10  # of the recurrence, for one pair


@register
@dataclass(frozen=True)
class Subsequence(StringMeasure):
    """Shared sequences of n symbols, which count for less the more symbols they skip."""

    name = "subsequence"
    slow = True

    n: int = parameter(3, "length of a subsequence", low=1, high=10)
    decay: float = parameter(0.85, "weight kept for each symbol skipped", low=0.01, high=1)

    @property
    def shortest(self) -> int:
        return self.n

    def scan_strings(
        self,
        shifted: np.ndarray,
        rep: Representation,
        batch: Batch,
        rows: np.ndarray,
        k: int | None,
    ) -> Scores:
        key = f"self-{self.name}-{rep.name}-{self.n}-{self.decay}"
        self_kernels = batch.part(key, partial(self._self_kernels, rep))["kernels"]
        found = best_of(self._kernels(shifted, rep.strings(batch), rows))
        return normalized(found, self._self_kernel(shifted[0]), self_kernels[rows])

    def _self_kernels(self, rep: Representation, batch: Batch) -> Arrays:
        each = each_string(rep.strings(batch))
        return {"kernels": np.array([self._self_kernel(string) for string in each])}

    def _self_kernel(self, string: np.ndarray) -> float:
        return self._kernels(string[None], as_strings(string), np.zeros(1, np.int64))[0, 0]

    def _kernels(self, shifted: np.ndarray, strings: Arrays, rows: np.ndarray) -> np.ndarray:
        """Shape (rows, shifts). The query alone decides the method, so a pair always gets one."""
        from mirex_sms.kernels.subsequence import by_features, by_recurrence, fill_features

        shifted, rows = frozen({"shifted": shifted, "rows": rows}).values()
        candidates = strings["symbols"], strings["offsets"], rows
        n, decay = self.n, float(self.decay)
        used = np.bincount(shifted.ravel(), minlength=256) > 0
        base = max(int(used.sum()), 1)
        if base**n > _MOST_WORDS or base ** (n - 1) > 2 * n * shifted.size:
            longest = int((strings["offsets"][rows + 1] - strings["offsets"][rows]).max())
            if n * shifted.size * longest > _MOST_STEPS:
                raise InputError(
                    f"{self}: strings of {shifted.shape[1]:,} and {longest:,} symbols are too "
                    "long for this n; use a smaller n, or a rep with one symbol a note"
                )
            return by_recurrence(*candidates, n, decay, shifted)
        levels = np.empty(sum(base**length for length in range(n + 1)))
        words = np.where(used, np.cumsum(used) - 1, -1), base, n, decay, levels
        query = np.empty((base**n, len(shifted)))
        for d, string in enumerate(shifted):
            query[:, d] = fill_features(string, *words)
        return by_features(*candidates, *words, query)
