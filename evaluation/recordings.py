"""The benchmark of recordings: `python -m evaluation.recordings SUNG [--dance COLLECTION]`.

SUNG holds `tunes/`, `queries/` and `queries.tsv`, which names each recording's tune. A recording's
name starts with its singer and an underscore. Each is searched with costs that were fitted to
the other half of the singers, or of the tunes.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import click
import numpy as np

from evaluation import instruments
from mirex_sms import Collection, InputError, Melody, read
from mirex_sms.batch import Batch
from mirex_sms.formats.audio import RATE, decode, hear
from mirex_sms.measures.align import sung
from mirex_sms.measures.align.sung.fit import Example, fit
from mirex_sms.measures.align.sung.matcher import WEIGHTS, Costs
from mirex_sms.measures.align.sung.moves import moves_of
from mirex_sms.measures.expectation import LINE

CUTS = {"whole": (0, None), "late": (2, None), "short": (0.6, 5.3)}  # seconds
PASSAGES = 50  # for each instrument
DEPTH = 100  # a tune that ranks lower counts as not found


class Case(NamedTuple):
    """A recording as it is heard in each of `CUTS`, but for those that are refused."""

    singer: str
    tune: str
    heard: dict[str, Melody]


def read_cases(folder: Path, cuts: Iterable[str] = CUTS) -> list[Case]:
    cases = []
    for line in (folder / "queries.tsv").read_text("utf-8").splitlines():
        name, tune = line.split("\t")
        samples, heard = decode((folder / "queries" / name).read_bytes()), {}
        for cut in cuts:
            start, stop = CUTS[cut]
            with suppress(InputError):
                heard[cut] = hear(samples[int(start * RATE) : stop and int(stop * RATE)], name)
        cases.append(Case(name.partition("_")[0], tune, heard))
    return cases


def fitted(tunes: Collection, cases: Sequence[Case]) -> Costs:
    batch, rows = Batch.of(tunes), {id: row for row, id in enumerate(tunes.ids)}
    pairs = ((query.curve, case.tune) for case in cases for query in case.heard.values())
    return fit([Example(moves_of(curve), batch, rows[tune]) for curve, tune in pairs if curve])


@contextmanager
def using(costs: Costs) -> Iterator[None]:
    sung.Hearing.of.cache_clear()
    with patch.object(sung, "built_in_costs", lambda: costs):
        yield
    sung.Hearing.of.cache_clear()


def held_out(tunes: Collection, cases: Sequence[Case], by: Callable[[Case], str]) -> Iterator[Case]:
    """Each case, while the costs in use are those fitted to the half that it is not in."""
    half = set(sorted(set(map(by, cases)))[::2])
    for tested in (True, False):
        with using(fitted(tunes, [case for case in cases if (by(case) in half) != tested])):
            yield from (case for case in cases if (by(case) in half) == tested)


def rank_of(tunes: Collection, query: Melody | None, tune: str, **options: object) -> float:
    """Melodies that tie with the tune count as ahead of it, so that its name cannot help."""
    hits = tunes.search(query, k=DEPTH, **{"threads": 1, **options}) if query else []
    score = next((hit.score for hit in hits if hit.id == tune), None)
    return np.inf if score is None else sum(hit.score >= score for hit in hits)


def luck_of(tunes: Collection, query: Melody, tune: str) -> tuple[float, float]:
    """The `expect` of the right tune, and of the best melody once that is taken away."""
    hits = tunes.search(query, "align", k=DEPTH, threads=1)
    right = next((hit.expect for hit in hits if hit.id == tune), np.inf)
    return right, next(hit.expect for hit in hits if hit.id != tune)


def sung_table(tunes: Collection, cases: Iterable[Case], label: str) -> None:
    ranks: dict[tuple[str, str], list[float]] = {}
    luck = []
    for _, tune, heard in cases:
        for measure in ("consensus", "align"):
            for cut in ("whole", "late"):
                rank = rank_of(tunes, heard.get(cut), tune, measure=measure)
                ranks.setdefault((measure, cut), []).append(rank)
        luck += [luck_of(tunes, heard["whole"], tune)] if "whole" in heard else []
    for measure in ("consensus", "align"):
        whole, late = (np.array(ranks[measure, cut]) for cut in ("whole", "late"))
        figures = np.mean(1 / whole), np.mean(whole <= 10), np.mean(1 / late)
        print(f"| `{measure}`, {label} |", *(f"{figure:.3f} |" for figure in figures))
    for limit in (1, LINE, 0.005):
        right, wrong = np.mean(np.array(luck) < limit, axis=0)
        click.echo(f"expect < {limit}: the tune {right:.1%}, another {wrong:.1%}", err=True)


def played_table(tunes: Collection) -> None:
    print("\n| instrument | first | top 10 |\n| --- | ---: | ---: |")
    for seed, instrument in enumerate(instruments.INSTRUMENTS):
        positions = np.random.default_rng(seed).choice(len(tunes), PASSAGES, replace=False)
        sources, ranks = list(map(tunes.melody, positions)), []
        passages = instruments.played(sources, instrument, seed)
        with tempfile.TemporaryDirectory() as folder:
            for source, samples in zip(sources, passages, strict=True):
                instruments.write_wav(path := Path(folder, "passage.wav"), samples)
                query = None
                with suppress(InputError):
                    (query,) = read(path)
                ranks.append(rank_of(tunes, query, source.id))
        first, top = (np.mean(np.array(ranks) <= limit) for limit in (1, 10))
        print(f"| {instrument} | {first:.2f} | {top:.2f} |", flush=True)


@click.command(help=__doc__)
@click.argument("folder", metavar="SUNG", type=click.Path(exists=True, path_type=Path))
@click.option("--by", type=click.Choice(["singer", "tune"]), default="singer", show_default=True)
@click.option("--dance", metavar="COLLECTION", help="Instead, search this with played passages.")
@click.option("--write", is_flag=True, help="Instead, replace the costs with a fit to all.")
def main(folder: Path, by: str, dance: str | None, write: bool) -> None:
    if dance:
        return played_table(Collection.open(dance))
    tunes, cases = Collection.open(folder / "tunes"), read_cases(folder)
    if write:
        WEIGHTS.write_text(fitted(tunes, cases).as_json(), "utf-8")
        return
    print("| measure | MRR | top 10 | late: MRR |\n| --- | ---: | ---: | ---: |")
    sung_table(tunes, held_out(tunes, cases, lambda case: getattr(case, by)), f"by {by}")


if __name__ == "__main__":
    main()
