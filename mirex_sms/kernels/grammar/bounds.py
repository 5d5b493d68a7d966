"""Lower bounds on the size of any grammar of a string, far cheaper than building one.

Expand each rule where it is first used and nowhere else. That cuts the string into *phrases*:
single symbols, and copies of earlier stretches. The grammar's size is 1 + phrases + 2 · rules, and
there are at least as many rules as distinct copied phrases. So a size is at least the cost of the
cheapest cutting, if each phrase costs 1 and each distinct one a *price* of 2 more.

That is a facility location problem, bounded here by dual ascent. From left to right, a prefix
costs as much as it can: no more than a shorter prefix, plus 1, plus what is still *due* of the
price of the phrase between them. What an occurrence adds beyond 1 is paid, and no longer due from
the occurrences that start after its end. No cutting then pays more than one price for a phrase.

A phrase of `DEPTH` symbols or more counts as its first `DEPTH` - 1. Phrases are known by their hash
alone, for a collision can only lower what is due. Each lane is a problem of its own.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mirex_sms.kernels import lanes
from mirex_sms.kernels.grammar.runs import part
from mirex_sms.kernels.grammar.text import END
from mirex_sms.kernels.jit import kernel
from mirex_sms.kernels.lanes import store

DEPTH = 13
LONGEST = 2000
"""Longer strings get no bound: it would be too loose to rule them out."""
_WIDTH = 16
_RULE_PRICE = 2
RISING_PRICES = _RULE_PRICE + np.arange(_WIDTH)
_UNSEEN = 1 << 14
"""Due for a phrase that has not occurred: a bit above all costs."""
_START = 2 * DEPTH
"""Where a string starts in a ledger. No cutting can afford the blanks before that."""
_MIX = 0x9E3779B97F4A7C15
_OTHER_LANES = np.array([_UNSEEN] * (_WIDTH - 1) + [0] + [_UNSEEN] * (_WIDTH - 1), np.uint16)
_load = lanes.loader(_WIDTH)
_vectors = partial(lanes.aligned, width=_WIDTH, dtype=np.uint16)


class Ledger(NamedTuple):
    """Memory for bounding one string at a time. A *visit* is a phrase with a given end."""

    prices: np.ndarray
    """By lane."""
    due: np.ndarray
    """By hash and lane."""
    string: np.ndarray
    costs: np.ndarray
    """By end of prefix and lane."""
    slots: np.ndarray
    """By visit, where its phrase is in `due`."""
    found: np.ndarray
    """By visit and lane, what was there."""
    owed: np.ndarray
    """The same, but unseen if a shorter phrase with that end is, which exposes most collisions."""


def new_ledger(size: int, hash_bits: int, prices: np.ndarray | int = _RULE_PRICE) -> Ledger:
    """Room for strings of up to `size` symbols."""
    size = _START + min(size, LONGEST) + DEPTH + 2
    ledger = Ledger(
        prices=_vectors(1, prices),
        due=_vectors(1 << hash_bits, _UNSEEN),
        string=np.zeros(size, np.uint64),
        costs=_vectors(size, _UNSEEN),
        slots=np.zeros(size * DEPTH, np.uint32),
        found=_vectors(size * DEPTH, 0),
        owed=_vectors(size * DEPTH, 0),
    )
    ledger.costs.reshape(-1, _WIDTH)[_START] = 0
    return ledger


@part
def _pay(ledger: Ledger, end: int, length: int, floor: Any) -> None:
    """Let a visit lower what is due, though not below `floor`."""
    visit, cost = end * DEPTH + length, _load(ledger.costs, _WIDTH * end)
    added = lanes.lower(cost, _load(ledger.costs, _WIDTH * (end - length)))
    left = lanes.lower(_load(ledger.owed, _WIDTH * visit), lanes.lower(added, lanes.fill(cost, 1)))
    left = lanes.most(lanes.least(left, _load(ledger.prices, 0)), floor)
    slot = ledger.slots[np.uint64(visit)]
    store(ledger.due, slot, lanes.least(_load(ledger.due, slot), left))


@part
def _cost_prefix(ledger: Ledger, end: int) -> None:
    shorter = _load(ledger.costs, _WIDTH * (end - 1))
    zero, one, flag = lanes.fill(shorter, 0), lanes.fill(shorter, 1), lanes.fill(shorter, _UNSEEN)
    least, unseen = shorter, zero  # `least` lacks the 1 of the last phrase
    code, mask = ledger.string[np.uint64(end - 1)] * np.uint64(_MIX), len(ledger.due) - _WIDTH
    for length in range(2, DEPTH + 1):
        start, visit = end - length, end * DEPTH + length
        _pay(ledger, start, length, zero)
        code = (code + ledger.string[np.uint64(start)]) * np.uint64(_MIX)
        ledger.slots[np.uint64(visit)] = slot = np.int64(code >> np.uint64(40)) & mask
        due = _load(ledger.due, slot)
        store(ledger.found, _WIDTH * visit, due)
        unseen = lanes.most(unseen, lanes.masked(due, flag))
        due = lanes.most(due, unseen)
        store(ledger.owed, _WIDTH * visit, due)
        least = lanes.least(least, lanes.add(_load(ledger.costs, _WIDTH * start), due))
    going_on = lanes.add(shorter, unseen)  # with a long phrase, for nothing
    store(ledger.costs, _WIDTH * end, lanes.least(lanes.add(least, one), going_on))


@kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _cost(ledger: Ledger, string: np.ndarray) -> int:
    """Find the cost of each prefix, and return the last one's end. What is due stays as it was."""
    last = _START + len(string)
    for place in range(len(string)):
        ledger.string[_START + place] = END + string[place]  # so that none is a blank
    for end in range(_START + 1, last + 1):
        _cost_prefix(ledger, end)
    for end in range(last, _START, -1):
        for shorter in range(DEPTH - 1):
            visit = (end + 1) * DEPTH - shorter
            slot = ledger.slots[np.uint64(visit)]
            store(ledger.due, slot, _load(ledger.found, _WIDTH * visit))
    return last


