"""Follows a line through chords, inner parts and changes of voice. docs/voices.md explains it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Batch
from mirex_sms.measures.align.chance import Chance
from mirex_sms.measures.align.lines.chain import Costs, best_by_key, best_lines
from mirex_sms.measures.align.lines.exact import exact_line
from mirex_sms.measures.align.lines.phrases import Phrase, phrases
from mirex_sms.measures.align.lines.sweep import best_totals, likely_places
from mirex_sms.measures.align.lines.texture import texture_of
from mirex_sms.measures.align.model import EXACT
from mirex_sms.measures.align.notes import is_even
from mirex_sms.measures.base import Scores
from mirex_sms.melody import Melody

FEWEST = 5  # notes; any texture has a shorter line
THICK = 1.1  # times its melody's notes; with fewer, a piece is a tune with some double stops
CLEAR = 0.25  # of the way from chance to a full total: from here on a line may be exact
RISE = 0.6  # the slope of a score at chance, where luck has a longer tail than in one voice
LONG_DISCOUNT = 0.75  # of chance; a long query has distant variants, which luck must not outrank
PARTS_DISCOUNT = 0.85  # of a score by pitch alone, in a piece whose voices are written apart
COSTS = (
    Costs(
        note=2.6,
        hidden=1.0,
        passing=1.75,
        missing=2.0,
        refund=3.5,
        edge=1.2,
        overlap=0.6,
        in_time=0.0,
        off_time=0.0,
        strict=0.0,
        beam=3.0,
        places=2,
        promising=0.4,
    ),
    Costs(
        note=1.8,
        hidden=0.5,
        passing=0.55,
        missing=1.5,
        refund=0.8,
        edge=0.4,
        overlap=0.5,
        in_time=1.0,
        off_time=10.0,
        strict=0.4,
        beam=3.0,
        places=7,
        promising=0.0,
    ),
)
"""Without and with rhythm."""

ExactScore = Callable[[float, int], float]
"""The score of an exact occurrence, by its share of the piece's notes and its first note."""


def can_follow(query: Melody) -> bool:
    """Whether enough is known of the query to pick it out of other notes."""
    return query.has_pitch and len(query) >= FEWEST


def scan(query: Melody, batch: Batch, exact_score: ExactScore, rows: np.ndarray) -> Scores:
    """The scores of `rows` of the batch's textures. One that adds little to its melody gets 0."""
    assert batch.textures
    textures, first = batch.textures
    owners = first.searchsorted(rows, "right") - 1
    found = Scores(np.zeros(len(rows)), np.zeros(len(rows), np.int8))
    if len(thick := np.flatnonzero(_is_thick(batch, owners))):
        lines, in_parts = Lines(query, textures, rows[thick]), np.zeros(len(thick), np.bool_)
        if voices := batch.other_voices:
            in_parts = voices.has(owners[thick])
        found.score[thick], found.transposition[thick] = lines.scores(exact_score, in_parts)
    return found


def estimate(query: Melody, batch: Batch) -> np.ndarray:
    """For a shortlist: by row, a float32 that tends to grow with the score of the piece's texture.

    It is the sweep alone, and -1 for a piece that has no texture to search.
    """
    found = np.full(len(batch), -1, np.float32)
    if batch.textures:
        rows = np.flatnonzero(batch.textures.has(np.arange(len(batch))))
        rows = rows[_is_thick(batch, rows)]
        texture, pieces = texture_of(batch.textures.batch), batch.textures.first[rows]
        found[rows] = sum(best_totals(p.steps, p.hurry, texture, pieces) for p in phrases(query))
    return found


