"""The sizes of many grammars at once, without their rules.

Strings are uint8, laid end to end with their offsets. A size is NaN where `compress` gave up.
"""

import math
from typing import NamedTuple

import numpy as np

from mirex_sms.kernels.grammar.bounds import Ledger, least_bits
from mirex_sms.kernels.grammar.runs import Work, part
from mirex_sms.kernels.grammar.steps import PATIENCE, compress
from mirex_sms.kernels.grammar.text import END, GREEDY, borrow
from mirex_sms.kernels.jit import kernel

SEPARATOR = 256
SYMBOLS, GREEDY_BITS, FEWEST_BITS = range(3)
"""Sizes: N of the greedy grammar, its K, and K of the smallest."""


class Dictionaries(NamedTuple):
    """For several strings, the rules that `borrow` takes."""

    bodies: np.ndarray
    names: np.ndarray
    starts: np.ndarray
    """By string, where its bodies and its names start."""
    counts: np.ndarray
    """By string, its number of rules; -1 where `compress` gave up."""


@part
def _write(text: np.ndarray, place: int, string: np.ndarray, closing: int) -> int:
    text = text[place:]
    for index in range(len(string)):
        text[index] = string[index]
    text[len(string)] = closing
    return place + len(string) + 1


@kernel
def _distinct(text: np.ndarray) -> int:
    seen = np.zeros(SEPARATOR + 1, np.bool_)
    for symbol in text[:-1]:
        seen[symbol] = True
    return int(seen.sum())


@part
def _size(work: Work, text: np.ndarray, name: int, terminals: int, kind: int) -> tuple[float, int]:
    """The size of that kind, and the algorithm that gives it."""
    least, winner, patience, write = math.inf, GREEDY, np.int64(PATIENCE), np.bool_(False)
    for algorithm in range(3) if kind == FEWEST_BITS else range(GREEDY, GREEDY + 1):
        symbols, rules, finished = compress(work, text, algorithm, name, patience, write)
        if not finished:
            return math.nan, algorithm
        size = symbols if kind == SYMBOLS else symbols * math.log2(1 + rules + terminals)
        if size < least:
            least, winner = size, algorithm
    return least, winner


@kernel
def joint_sizes(
    work: Work,
    text: np.ndarray,
    queries: np.ndarray,
    shifts: np.ndarray,
    symbols: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    kind: int,
    sizes: np.ndarray,
) -> None:
    """`sizes[i]` is the size of x#y, for x = `queries[shifts[i]]` and y = string `rows[i]`."""
    for index, row in enumerate(rows):
        end = _write(text, 0, queries[shifts[index]], SEPARATOR)
        end = _write(text, end, symbols[offsets[row] : offsets[row + 1]], END)
        terminals = 0 if kind == SYMBOLS else _distinct(text[:end])
        sizes[index] = _size(work, text[:end], np.int64(-2), terminals, kind)[0]


@part
def _list_rules(
    grammar: np.ndarray, bodies: np.ndarray, names: np.ndarray, notes: np.ndarray
) -> None:
    """Write all rules but T1, depth-first, each after those that it uses."""
    sides, cursors, path = notes[0], notes[1], notes[2]  # by rule, by rule, and by depth
    rule = sides[1] = cursors[1] = 0
    for place in range(len(grammar)):
        if grammar[place] == END:
            rule += 1
            sides[rule + 1] = cursors[rule + 1] = place + 1
    depth = written = listed = 0
    path[0] = 1
    while depth or grammar[cursors[1]] != END:
        rule = path[depth]
        symbol = grammar[cursors[rule]]
        if symbol == END:
            written = _write(bodies, written, grammar[sides[rule] : cursors[rule]], END)
            names[listed] = -rule
            depth, listed = depth - 1, listed + 1
        else:
            cursors[rule] += 1
            if symbol < 0 and cursors[-symbol] == sides[-symbol]:
                depth += 1
                path[depth] = -symbol


@kernel
def fill_dictionaries(
    work: Work,
    text: np.ndarray,
    symbols: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    notes: np.ndarray,
    found: Dictionaries,
) -> None:
    """Entry i of `found` gets the rules of the smallest grammar of string `rows[i]`."""
    name, patience, write = np.int64(-2), np.int64(PATIENCE), np.bool_(True)
    for index, row in enumerate(rows):
        string = text[: _write(text, 0, symbols[offsets[row] : offsets[row + 1]], END)]
        bits, algorithm = _size(work, string, name, _distinct(string), np.int64(FEWEST_BITS))
        found.counts[index], start = -1, found.starts[index]
        if not math.isnan(bits):
            size, found.counts[index], _ = compress(work, string, algorithm, name, patience, write)
            _list_rules(string[:size], found.bodies[start:], found.names[start:], notes)


@kernel
def conditional_bits(
    work: Work,
    text: np.ndarray,
    symbols: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    given: Dictionaries,
    entries: np.ndarray,
    ledger: Ledger,
    exact: bool,
    bits: np.ndarray,
) -> None:
    """`bits[i]` is K of string `rows[i]` given the dictionary `entries[i]`, or a lower bound."""
    applied = np.empty(len(text), np.bool_)
    for index, row in enumerate(rows):
        start, count = given.starts[entries[index]], given.counts[entries[index]]
        if count < 0:
            bits[index] = math.nan if exact else 0.0
            continue
        string = text[: _write(text, 0, symbols[offsets[row] : offsets[row + 1]], END)]
        terminals, names = _distinct(string), given.names[start : start + count]
        rest = string[: borrow(string, given.bodies[start:], names, applied)]
        if exact:
            bits[index] = _size(work, rest, -2 - count, terminals, np.int64(FEWEST_BITS))[0]
        else:
            bits[index] = least_bits(ledger, rest[:-1], terminals)
