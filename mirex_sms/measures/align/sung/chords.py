"""The line that a listener would sing from a piece with chords: the notes that stand out."""

import numpy as np

from mirex_sms.batch import Batch, gather
from mirex_sms.measures.align.lines.texture import HIDDEN, texture_of
from mirex_sms.melody import Melody


def standing_out(textures: Batch, rows: np.ndarray) -> tuple[Batch, np.ndarray]:
    """For each row, a melody of the likeliest note of each slice that has a likely one.

    Also gives the indices of those notes in `textures`.
    """
    texture = texture_of(textures)
    notes, offsets = gather(textures.offsets, rows)
    hidden = texture.hidden[notes]
    limits = np.maximum(np.minimum.reduceat(hidden, offsets[:-1]), HIDDEN - 1)
    likely = np.flatnonzero(hidden <= limits.repeat(np.diff(offsets)))
    slices = texture.slice_of[notes[likely]]
    order = np.lexsort((-likely, hidden[likely], slices))
    chosen = likely[order[np.diff(slices, prepend=-1) > 0]]
    notes, offsets = notes[chosen], chosen.searchsorted(offsets)
    columns = {
        "pitch": textures.pitch[notes],
        "onset": textures.onset[notes],
        "duration": textures.durations[notes],
    }

    def melody(row: int) -> Melody:
        return Melody("", *(column[offsets[row] : offsets[row + 1]] for column in columns.values()))

    arrays = {**columns, "offsets": offsets, "has_rhythm": textures.has_rhythm[rows]}
    return Batch(arrays, melody), notes
