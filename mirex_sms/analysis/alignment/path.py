"""The best way to lay one melody along the columns of an alignment."""

import numpy as np

from mirex_sms.kernels.jit import kernel

_PAIR, _SKIP, _ADD, _JUMP_COLUMNS, _JUMP_NOTES = range(5)


@kernel
def best_path(
    pair: np.ndarray, skip: np.ndarray, add: float, note_jump: np.ndarray, column_jump: np.ndarray
) -> tuple[float, np.ndarray]:
    """The highest total, and the column of each note on the way to it, or -1 if it has none.

    `pair[note, column]` is gained by a note in a column. A column without a note costs its `skip`
    and a note without a column `add`; any run of either costs no more than the jump from its first
    note or column, so that a strain that is missing or repeated stays in one piece.
    """
    notes, columns = pair.shape
    moves = np.zeros((notes + 1, columns + 1), np.uint8)
    jumped_from = np.zeros((notes + 1, columns + 1), np.int32)
    above: np.ndarray = np.full(columns + 1, -np.inf)
    totals: np.ndarray = np.zeros(columns + 1)
    column_best, column_best_at = np.full(columns + 1, -np.inf), np.zeros(columns + 1, np.int32)
    for i in range(notes + 1):
        row_best, row_best_at = -np.inf, 0
        for j in range(columns + 1):
            total, move = above[j] - add if i or j else 0.0, _ADD
            if j and totals[j - 1] - skip[j - 1] > total:
                total, move = totals[j - 1] - skip[j - 1], _SKIP
            if i and j and above[j - 1] + pair[i - 1, j - 1] > total:
                total, move = above[j - 1] + pair[i - 1, j - 1], _PAIR
            if row_best > total:
                total, move, jumped_from[i, j] = row_best, _JUMP_COLUMNS, row_best_at
            if column_best[j] > total:
                total, move = column_best[j], _JUMP_NOTES
                jumped_from[i, j] = column_best_at[j]
            totals[j], moves[i, j] = total, move
            if j < columns and total - column_jump[j] > row_best:
                row_best, row_best_at = total - column_jump[j], j
            if i < notes and total - note_jump[i] > column_best[j]:
                column_best[j], column_best_at[j] = total - note_jump[i], i
        above, totals = totals, above

    path = np.full(notes, -1, np.int64)
    i, j = int(notes), int(columns)
    while i and j:
        move = int(moves[i, j])
        if move == _PAIR:
            path[i - 1] = j - 1
        if move == _JUMP_COLUMNS:
            j = int(jumped_from[i, j])
        elif move == _JUMP_NOTES:
            i = int(jumped_from[i, j])
        else:
            i, j = i - (move != _SKIP), j - (move != _ADD)
    return above[columns], path
