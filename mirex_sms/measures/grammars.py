"""Grammars of strings, after Mondol (2020). docs/grammars.md defines the three algorithms.

Terminals are whole numbers from 0. Rule n, written Tn, is the symbol -n; rule 1 is the start.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log2
from typing import NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.kernels.grammar.longest import finish_longest
from mirex_sms.kernels.grammar.runs import workspace
from mirex_sms.kernels.grammar.steps import PATIENCE, compress
from mirex_sms.kernels.grammar.suffixes import take_step
from mirex_sms.kernels.grammar.text import END, LONGEST, borrow

ALGORITHMS = ("most-frequent", "greedy", "longest")
"""In the order that wins a tie for the smallest grammar, which is also the kernels' numbering."""
LIMIT = 500_000
"""The longest string, the highest terminal and the highest number of a given rule."""

Rules = Mapping[int, Sequence[int]]
"""Right-hand sides by rule number."""


class Phrase(NamedTuple):
    """A node of the parse tree: `rule` derives `string[start:stop]`, `depth` levels below T1."""

    rule: int
    start: int
    stop: int
    depth: int


def size_in_symbols(rules: Rules) -> int:
    """The number of rules plus the total length of their right-hand sides."""
    return len(rules) + sum(map(len, rules.values()))


def size_in_bits(rules: Rules, terminals: int) -> float:
    """The thesis's equation 2.9, for rules over that many distinct terminals."""
    return size_in_symbols(rules) * log2(max(len(rules) + terminals, 1))


def children_first(rules: Rules, roots: Sequence[int]) -> list[int]:
    """The rules `roots` and all that they need, depth-first, each after the rules that it uses."""
    done: dict[int, bool] = {}
    order = []
    path = [(0, iter([-root for root in roots]))]
    while path:
        for symbol in path[-1][1]:
            if symbol >= 0 or done.get(-symbol):
                continue
            if -symbol in done or -symbol not in rules:
                fault = "derives itself" if -symbol in done else "is used but not defined"
                raise InputError(f"rule T{-symbol} {fault}")
            done[-symbol] = False
            path.append((-symbol, iter(rules[-symbol])))
            break
        else:
            order.append(path.pop()[0])
            done[order[-1]] = True
    return order[:-1]


@dataclass(frozen=True)
class Grammar:
    """Rules that derive exactly one string."""

    rules: dict[int, tuple[int, ...]]
    """Its own rules, in the order made; rule 1 is the start."""
    algorithm: str
    """Which of the three built it."""
    terminals: int
    """How many distinct symbols the string has."""
    borrowed: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """The given rules that were applied, in that order. They add nothing to the size."""

    @property
    def symbols(self) -> int:
        """The size N: rules plus the total length of their right-hand sides."""
        return size_in_symbols(self.rules)

    @property
    def bits(self) -> float:
        """The size K = N · log2(rules + terminals)."""
        return size_in_bits(self.rules, self.terminals)

    @property
    def compression_ratio(self) -> float | None:
        """K over the string's n · log2(terminals); None for fewer than two distinct symbols."""
        if self.terminals < 2:
            return None
        return self.bits / (self.lengths[1] * log2(self.terminals))

    @cached_property
    def all_rules(self) -> dict[int, tuple[int, ...]]:
        """Its own and the borrowed rules, by ascending number."""
        return dict(sorted({**self.rules, **self.borrowed}.items()))

    @cached_property
    def lengths(self) -> dict[int, int]:
        """How many symbols of the string each rule derives."""
        lengths: dict[int, int] = {}
        for rule in children_first(self.all_rules, [1]):
            lengths[rule] = sum(1 if s >= 0 else lengths[-s] for s in self.all_rules[rule])
        return lengths

    def expand(self, rule: int = 1) -> list[int]:
        """The terminals that a rule derives: by default, the whole string."""
        string, pending = [], [-rule]
        while pending:
            if (symbol := pending.pop()) >= 0:
                string.append(symbol)
            else:
                pending.extend(reversed(self.all_rules[-symbol]))
        return string

    def phrases(self) -> Iterator[Phrase]:
        """The parse tree's inner nodes from left to right, each before those inside it."""
        place, pending = 0, [(-1, 0)]
        while pending:
            symbol, depth = pending.pop()
            if symbol >= 0:
                place += 1
            else:
                yield Phrase(-symbol, place, place + self.lengths[-symbol], depth)
                pending.extend((child, depth + 1) for child in reversed(self.all_rules[-symbol]))

    def occurrences(self) -> dict[int, list[tuple[int, int]]]:
        """For each rule, the `(start, stop)` of every stretch of the string that it derives."""
        found: dict[int, list[tuple[int, int]]] = {rule: [] for rule in self.all_rules}
        for phrase in self.phrases():
            found[phrase.rule].append((phrase.start, phrase.stop))
        return found


