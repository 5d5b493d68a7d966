"""Made-up work that has every kernel compiled or loaded before a request needs it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from functools import cache

import numpy as np

from mirex_sms.analysis.alignment import align_together
from mirex_sms.analysis.families.candidates import by_passages
from mirex_sms.batch import Batch
from mirex_sms.errors import QueryError
from mirex_sms.formats import parse_contour
from mirex_sms.measures import Measure, all_measures, get_measure
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.pairs import Resemblances
from mirex_sms.measures.corpus import Span
from mirex_sms.measures.grammars import compile_grammars
from mirex_sms.melody import Melody
from mirex_sms.notices import log
from mirex_sms.web import limits


def trial_queries() -> list[Melody]:
    """One query of each kind that measures treat differently."""
    timed = Melody.from_notes((60 + 5 * time % 12, time, 1) for time in range(40))
    return [timed, Melody.from_pitches(timed.pitch), parse_contour("*" + "UUDRD" * 8)]


@cache
def trial_recording() -> Melody:
    """Five tones, heard as an upload is."""
    from mirex_sms.formats.audio import RATE, hear

    hertz = np.repeat([220, 250, 280, 330, 280], RATE // 2)
    return hear(np.sin(2 * np.pi * hertz.cumsum() / RATE).astype(np.float32), "")


@contextmanager
def trying(name: str) -> Iterator[None]:
    """A user's measure may fail on made-up melodies, and still serve for real ones."""
    try:
        yield
    except Exception as error:
        log.error("%s failed on a trial melody, and is offered all the same: %s", name, error)


def compile_kernels() -> None:
    """Run all that the site can do, on short and long melodies; the most asked for first."""
    queries = trial_queries()
    pitches = np.random.default_rng(0).integers(55, 80, limits.QUERY_NOTES)
    long = Melody.from_notes((pitch, time / 4, 0.25) for time, pitch in enumerate(pitches))
    batch, rows = Batch.of([*queries[:2], long]), np.arange(3)
    spans = [Span(batch, rows, rows)]
    Resemblances(Align(), spans)(rows[1:], rows[:-1])
    by_passages(spans, len(batch)).pairs(range(len(batch)))
    align_together(replace(queries[0], id=id) for id in "abc")
    Align().probe(trial_recording()).estimate(batch)
    Align().matched(trial_recording(), queries[0])
    for name in all_measures():
        with trying(name):
            for measure in _variants(get_measure(name)):
                for query in queries if measure.slow else [*queries, long]:
                    with suppress(QueryError):
                        for k in (None, 1):
                            measure.scan(query, batch, rows[:2] if measure.slow else rows, k)
                        measure.matched(query, long)
    compile_grammars()


def _variants(measure: Measure) -> Iterator[Measure]:
    yield measure
    for field in fields(measure):
        flipped = [not field.default] if isinstance(field.default, bool) else []
        for value in field.metadata.get("choices") or flipped:
            yield replace(measure, **{field.name: value})
