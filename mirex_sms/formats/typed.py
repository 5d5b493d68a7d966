"""Notes and contours as people type them."""

import re
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.score import SEMITONES, TICKS, Score, Voice, check_note_count

_SYLLABLES = {"do": "C", "re": "D", "ré": "D", "mi": "E", "fa": "F", "sol": "G", "so": "G"}
_SYLLABLES |= {"la": "A", "si": "B", "ti": "B"}
_SIGNS = {"": 0, "n": 0, "♮": 0, "natural": 0, "##": 2, "♯♯": 2, "x": 2, "𝄪": 2}
_SIGNS |= {"#": 1, "♯": 1, "sharp": 1, "b": -1, "♭": -1, "flat": -1, "bb": -2, "♭♭": -2, "𝄫": -2}
_LOWEST_NUMBER = 12  # anything lower is a scale degree, or a stray octave or length

_SIGN_WORD = re.compile(r"(?<=\w)[ -](?=(?:sharp|flat|natural)\d?\b)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"((?:[^\W\d]|[#♯♭♮])\d?:\d{1,9}),(\d{1,3})(?![\d:])")
_HYPHEN = re.compile(r"(?<=[\w#♯♭♮])(?<!:)[-–](?=\w)|(?<=\s)[-–](?=\s)")
_QUOTED = re.compile(r"""(?<![^\s,\[])['‘]([^'’]{1,10000})['’](?![^\s,\]])""")
_TOKEN = re.compile(r"""[^\s,;|\[\]"“”]+""")
_NOTE = re.compile(
    rf"""(?: (?P<rest>r|rest|z) | (?P<number>[0-9]{{1,3}})(?:\.0+)?
           | (?P<letter>{"|".join(_SYLLABLES)}|[a-g]) (?P<sign>{"|".join(map(re.escape, _SIGNS))})
             (?P<octave>[0-9])? )
         (?: :(?P<length>[0-9./]{{1,20}}) )?""",
    re.VERBOSE,
)
_RUN_NOTE = re.compile(r"[A-G][#♯b♭]?[0-9]?|[a-g][#♯♭]?[0-9]?")
_RUN = re.compile(r"(?:[A-G][#♯b♭]?[0-9]?){3,}|(?:[A-G][#♯b♭]?[0-9]){2}|b?(?:[ac-g][#♯♭]?){2,}")


class _Typed(NamedTuple):
    letter: str  # empty for a rest or a MIDI number
    alter: int
    pitch: int | None  # None for a rest, or where the octave is left out
    length: Fraction | None


def notes_score(text: str) -> Score:
    """Read notes such as `C4 D4 E4:2 r G4:0.5`, `c d e f#` or `60 62 64`.

    One octave alone only sets the register, and leaves the others unknown.
    """
    text = _QUOTED.sub(r"\1", text.rstrip().removesuffix("."))
    text = _HYPHEN.sub(" ", _DECIMAL_COMMA.sub(r"\1.\2", _SIGN_WORD.sub("", text)))
    typed: list[_Typed] = []
    for position, match in enumerate(_TOKEN.finditer(text), 1):
        token = match[0]
        check_note_count(len(token))
        together = _RUN.fullmatch(token) and not _NOTE.fullmatch(token.lower())
        try:
            typed += map(_read_token, _RUN_NOTE.findall(token) if together else [token])
        except InputError as error:
            raise InputError(f"cannot read {token[:24]!r} (item {position}): {error}") from None
        check_note_count(len(typed))
    notes, now = [], 0
    for item, pitch in zip(typed, _pitches(typed), strict=True):
        end = now + round((item.length or 1) * TICKS)
        if pitch is not None:
            notes.append((now, end, pitch, item.alter, 0))
        now = end
    return Score(
        [Voice(notes)],
        has_rhythm=any(item.length for item in typed),
        has_octaves=sum(item.pitch is not None for item in typed) > 1,
        spelled=all(item.letter or item.pitch is None for item in typed),
    )


def _read_token(token: str) -> _Typed:
    match = _NOTE.fullmatch(token.lower())
    if "'" in token or "’" in token:
        raise InputError("give an octave as a number: C4 is middle C, and C5 the C above")
    if not match or (token[1:2] == "B" and token[0] != "B" and len(token) == 2):
        raise InputError("write notes like C4, f#, Bb3:0.5 or 60, and r for a rest")
    length = _read_length(match["length"]) if match["length"] else None
    if match["rest"]:
        return _Typed("", 0, None, length)
    if match["number"]:
        if not _LOWEST_NUMBER <= int(match["number"]) <= 127:
            raise InputError(f"a MIDI number is from {_LOWEST_NUMBER} to 127; middle C is 60")
        return _Typed("", 0, int(match["number"]), length)
    letter, alter = _SYLLABLES.get(match["letter"], match["letter"].upper()), _SIGNS[match["sign"]]
    if not match["octave"]:
        return _Typed(letter, alter, None, length)
    pitch = 12 * (int(match["octave"]) + 1) + SEMITONES[letter] + alter
    if pitch > 127:
        raise InputError("the highest note is G9")
    return _Typed(letter, alter, pitch, length)


def _read_length(text: str) -> Fraction:
    try:
        if (length := Fraction("1" + text if text[0] == "/" else text)) > 0:
            return length
    except (ValueError, ZeroDivisionError):
        pass
    raise InputError("a length is a number of quarter notes above 0, like 2, 0.5 or 1/3")


def _pitches(typed: list[_Typed]) -> list[int | None]:
    """Give each note that has no octave the one nearest to its neighbour."""
    pitches = [item.pitch for item in typed]
    notes = [index for index, item in enumerate(typed) if item.letter or item.pitch]
    if not notes:
        return pitches
    anchor = next((place for place, index in enumerate(notes) if pitches[index]), 0)
    first = typed[notes[anchor]]
    start = pitches[notes[anchor]] = first.pitch or 60 + SEMITONES[first.letter] + first.alter
    for onward in (notes[anchor + 1 :], reversed(notes[:anchor])):
        before, pitch = first, start
        for index in onward:
            item = typed[index]
            pitch = pitches[index] = item.pitch or pitch + _nearest_step(before, pitch, item)
            before = item
    return pitches


def _nearest_step(before: _Typed, pitch: int, item: _Typed) -> int:
    up = (SEMITONES[item.letter] + item.alter - pitch) % 12
    if up == 6 and before.letter:  # a tritone goes the way in which it is a fourth
        return 6 if (ord(item.letter) - ord(before.letter)) % 7 <= 3 else -6
    return up if up <= 6 else up - 12


def contour_pitches(text: str) -> list[int]:
    """Pitches that move as Parsons code says: `*` to start, then U, D or R for each step."""
    steps = {"U": 1, "D": -1, "R": 0, "S": 0}
    code = re.sub(r"[\s,;|-]", "", text).removeprefix("*")
    for position, letter in enumerate(code, 1):
        if letter.upper() not in steps:
            raise InputError(
                f"cannot read {letter!r} (step {position}): write U for up, D for down "
                "and R for a repeated note"
            )
    if not code:
        raise InputError("no steps: write Parsons code like *RUURDDD")
    heights = list(accumulate((steps[letter.upper()] for letter in code), initial=0))
    middle = (max(heights) + min(heights) + 1) // 2
    return [64 + height - middle for height in heights]