class Dictionary:
    """Rules to borrow from, put in order once so that many strings can use them.

    A grammar's rules are tried depth-first from T1, which is left out; any other set of rules
    newest (highest number) first. Either way, a rule comes after the rules that it uses.
    """

    def __init__(self, given: Grammar | Rules) -> None:
        rules = given.all_rules if isinstance(given, Grammar) else given
        order = children_first(rules, [1] if 1 in rules else sorted(rules, reverse=True))
        self.rules = {number: tuple(rules[number]) for number in order if number != 1}
        self.next_number = max(rules, default=1) + 1
        for number, side in self.rules.items():
            if not (2 <= number <= LIMIT and len(side) >= 2 and max(side) <= LIMIT):
                raise InputError(
                    f"rule T{number} needs two or more symbols, and numbers up to {LIMIT:,}"
                )
        self.names = -np.array(list(self.rules), np.int32)
        self.bodies = np.array([s for side in self.rules.values() for s in (*side, END)], np.int32)


def build_grammar(
    string: Sequence[int] | np.ndarray,
    algorithm: str = "smallest",
    given: Grammar | Rules | Dictionary | None = None,
) -> Grammar:
    """The grammar of `string` by "greedy", "most-frequent" or "longest", or their "smallest".

    In the rules, Tn is the number -n.

    Args:
        string: Up to 500,000 whole numbers from 0 to 500,000.
        algorithm: One of those four names.
        given: A grammar or a set of rules, for the conditional grammar: each that matches at least
            twice is applied first, and new rules are numbered after them. Wrap them in `Dictionary`
            to use them for many strings.

    Examples:
        >>> build_grammar([0, 1, 2] * 4 + [0, 1, 1], "greedy").rules
        {1: (0, 1, -2, -2, -2, -2, 1), 2: (2, 0, 1)}
    """
    if algorithm not in (*ALGORITHMS, "smallest"):
        raise InputError(f"unknown algorithm {algorithm!r}; use smallest, {', '.join(ALGORITHMS)}")
    text = _start_text(string)
    terminals = len(np.unique(text)) - 1
    first, borrowed = 2, {}
    if given is not None:
        known = given if isinstance(given, Dictionary) else Dictionary(given)
        applied = np.empty(len(known.names), np.bool_)
        text = text[: borrow(text, known.bodies, known.names, applied)]
        borrowed = {number: known.rules[number] for number in (-known.names[applied]).tolist()}
        first = known.next_number
    grammars = (
        Grammar(_rules(_compress(text, number, first, PATIENCE), first), name, terminals, borrowed)
        for number, name in enumerate(ALGORITHMS)
        if algorithm in (name, "smallest")
    )
    return min(grammars, key=lambda grammar: grammar.bits)


def compile_grammars() -> None:
    """Compile now every kernel that a grammar may need, even those that few strings reach."""
    string = [0, 1, 2, 0, 1, 3] * 6
    for algorithm in range(len(ALGORITHMS)):
        _compress(_start_text(string), algorithm, 2, patience=0)
    build_grammar(string, given=build_grammar(string))


def _start_text(string: Sequence[int] | np.ndarray) -> np.ndarray:
    symbols = np.asarray(string)
    if symbols.ndim != 1 or len(symbols) > LIMIT:
        raise InputError(f"a grammar needs a flat string of at most {LIMIT:,} symbols")
    if len(symbols) and not (
        symbols.dtype.kind in "iu" and symbols.min() >= 0 and symbols.max() <= LIMIT
    ):
        raise InputError(f"a string's symbols must be whole numbers from 0 to {LIMIT:,}")
    return np.append(symbols.astype(np.int32), np.int32(END))


def _compress(text: np.ndarray, algorithm: int, first: int, patience: int) -> np.ndarray:
    """Run an algorithm to its end, with a suffix array for the steps that defeat the fast way."""
    work = workspace(len(text), max(int(text[:-1].max(initial=0)), first) + 1)
    text = text.copy()

    def next_name() -> int:
        return 1 - first - int(np.count_nonzero(text == END))

    while True:
        size, _, finished = compress(work, text, algorithm, next_name(), patience, True)
        text = text[:size]
        if not finished and algorithm == LONGEST:
            return finish_longest(text, next_name())
        if finished or (shorter := take_step(text, algorithm, next_name())) is None:
            return text
        text, patience = shorter, 2 * patience


def _rules(text: np.ndarray, first: int) -> dict[int, tuple[int, ...]]:
    ends, symbols = np.flatnonzero(text == END).tolist(), text.tolist()
    numbers = [1, *range(first, first + len(ends) - 1)]
    return {
        number: tuple(symbols[before + 1 : end])
        for number, before, end in zip(numbers, [-1, *ends], ends, strict=False)
    }
