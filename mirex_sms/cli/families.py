"""`mirex-sms families`."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mirex_sms.cli import common
from mirex_sms.notices import counted, log

if TYPE_CHECKING:
    from mirex_sms.analysis.families import Families, Member


@click.command("families")
@click.argument("collection", nargs=-1, required=True, type=click.Path(path_type=Path))
@common.measure_option("align")
@click.option(
    "--concordance", is_flag=True, help="Only the families that span sources, with a column each."
)
@click.option("--duplicates", is_flag=True, help="List only the exact and near duplicates.")
@click.option(
    "--corrections", type=common.TABLE, help="Obey these pairs that are the same or different."
)
@click.option("--names", type=common.TABLE, help="Keep the families' names of this earlier CSV.")
@common.where_option("List only melodies with this metadata.")
@common.labels_option("Say how well the families agree with this table's.")
@common.voice_option
@common.threads_option
@common.output_option
@common.format_option("table", "csv", "json", "html")
def command(
    collection: tuple[Path, ...],
    measure: str,
    concordance: bool,
    duplicates: bool,
    corrections: Path | None,
    names: Path | None,
    where: list[list[str]],
    labels: Path | None,
    voice: str,
    threads: int | None,
    output: Path | None,
    format: str,
) -> None:
    """Group collections into tune families, and find their duplicates.

    Families are numbered from the largest. CSV and JSON have a row for every melody; the table
    and HTML leave out those without a relative.
    """
    from mirex_sms import Collection
    from mirex_sms.analysis.families import find_families
    from mirex_sms.analysis.families.sources import Sources
    from mirex_sms.analysis.labels import b_cubed, labels_of
    from mirex_sms.measures import get_measure

    if duplicates and (concordance or format == "html"):
        raise click.UsageError("--duplicates goes with neither --concordance nor --format html")
    common.check_output(output, *collection, labels, corrections, writes="families")
    chosen = get_measure(measure)
    collections = [Collection.open(path, voice, threads) for path in collection]
    sources = Sources(collections)
    if concordance and len(set(sources.origins())) < 2:
        raise click.UsageError("--concordance needs several collections, folders or files")
    named = labels_of(sources, labels) if labels else None
    listed = sources.matching(where).nonzero()[0] if where else None
    if listed is not None and not len(listed):
        log.warning("No melody has the metadata that was asked for.")
    families = find_families(collections, chosen, threads, corrections=corrections, names=names)

    members = families.rows(listed)
    if where or concordance:
        members = _narrowed(families, members, concordance)
    with common.opened_output(output) as file:
        if duplicates:
            _write_duplicates(families, members, format, file)
        elif format == "html":
            from mirex_sms.analysis.families.publishing import families_html

            file.write(families_html(families, members, concordance))
        elif concordance:
            _write_concordance(families, members, format, file)
        else:
            _write_members(families, members, format, file)
    click.echo(families.summary, err=True)
    if concordance:
        click.echo(
            f"Spanning sources: {counted(len({m.family for m in members}), 'family')}.", err=True
        )
    if named:
        found = b_cubed(families.as_dict(), named)
        click.echo(
            f"B-cubed F {found.f:.4f} (precision {found.precision:.4f}, recall {found.recall:.4f}) "
            f"over {len(named):,} labelled melodies",
            err=format != "table" and not output,
        )


def _narrowed(families: "Families", members: list["Member"], spanning: bool) -> list["Member"]:
    """Perhaps only the families that span sources; in any case, numbered as they are listed."""
    import numpy as np

    from mirex_sms.analysis.families import by_size
    from mirex_sms.analysis.families.publishing import concordance

    if spanning:
        numbers = {row["family"] for row in concordance(families, members)}
        members = [member for member in members if member.family in numbers]
    renumbered = by_size(np.array([member.family for member in members])).tolist()
    return [member._replace(family=n) for member, n in zip(members, renumbered, strict=True)]


def _write_duplicates(
    families: "Families", members: list["Member"], format: str, file: TextIO
) -> None:
    from mirex_sms.analysis.families import Duplicate
    from mirex_sms.search.writers import json_list
    from mirex_sms.tables import csv_text

    listed = {member.id for member in members}
    rows = [row for row in families.duplicates() if row.id in listed or row.of in listed]
    if format == "json":
        file.writelines(json_list(row._asdict() for row in rows))
    elif format == "csv":
        file.write(csv_text([Duplicate._fields, *rows]))
    else:
        common.print_table(Duplicate._fields, rows, file=file)


def _write_members(
    families: "Families", members: list["Member"], format: str, file: TextIO
) -> None:
    from mirex_sms.analysis.families import Member
    from mirex_sms.search.writers import json_list
    from mirex_sms.tables import csv_text

    if format == "json":
        file.writelines(json_list(member._asdict() for member in members))
    elif format == "csv":
        file.write(csv_text([Member._fields, *members]))
    else:
        copies = {id: f"{kind}: {of}" for id, of, kind, _ in reversed(families.duplicates())}
        related = sorted((m for m in members if m.closest), key=lambda member: member.family)
        sizes = Counter(member.family for member in related)
        rows = [
            (
                m.family,
                sizes[m.family],
                m.id,
                _strength(m),
                copies.get(m.id),
                m.title,
                m.closest,
                m.name,
            )
            for m in related
        ]
        header = ["family", "size", "id", "strength", "duplicate", "title", "closest", "name"]
        used = [n for n in range(len(header)) if any(row[n] for row in rows)]
        if rows:
            table = ([row[n] for n in used] for row in rows)
            common.print_table([header[n] for n in used], table, file=file)


def _strength(member: "Member") -> str:
    return f"{member.strength:.2f}" + " ?" * member.is_doubtful


def _write_concordance(
    families: "Families", members: list["Member"], format: str, file: TextIO
) -> None:
    from mirex_sms.analysis.families.publishing import concordance
    from mirex_sms.search.writers import json_list
    from mirex_sms.tables import csv_text

    records = concordance(families, members)
    header = ["family", "name", "strength", *families.sources.origin_names()]
    if format == "json":
        for by_source in (record["sources"] for record in records):
            by_source.update({name: [m._asdict() for m in ms] for name, ms in by_source.items()})
        file.writelines(json_list(records))
    elif format == "csv":
        rows = [
            [record["family"], record["name"], record["strength"]]
            + ["; ".join(map(_entry, group)) for group in record["sources"].values()]
            for record in records
        ]
        file.write(csv_text([header, *rows]))
    else:
        lines = [line for record in records for line in _concordance_lines(record)]
        common.print_table(list(map(common.printable, header)), lines, file=file)


def _concordance_lines(record: dict[str, Any]) -> Iterator[list[object]]:
    """A source's members stand one under another, without the name of their column."""
    columns = [
        [_entry(member._replace(id=member.id.removeprefix(f"{source}/"))) for member in members]
        for source, members in record["sources"].items()
    ]
    about = [record["family"]], [record["name"]], [f"{record['strength']:.2f}"]
    return map(list, zip_longest(*about, *columns))


def _entry(member: "Member") -> str:
    named = f"{member.title} ({member.id})" if member.title else member.id
    return named + " ?" * member.is_doubtful
