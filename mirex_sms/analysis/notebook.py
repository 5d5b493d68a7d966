"""Melodies, hits and alignments as HTML with notation, for Jupyter."""

from functools import singledispatch

from markupsafe import Markup

from mirex_sms.analysis.alignment.staves import alignment_svg
from mirex_sms.formats.notation import Passage, engraving
from mirex_sms.formats.notation.passage import stop_after
from mirex_sms.measures.alignment import Alignment
from mirex_sms.melody import Melody
from mirex_sms.notices import counted, printable
from mirex_sms.search import Hit, Results

MOST_HITS, MOST_NOTES, MOST_CELLS = 20, 400, 16_000
"""What is drawn of a list of hits, of a melody and of an alignment: notebooks must stay small."""
_WIDTH = 760  # pixels
_HIT_NOTES, _HIT_BARS, _LEAD_IN = 32, 12, 8
_FRAME = Markup(
    "<style>.mirex-sms svg {{ display: block; max-width: 100%; height: auto }}"
    ".mirex-sms .marked {{ color: #d55e00 }}"
    ".mirex-sms .notation :is(path, polygon, polyline, rect, ellipse) {{ stroke: currentColor }}"
    '</style><div class="mirex-sms">{}</div>'
)


def html(shown: object) -> str:
    return str(_FRAME.format(_body(shown)))


@singledispatch
def _body(shown: object) -> Markup:
    raise NotImplementedError


def _captioned(name: str, facts: list[str], drawings: list[str]) -> Markup:
    about = printable(" · ".join(filter(None, facts)))
    layout = Markup('<div><b>{}</b> {}</div><div class="notation">{}</div>')
    return layout.format(printable(name), about, Markup("".join(drawings)))


@_body.register
def _melody(melody: Melody) -> Markup:
    size = counted(len(melody), "note")
    if len(melody) > MOST_NOTES:
        size = f"the first {MOST_NOTES} of {size}"
    staves = engraving.lines(Passage(melody, 0, min(len(melody), MOST_NOTES), words=True), _WIDTH)
    return _captioned(melody.title or melody.id, [melody.title and melody.id, size], staves)


def _passage(hit: Hit) -> Passage:
    """One line from the first matched note on."""
    melody, notes = hit.melody, hit.place.notes.tolist()
    start = min(notes, default=0)
    stop = stop_after(melody, start, _HIT_NOTES)
    return Passage(melody, start, stop, dict.fromkeys(notes, "marked"), _HIT_BARS, _LEAD_IN)


@_body.register
def _hit(hit: Hit) -> Markup:
    bars = hit.place.bars and f"bar{'s' * (hit.first_bar != hit.last_bar)} {hit.place.bars}"
    facts = [hit.title and hit.id, f"score {hit.score:.3f}", hit.evidence, hit.voice or "", bars]
    return _captioned(
        f"{hit.rank}. {hit.title or hit.id}", facts, engraving.strips([_passage(hit)])
    )


@_body.register
def _results(results: Results) -> Markup:
    summary = f"{counted(len(results), 'hit')} for {results.query.id} by {results.measure}."
    if len(results) > MOST_HITS:
        summary += f" The first {MOST_HITS} are shown."
    hits = map(_hit, results[:MOST_HITS])
    return Markup("<p>{} {}</p>").format(printable(summary), results.verdict) + Markup().join(hits)


@_body.register
def _alignment(alignment: Alignment) -> Markup:
    rows, columns = alignment.notes.shape
    if rows * columns > MOST_CELLS:
        advice = "too large to show here; save alignment_text(alignment, 'svg') to a file"
        return Markup("<p>An alignment of {} melodies, {}.</p>").format(rows, advice)
    return Markup(alignment_svg(alignment))
