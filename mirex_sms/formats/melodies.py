"""Scores to melodies."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from mirex_sms.errors import InputError
from mirex_sms.formats.bars import pickup, played_bars
from mirex_sms.formats.repeats import play
from mirex_sms.formats.voices import Line, Voices, note_table
from mirex_sms.melody import Melody, Origin, Polyphony
from mirex_sms.score import Note, Score, check_note_count, in_force, key_name

_PLACEHOLDER = re.compile(
    r"""\W* (?: (?:untitled|unnamed|new|my) (?:\ (?:score|song|project|track|tune|sequence))?
             | (?:no\ )?title | unknown | (?:unbenannte\ )?partitur | ohne\ titel | unbenannt
             | (?:partition\ )?sans\ titre | (?:partitura\ )?s[ie][nm]\ t[ií]tulo
             | (?:partitura\ )?senza\ titolo | naamloos | score | music21\ fragment
             | melod(?:y|ie) | (?:midi|note|tempo|control|conductor|master)?\ ?track | staff | voice
             | seq(?:uence)? | (?:acoustic\ )?(?:grand\ )?piano | inst(?:rument)?
             | bez\ (?:tytułu|názvu) | без\ названия | 無題 | 未命名(?:乐谱)?
         ) [\W\d_]*""",
    re.VERBOSE | re.IGNORECASE,
)
_FILE_NAME = re.compile(r"(?i)\w\.(?:mxl|(?:music)?xml|msc[zx]|sib|musx?|midi?|krn|mei)$")
_OF_A_TRACK = re.compile(r"(?i)melod|piano|voice")  # pieces are called so too, but in notation


def is_placeholder(title: str, written: bool = True) -> bool:
    """Whether a program put the title there, for want of one."""
    if _FILE_NAME.search(title):
        return True
    return bool(_PLACEHOLDER.fullmatch(title[:100])) and not (written and _OF_A_TRACK.search(title))


def played_voices(score: Score) -> dict[int, list[Note]]:
    """The played notes of each voice that has any, by its place in the score."""
    if score.fault:
        raise InputError(score.fault)
    played, count = {}, 0
    for place, voice in enumerate(score.voices):
        if voice.notes and (notes := play(voice)):
            played[place] = notes
            count += len(notes)
            check_note_count(count)
    return played


def melodies_of(
    score: Score,
    id: str,
    voice: str = "melody",
    source: Path | None = None,
    origin: Origin | None = None,
) -> list[Melody]:
    """The melodies that `voice` asks for. Errors give the cause alone, without the id.

    Several voices are told apart as `id#1`, or as `id.1` in a file of several scores.
    """
    voices = Voices(score, played_voices(score))
    lines = voices.choose("melody" if voice == "any" else voice)
    title = score.title
    if is_placeholder(title, score.written):
        title = PurePosixPath(id.removesuffix(f"#{score.number}")).stem
    melodies = []
    for number, line in enumerate(lines, 1):
        line_id = f"{id}{'.' if score.number else '#'}{number}" if len(lines) > 1 else id
        melodies.append(_melody(score, line, origin, line_id, title, source))
    if voice == "any" and voices.has_more_than(lines[0]):
        with suppress(InputError):  # a voice that is out of range takes nothing from the melody
            polyphony = _polyphony(score, voices, lines[0], melodies[0], origin)
            return [replace(melodies[0], polyphony=polyphony)]
    return melodies


def _polyphony(
    score: Score, voices: Voices, chosen: Line, melody: Melody, origin: Origin | None
) -> Polyphony:
    others = {
        number: _melody(score, line, origin)
        for number, line in enumerate(voices.choose("all"), 1)
        if line.voices != chosen.voices
    }
    merged, voice_of = voices.merged()
    texture = _melody(score, merged, origin)
    return Polyphony(others, texture, voice_of, voices.names, melody.fingerprint())


def _melody(
    score: Score,
    line: Line,
    origin: Origin | None,
    id: str = "",
    title: str = "",
    source: Path | None = None,
) -> Melody:
    first = score.voices[line.voices[0]]
    opening = 0 if len(first.keys) < 2 else min(first.notes)[0]
    key, metre = in_force(first.keys, opening), in_force(first.bars.metres, 0)
    metadata = dict(score.metadata) if id else {}
    if key and id:
        metadata.setdefault("key", key_name(key))
    if metre and id:
        metadata.setdefault("metre", "{}/{}".format(*metre))
    start, end, pitch, alter, _ = note_table(line.notes).T
    try:
        return Melody(
            id,
            pitch,
            start / score.ticks,
            (end - start) / score.ticks,
            title=title,
            metadata=metadata,
            has_rhythm=score.has_rhythm,
            has_octaves=score.has_octaves,
            key=key,
            metre=metre,
            pickup=pickup(first.bars, metre, score.ticks),
            spelling=alter if score.spelled else None,
            voice=line.description,
            source=source,
            bars=played_bars(first, score.ticks),
            origin=origin and Origin(*origin[:3], line.voices),
            voice_name=line.name,
        )
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{id}: ")) from None
