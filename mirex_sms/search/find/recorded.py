"""A recording as a figure. Its heard notes are seldom right, so its best hit supplies them."""

from collections.abc import Callable

import numpy as np

from mirex_sms.melody import Melody
from mirex_sms.notices import log
from mirex_sms.search.hits import Results
from mirex_sms.search.place import picked_out


def as_written(query: Melody, search: Callable[..., Results], threads: int | None) -> Melody:
    """The passage that a recording is of, in the singer's key. Any other query stays as it is.

    If no melody is closer than chance, it is the notes that were heard.
    """
    if query.curve is None:
        return query
    (hit,) = search(query, "align", 1, threads=threads)
    if hit.by_chance or len(notes := hit.place.notes) < 2:
        log.warning("%s: no passage is clearly the one sung; taking the notes as heard.", query.id)
        return Melody.from_notes(query.notes, query.id)
    where = [hit.id, hit.voice, hit.place.bars and f"bars {hit.place.bars}"]
    log.warning("%s: taken for %s.", query.id, ", ".join(filter(None, where)))
    passage = picked_out(hit.melody, notes)
    pitch = passage.pitch - hit.transposition
    pitch = pitch + 12 * round(float(np.median(query.pitch) - np.median(pitch)) / 12)
    return Melody(
        query.id, pitch.clip(0, 127), passage.onset, passage.duration, has_rhythm=passage.has_rhythm
    )
