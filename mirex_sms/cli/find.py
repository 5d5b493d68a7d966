"""`mirex-sms find`."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mirex_sms.cli import common, query_options
from mirex_sms.errors import QueryError
from mirex_sms.notices import counted

if TYPE_CHECKING:
    from mirex_sms.search import Occurrence

_TABLE_ROWS = 1_000  # held in memory, to align their columns


@click.command("find")
@query_options.query_options
@click.option("--exact", is_flag=True, help="Only the same intervals.")
@click.option("--diatonic", is_flag=True, help="Only the same steps of the scale.")
@click.option("--inverted", is_flag=True, help="Mirror images too.")
@query_options.where_option
@common.voice_option
@common.threads_option
@common.output_option
@common.format_option("table", "csv", "json")
def command(collection: Path, voice: str, output: Path | None, format: str, **options: Any) -> None:
    """List every place where a figure occurs, in any voice, key and tempo.

    By default that includes what a musician would call the same figure: moved along the scale,
    as a tonal answer, or with a note altered. A query without rhythm ignores rhythm.

    COLLECTION is a folder or a file. QUERY is a file, one of its tunes as FILE#N, or a folder.
    A query that fails is reported, the others go on, and the exit status is 1.
    """
    from mirex_sms.search import Collection
    from mirex_sms.search.writers import write_occurrences

    if options["exact"] and options["diatonic"]:
        raise click.UsageError("give --exact or --diatonic, not both")
    queries = query_options.Queries(collection, output, options)
    tunes = Collection.open(collection, voice, options["threads"])

    def each_query() -> Iterator[tuple[str, Iterator["Occurrence"]]]:
        for query in queries.read(tunes):
            try:
                yield query.id, reported(tunes.find_each(query, **options))
            except QueryError as error:
                queries.report(error)

    def reported(found: Iterator["Occurrence"]) -> Iterator["Occurrence"]:
        try:
            yield from found
        except QueryError as error:
            queries.report(error)

    batch = each_query()
    if first := list(islice(batch, 1)):
        with common.opened_output(output) as file:
            if format == "table":
                for number, (id, found) in enumerate(chain(first, batch)):
                    file.write("\n" * bool(number))
                    _print_table(id, found, file)
            else:
                everything = chain.from_iterable(found for _, found in chain(first, batch))
                file.writelines(write_occurrences(everything, format, options["inverted"]))
    if queries.failed:
        raise SystemExit(1)


def _print_table(title: str, found: Iterator["Occurrence"], file: TextIO) -> None:
    count, pieces = 0, set[str]()
    while some := list(islice(found, _TABLE_ROWS)):
        rows = list(map(_row, some))
        columns = [name for name in rows[0] if any(row[name] not in (None, "") for row in rows)]
        cells = [[row[name] for name in columns] for row in rows]
        common.print_table(columns, cells, "" if count else title, file)
        count += len(some)
        pieces.update(occurrence.id for occurrence in some)
    if count:
        file.write(f"{counted(count, 'occurrence')} in {counted(len(pieces), 'piece')}.\n")
    else:
        file.write(f"{common.printable(title)}: no occurrences.\n")


def _row(found: "Occurrence") -> dict[str, object]:
    return {
        "id": found.id,
        "voice": found.voice,
        "bars": found.bars,
        "quarters": f"{round(found.start, 2):.7g}-{round(found.end, 2):.7g}",
        "score": found.score,
        "transposition": found.transposition,
        "form": "inverted" * found.inverted,
        "title": found.title,
    }
