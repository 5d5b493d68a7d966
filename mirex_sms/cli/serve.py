"""`mirex-sms serve`."""

from pathlib import Path

import click

from mirex_sms.cli import common
from mirex_sms.notices import counted, log


@click.command("serve")
@common.collection_argument
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="0 takes any free port.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen; 0.0.0.0 opens the site to the network.",
)
@click.option(
    "--allowed-host",
    multiple=True,
    metavar="NAME",
    help="A name under which readers reach the site, as behind a proxy. Can be repeated.",
)
@click.option("--prefix", default="", metavar="/PATH", help="Serve under this path.")
@click.option("--title", help="The site's name.  [default: the collection's]")
@click.option(
    "--pool", type=click.Path(path_type=Path), help="Add a page for grading this pool's pairs."
)
@common.own_measures_option("Offer a measure of your own too.")
@click.option(
    "--corrections",
    type=common.FILE,
    help="Obey this table in the families, and add to it what is decided on the Families page.",
)
@common.voice_option
@common.threads_option
def command(
    collection: Path,
    port: int,
    host: str,
    allowed_host: tuple[str, ...],
    prefix: str,
    title: str | None,
    pool: Path | None,
    added: list[str],
    corrections: Path | None,
    voice: str,
    threads: int | None,
) -> None:
    """Browse, play, search and compare in a browser.

    COLLECTION is a folder, a file of many tunes or a packed collection. The site follows changes
    to it while it runs.
    """
    from mirex_sms.evaluation.grading.database import Pool
    from mirex_sms.measures import get_measure
    from mirex_sms.search.collection import DEFAULT_MEASURE, Collection
    from mirex_sms.search.head_start import give_head_start

    give_head_start(get_measure(DEFAULT_MEASURE), threads)

    from mirex_sms.measures.own_files import adopt
    from mirex_sms.web.guards import host_name
    from mirex_sms.web.server import bind, serve
    from mirex_sms.web.site import Site

    for name in allowed_host:
        if not host_name(name):
            raise click.UsageError(
                f"--allowed-host takes a name like tunes.example.org, not {name}"
            )
    for spec in added:
        log.info("The site offers %s too.", adopt(spec))
    with bind(host, port) as listener:
        grades = Pool(pool) if pool else None
        tunes = Collection.open(collection, voice, threads)
        log.info("Preparing the site. The first start takes longest.")
        site = Site(tunes, grades, title, threads, corrections, warm=False)

        def announce(address: str) -> None:
            count = counted(len(tunes), "melody")
            click.echo(f"Serving {count} at {address} (Ctrl-C stops)", err=True)

        serve(site, listener, [*allowed_host, host], prefix, threads, announce)