def _is_thick(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """Whether those polyphonic pieces have enough notes besides their melody."""
    assert batch.textures
    textures, first = batch.textures
    return textures.lengths(first[rows]) >= THICK * batch.lengths(rows)


def matched(query: Melody, piece: Batch) -> np.ndarray:
    """(Query's note, texture's note) for the line in a batch of one piece, in order of time."""
    assert piece.textures
    return Lines(query, piece.textures.batch, np.zeros(1, np.int64)).pairs(0)


class Lines:
    """The best line for a query in each of some pieces, which are `rows` of `textures`."""

    def __init__(self, query: Melody, textures: Batch, rows: np.ndarray) -> None:
        self._query, self._rows, self._phrases = query, rows.copy(), phrases(query)
        self._texture, self._offsets = texture_of(textures), textures.offsets
        self._timed = textures.has_rhythm[rows] & query.has_rhythm
        self._timed &= np.diff(query.onset).min() > 0
        leads = self._leads()
        self._kind = leads.max(axis=2).argmax(axis=0)
        by_key = leads[self._kind, np.arange(len(rows))]
        self._key, self._lead = by_key.argmax(axis=1), by_key.max(axis=1)
        notes = Batch.alone(query)
        self._exact = {
            n: line
            for n in np.flatnonzero(self._lead >= CLEAR).tolist()
            if len(
                line := exact_line(notes.pitch, notes.onset, self._timed[n], self._texture, rows[n])
            )
        }

    def _leads(self) -> np.ndarray:
        """For each of `COSTS`, piece and key: -1 for nothing, 0 for chance, 1 for a full total.

        Chance is what one piano arrangement in a hundred gives for an unrelated query.
        """
        wanted = np.array([~self._timed | is_even(self._query), self._timed])
        totals = np.zeros((len(COSTS), len(self._rows), 12))
        for _, middle, *notes in self._phrases:
            best = best_by_key(*notes, wanted, COSTS, self._texture, self._rows)
            totals += np.roll(best, -middle, axis=2)
        count, length = len(self._phrases), len(self._phrases[0].steps)
        full = [c.note * length + (c.in_time + c.strict) * (length - 2) for c in COSTS]
        shares = totals / (count * np.array(full)[:, None, None])
        chance = (0.6 + 0.4 / count) / (0.6 + np.array([0.115, 0.16])[:, None, None] * length)
        return (shares - chance) / np.where(shares < chance, chance, 1 - chance)

    def scores(self, exact_score: ExactScore, in_parts: np.ndarray) -> Scores:
        """On the scale of `align`, where chance is what one unrelated tune in a hundred gets.

        Pieces `in_parts` have several voices, one of which usually holds the whole melody.
        """
        count, lead = len(self._query), self._lead
        chance = Chance.usual(count, has_pitch=True).score_for(1, melodies=100)
        chance *= LONG_DISCOUNT if self._phrases[1:] else 1
        rise = np.where(lead < 0, chance, (EXACT - chance) * (RISE + (1 - RISE) * lead))
        score, key = np.minimum(chance + rise * lead, EXACT), self._key.copy()
        score[in_parts & (self._kind == 0)] *= PARTS_DISCOUNT
        for n, line in self._exact.items():
            first, stop = self._offsets[self._rows[n] : self._rows[n] + 2]
            score[n] = exact_score(count / (stop - first), line[0] - first)
            key[n] = (int(self._texture.pitch[line[0]]) - self._query.pitch[0]) % 12
        return Scores(score, key.astype(np.int8))

    def pairs(self, n: int) -> np.ndarray:
        if n in self._exact:
            pairs = list(enumerate(self._exact[n]))
        else:
            pairs = _in_order([self._options(phrase, n) for phrase in self._phrases])
        return np.array(pairs, np.int64).reshape(-1, 2) - [0, self._offsets[self._rows[n]]]

    def _options(self, phrase: Phrase, n: int) -> list["_Passage"]:
        """The phrase's lines in the key that won."""
        row, costs = self._rows[n], COSTS[self._kind[n]]
        places = likely_places(phrase.steps, phrase.hurry, self._texture, row)
        found = best_lines(phrase.steps, phrase.times, costs, self._texture, row, places)
        return [
            _Passage(total, [(phrase.start + i, note) for i, note in enumerate(notes) if note >= 0])
            for total, middle, notes in zip(*found, strict=True)
            if total > 0 and (middle - phrase.middle) % 12 == self._key[n]
        ]


class _Passage(NamedTuple):
    total: float
    pairs: list[tuple[int, int]]


def _in_order(options: list[list[_Passage]]) -> list[tuple[int, int]]:
    """The pairs of the best lines, one a phrase at most, that follow each other.

    A phrase may be played several times, so of equally good passages the shortest counts.
    """

    def merit(passage: _Passage) -> tuple[float, int]:
        first, last = (passage.pairs[0][1], passage.pairs[-1][1]) if passage.pairs else (0, 0)
        return passage.total - (last - first) / 100, -first

    passages = [_Passage(0.0, [])]
    for lines in options:
        extended = []
        for total, pairs in lines:
            before = (p for p in passages if not p.pairs or p.pairs[-1][1] < pairs[0][1])
            extended.append(
                max((_Passage(p.total + total, p.pairs + pairs) for p in before), key=merit)
            )
        passages += extended
    return max(passages[1:] or passages, key=merit).pairs
