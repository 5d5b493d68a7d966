"""How a melody is built: its grammar, with every rule tied to the notes that it derives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.formats import as_melody
from mirex_sms.formats.notation import note_names
from mirex_sms.measures.grammars import Grammar, build_grammar
from mirex_sms.measures.representations import Representation, get_representation, sixteenths
from mirex_sms.melody import Melody
from mirex_sms.notices import log


class Rule(NamedTuple):
    """A rule as people read it."""

    name: str
    side: list[int | str]
    """The right-hand side: terminals as the values that they mean, rules by name."""
    borrowed: bool
    """Whether it comes from the given melody's grammar."""
    occurrences: list[tuple[int, int]]
    """`(start, stop)` in the melody's notes, wherever the rule is used. Empty ranges are rests."""


class Extents(NamedTuple):
    """What each symbol of a string covers: notes `first` up to `stop`, and a span of time."""

    first: np.ndarray
    stop: np.ndarray
    onset: np.ndarray
    end: np.ndarray


@dataclass(frozen=True)
class MelodyGrammar:
    """The grammar of one melody's string."""

    melody: Melody
    rep: Representation
    grammar: Grammar
    given: Melody | None = None

    @cached_property
    def extents(self) -> Extents:
        """Where each symbol of the string lies in the melody."""
        return _cells(self.melody) if self.rep.name == "pitch-rest" else self._note_extents()

    @cached_property
    def rules(self) -> list[Rule]:
        """Every rule, by ascending number. The first, T1, derives the whole melody."""
        first, stop = self.extents.first.tolist(), self.extents.stop.tolist()
        return [
            Rule(
                f"T{number}",
                [
                    f"T{-s}" if s < 0 else s - self.rep.origin
                    for s in self.grammar.all_rules[number]
                ],
                number in self.grammar.borrowed,
                [(first[start], stop[end - 1]) for start, end in spans if end > start],
            )
            for number, spans in self.grammar.occurrences().items()
        ]

    @property
    def summary(self) -> str:
        """One line: how it was built, its size and its compression ratio."""
        grammar, ratio = self.grammar, self.grammar.compression_ratio
        given = "" if self.given is None else f", given {self.given.id}"
        return (
            f"{grammar.algorithm} grammar of {grammar.lengths[1]:,} {self.rep.name} symbols"
            f"{given}: {grammar.symbols:,} symbols, {grammar.bits:,.1f} bits"
        ) + ("" if ratio is None else f", compression ratio {ratio:.3f}")

    def as_dict(self) -> dict[str, Any]:
        """`symbols`, `bits` and `rules`, and `borrowed` if a melody was given: ready for JSON."""
        result = {
            "symbols": self.grammar.symbols,
            "bits": round(self.grammar.bits, 6),
            "rules": {rule.name: rule.side for rule in self.rules if not rule.borrowed},
        }
        if self.given is not None:
            result["borrowed"] = {rule.name: rule.side for rule in self.rules if rule.borrowed}
        return result

    def _note_extents(self) -> Extents:
        melody = self.melody
        notes = np.arange(len(melody))
        if self.rep.name == "rhythm":  # a chord is one onset
            notes = notes[np.diff(melody.onset, prepend=-1) > 1e-9]
        count = self.grammar.lengths[1]
        first, last = notes[:count], notes[len(notes) - count :]
        if count == len(notes):
            end = np.append(melody.onset[1:], np.inf)
            end = np.minimum(end, melody.onset + melody.duration)
        else:  # a step between notes lasts until the next step begins
            end = melody.onset[notes[1 : count + 1]]
        return Extents(first, last + 1, melody.onset[first], end)


def _cells(melody: Melody) -> Extents:
    """The extents of sixteenth-note cells. A rest lies between two notes and covers neither."""
    start, end = sixteenths(melody.onset), sixteenths(melody.onset + melody.duration)
    heard = np.flatnonzero(end > start)
    cells = np.arange(start[heard[0]], end[heard[-1]]) if len(heard) else heard
    note = heard[np.searchsorted(start[heard], cells, "right") - 1]
    return Extents(note + (cells >= end[note]), note + 1, cells / 4, (cells + 1) / 4)


def melody_grammar(
    melody: Melody, algorithm: str = "smallest", rep: str = "pitch", given: Melody | None = None
) -> MelodyGrammar:
    """The grammar of `melody`, written in the representation `rep`.

    Args:
        melody: The melody.
        algorithm: "greedy", "most-frequent", "longest", or their "smallest".
        rep: "pitch", "pitch-class", "pitch-rest", "interval", "contour" or "rhythm".
        given: A melody whose rules may be borrowed at no cost, for the conditional grammar. Its
            grammar is built by the same `algorithm`.

    Examples:
        >>> for rule in melody_grammar(tune).rules:
        ...     print(rule.name, rule.side, rule.occurrences)
    """
    melody, given = as_melody(melody), None if given is None else as_melody(given)
    written = get_representation(rep)
    for tune in (melody,) if given is None else (melody, given):
        if written.needs_rhythm and not tune.has_rhythm:
            if written.name == "rhythm":
                raise InputError(f"{tune.id}: has no rhythm to build a grammar of")
            log.warning("%s has no rhythm, so the grammar is of pitch classes.", tune.id)
            written = get_representation("pitch-class")
    known = None if given is None else build_grammar(written.string(given), algorithm)
    grammar = build_grammar(written.string(melody), algorithm, known)
    return MelodyGrammar(melody, written, grammar, given)


class Motif(NamedTuple):
    """A rule of the grammar, with its occurrences as notes `start` up to `stop`."""

    name: str
    parts: str
    occurrences: list[tuple[int, int]]


def motifs(melody: Melody, start: int = 0, stop: int | None = None, most: int = 40) -> list[Motif]:
    """The rules that cover the most of the notes `start` up to `stop`, as they first sound.

    Notes are named as the staff spells them in the rule's first occurrence.

    >>> motifs(parse_notes("f4 g a bb f4 g a bb c f4 g a bb"))
    [Motif(name='T2', parts='F4 G4 A4 Bb4', occurrences=[(0, 4), (4, 8), (9, 13)])]
    """
    melody = as_melody(melody)
    names = note_names(melody)
    rules = melody_grammar(melody.excerpt(start, stop or len(melody))).rules[1:]
    lengths = {rule.name: rule.occurrences[0][1] - rule.occurrences[0][0] for rule in rules}
    rules.sort(key=lambda rule: -lengths[rule.name] * len(rule.occurrences))
    found = []
    for rule in rules[:most]:
        occurrences = [(start + first, start + last) for first, last in sorted(rule.occurrences)]
        note, parts = occurrences[0][0], []
        for part in rule.side:
            parts.append(part if isinstance(part, str) else names[note])
            note += lengths[part] if isinstance(part, str) else 1
        found.append(Motif(rule.name, " ".join(parts), occurrences))
    return sorted(found, key=lambda motif: (motif.occurrences[0][0], -motif.occurrences[0][1]))
