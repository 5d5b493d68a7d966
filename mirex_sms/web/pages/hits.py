"""Hits as the pages list them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from mirex_sms.formats.notation import Passage
from mirex_sms.formats.notation.passage import stop_after
from mirex_sms.measures import Measure, get_measure
from mirex_sms.measures.align import Align
from mirex_sms.measures.representations import REPRESENTATIONS
from mirex_sms.melody import Melody, notes_alone
from mirex_sms.search import Hit, Results
from mirex_sms.web.pages.layout import interval
from mirex_sms.web.pages.likeness import alike, semitones
from mirex_sms.web.pages.overlay import Overlay, overlay_of
from mirex_sms.web.site import edition, site

_STRIP_NOTES, _STRIP_BARS = 40, 24  # the most that one line of notation shows
_LEAD_IN = 8  # notes that may come before a matched passage


class Row(NamedTuple):
    """A hit, with its matched passage (notes from 1; 0 if unknown) and that in notation."""

    hit: Hit
    transposition: str
    first: int
    last: int
    staff: Markup | None
    overlay: Overlay | None
    among_chords: Melody | None
    """The matched notes alone, if they are not a stretch of one voice."""
    via: Melody | None
    """The hit that lifted this one."""


def shown_passage(
    melody: Melody,
    matched: np.ndarray | None = None,
    same: np.ndarray | None = None,
    notes: int = _STRIP_NOTES,
) -> Passage:
    """One line of the melody, from just before its matched notes. Some may not be the `same`."""
    numbers = [] if matched is None else matched[:, 1].tolist()
    kinds = ["marked"] * len(numbers) if same is None else np.where(same, "marked", "differs")
    marks = dict(zip(numbers, map(str, kinds), strict=True))
    start = min(min(marks, default=0) - 1, len(melody) - notes // 2)
    start = start if start > _LEAD_IN else 0
    stop = stop_after(melody, start, notes)
    bars = _STRIP_BARS * notes // _STRIP_NOTES
    return Passage(melody, start, stop, marks, bars, _LEAD_IN, words=True)


def rows_of(
    results: Results, hits: Sequence[Hit], *others: Passage
) -> tuple[list[Row], list[Markup | None]]:
    """The rows of some of the results, and some other passages, engraved in one go.

    Where the measure cannot say which notes matched, `align` does.
    """
    query, align = results.query, get_measure("align")
    matches = [align.matched(query, h.melody) if h.matched is None else h.matched for h in hits]
    keyed = finds_key(results.measure, query)
    # Nothing is wrong under a measure that ignores pitch, nor in a voice that is between two notes.
    judged = (keyed or not query.has_pitch) and query.curve is None
    passages = []
    for hit, pairs in zip(hits, matches, strict=True):
        same = alike(query, hit.melody, pairs) if judged and pairs is not None else None
        passages.append(shown_passage(hit.melody, pairs, same))
    staves = site().strips([*passages, *others])
    pairwise = results.measure.pairwise
    rows, aligner = [], pairwise if isinstance(pairwise, Align) else Align()
    for hit, pairs, passage, staff in zip(hits, matches, passages, staves, strict=False):
        notes = list(passage.marks) or [-1]
        shift = interval(semitones(query, hit.melody, pairs, hit.transposition)) if keyed else ""
        alone = notes_alone(hit.melody, hit.place.notes) if hit.line == "merged" else None
        overlay = overlay_of(query, alone or hit.melody, aligner)
        via = edition().tunes[hit.via] if hit.via else None
        rows.append(Row(hit, shift, min(notes) + 1, max(notes) + 1, staff, overlay, alone, via))
    return rows, staves[len(hits) :]


def finds_key(measure: Measure, query: Melody) -> bool:
    """Whether the transposition of a score means anything."""
    rep = REPRESENTATIONS.get(measure.parameters().get("rep", ""))
    return query.has_pitch and (rep is None or rep.shifts > 1)
