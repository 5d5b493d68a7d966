"""Sizes of the grammars that `cfg-nid` compares: room for the kernels, and what they give up on."""

from functools import cached_property

import numpy as np

from mirex_sms.batch import Arrays, frozen, offsets_of
from mirex_sms.kernels.grammar import bounds, scans
from mirex_sms.kernels.grammar.runs import workspace
from mirex_sms.kernels.grammar.scans import FEWEST_BITS, SEPARATOR, SYMBOLS, Dictionaries
from mirex_sms.measures.grammars import build_grammar

_PAIR_HASH, _STRING_HASH = 15, 13
"""Bits of a ledger's hash. More would tighten the bounds little, and overflow the CPU's cache."""


class Pairs:
    """The transpositions x of a query, and the strings y that are `rows` of `strings`.

    A pair is named by a *place* in `rows` and a *shift*.
    """

    def __init__(self, shifted: np.ndarray, strings: Arrays, rows: np.ndarray) -> None:
        self.shifted, self.strings, self.rows = frozen({"x": shifted})["x"], strings, rows.copy()
        offsets = offsets_of([shifted.shape[1]] * len(shifted))
        self.queries = frozen({"symbols": shifted.ravel(), "offsets": offsets})
        self.shape = len(rows), len(shifted)
        longest = int(_lengths(strings, rows).max())
        self._longer = max(longest, shifted.shape[1])
        size = longest + shifted.shape[1] + 2
        self._room = workspace(size, SEPARATOR + 1 + size), np.empty(size, np.int32)

    def joint_sizes(self, places: np.ndarray, shifts: np.ndarray, kind: int) -> np.ndarray:
        """A size of x#y for each pair; `kind` is one of those in `scans`."""
        rows, sizes = self.rows[places], np.empty(len(places))
        ours = self.shifted, np.ascontiguousarray(shifts)
        scans.joint_sizes(*self._room, *ours, *_arrays(self.strings), rows, kind, sizes)
        for index in np.flatnonzero(np.isnan(sizes)):
            x, y = self.shifted[shifts[index]], _string(self.strings, rows[index])
            both = np.concatenate([x, [SEPARATOR], y])
            grammar = build_grammar(both, "smallest" if kind == FEWEST_BITS else "greedy")
            sizes[index] = grammar.symbols if kind == SYMBOLS else grammar.bits
        return sizes

    def least_joint_sizes(self) -> np.ndarray:
        """A lower bound on N(x#y), by place and shift."""
        ledger, sizes = bounds.new_ledger(self._longer, _PAIR_HASH), np.full(self.shape, 2.0)
        bounds.least_joint_sizes(ledger, self.shifted, *_arrays(self.strings), self.rows, sizes)
        return sizes

    def conditional_bits(
        self, places: np.ndarray, shifts: np.ndarray, side: int, exact: bool
    ) -> np.ndarray:
        """For each pair, K(x|y*) on side 0 or K(y|x*) on side 1; if not `exact`, a lower bound."""
        of_queries, of_strings, ledger = self._for_conditionals
        rows, bits = self.rows[places], np.empty(len(places))
        described = (
            (*_arrays(self.strings), rows) if side else (*_arrays(self.queries), shifts.copy())
        )
        given = (of_queries, shifts.copy()) if side else (of_strings, places.copy())
        scans.conditional_bits(*self._room, *described, *given, ledger, exact, bits)
        for index in np.flatnonzero(np.isnan(bits)):
            pair = self.shifted[shifts[index]], _string(self.strings, rows[index])
            bits[index] = build_grammar(pair[side], given=build_grammar(pair[1 - side])).bits
        return bits

    @cached_property
    def _for_conditionals(self) -> tuple[Dictionaries, Dictionaries, bounds.Ledger]:
        return (
            self._dictionaries(self.queries, np.arange(len(self.shifted))),
            self._dictionaries(self.strings, self.rows),
            bounds.new_ledger(self._longer, _STRING_HASH, bounds.RISING_PRICES),
        )

    def _dictionaries(self, strings: Arrays, rows: np.ndarray) -> Dictionaries:
        starts = offsets_of(_lengths(strings, rows))  # a string's rules take less room than it does
        bodies, names = np.empty((2, starts[-1]), np.int32)
        found = Dictionaries(bodies, names, starts, np.empty(len(rows), np.int64))
        notes = np.empty((3, self._longer + 3), np.int64)
        scans.fill_dictionaries(*self._room, *_arrays(strings), rows, notes, found)
        return found


def sizes_alone(strings: Arrays) -> np.ndarray:
    """N of each string: one less than with a separator in front, which is in no repeat."""
    rows = np.arange(len(strings["offsets"]) - 1)
    pairs = Pairs(np.empty((1, 0), np.uint8), strings, rows)
    return pairs.joint_sizes(rows, np.zeros_like(rows), SYMBOLS) - 1


def _arrays(strings: Arrays) -> tuple[np.ndarray, np.ndarray]:
    return strings["symbols"], strings["offsets"]


def _lengths(strings: Arrays, rows: np.ndarray) -> np.ndarray:
    return strings["offsets"][rows + 1] - strings["offsets"][rows]


def _string(strings: Arrays, row: int) -> np.ndarray:
    return strings["symbols"][strings["offsets"][row] : strings["offsets"][row + 1]]
