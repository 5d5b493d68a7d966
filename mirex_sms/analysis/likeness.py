"""How unusual the likeness of two melodies is in a collection, and that of each shared passage."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.formats import as_melody
from mirex_sms.measures import Measure, get_measure
from mirex_sms.measures.align import Align
from mirex_sms.measures.expectation import LINE, in_words
from mirex_sms.melody import Melody
from mirex_sms.notices import counted
from mirex_sms.search import Collection
from mirex_sms.search.place import picked_out

LONGEST = 3_000  # notes
SHORTEST_PASSAGE, MOST_PASSAGES = 4, 12
RARE, COMMONPLACE = 0.001, 0.01  # shares of the collection
NAMED = 5  # melodies that are given as examples


class SharedPassage(NamedTuple):
    """Notes with the same intervals in both melodies, in any key. Notes count from 1."""

    notes: int
    first_in_a: int
    first_in_b: int
    same_rhythm: bool
    others: int
    """The other melodies that have it: with its rhythm, if the two share that."""
    unrelated: int
    """Those of them that are no closer to A than chance."""
    rarity: str
    """"rare", "uncommon" or "commonplace", going by the unrelated ones."""
    examples: list[str]


class Likeness(NamedTuple):
    """Two melodies, A and B, set against a collection. Copies of either are left out of it."""

    a: Melody
    b: Melody
    """Of a polyphonic piece, the line that is closest to A; through chords, its matched notes."""
    score: float
    transposition: int
    pairs: np.ndarray
    """The aligned notes of A and B, from 0."""
    others: int
    """How many melodies they are set against."""
    as_close: int
    """How many of those are at least as close to A as B is."""
    expect: float
    """How many unrelated ones would be."""
    exact: bool
    closest: list[tuple[str, float]]
    passages: list[SharedPassage]

    @property
    def summary(self) -> str:
        """The finding, in sentences."""
        if self.expect >= LINE:
            finding = "The likeness is no more than chance gives."
        else:
            finding = f"The likeness is better than chance: {in_words(self.expect)} evidence."
        expected = f"{self.expect:,.0f}" if self.expect >= 10 else f"{self.expect:.2g}"
        text = (
            f"{'B contains A exactly. ' * self.exact}{finding} "
            f"Other melodies as close to A: {self.as_close:,} of {self.others:,}. "
            f"Unrelated ones expected: {'under 0.0001' if self.expect < 1e-4 else expected}."
        )
        if self.others * RARE < 1 and any(shared.rarity == "rare" for shared in self.passages):
            text += f" It takes {1 / RARE:,.0f} melodies to be sure that a passage is rare."
        return text

    def as_dict(self) -> dict[str, Any]:
        """All but the notes, ready for JSON."""
        figures = "score", "transposition", "others", "as_close", "expect", "exact"
        return {
            **{name: getattr(self, name) for name in figures},
            "closest": [{"id": id, "score": score} for id, score in self.closest],
            "passages": [passage._asdict() for passage in self.passages],
        }


def likeness(a: Melody, b: Melody, tunes: Collection, measure: str | Measure = "align") -> Likeness:
    """Set the likeness of `b` to `a` against a collection.

    Args:
        a: The first melody, which is the query.
        b: The second.
        tunes: The collection that shows what is usual.
        measure: "align", with any parameters. Others cannot tell what is chance.

    Examples:
        >>> likeness(tune, query, tunes).summary
    """
    a, b, align = as_melody(a), as_melody(b), get_measure(measure).pairwise
    if not isinstance(align, Align):
        raise InputError(f"{align} cannot tell what is chance; use align")
    align.check(a)
    score, transposition = align.compare(a, b)
    piece = b
    line, b, pairs = align.locate(a, piece)
    if line == "merged" and pairs is not None and len(pairs):
        b, pairs = picked_out(b, pairs[:, 1]), np.column_stack([pairs[:, 0], range(len(pairs))])
    for melody in (a, b):
        if len(melody) > LONGEST:
            raise InputError(
                f"{melody.id}: has {counted(len(melody), 'note')}, and the limit for finding "
                f"shared passages is {LONGEST:,}"
            )
    ranking = align.scan_spans(a, tunes.spans()).best(None)
    ranking = ranking.take(~np.isin(ranking.position, _copies(tunes, align, a, piece)))
    *expected, expect = align.expect(tunes, a, np.append(ranking.score, score)).tolist()
    unrelated = np.array(expected) >= LINE

    def assessed(in_a: int, in_b: int, notes: int) -> SharedPassage:
        passage, theirs = a.excerpt(in_a, in_a + notes), b.excerpt(in_b, in_b + notes)
        timed = a.has_rhythm and b.has_rhythm
        timed = timed and Align().compare(passage, theirs).score > Align.exact_above
        holders = Align().containing(tunes, replace(passage, has_rhythm=timed))
        having = np.isin(ranking.position, holders)
        strangers = ranking.position[having & unrelated]
        examples = tunes.ids_at(np.append(strangers, ranking.position[having & ~unrelated])[:NAMED])
        counts = int(having.sum()), len(strangers)
        rarity = _rarity(len(strangers), len(having))
        return SharedPassage(notes, in_a + 1, in_b + 1, timed, *counts, rarity, examples)

    closest = tunes.ids_at(ranking.position[:NAMED]), ranking.score[:NAMED].tolist()
    return Likeness(
        a,
        b,
        score,
        transposition,
        np.zeros((0, 2), np.int64) if pairs is None else pairs,
        others=len(ranking.score),
        as_close=int(np.sum(ranking.score >= score)),
        expect=float(f"{expect:.3g}"),
        exact=score > align.exact_above,
        closest=list(zip(*closest, strict=True)),
        passages=[assessed(*run) for run in _shared_runs(a, b)],
    )


def _copies(tunes: Collection, align: Align, *melodies: Melody) -> list[int]:
    """The positions of the melodies themselves, and of any with just the same notes."""
    found = [tunes.own_position(melody) for melody in melodies]
    for melody in melodies:
        holders = align.containing(tunes, melody).tolist()
        found += [place for place in holders if len(tunes.notes(place)[0]) == len(melody)]
    return [position for position in found if position is not None]


def _rarity(count: int, among: int) -> str:
    if count <= RARE * among:
        return "rare"
    return "commonplace" if count >= max(COMMONPLACE * among, 3) else "uncommon"


def _shared_runs(a: Melody, b: Melody) -> Iterator[tuple[int, int, int]]:
    """Where runs of the same intervals start in each, and their notes: the longest first.

    A run is taken out wherever it stands, so repeats do not list it again.
    """
    ours, theirs = ("".join(map(chr, np.diff(melody.pitch) + 300)) for melody in (a, b))
    for _ in range(MOST_PASSAGES):
        in_a, in_b, steps = SequenceMatcher(None, ours, theirs, False).find_longest_match()
        if steps + 1 < SHORTEST_PASSAGE:
            return
        yield in_a, in_b, steps + 1
        run = ours[in_a : in_a + steps]
        ours, theirs = ours.replace(run, "a" * steps), theirs.replace(run, "b" * steps)
