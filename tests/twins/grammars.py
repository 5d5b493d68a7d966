"""Grammars and CFG-NID, slowly and literally. Rule n is the symbol -n; rule 1 is the start."""

import random
from collections import defaultdict
from math import inf, log2

ALGORITHMS = ("most-frequent", "greedy", "longest")
SEPARATOR = 1000


def replace(side, pattern, symbol):
    result, place = [], 0
    while place < len(side):
        matches = side[place : place + len(pattern)] == pattern
        result.append(symbol if matches else side[place])
        place += len(pattern) if matches else 1
    return tuple(result)


def count(sides, pattern):
    return sum(replace(side, pattern, None).count(None) for side in sides)


def right_maximal_repeats(sides):
    repeats = set()
    for length in range(2, max(map(len, sides)) + 1):
        followers = defaultdict(list)
        for number, side in enumerate(sides):
            for place in range(len(side) - length + 1):
                following = side[place + length : place + length + 1] or f"end of {number}"
                followers[side[place : place + length]].append(following)
        repeats |= {text for text, found in followers.items() if len(set(found)) > 1}
        if all(len(found) == 1 for found in followers.values()):
            break
    return repeats


def pick(sides, algorithm):
    """The repeat that the next step replaces, or None."""
    repeats = right_maximal_repeats(sides)
    candidates = []
    for text in sorted(repeats, key=lambda text: (*text, inf)):
        if algorithm == "most-frequent" and any(text[:end] in repeats for end in range(len(text))):
            continue
        length, n = len(text), count(sides, text)
        gain = (length - 1) * (n - 1) - 2
        merit = {"greedy": gain, "longest": (length, n), "most-frequent": (n, length)}[algorithm]
        if n >= 2:
            candidates.append((merit, gain, text))
    _, gain, text = max(candidates, key=lambda candidate: candidate[0], default=(0, 0, ()))
    return text if gain > 0 else None


def build(string, algorithm, first=2):
    rules = {1: tuple(string)}
    while pattern := pick(list(rules.values()), algorithm):
        number = first + len(rules) - 1
        rules = {old: replace(side, pattern, -number) for old, side in rules.items()}
        rules[number] = pattern
    return rules


def symbols(rules):
    return len(rules) + sum(map(len, rules.values()))


def bits(rules, string):
    return symbols(rules) * log2(len(rules) + len(set(string)))


def borrow(string, given, roots):
    """The string after the rules below `roots` were applied to it, and those that matched."""
    string, seen, applied = tuple(string), {1}, []

    def visit(number):
        nonlocal string
        if number in seen:
            return
        seen.add(number)
        for symbol in given[number]:
            if symbol < 0:
                visit(-symbol)
        if count([string], tuple(given[number])) >= 2:
            string = replace(string, tuple(given[number]), -number)
            applied.append(number)

    for root in roots:
        visit(root)
    return string, applied


def smallest(string, given=None):
    rest, first = string, 2
    if given:
        roots = [-s for s in given[1] if s < 0] if 1 in given else sorted(given, reverse=True)
        rest, first = borrow(string, given, roots)[0], max(given) + 1
    found = [build(rest, algorithm, first) for algorithm in ALGORITHMS]
    return min(found, key=lambda rules: bits(rules, string))


def joint_score(x, y):
    both, left, right = (symbols(build(s, "greedy")) for s in ([*x, SEPARATOR, *y], x, y))
    return 1 - (2 * both - left - right) / both


def dictionary_score(x, y):
    both = [*x, SEPARATOR, *y]
    conditionals = bits(smallest(x, smallest(y)), x) + bits(smallest(y, smallest(x)), y)
    return 1 - conditionals / bits(smallest(both), both)


def least_size(string, price=2, depth=13):
    """The dual ascent's bound on 1 + phrases + price · rules."""
    string, costs, left = tuple(string), [0], defaultdict(list)
    for end in range(1, len(string) + 1):
        due = {}
        for start in range(max(end - depth, 0), end - 1):
            earlier = [rest for stop, rest in left[string[start:end]] if stop <= start]
            due[start] = min(earlier, default=inf)
        options = [costs[-1] + 1, *(costs[start] + 1 + due[start] for start in due)]
        if due.get(end - depth, inf) < inf:
            options.append(costs[-1])
        costs.append(min(options))
        for start in due:
            paid = max(costs[end] - costs[start] - 1, 0)
            left[string[start:end]].append((end, min(due[start] - paid, price)))
    return 1 + costs[-1]


def least_bits(string, terminals):
    sizes = {price: least_size(string, price) for price in range(2, 18)}
    return min(
        max(size - (price - 2) * rules for price, size in sizes.items())
        * log2(1 + rules + terminals)
        for rules in range(len(string) + 1)
    )


def tricky_strings(seed, count):
    """Short strings over few symbols, full of runs, periods and copies, so that ties abound."""
    rng = random.Random(seed)
    strings = []
    for _ in range(count):
        alphabet, longest_run = rng.choice([1, 2, 2, 3, 4, 8]), rng.choice([1, 1, 2, 3, 5, 9])
        string, length = [], rng.randint(4, 90)
        while len(string) < length:
            start, kind = rng.randrange(len(string) + 1), rng.random()
            if kind < 0.8:
                string += [rng.randrange(alphabet)] * rng.randint(1, longest_run)
            elif kind < 0.93:
                string += string[start : start + rng.randint(2, 25)]
            else:
                string += (string[-rng.randint(2, 9) :] * 15)[: rng.randint(2, 30)]
        strings.append(string)
    return strings
