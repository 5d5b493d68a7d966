"""The shortlist's kernels, cell by cell."""


def rough_alignment(symbols, table, gap, stride):
    """`table[symbol][i]` is a symbol's score against query note i. Sums stay within 0 to 255."""
    cells, best = {}, 0
    for j, symbol in enumerate(symbols):
        before = dict(cells)
        for i, score in enumerate(table[symbol]):
            reached = before.get(i - 1, 0)
            if j % stride == 0:
                reached = max(reached, before.get(i, 0) - gap, before.get(i - 2, 0) - gap)
            cells[i] = min(max(reached + score, 0), 255)
        if j % stride == stride - 1:
            best = max(best, *cells.values())
    return best


def estimate(scores, room, usual):
    """From a candidate's score in each window."""
    total = min(sum(scores), max(scores) * room)
    return total * (2 if 255 in scores else 1) / usual


def has_steps(pitch, steps):
    """A step is the note of the run that it leaves, its least size, and how much more it may be."""
    pitch, reach = [int(note) for note in pitch], max(note for note, _, _ in steps) + 1
    return any(
        all(0 <= pitch[at + i + 1] - pitch[at + i] - lowest <= span for i, lowest, span in steps)
        for at in range(len(pitch) - reach)
    )
