"""A query as the phrases that are looked for in a texture."""

import math
from typing import NamedTuple

import numpy as np

from mirex_sms.measures.align.lines.sweep import WIDEST
from mirex_sms.melody import Melody

PHRASE = 20  # notes; the totals of a longer one would often fill a byte
PHRASES = 4  # the most that stand for a long query


class Phrase(NamedTuple):
    """Some notes of a query, from the note `start` on, as the kernels take them."""

    start: int
    middle: int
    steps: np.ndarray
    """The pitches less the `middle` one of their range."""
    times: np.ndarray
    hurry: np.ndarray
    """The cost of passing over a slice after each note: a short note leaves time for few."""

    @staticmethod
    def of(query: Melody, start: int, stop: int) -> "Phrase":
        pitch, times = query.pitch[start:stop].astype(np.int64), query.onset[start:stop].copy()
        middle, gaps = int(pitch.min() + pitch.max()) // 2, np.diff(times)
        usual = gaps.mean() or 1.0
        hurry = np.rint(np.square(usual / np.maximum(gaps, usual / 3))).astype(np.int64)
        steps = (pitch - middle).clip(-WIDEST, WIDEST)
        return Phrase(start, middle, steps, times, np.append(hurry, 1))


def phrases(query: Melody) -> list[Phrase]:
    """Equally long parts of the query, from its first note to its last, perhaps with gaps."""
    needed = math.ceil(len(query) / PHRASE)
    length, count = (len(query) // needed, needed) if needed <= PHRASES else (PHRASE, PHRASES)
    starts = (n * (len(query) - length) // max(count - 1, 1) for n in range(count))
    return [Phrase.of(query, start, start + length) for start in starts]
