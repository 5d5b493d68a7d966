"""An alignment in notation, as SVG in which a column is as wide in every row.

An engraver spaces notes by their lengths, so the staves are drawn here, with the signs of the
Bravura font that Verovio installs. There are no beams, ties or rests: a note has the value that is
nearest to its time until the next.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

import numpy as np

from mirex_sms.formats.notation.markup import xml_text
from mirex_sms.formats.notation.pitches import clef_for, key_of, spelt
from mirex_sms.measures.alignment import GAP, KINDS, Alignment, note_lengths
from mirex_sms.melody import Melody
from mirex_sms.score import bar_length, key_signature

COLUMN = 20  # pixels, as all sizes here
_STEP = 3  # from a line to the next space
_SCALE = _STEP / 125  # of the font, which has 250 units from line to line
_COLOURS = {"equal": "currentColor", "changed": "#c23522", "added": "#0a69b5"}
_HEADS = {  # whole, half and black, and the width of the last two
    "equal": ("E0A2", "E0A3", "E0A4", 7.1),
    "changed": ("E0D9", "E0D9", "E0DB", 6.0),
    "added": ("E0A9", "E0A9", "E0A9", 7.0),
}
_LARGER = {"equal": 1, "changed": 1.35, "added": 1.1}
_VALUES = np.array([4, 2, 1, 1 / 2, 1 / 4, 1 / 8])  # quarter notes
_LENGTHS = np.log2(np.column_stack([_VALUES, 1.5 * _VALUES])).ravel()
_ACCIDENTALS = {-2: "E264", -1: "E260", 0: "E261", 1: "E262", 2: "E263"}
_SHARPS, _FLATS = (8, 5, 9, 6, 3, 7, 4), (4, 7, 3, 6, 2, 5, 1)  # steps up a treble staff
_LETTERS = "cdefgab"
_COLUMNS_A_LINE, _BETWEEN_SYSTEMS, _LABELS = 46, 30, 210
LEGEND = "Round notes equal the consensus, diamonds are changed, and crosses are added."


@cache
def _sign(code: str, x: float = 0, y: float = 0, size: float = 1) -> str:
    text = (files("verovio") / "data" / "Bravura" / f"{code}.xml").read_text("utf-8")
    outline, scale = re.findall(r' d="([^"]*)"', text)[0], _SCALE * size
    return f'<path transform="translate({x:g} {y:g}) scale({scale:g} {-scale:g})" d="{outline}"/>'


def _note(kind: str, length: int, up: bool) -> str:
    """A note around the middle of its head. `length` is a place in `_LENGTHS`."""
    value, dotted = divmod(length, 2)
    *heads, width = _HEADS[kind]
    half = float(width) * _LARGER[kind] / 2
    drawing = _sign(str(heads[min(value, 2)]), -half, 0, _LARGER[kind])
    x, end = (half - 0.8, -21) if up else (-half, 21)
    if value:
        drawing += f'<path d="M{x:g} 0h.8V{end}h-.8z"/>'
    if value > 2:
        drawing += _sign(f"E24{2 * (value - 3) + (not up)}", x, end)
    return drawing + f'<circle cx="{half + 3:g}" cy="-1.5" r="1.1"/>' * dotted


def _symbol(kind: str, length: int, up: bool) -> str:
    return f"{kind[0]}{length}{'u' if up else 'd'}"


@cache
def _signs() -> dict[str, str]:
    """By id. That of a note starts with the first letter of its kind."""
    notes = product(_HEADS, range(len(_LENGTHS)), (True, False))
    signs = {_symbol(*note): _note(*note) for note in notes}
    signs |= {code: _sign(code) for code in ("E050", "E062")}
    return signs | {code: _sign(code, size=0.85) for code in _ACCIDENTALS.values()}


def definitions(stamped: bool = False) -> str:
    """The signs that staves use. A document needs them once, in any of its `svg` elements."""
    parts = [f'<g id="{id}">{sign}</g>' for id, sign in _signs().items()]
    if stamped:
        colours = {kind[0]: colour for kind, colour in _COLOURS.items()}
        parts += [
            f'<marker id="m{id}" markerUnits="userSpaceOnUse" overflow="visible">'
            f'<use href="#{id}" fill="{colours.get(id[0], "currentColor")}"/></marker>'
            for id in _signs()
        ]
    return f"<defs>{''.join(parts)}</defs>"


class _Placed(NamedTuple):
    """One of the `_signs` on a staff."""

    id: str
    x: int
    y: int
    attributes: str = ""


def _one_by_one(signs: list[_Placed]) -> str:
    return "".join(f'<use href="#{id}" x="{x}" y="{y}"{more}/>' for id, x, y, more in signs)


def _stamped(signs: list[_Placed]) -> str:
    """As the markers of one unseen line for each sign, which a browser need not copy.

    With a `use` for each note, a concordance of three tunebooks has a million nodes.
    """
    points = defaultdict(list)
    for id, x, y, _ in signs:
        points[id].append(f"{x},{y}")
    return "".join(
        f'<polyline points="0,0 {" ".join(places)} 0,0" fill="none" marker-mid="url(#m{id})"/>'
        for id, places in points.items()
    )


class Staves:
    """The rows of an alignment, under one clef and key signature. Row -1 is the consensus."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment = alignment
        self._fifths = key_of(alignment.melodies[0]).fifths
        self.columns = alignment.notes.shape[1]
        pitches = alignment.pitch[alignment.notes != GAP]
        self._bass = clef_for(float(pitches.mean())).sign == "F"
        self._spelt = {pitch: spelt(pitch, None, self._fifths) for pitch in set(pitches.tolist())}
        steps = list(map(self._step, self._spelt))
        self._bottom = _STEP * (max(max(steps), 11) + 3)  # where the lowest line is
        self.height = self._bottom + _STEP * (3 - min(min(steps), -3))
        self._margin = 34 + 6 * abs(self._fifths)

    def name(self, pitch: int) -> str:
        """Such as "F#4"."""
        letter, alter, octave = self._spelt[pitch]
        return f"{letter.upper()}{'#' * alter}{'b' * -alter}{octave}"

    def _step(self, pitch: int) -> int:
        letter, _, octave = self._spelt[pitch]
        return 7 * octave + _LETTERS.index(letter.lower()) - (18 if self._bass else 30)

    def _y(self, step: int) -> int:
        return self._bottom - _STEP * step

    def width(self, columns: int) -> int:
        return self._margin + COLUMN * columns

    def svg(self, row: int, stop: int | None = None, stamped: bool = False) -> str:
        """A row on one line, up to a column, for a page that has the `definitions`.

        `stamped` notes are far lighter, but cannot be singled out while they sound.
        """
        columns = range(self.columns)[:stop]
        size = f'width="{self.width(len(columns))}" height="{self.height}"'
        return f'<svg {size} aria-hidden="true">{self.staff(row, columns, stamped)}</svg>'

    def systems(self) -> list[range]:
        """The columns of each line, if they are broken into lines."""
        size = -(-self.columns // -(-self.columns // _COLUMNS_A_LINE))
        return [range(self.columns)[start : start + size] for start in range(0, self.columns, size)]

    def interleaved(self, row: int, letter: str) -> str:
        """A row broken into lines, with room for the other rows' to be laid over it."""
        systems, parts = self.systems(), []
        height = self.height * len(self._alignment.melodies) + _BETWEEN_SYSTEMS
        for number, columns in enumerate(systems):
            parts.append(
                f'<g transform="translate(20 {number * height + row * self.height})">'
                f'<text x="-18" y="{self._y(2)}" fill="currentColor">{letter}</text>'
                f"{self.staff(row, columns)}</g>"
            )
        size = f'width="{20 + self.width(len(systems[0]))}" height="{height * len(systems)}"'
        return f'<svg {size} aria-hidden="true">{"".join(parts)}</svg>'

    def staff(self, row: int, columns: range, stamped: bool = False) -> str:
        """Some columns of a row. Unless `stamped`, note n of its melody has the class `n<n>`."""
        width = self.width(len(columns))
        lines = "".join(f"M0 {self._y(step)}H{width}" for step in range(0, 10, 2))
        clef, line = ("E062", 6) if self._bass else ("E050", 2)
        signs = [_Placed(clef, 3, self._y(line))]
        code = _ACCIDENTALS[1 if self._fifths > 0 else -1]
        for n, step in enumerate((_SHARPS if self._fifths > 0 else _FLATS)[: abs(self._fifths)]):
            signs.append(_Placed(code, 23 + 6 * n, self._y(step - 2 * self._bass)))
        for more_lines, more_signs in self._notes(row, columns):
            lines += more_lines
            signs += more_signs
        staff = f'<path d="{lines}" stroke="currentColor" stroke-width=".6" opacity=".6"/>'
        return f'<g fill="currentColor">{staff}{(_stamped if stamped else _one_by_one)(signs)}</g>'

    def _row(self, row: int) -> tuple[Melody, np.ndarray, np.ndarray, np.ndarray]:
        """The melody, and its notes, pitches and kinds by column."""
        found = self._alignment
        if row >= 0:
            return found.melodies[row], found.notes[row], found.pitch[row], found.kinds[row]
        present = found.consensus_pitch != GAP
        notes = np.where(present, present.cumsum() - 1, GAP)
        return found.consensus, notes, found.consensus_pitch, present.astype(np.int64)

    def _notes(self, row: int, columns: range) -> Iterator[tuple[str, list[_Placed]]]:
        """For each note, its bar line and ledger lines as a path, and its signs."""
        melody, notes, pitches, kinds = self._row(row)
        lengths = abs(np.log2(note_lengths(melody))[:, None] - _LENGTHS).argmin(axis=1).tolist()
        altered: dict[int, int] = {}  # by step; an accidental is always written, and cancelled
        signature, bar = key_signature(self._fifths), None
        for place, column in enumerate(columns):
            if (note := int(notes[column])) == GAP:
                continue
            x, pitch, kind = self.width(place) + 9, int(pitches[column]), KINDS[kinds[column]]
            step, lines = self._step(pitch), ""
            before, bar = bar, _bar(melody, note)
            if before is not None and bar != before:
                lines = f"M{x - 9} {self._y(8)}V{self._y(0)}"
            for ledger in (*range(-2, step - 1, -2), *range(10, step + 1, 2)):
                lines += f"M{x - 6} {self._y(ledger)}h12"
            letter, alter, _ = self._spelt[pitch]
            y, signs = self._y(step), []
            if alter != signature[letter] or altered.get(step, alter) != alter:
                signs.append(_Placed(_ACCIDENTALS[alter], x - 10, y))
            altered[step] = alter
            style = f' class="n{note}"'
            if kind != "equal":
                style = f' class="n{note} {kind}" fill="{_COLOURS[kind]}"'
            yield lines, [*signs, _Placed(_symbol(kind, lengths[note], step < 4), x, y, style)]


def _bar(melody: Melody, note: int) -> float | None:
    time = float(melody.onset[note])
    if melody.bars or not melody.metre or melody.pickup is None:
        return melody.bar_at(time)
    return (time - melody.pickup + 1e-6) // bar_length(melody.metre)


def _label(text: str, letters: int) -> str:
    """Text for an SVG, with its middle cut out if it is long."""
    if len(text) > letters:
        text = f"{text[: letters // 2]}…{text[1 - letters // 2 :]}"
    return xml_text(text)


def alignment_svg(alignment: Alignment) -> str:
    """The whole alignment as a picture, broken into systems."""
    staves = Staves(alignment)
    names = [("Consensus", ""), *((m.title or m.id, m.title and m.id) for m in alignment.melodies)]
    parts, y = [f'<text x="8" y="20">{LEGEND}</text>'], 34
    for columns in staves.systems():
        for row, (name, id) in enumerate(names, -1):
            middle, weight = staves.height // 2, "bold" if row < 0 else "normal"
            parts.append(
                f'<g transform="translate({_LABELS} {y})">'
                f'<text x="{8 - _LABELS}" y="{middle}" font-weight="{weight}">{_label(name, 28)}'
                f'</text><text x="{8 - _LABELS}" y="{middle + 14}" font-size="10">{_label(id, 34)}'
                f"</text>{staves.staff(row, columns)}</g>"
            )
            y += staves.height
        y += _BETWEEN_SYSTEMS
    width = max(_LABELS + staves.width(len(staves.systems()[0])) + 8, 480)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" '
        f'viewBox="0 0 {width} {y}" font-family="sans-serif" font-size="12" color="#000" '
        f'role="img"><title>An alignment of {len(alignment.melodies)} melodies</title>'
        f'{definitions()}<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )
