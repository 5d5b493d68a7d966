"""Writing MEI."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby, pairwise

from mirex_sms.formats.notation.layout import Head, Sheet, StaffBar, Symbol, sheet_of
from mirex_sms.formats.notation.markup import xml_text
from mirex_sms.formats.notation.measures import Measure, plainly_played
from mirex_sms.formats.notation.passage import Passage
from mirex_sms.melody import Key, Melody, Metre
from mirex_sms.score import Clef, key_signature

_ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}
_LINES = {"single": "single", "double": "dbl", "repeat": "rptend", "final": "end", "none": "invis"}
_LONG_VALUES = {0.5: "breve", 0.25: "long"}
_TIES = "", ' tie="i"', ' tie="t"', ' tie="m"'
_WORD_PLACES = "", ' wordpos="i" con="d"', ' wordpos="t"', ' wordpos="m" con="d"'


def mei_text(*passages: Melody | Passage) -> str:
    """An MEI 5 document with one movement for each melody or passage, under the first's title.

    Note n of the melody has the type `n<n>`, and any class that marks it. A melody without rhythm
    is written as note heads without stems or bar lines.

    Args:
        *passages: Whole melodies, or passages of their notation.

    Examples:
        >>> text = mei_text(tune)
    """
    shown = [p if isinstance(p, Passage) else Passage(p, words=True) for p in passages]
    head = "<title/>"
    if shown and shown[0].words:
        head = f"<title>{xml_text(shown[0].melody.title)}</title>"
        if composer := shown[0].melody.metadata.get("composer"):
            head += f"<composer>{xml_text(composer)}</composer>"
    return _document([sheet_of(passage, to_play=True) for passage in shown], head, False)


def mei_to_draw(sheets: list[Sheet]) -> str:
    """Silent bars are counted in one rest, and a bar that follows a jump shows its number."""
    return _document(sheets, "<title/>", True)


def _document(sheets: list[Sheet], head: str, to_draw: bool) -> str:
    ids = count()
    movements = "".join(_Movement(sheet, ids, to_draw).text() for sheet in sheets)
    return (
        '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><meiHead><fileDesc>'
        f"<titleStmt>{head}</titleStmt><pubStmt/></fileDesc></meiHead>\n"
        f"<music><body>{movements}</body></music></mei>"
    )


class _Movement:
    def __init__(self, sheet: Sheet, ids: Iterator[int], to_draw: bool) -> None:
        self._sheet, self._ids, self._to_draw = sheet, ids, to_draw
        self._controls: list[str] = []  # the chord symbols and ties that follow a measure's staves
        self._head_ids: dict[Head, str] = {}
        self._tied_across: set[Head] = set()
        self._staff = 0
        self._signature: dict[str, int] = {}

    def text(self) -> str:
        measures, staves = self._sheet.measures, self._sheet.staves
        keys = [staff.bars[0].key for staff in staves]
        shared = len(set(keys)) == 1
        definitions = "".join(
            f'<staffDef n="{n}" lines="5"{_clef(staff.clef, "clef.")}{"" if shared else _key(key)}>'
            f"{self._label(staff.name)}</staffDef>"
            for n, (staff, key) in enumerate(zip(staves, keys, strict=True), 1)
        )
        opening = (_key(keys[0]) if shared else "") + _metre(measures[0].metre)
        bracket = ' symbol="bracket"' if len(staves) > 1 else ""
        return (
            f"<mdiv><score><scoreDef{opening}><staffGrp{bracket}>{definitions}</staffGrp>"
            f"</scoreDef><section>\n{self._sections()}</section></score></mdiv>"
        )

    def _sections(self) -> str:
        """The measures, grouped from one repeat sign to the next if there are endings."""
        measures = self._sheet.measures
        has_endings = any(measure.ending for measure in measures)
        sections: list[list[range]] = []
        for run in self._runs():
            before, measure = measures[run[0] - 1], measures[run[0]]
            at_a_sign = measure.starts_repeat or before.line == "repeat"
            if not sections or measure.ending != before.ending or (has_endings and at_a_sign):
                sections.append([])
            sections[-1].append(run)
        parts, ids = [], {}
        for runs in sections:
            first = runs[0][0]
            inside = "".join(self._changes(run[0]) + self._measure(run) for run in runs)
            ids[first] = id = f"s{next(self._ids)}"
            if passes := ", ".join(map(str, measures[first].ending)):
                number = passes.replace(" ", "")
                inside = f'<ending xml:id="{id}" n="{number}" label="{passes}.">{inside}</ending>'
            elif has_endings:
                inside = f'<section xml:id="{id}">{inside}</section>'
            parts.append(inside)
        if has_endings and not self._to_draw and (order := plainly_played(measures)):
            played = " ".join(f"#{ids[index]}" for index in order if index in ids)
            parts.insert(0, f'<expansion xml:id="e{next(self._ids)}" plist="{played}"/>')
        return "".join(parts)

    def _label(self, name: str) -> str:
        if self._to_draw:
            name = name[:24] if len(self._sheet.staves) > 1 else ""
        return f"<label>{xml_text(name)}</label>" if name else ""

    def _runs(self) -> Iterator[range]:
        """Each measure alone, but for silent ones that one rest can stand for."""
        measures, first = self._sheet.measures, 0
        for index, (before, measure) in enumerate(pairwise(measures), 1):
            joins = (
                self._to_draw
                and all(s.bars[i].is_silent for s in self._sheet.staves for i in (index, index - 1))
                and (before.line, before.ending) == ("single", measure.ending)
                and before.is_full
                and measure.is_full
                and not (measure.starts_repeat or self._changes(index))
            )
            if not joins:
                yield range(first, index)
                first = index
        yield range(first, len(measures))

    def _changes(self, index: int) -> str:
        """The key and metre that are new in that measure."""
        if index == 0:
            return ""
        before, measure = self._sheet.measures[index - 1 : index + 1]
        metre = _metre(measure.metre) if measure.metre != before.metre else ""
        keys = [staff.bars[index].key for staff in self._sheet.staves]
        changed = [
            f'<staffDef n="{n}"{_key(key)}/>'
            for n, (staff, key) in enumerate(zip(self._sheet.staves, keys, strict=True), 1)
            if key.fifths != staff.bars[index - 1].key.fifths
        ]
        if changed and len(set(keys)) == 1:
            return f"<scoreDef{_key(keys[0])}{metre}/>"
        if changed:
            return f"<scoreDef{metre}><staffGrp>{''.join(changed)}</staffGrp></scoreDef>"
        return f"<scoreDef{metre}/>" if metre else ""

    def _measure(self, run: range) -> str:
        measures = self._sheet.measures
        measure = replace(measures[run[0]], line=measures[run[-1]].line)
        attributes = "" if measure.number is None else f' n="{measure.number}"'
        attributes += ' left="rptstart"' if measure.starts_repeat else ""
        attributes += "" if measure.is_full else ' metcon="false"'
        inside = []
        jumps = run[0] == 0 or measures[run[0] - 1].end != measure.start
        if self._to_draw and jumps and measure.start and measure.number:
            inside.append(f"<mNum>{measure.number}</mNum>")
        self._controls = []
        for number, staff in enumerate(self._sheet.staves, 1):
            self._staff = number
            layers = enumerate(self._layers(measure, staff.bars[run[0]], len(run)), 1)
            content = "".join(f'<layer n="{n}">{layer}</layer>' for n, layer in layers)
            inside.append(f'<staff n="{number}">{content}</staff>')
        inside += self._controls
        return f'<measure{attributes} right="{_LINES[measure.line]}">{"".join(inside)}</measure>\n'

    def _layers(self, measure: Measure, bar: StaffBar, bars: int) -> list[str]:
        if measure.is_full and bar.is_silent:
            return ["<mRest/>" if bars == 1 else f'<multiRest num="{bars}"/>']
        self._signature = key_signature(bar.key.fifths)
        for head in (head for layer in bar.layers for symbol in layer for head in symbol.heads):
            if other := head.tied_across:  # the attribute `tie` joins only notes of one layer
                self._tied_across.add(other)
                self._controls.append(
                    f'<tie startid="#{self._id(head)}" endid="#{self._id(other)}"/>'
                )
        return ["".join(self._layer(layer)) for layer in bar.layers]

    def _layer(self, symbols: list[Symbol]) -> Iterator[str]:
        for tuplet, group in groupby(symbols, lambda symbol: symbol.value.tuplet):
            members = list(group)
            inside = "".join(map(self._symbol, members))
            if tuplet:
                hidden = all(symbol.hidden for symbol in members)
                unseen = ' num.visible="false" bracket.visible="false"' if hidden else ""
                ratio = f'num="{tuplet.actual}" numbase="{tuplet.normal}"'
                inside = f"<tuplet {ratio}{unseen}>{inside}</tuplet>"
            yield inside

    def _symbol(self, symbol: Symbol) -> str:
        value, heads = symbol.value, symbol.heads
        attributes = f' dur="{_LONG_VALUES.get(value.base) or int(value.base)}"'
        attributes += f' dots="{value.dots}"' if value.dots else ""
        attributes += "" if self._sheet.has_rhythm else ' stem.visible="false"'
        if symbol.chord_symbol:
            id = self._id(heads[0]) if heads else f"r{next(self._ids)}"
            attributes += "" if heads else f' xml:id="{id}"'
            name = xml_text(symbol.chord_symbol)
            self._controls.append(f'<harm staff="{self._staff}" startid="#{id}">{name}</harm>')
        verses = "".join(
            f'<verse n="{sung.verse + 1}"><syl{_WORD_PLACES[sung.hyphen + 2 * sung.continues]}>'
            f"{xml_text(sung.text)}</syl></verse>"
            for sung in symbol.syllables
        )
        if not heads:
            text = f"<{'space' if symbol.hidden else 'rest'}{attributes}/>"
        elif len(heads) == 1:
            text = self._note(heads[0], attributes, verses)
        else:
            notes = [self._note(heads[0], "", verses), *map(self._note, heads[1:])]
            text = f"<chord{attributes}>{''.join(notes)}</chord>"
        before = f"<clef{_clef(symbol.clef)}/>" if symbol.clef else ""
        if len(symbol.graces) == 1:
            before += self._note(symbol.graces[0], ' dur="8" grace="unacc" stem.mod="1slash"')
        elif symbol.graces:
            graces = "".join(self._note(head, ' dur="16" grace="unacc"') for head in symbol.graces)
            before += graces if symbol.beam in ("continue", "end") else f"<beam>{graces}</beam>"
        return (
            before + "<beam>" * (symbol.beam == "begin") + text + "</beam>" * (symbol.beam == "end")
        )

    def _id(self, head: Head) -> str:
        return self._head_ids.setdefault(head, f"h{next(self._ids)}")

    def _note(self, head: Head, attributes: str = "", inside: str = "") -> str:
        tied_on = head.tied_on and not head.tied_across
        attributes += _TIES[tied_on + 2 * (head.tied_from and head not in self._tied_across)]
        if head in self._head_ids:
            attributes += f' xml:id="{self._head_ids[head]}"'
        if head.accidental:
            attributes += f' accid="{_ACCIDENTALS[head.alter]}"'
        elif not self._to_draw and (head.alter or self._signature[head.letter] or head.tied_from):
            attributes += f' accid.ges="{_ACCIDENTALS[head.alter].replace("x", "ss")}"'
        kind = f' type="{xml_text(" ".join(dict.fromkeys(head.classes)))}"' if head.classes else ""
        opening = f'<note{kind} pname="{head.letter.lower()}" oct="{head.octave}"{attributes}'
        return f"{opening}>{inside}</note>" if inside else f"{opening}/>"


def _clef(clef: Clef, prefix: str = "") -> str:
    values = {"shape": clef.sign, "line": clef.line}
    if clef.octave:
        values["dis"] = 7 * abs(clef.octave) + 1
        values["dis.place"] = "above" if clef.octave > 0 else "below"
    return "".join(f' {prefix}{name}="{value}"' for name, value in values.items())


def _key(key: Key) -> str:
    signature = f"{abs(key.fifths)}{'s' if key.fifths > 0 else 'f'}" if key.fifths else "0"
    return f' keysig="{signature}" key.mode="{xml_text(key.mode)}"'


def _metre(metre: Metre | None) -> str:
    return f' meter.count="{metre[0]}" meter.unit="{metre[1]}"' if metre else ""
