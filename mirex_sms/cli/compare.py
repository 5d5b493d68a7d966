"""`mirex-sms compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mirex_sms.cli import common
from mirex_sms.errors import QueryError
from mirex_sms.notices import log

if TYPE_CHECKING:
    from mirex_sms.analysis.likeness import Likeness


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.option(
    "-m",
    "--measure",
    "names",
    multiple=True,
    help="Can be repeated, or be a sweep such as fldc:m=4..8.  [default: all]",
)
@click.option(
    "--against",
    metavar="COLLECTION",
    type=click.Path(path_type=Path),
    help="Say how unusual the likeness and each shared passage are there.",
)
@common.voice_option
@common.output_option
@common.format_option("table", "json", "html")
def command(
    a: str,
    b: str,
    names: tuple[str, ...],
    against: Path | None,
    voice: str,
    output: Path | None,
    format: str,
) -> None:
    """Score two melodies under each measure.

    A is the query. Name one tune of a file that has several as FILE#N. With --against, the
    likeness is judged by align, and html is a report with the notation.
    """
    from mirex_sms.measures import all_measures, get_measure, load_measure
    from mirex_sms.measures.sweeps import sweep
    from mirex_sms.search.queries import file_of, read_one

    if format == "html" and against is None:
        raise click.UsageError("a report needs a collection: give --against COLLECTION")
    common.check_output(output, against, file_of(Path(a)), file_of(Path(b)))
    measures = {spec: load_measure(spec) for name in names for spec, _ in sweep(name)}
    query, melody = read_one(a, voice), read_one(b, voice)
    if against:
        usual = [] if any(m.pairwise.name == "align" for m in measures.values()) else ["align"]
    else:
        usual = [] if measures else list(all_measures())
    measures |= {name: get_measure(name) for name in usual}
    scores = {name: measure.compare(query, melody) for name, measure in measures.items()}
    for measure in measures.values():
        try:
            measure.check(query)
        except QueryError as error:
            if against:
                raise
            log.warning("%s", error)
    record: dict[str, Any] = {name: result._asdict() for name, result in scores.items()}
    found, page = None, ""
    if against:
        from mirex_sms.analysis.likeness import likeness
        from mirex_sms.search import Collection

        align = next(m.pairwise for m in measures.values() if m.pairwise.name == "align")
        tunes = Collection.open(against, voice)
        found = likeness(query, melody, tunes, align)
        record["against"] = found.as_dict()
        if format == "html":
            from mirex_sms.analysis.likeness_report import likeness_html

            page = likeness_html(found, tunes, align)
    with common.opened_output(output) as file:
        if format != "table":
            file.write((page or json.dumps(record, indent=2)) + "\n")
            return
        rows = ((name, *result) for name, result in scores.items())
        common.print_table(["measure", "score", "transposition"], rows, file=file)
        if found:
            _print_likeness(found, file)


def _print_likeness(found: "Likeness", file: TextIO) -> None:
    file.write(f"\n{found.summary}\n\n")
    if not found.passages:
        file.write("They share no passage.\n")
        return
    rows = (
        (
            shared.notes,
            *(f"{first}-{first + shared.notes - 1}" for first in shared[1:3]),
            "same" if shared.same_rhythm else "-",
            shared.others,
            shared.unrelated,
            shared.rarity,
        )
        for shared in found.passages
    )
    header = ["notes", "in A", "in B", "rhythm", "other tunes", "unrelated", "rarity"]
    common.print_table(header, rows, "Shared passages", file)
