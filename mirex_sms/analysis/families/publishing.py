"""Families for people to read: a concordance, and one HTML file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from mirex_sms.analysis.families import Families, Member
from mirex_sms.analysis.families.membership import DOUBTFUL
from mirex_sms.melody import Melody

DRAWN, NOTES = 100, 400
"""The most members of a family that are drawn, and the most notes of each."""
_NOTES_A_FILE, _FEWEST_COLUMNS = 1_000_000, 24


def by_family(members: Sequence[Member]) -> list[list[Member]]:
    """The families of two or more, in order, each with its doubtful members first."""
    groups: dict[int, list[Member]] = {}
    for member in sorted(members, key=lambda member: (member.family, member.strength or 0)):
        groups.setdefault(member.family, []).append(member)
    return [group for group in groups.values() if len(group) > 1]


def concordance(families: Families, members: Sequence[Member]) -> list[dict[str, Any]]:
    """A record for each family that spans sources, with its members under each source's name."""
    origin = dict(zip(families.sources.ids, families.sources.origins(), strict=True))
    sources = families.sources.origin_names()
    return [
        {
            "family": group[0].family,
            "name": group[0].name,
            "strength": group[0].strength,
            "sources": {
                source: sorted(member for member in group if origin[member.id] == source)
                for source in sources
            },
        }
        for group in by_family(members)
        if len({origin[member.id] for member in group}) > 1
    ]


def shown_melodies(families: Families, members: Sequence[Member]) -> list[Melody]:
    """The members as they are drawn, under their ids among the families."""
    melodies = (families.sources.melody(families.sources.index(m.id)) for m in members)
    return [
        replace(melody.excerpt(0, NOTES) if len(melody) > NOTES else melody, id=member.id)
        for melody, member in zip(melodies, members, strict=True)
    ]


def families_html(families: Families, members: Sequence[Member], spanning: bool = False) -> str:
    """Each family of those members in notation; if `spanning`, under their concordance."""
    from mirex_sms.analysis.alignment import align_together
    from mirex_sms.analysis.alignment.staves import LEGEND, Staves, definitions
    from mirex_sms.analysis.pages import render

    groups, titles = by_family(members), {row.id: row.title for row in families.rows()}
    columns = max(_NOTES_A_FILE // (1 + sum(len(g[:DRAWN]) + 1 for g in groups)), _FEWEST_COLUMNS)

    def drawn(group: list[Member]) -> Iterator[Markup]:
        """The consensus, and the weakest members. The key is that of the strongest."""
        shown = group if len(group) <= DRAWN else [*group[:DRAWN], group[-1]]
        staves = Staves(align_together(shown_melodies(families, shown[::-1])))
        for row in (-1, *reversed(range(len(shown))))[: DRAWN + 1]:
            yield Markup(staves.svg(row, columns, stamped=True))

    return render(
        "families/families.html",
        sources=families.sources.names,
        groups=groups,
        concordance=concordance(families, members) if spanning else [],
        drawn=lambda group: list(drawn(group)),
        titles=titles,
        columns=columns,
        most_notes=NOTES,
        doubtful=DOUBTFUL,
        legend=LEGEND,
        definitions=Markup(definitions(stamped=True)),
    )
