"""The best way to lay notes along columns, by trying every move from every place."""

from functools import cache


def best_total(pair, skip, add, note_jump, column_jump):
    @cache
    def best(i, j):
        if i == j == 0:
            return 0.0
        ways = [best(i - 1, j - 1) + pair[i - 1][j - 1]] if i and j else []
        ways += [best(k, j) - min(add * (i - k), note_jump[k]) for k in range(i)]
        ways += [best(i, k) - min(sum(skip[k:j]), column_jump[k]) for k in range(j)]
        return max(ways)

    return best(len(pair), len(skip))


def least_cost(singly, jumps):
    """Of a run that is passed over: one by one, perhaps until a jump takes the rest."""
    return min([sum(singly)] + [sum(singly[:k]) + jump for k, jump in enumerate(jumps)])


def total_of(path, pair, skip, add, note_jump, column_jump):
    total, note, column = 0.0, 0, 0
    paired = [(i, j) for i, j in enumerate(path) if j >= 0]
    for i, j in [*paired, (len(pair), len(skip))]:
        assert j >= column
        total -= least_cost([add] * (i - note), note_jump[note:i])
        total -= least_cost(skip[column:j], column_jump[column:j])
        total += pair[i][j] if i < len(pair) else 0
        note, column = i + 1, j + 1
    return total
