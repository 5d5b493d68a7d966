"""A melody's parse tree over its piano roll, as SVG. Like a score, it wraps into systems."""

import math
from colorsys import hls_to_rgb
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from mirex_sms.analysis.grammar import MelodyGrammar, Rule

_WIDTH, _MARGIN = 1100, 40
_NOTE_WIDTH = 14  # what a typical note is given
_LEVEL, _SEMITONE, _LETTER = 17, 5, 6.5
_HEADING, _BETWEEN = 64, 26
_INK = "#222"


class _Span(NamedTuple):
    """The piece of a note or phrase that lies in one system, in pixels."""

    item: int
    x: float
    width: float


class _Node(NamedTuple):
    rule: Rule
    colour: str
    depth: int


def parse_tree_svg(found: MelodyGrammar) -> str:
    """A picture in which each use of a rule is a bar above the notes that it derives.

    A bar's children hang below it. A rule keeps its colour, and borrowed rules are dashed.

    Args:
        found: What `melody_grammar` gave.
    """
    melody, grammar, extents = found.melody, found.grammar, found.extents
    rules = dict(zip(grammar.all_rules, found.rules, strict=True))
    phrases = [phrase for phrase in grammar.phrases() if phrase.stop > phrase.start]
    nodes = [_Node(rules[p.rule], _colour(p.rule), p.depth) for p in phrases]

    end = melody.onset + melody.duration
    origin, length = melody.onset[0], end.max() - melody.onset[0]
    gaps = np.diff(np.unique(melody.onset), append=end.max())
    wanted = length / np.median(gaps) * _NOTE_WIDTH / _WIDTH
    systems = math.ceil(min(wanted, len(melody) / 20))
    scale = systems * _WIDTH / length

    def wrapped(starts: np.ndarray, stops: np.ndarray) -> list[list[_Span]]:
        return _wrap((starts - origin) * scale, (stops - origin) * scale, systems)

    notes = wrapped(melody.onset, end)
    bars = wrapped(
        extents.onset[[p.start for p in phrases]], extents.end[[p.stop - 1 for p in phrases]]
    )
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"})
    svg.attrib |= {"font-family": "sans-serif", "font-size": "11", "fill": _INK}
    _add(svg, "title", f"Parse tree of {melody.title or melody.id}")
    _add(svg, "rect", width="100%", height="100%", fill="white")
    _add(svg, "text", melody.title or melody.id, x=_MARGIN, y=26, font_size=16)
    key = ". Dashed rules are borrowed." if grammar.borrowed else ""
    _add(svg, "text", found.summary + key, x=_MARGIN, y=46, font_size=12)
    top = _HEADING
    for heard, drawn in zip(notes, bars, strict=True):
        if heard:
            system = _add(svg, "g", transform=f"translate({_MARGIN} {top})")
            top += _draw_system(system, melody.pitch, heard, nodes, drawn) + _BETWEEN
    width = _WIDTH + 2 * _MARGIN
    svg.attrib |= {"viewBox": f"0 0 {width} {top}", "width": str(width), "height": str(top)}
    indent(svg, "")
    return tostring(svg, "unicode") + "\n"


def _colour(rule: int) -> str:
    """Grey for T1. Other rules' hues are a golden angle apart, so that few look alike."""
    shares = hls_to_rgb(rule * 0.382 % 1, 0.76, 0.65) if rule > 1 else (0.87,) * 3
    return "#" + bytes(round(255 * share) for share in shares).hex()


def _wrap(starts: np.ndarray, stops: np.ndarray, systems: int) -> list[list[_Span]]:
    """Cut stretches of one long line where the systems end."""
    spans: list[list[_Span]] = [[] for _ in range(systems)]
    for item, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
        for system in range(max(int(start // _WIDTH), 0), min(int(stop // _WIDTH) + 1, systems)):
            left, right = max(start - system * _WIDTH, 0), min(stop - system * _WIDTH, _WIDTH)
            if right - left > min(0.5, (stop - start) / 3):  # not a sliver left by rounding
                spans[system].append(_Span(item, left, right - left))
    return spans


def _draw_system(
    system: Element, pitch: np.ndarray, notes: list[_Span], nodes: list[_Node], bars: list[_Span]
) -> int:
    """Draw one system and return its height."""
    pitches = pitch[[note.item for note in notes]].tolist()
    highest, lowest = max(pitches) + 1, min(pitches) - 1
    roll = _LEVEL * (1 + max((nodes[bar.item].depth for bar in bars), default=0)) + 4
    bottom = roll + (highest - lowest + 1) * _SEMITONE

    for key in range(lowest, highest + 1):
        y = roll + (highest - key) * _SEMITONE
        if key % 12 in (1, 3, 6, 8, 10):
            _add(system, "rect", y=y, width=_WIDTH, height=_SEMITONE, fill="#f0f0f0")
        elif key % 12 == 0:
            _add(system, "text", f"C{key // 12 - 1}", x=-6, y=y + 6, text_anchor="end")
    for bar in bars:
        _draw_bar(system, nodes[bar.item], bar, bottom)
    for (_, x, width), key in zip(notes, pitches, strict=True):
        y = roll + (highest - key) * _SEMITONE
        _add(system, "rect", x=x, y=y, width=max(width - 1, 0.7), height=_SEMITONE, rx=1.5)
    return bottom


def _draw_bar(system: Element, node: _Node, bar: _Span, bottom: int) -> None:
    rule, y = node.rule, node.depth * _LEVEL
    group = _add(system, "g", data_rule=rule.name, fill=node.colour)
    _add(group, "title", _described(rule))
    box = {"x": bar.x, "y": y, "width": max(bar.width - 1, 0.7)}
    if node.depth == 1:
        _add(group, "rect", **box, height=bottom - y, opacity=0.22)
    outline = {"stroke": _INK, "stroke_dasharray": "3 2"} if rule.borrowed else {}
    _add(group, "rect", **box, height=_LEVEL - 2, rx=3, **outline)
    size = min(11, 11 * (bar.width - 3) / (_LETTER * len(rule.name)))
    if size >= 7:
        middle = bar.x + (bar.width - 1) / 2
        place = {"x": middle, "y": y + 11.5, "text_anchor": "middle"}
        _add(group, "text", rule.name, **place, font_size=size, fill=_INK)


def _described(rule: Rule) -> str:
    shown = " ".join(map(str, rule.side[:24])) + " …" * (len(rule.side) > 24)
    return f"{rule.name} → {shown}" + " (borrowed)" * rule.borrowed


def _add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    written = {
        name.replace("_", "-"): f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, written)
    element.text = "".join(c if c.isprintable() else " " for c in text)  # XML bars control codes
    return element
