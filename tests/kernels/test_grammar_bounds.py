"""The bounds equal their twins, and no grammar is smaller, however many hashes collide."""

import numpy as np
import pytest

from mirex_sms.batch import frozen, offsets_of
from mirex_sms.kernels.grammar import bounds
from mirex_sms.measures import grammar_sizes
from mirex_sms.measures.grammar_sizes import Pairs
from mirex_sms.measures.grammars import ALGORITHMS, Dictionary, build_grammar
from tests.twins import grammars as twin


def pairs_of(query, strings, shifts=3):
    shifted = ((np.array(query) + np.arange(shifts)[:, None]) % 8).astype(np.uint8)
    symbols = np.concatenate(strings).astype(np.uint8)
    packed = frozen({"symbols": symbols, "offsets": offsets_of([len(s) for s in strings])})
    return Pairs(shifted, packed, np.arange(len(strings)))


def joined(pairs, strings):
    return [[[*x, twin.SEPARATOR, *y] for x in pairs.shifted.tolist()] for y in strings]


def assert_conditional_bounds_hold(pairs):
    every = np.indices(pairs.shape).reshape(2, -1)
    for side in range(2):
        least, exact = (pairs.conditional_bits(*every, side, exact) for exact in (False, True))
        assert (least <= exact).all()


def test_joint_bounds_equal_the_twin(monkeypatch):
    monkeypatch.setattr(grammar_sizes, "_PAIR_HASH", 20)
    for seed in range(4):
        query, *strings = twin.tricky_strings(seed, 8)
        strings += [query, [], [1]]
        pairs = pairs_of(query, strings, shifts=12)
        expected = [[twin.least_size(both) for both in row] for row in joined(pairs, strings)]
        assert pairs.least_joint_sizes().tolist() == expected


@pytest.mark.parametrize("hash_bits", [0, 6, 10, 15])
def test_no_joint_grammar_is_smaller(monkeypatch, hash_bits):
    monkeypatch.setattr(grammar_sizes, "_PAIR_HASH", hash_bits)
    for seed in range(15):
        query, *strings = twin.tricky_strings(seed, 10)
        pairs = pairs_of(query, [*strings, query])
        for row, least in zip(
            joined(pairs, [*strings, query]), pairs.least_joint_sizes(), strict=True
        ):
            for both, bound in zip(row, least, strict=True):
                assert bound <= min(build_grammar(both, name).symbols for name in ALGORITHMS)


def test_conditional_bounds_equal_the_twin(monkeypatch):
    def least(string, other):
        given = twin.smallest(other)
        rest, _ = twin.borrow(string, given, [-symbol for symbol in given[1] if symbol < 0])
        return twin.least_bits(rest, len(set(string)))

    monkeypatch.setattr(grammar_sizes, "_STRING_HASH", 20)
    query, *strings = twin.tricky_strings(seed=2, count=12)
    pairs, places = pairs_of(query, strings), np.arange(len(strings))
    ours, theirs = (pairs.conditional_bits(places, 0 * places, side, False) for side in range(2))
    assert ours == pytest.approx([least(query, y) for y in strings])
    assert theirs == pytest.approx([least(y, query) for y in strings])


@pytest.mark.parametrize("hash_bits", [0, 8, 14])
def test_no_conditional_grammar_is_smaller(monkeypatch, hash_bits):
    monkeypatch.setattr(grammar_sizes, "_STRING_HASH", hash_bits)
    for seed in range(20):
        query, *strings = twin.tricky_strings(seed, 30)
        pairs = pairs_of(query, [*strings, query, []])
        assert_conditional_bounds_hold(pairs)


def test_listed_rules_are_those_of_a_dictionary():
    query, *strings = twin.tricky_strings(seed=3, count=300)
    pairs = pairs_of(query, strings)
    found = pairs._dictionaries(pairs.strings, pairs.rows)
    for string, start, count in zip(strings, found.starts[:-1], found.counts, strict=True):
        expected = Dictionary(build_grammar(string))
        assert found.names[start : start + count].tolist() == expected.names.tolist()
        assert found.bodies[start:][: len(expected.bodies)].tolist() == expected.bodies.tolist()


@pytest.mark.parametrize("length", [bounds.LONGEST, bounds.LONGEST + 1])
def test_the_longest_strings(length):
    long, short = np.random.default_rng(0).integers(0, 8, length).tolist(), [1, 2, 3] * 9
    for query, strings in ((long, [short, long]), (short, [long, short])):
        pairs = pairs_of(query, strings)
        every = np.indices(pairs.shape).reshape(2, -1)
        exact = pairs.joint_sizes(*every, grammar_sizes.SYMBOLS)
        assert (pairs.least_joint_sizes().ravel() <= exact).all()
        assert_conditional_bounds_hold(pairs)
