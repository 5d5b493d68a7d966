"""An alignment as text, CSV, JSON, SVG or HTML."""

import json

from markupsafe import Markup

from mirex_sms.analysis.alignment.staves import Staves, alignment_svg
from mirex_sms.analysis.pages import render
from mirex_sms.errors import InputError
from mirex_sms.measures.alignment import GAP, KINDS, Alignment
from mirex_sms.notices import printable
from mirex_sms.tables import csv_text

_WRITTEN = {"equal": "{}", "changed": "{}*", "added": "({})"}
_LINE = 100  # letters


def alignment_text(alignment: Alignment, format: str = "table") -> str:
    """The alignment in one of the formats table, csv, json, svg and html.

    Args:
        alignment: From `align_variants`, a hit or a comparison.
        format: One of those names.

    Examples:
        >>> print(alignment_text(compare(query, tune).alignment))
    """
    writers = {"table": _table, "csv": _csv, "json": _json, "svg": alignment_svg, "html": _html}
    if format not in writers:
        raise InputError(f"an alignment has no format {format!r}; use {', '.join(writers)}")
    return writers[format](alignment).rstrip("\n") + "\n"


def _cells(alignment: Alignment, gap: str) -> list[list[str]]:
    """The names of the notes, with the consensus first."""
    name = Staves(alignment).name
    rows = [[gap if pitch == GAP else name(pitch) for pitch in alignment.consensus_pitch.tolist()]]
    for pitches, kinds in zip(alignment.pitch.tolist(), alignment.kinds.tolist(), strict=True):
        cells = zip(pitches, kinds, strict=True)
        rows.append([gap if p == GAP else _WRITTEN[KINDS[k]].format(name(p)) for p, k in cells])
    return rows


def _table(alignment: Alignment) -> str:
    names = ["consensus", *(printable(melody.id) for melody in alignment.melodies)]
    margin = max(map(len, names)) + 1
    blocks: list[list[str]] = []
    for column in zip(*_cells(alignment, "-"), strict=True):
        width = 1 + max(map(len, column))
        if not blocks or len(blocks[-1][0]) + width > max(_LINE, margin + 60):
            blocks.append([name.ljust(margin) for name in names])
        pairs = zip(blocks[-1], column, strict=True)
        blocks[-1] = [line + f" {cell}".ljust(width) for line, cell in pairs]
    text = "\n\n".join("\n".join(map(str.rstrip, block)) for block in blocks)
    return f"{text}\n\nA note with * is changed, one in brackets is added, and - is a gap."


def _csv(alignment: Alignment) -> str:
    header = ["id", "transposition", *range(1, alignment.notes.shape[1] + 1)]
    ids = ["consensus", *(melody.id for melody in alignment.melodies)]
    rows = zip(ids, [0, *alignment.shifts.tolist()], _cells(alignment, ""), strict=True)
    return csv_text([header, *([id, shift, *cells] for id, shift, cells in rows)])


def _json(alignment: Alignment) -> str:
    def or_null(values: list[int]) -> list[int | None]:
        return [None if value == GAP else value for value in values]

    rows = [
        {
            "id": melody.id,
            "title": melody.title,
            "transposition": int(alignment.shifts[row]),
            "notes": or_null(alignment.notes[row].tolist()),
            "pitches": or_null(alignment.pitch[row].tolist()),
            "kinds": [KINDS[kind] for kind in alignment.kinds[row]],
        }
        for row, melody in enumerate(alignment.melodies)
    ]
    consensus = json.dumps(or_null(alignment.consensus_pitch.tolist()))
    return f'{{"consensus": {consensus},\n"rows": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]}"


def _html(alignment: Alignment) -> str:
    from mirex_sms.analysis.alignment.tree import tree_of

    melodies = alignment.melodies
    return render(
        "alignment/alignment.html",
        alignment=alignment,
        counts=[[int((row == kind).sum()) for kind in (1, 2, 3)] for row in alignment.kinds],
        picture=Markup(alignment_svg(alignment)),
        tree=tree_of(melodies) if len(melodies) > 2 else None,
    )