@kernel(_nrt=False)
def least_joint_sizes(
    ledger: Ledger,
    queries: np.ndarray,
    symbols: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Add to `sizes[i, d]` a bound on N(x#y) - 2, for x = `queries[d]` and y = string `rows[i]`.

    Each query has a lane, which keeps what it leaves due. One pass over y then serves them all.
    """
    if queries.shape[1] > LONGEST:
        return
    for lane in range(len(queries)):
        last = _cost(ledger, queries[lane])
        for index in range(len(rows)):
            sizes[index, lane] += ledger.costs[_WIDTH * last + lane]
        others = _load(_OTHER_LANES, _WIDTH - 1 - lane)
        for end in range(_START + 2, last + 1):
            for length in range(2, min(end - _START, DEPTH) + 1):
                _pay(ledger, end, length, others)
    for index in range(len(rows)):
        string = symbols[offsets[rows[index]] : offsets[rows[index] + 1]]
        last = _cost(ledger, string) if len(string) <= LONGEST else _START
        for lane in range(len(queries)):
            sizes[index, lane] += ledger.costs[_WIDTH * last + lane]


@part
def least_bits(ledger: Ledger, string: np.ndarray, terminals: int) -> float:
    """A bound on K of any grammar of `string`, from a ledger with `RISING_PRICES`.

    Few rules make a symbol cheap in bits, but the higher prices show how many symbols they leave.
    """
    if len(string) > LONGEST:
        return 0.0
    costs, least, rules = ledger.costs[_WIDTH * _cost(ledger, string) :], math.inf, 0
    while True:
        size = np.int64(costs[0])
        for extra in range(1, _WIDTH):
            size = max(size, costs[extra] - extra * rules)
        least = min(least, (size + 1) * math.log2(1 + rules + terminals))
        if size == costs[0]:
            return least
        rules += 1
