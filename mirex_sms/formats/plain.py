"""Text files: MIDI numbers or typed notes, or ABC that was saved as text."""

import re
from collections.abc import Iterable

from mirex_sms.errors import InputError
from mirex_sms.formats.text import decode
from mirex_sms.formats.typed import notes_score
from mirex_sms.score import Score

_PROSE = re.compile(r"(?i)\b(?!rest|sol|.?(?:flat|sharp|natural)|[a-g]+\b)[a-z]{4}")


def read_scores(data: bytes) -> Iterable[Score]:
    """The notes of the file as one score, without lines that start with `#`."""
    text = "\n".join(decode(data).splitlines())
    if re.search(r"(?m)^[ \t]*K:", text):
        from mirex_sms.formats.abc.tunebook import tunebook_scores

        return tunebook_scores(text)
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    if _PROSE.search(text, 0, 200):
        raise InputError("text, but not a list of notes")
    return [notes_score(text)]
