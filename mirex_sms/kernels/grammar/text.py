"""What the grammar kernels share: the form of a grammar, and how repeats are ranked.

A *text* is an int32 array of right-hand sides, each closed by END, the start rule first.
Terminals are not negative and rule n is the symbol -n, so ascending order is that of the tie rule.
"""

import numpy as np

from mirex_sms.kernels.jit import kernel

MOST_FREQUENT, GREEDY, LONGEST = range(3)  # in the order that wins a tie for the smallest
FIELD = 21
"""Bits that hold any length, count or symbol."""
END = (1 << (FIELD - 1)) - 1
_MARKS = 512


@kernel
def gain(length: int, count: int) -> int:
    """Symbols saved by a rule for a repeat of that length and count."""
    return (length - 1) * (count - 1) - 2


@kernel
def merit(algorithm: int, length: int, count: int) -> int:
    """A number that the algorithm maximises, or 0 for a repeat that it need not look at.

    It never falls as the length or the count grows.
    """
    if length < 2 or count < 2:
        return 0
    if algorithm == GREEDY:
        return max(gain(length, count), 0)
    if algorithm == LONGEST:
        return length << FIELD | count
    return count << FIELD | length


@kernel
def replace_repeated(text: np.ndarray, pattern: np.ndarray, symbol: int) -> int:
    """If `pattern` occurs twice or more without overlap, put `symbol` in place of each.

    Works in place, by Knuth-Morris-Pratt, and returns the new length.
    """
    border = np.zeros(len(pattern) + 1, np.int32)
    matched = 0
    for place in range(1, len(pattern)):
        while matched and pattern[place] != pattern[matched]:
            matched = border[matched]
        matched += pattern[place] == pattern[matched]
        border[place + 1] = matched
    for writing in range(2):
        matched = size = found = 0
        for item in text:
            while matched and item != pattern[matched]:
                matched = border[matched]
            matched += item == pattern[matched]
            if matched == len(pattern):
                size -= matched - 1
                item, matched, found = symbol, 0, found + 1
            if writing:
                text[size] = item
            elif found == 2:
                break
            size += 1
        if found < 2:
            return len(text)
    return size


@kernel
def borrow(text: np.ndarray, bodies: np.ndarray, names: np.ndarray, applied: np.ndarray) -> int:
    """Try the rules `names[i]` → side i of `bodies` on `text`, in place; return its new length."""
    present = np.zeros(_MARKS, np.bool_)  # by the low bits of a symbol: most rules fail on this
    for symbol in text:
        present[symbol & (_MARKS - 1)] = True
    size, start = len(text), 0
    for rule in range(len(names)):
        stop, possible = start, True
        while bodies[stop] != END:
            possible &= present[bodies[stop] & (_MARKS - 1)]
            stop += 1
        shorter = (
            replace_repeated(text[:size], bodies[start:stop], names[rule]) if possible else size
        )
        applied[rule] = shorter < size
        present[names[rule] & (_MARKS - 1)] |= applied[rule]
        size, start = shorter, stop + 1
    return size
