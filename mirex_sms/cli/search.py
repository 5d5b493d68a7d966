"""`mirex-sms search`."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mirex_sms.cli import common, query_options

if TYPE_CHECKING:
    from mirex_sms.search import Results


def _count(word: str, meaning: int | None) -> Any:
    """An option's callback for a positive number, or a word that stands for `meaning`."""

    def convert(ctx: click.Context, option: click.Parameter, text: str | None) -> int | None:
        if text is None or text.lower() in (word, str(meaning).lower()):
            return None if text is None else meaning
        if not (text.isascii() and text.isdigit() and 0 < len(text.lstrip("0")) < 18):
            raise click.BadParameter(f"give a number from 1, or '{word}'")
        return int(text)

    return convert


@click.command("search")
@query_options.query_options
@common.measure_option("consensus")
@click.option(
    "-k", default="10", metavar="N|all", callback=_count("all", None), help="[default: 10]"
)
@click.option("--incipit", is_flag=True, help="Match the openings of tunes only.")
@click.option("--exclude-self", is_flag=True, help="Leave out the query's own file and tune.")
@query_options.where_option
@click.option(
    "--shortlist",
    metavar="N|off",
    callback=_count("off", 0),
    help="Score only the N best candidates of a faster method.",
)
@common.voice_option
@common.threads_option
@common.scheduler_option
@common.output_option
@common.format_option("table", "mirex", "trec", "csv", "json")
def command(
    collection: Path,
    measure: str,
    incipit: bool,
    voice: str,
    output: Path | None,
    format: str,
    **options: Any,
) -> None:
    """Find the melodies closest to each query.

    COLLECTION is a folder or a file of many tunes; it is indexed on first use. QUERY is a file,
    one of its tunes as FILE#N, or a folder. A query that fails is reported, the others go on, and
    the exit status is 1.
    """
    from mirex_sms.measures import get_measure
    from mirex_sms.search import Collection
    from mirex_sms.search.head_start import give_head_start
    from mirex_sms.search.writers import WRITERS

    queries = query_options.Queries(collection, output, options)
    chosen = get_measure(measure).for_incipits() if incipit else get_measure(measure)
    give_head_start(chosen, options["threads"])
    tunes = Collection.open(collection, voice, options["threads"])
    batch = tunes.search_many(queries.read(tunes), chosen, on_error=queries.report, **options)
    if first := list(islice(batch, 1)):
        with common.opened_output(output) as file:
            if format == "table":
                _print_tables(chain(first, batch), file)
            else:
                file.writelines(WRITERS[format](chain(first, batch)))
    if queries.failed:
        raise SystemExit(1)


def _print_tables(batch: Iterable["Results"], file: TextIO) -> None:
    from mirex_sms.search.writers import records

    for number, results in enumerate(batch):
        rows = list(records(results))
        for row, hit in zip(rows, results, strict=True):
            row["notes"] = row["first_note"] and f"{row['first_note']}-{row['last_note']}"
            row["evidence"], row["bars"] = hit.evidence, hit.place.bars
        columns = ["rank", "score", "transposition", "id"]
        optional = "voice", "bars", "notes", "evidence", "via", "title"
        columns += [name for name in optional if any(row[name] for row in rows)]
        title = f"{results.query.id}, by {results.measure}"
        if results.shortlist:
            title += f", among a shortlist of {results.shortlist:,}"
        file.write("\n" * bool(number))
        cells = [[row[name] for name in columns] for row in rows]
        if line := next((place for place, hit in enumerate(results) if hit.by_chance), 0):
            cells.insert(line, ["-- chance begins --" * (name == "id") for name in columns])
        common.print_table(columns, cells, title, file)
        if results.verdict:
            file.write(f"{results.verdict}\n")
