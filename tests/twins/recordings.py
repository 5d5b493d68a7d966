"""Slow, literal twins of the kernels that hear and match a recording."""

from itertools import pairwise, product

DEAD = -32768


def path_cost(costs, path, slope, jump):
    moves = sum(min(slope * abs(a - b), jump) for a, b in pairwise(path))
    return moves + sum(float(row[column]) for row, column in zip(costs, path, strict=True))


def least_path_cost(costs, slope, jump):
    every = product(range(len(costs[0])), repeat=len(costs))
    return min(path_cost(costs, path, slope, jump) for path in every)


def wrapped(number):
    return (number + 32768) % 65536 - 32768


def run_of(pitches, lengths):
    """The pitch, length and blur of some notes that are heard as one."""
    blur = 0
    for n in range(1, len(pitches)):
        if step := min(abs(pitches[n] - pitches[n - 1]), 3):
            blur += 0.2 + step * min(lengths[n], max(lengths[:n])) / sum(lengths[: n + 1])
    return pitches[lengths.index(max(lengths))], sum(lengths), blur


def moved(cell, run, move):
    score, key, last, tempo = cell
    pitch, length, gain, near, far, step, near_time, far_time, blur, key_rate, tempo_rate = move
    interval = wrapped(run[0] - pitch)
    error, time_error = wrapped(interval - key), wrapped(run[1] - length - tempo)
    priced = [
        (min(max(abs(error), 256), 1536) - 256, near),
        (min(abs(error), 5120), far),
        (min(abs(wrapped(interval - last)), 3072), step),
        (min(max(abs(time_error), 256), 1536) - 256, near_time),
        (min(abs(time_error), 4096), far_time),
        (run[2], blur),
    ]
    score += run[3] + gain - sum(size * price // 65536 for size, price in priced)
    key += 2 * (error * key_rate // 65536)
    tempo += 2 * (time_error * tempo_rate // 65536)
    return max(score, DEAD), wrapped(key), interval, wrapped(tempo)


def follow(routes, moves, endings, runs, starts):
    """For each column, the best score of a path that ends there. All arguments are lists."""
    cells = {(0, column): (start, 0, 0, 0) for column, start in enumerate(starts)}
    best = [DEAD] * len(starts)
    for (source, target, notes), move in zip(routes, moves, strict=True):
        for column in range(len(starts)):
            if before := cells.get((source, column - notes)):
                cell = moved(before, [plane[column] for plane in runs[notes - 1]], move)
                if cell[0] > cells.get((target, column), [DEAD])[0]:
                    cells[target, column] = cell
                    ending = endings[target][starts[column] == DEAD]
                    best[column] = max(best[column], cell[0] + ending)
    return best


def path_score(steps):
    """Without rounding. Each step is a move's outputs, and the differences that it meets."""
    score, key, tempo, last = 0, 0, 0, steps[0][1][0]
    for outputs, (pitch, length, blur) in steps:
        gain, near, far, step, near_time, far_time, blurred, key_rate, tempo_rate = outputs
        off, late = abs(pitch - key), abs(length - tempo)
        score += gain - near * (min(max(off, 0.25), 1.5) - 0.25) - far * min(off, 5)
        score -= near_time * (min(max(late, 0.125), 0.75) - 0.125) + far_time * min(late, 2)
        score -= step * min(abs(pitch - last), 3) + blurred * blur
        key, tempo = key + key_rate * (pitch - key), tempo + tempo_rate * (length - tempo)
        last = pitch
    return score


def skim(pitches, ratios, routes, moves, inside):
    """The best score of a rough path through one melody. Moves are four numbers."""

    def byte(number):
        return min(max(number, -128), 127)

    def apart(a, b):
        return min((a - b) % 256, (b - a) % 256)

    cells = {}
    for (source, target), (step, ratio, gain, time_cap) in zip(routes, moves, strict=True):
        for note, pitch in enumerate(pitches):
            if source == 0:
                score = gain + (inside if note else 64)
            elif note == 0:
                continue
            else:
                score = cells.get((source, note - 1), -128) + gain
                score -= min(apart(4 * (pitch - pitches[note - 1]), step), 18)
                score -= min(apart(ratios[note], ratio), time_cap)
            cells[target, note] = max(byte(score), cells.get((target, note), -128))
    return max(byte(score - 11 * (routes[-1][1] - row)) for (row, _), score in cells.items())
