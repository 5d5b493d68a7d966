"""The gap-weighted subsequence kernel of Lodhi et al. (2002), by two methods.

An occurrence of n symbols weighs `decay` to the number of symbols that it skips. (The paper counts
its whole span; the constant factor between the two cancels in a normalized kernel.)
"""

from typing import Any

import numpy as np

from mirex_sms.kernels.jit import kernel

_NEGLIGIBLE = 1e-100  # weights below this become 0, before they turn subnormal and slow
_U: Any = np.uint64  # Numba's check for a negative index would keep a loop from vectorising


@kernel
def fill_features(
    string: np.ndarray, digits: np.ndarray, base: int, n: int, decay: float, levels: np.ndarray
) -> np.ndarray:
    """The weight of each word of n digits in the string, in time linear in its length.

    A word's index has its last symbol as the highest digit; a symbol whose digit is negative is in
    no word. `levels` has room for the words of every length up to n; the result is its last part.
    """
    levels[:] = 0
    levels[0] = 1  # the empty word
    top = len(levels) - base**n
    for symbol in string:
        digit = digits[symbol]
        longer, size = top, base ** (n - 1)
        for _ in range(n):  # longest first: each length grows from the one below as it was
            shorter = levels[longer - size : longer]
            if digit >= 0:
                grown = levels[longer + digit * size : longer + (digit + 1) * size]
                for i in range(size):
                    grown[i] += shorter[i]
            if longer > 1:
                for i in range(size):
                    shorter[i] = shorter[i] * decay if shorter[i] > _NEGLIGIBLE else 0.0
            longer, size = longer - size, size // base
    return levels[top:]


@kernel
def by_features(
    symbols: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    digits: np.ndarray,
    base: int,
    n: int,
    decay: float,
    levels: np.ndarray,
    query: np.ndarray,
) -> np.ndarray:
    """Kernels, shape (rows, shifts), given the query's features, shape (words, shifts)."""
    totals = np.zeros((len(rows), query.shape[1]))
    for place, row in enumerate(rows):
        string = symbols[offsets[row] : offsets[row + 1]]
        features = fill_features(string, digits, base, n, decay, levels)
        for word in range(len(features)):
            if features[word] > 0:
                for d in range(query.shape[1]):
                    totals[place, d] += features[word] * query[word, d]
    return totals


@kernel
def by_recurrence(
    symbols: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    n: int,
    decay: float,
    shifted: np.ndarray,
) -> np.ndarray:
    """Kernels, shape (rows, shifts), by the paper's recurrence, in time n·|x|·|y| each."""
    totals = np.zeros((len(rows), len(shifted)))
    for place, row in enumerate(rows):
        backwards = symbols[offsets[row] : offsets[row + 1]][::-1].copy()
        for shift, query in enumerate(shifted):
            totals[place, shift] = _recur(query, backwards, n, decay)
    return totals


@kernel
def _recur(query: np.ndarray, backwards: np.ndarray, n: int, decay: float) -> float:
    """One kernel, by anti-diagonals: their cells are independent, so the loops vectorise.

    A cell pairs a prefix of the query, which indexes it, with one of the candidate. `prefix[t]` is
    the weight of their common subsequences of t symbols, on the last three diagonals in turn.
    `recent[t]` is the part that ends at the query's last symbol.
    """
    length, one = len(query), _U(1)
    prefix, recent = np.zeros((3, n, length + 1)), np.zeros((n, length))
    same, complete = np.empty(length), np.zeros(length)
    prefix[:, 0] = 1
    for diagonal in range(length + len(backwards) - 1):
        low = max(diagonal + 1 - len(backwards), 0)
        first, facing = _U(low), _U(len(backwards) - 1 - diagonal + low)
        cells = _U(min(diagonal + 1, length) - low)
        now, last, before = _U(diagonal % 3), _U((diagonal + 2) % 3), _U((diagonal + 1) % 3)
        for cell in range(cells):
            j = first + cell
            same[cell] = match = 1.0 if query[j] == backwards[facing + cell] else 0.0
            complete[j] += match * prefix[before, n - 1, j]
        for t in range(one, _U(n)):
            for cell in range(cells):
                j = first + cell
                weight = decay * recent[t, j] + same[cell] * prefix[before, t - one, j]
                recent[t, j] = weight if weight > _NEGLIGIBLE else 0.0
                weight += decay * prefix[last, t, j]
                prefix[now, t, j + one] = weight if weight > _NEGLIGIBLE else 0.0
    return complete.sum()
