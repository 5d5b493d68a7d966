"""Where some notes are in a piece, as a musician would say it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mirex_sms.melody import Melody


class Place(NamedTuple):
    notes: np.ndarray
    """Their indices in their line."""
    voice: str | None
    """Its name, or the names in turn if the notes pass from one voice into another."""
    first_bar: int | None
    last_bar: int | None

    @staticmethod
    def of(piece: Melody, line: str, notes: np.ndarray) -> "Place":
        """The place of some notes, in order of time, of `piece.line(line)`."""
        return Place.within(piece, piece.line(line), notes, line == "merged")

    @staticmethod
    def within(piece: Melody, melody: Melody, notes: np.ndarray, merged: bool) -> "Place":
        """The same, of a line that has been taken from the piece."""
        voice = melody.voice_name
        if merged and (rest := piece.polyphony):
            voice = " → ".join(rest.names[n] for n in dict.fromkeys(rest.voice_of[notes].tolist()))
        if not len(notes):
            return Place(notes, voice or None, None, None)
        first, last = melody.onset[notes[[0, -1]]].tolist()
        return Place(notes, voice or None, melody.bar_at(first), melody.bar_at(last))

    @property
    def bars(self) -> str:
        return bars_text(self.first_bar, self.last_bar)


def picked_out(line: Melody, notes: np.ndarray) -> Melody:
    """Those notes alone, as an excerpt: a match through chords passes over the ones between."""
    passage, kept = line.excerpt(notes[0], notes[-1] + 1), notes - notes[0]
    columns = {name: getattr(passage, name) for name in ("pitch", "onset", "duration", "spelling")}
    return replace(passage, **{name: c[kept] for name, c in columns.items() if c is not None})


def bars_text(first: int | None, last: int | None) -> str:
    """Such as "12" or "12-15"; empty if they are not known."""
    return "" if first is None else "-".join(map(str, dict.fromkeys([first, last])))
