"""Occurrences, within one request's share of time."""

from collections.abc import Iterator

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.melody import Melody
from mirex_sms.search import Occurrence
from mirex_sms.web import limits, parameters, queues
from mirex_sms.web.site import edition

OPTIONS = ("exact", "diatonic", "inverted", "where")
_CHEAP = 0.25  # seconds


def find(query: Melody, position: int | None = None, searches: int = 1) -> Iterator[Occurrence]:
    """By the request's options, in one piece or in all. `searches` share the request's time."""
    tunes, where = edition().tunes, parameters.where()
    exact, diatonic, inverted = map(parameters.flag, OPTIONS[:3])
    positions = np.arange(len(tunes)) if position is None else np.array([position])
    if where:
        positions = positions[tunes.catalogue.matching(where)[positions]]
    microseconds = 0.04 if exact else 0.06 if diatonic else 0.2  # for a note of a single line
    seconds = 1e-6 * microseconds * (1 + inverted) * _work(positions)
    if seconds * searches > limits.FINDING_SECONDS:
        raise InputError(
            "this site has too many notes to look through them all; "
            f"choose a filter{'' if exact else ', or the same intervals only'}"
        )
    queues.spend(seconds / _CHEAP)
    return tunes.find_each(
        query, exact=exact, diatonic=diatonic, inverted=inverted, positions=positions, threads=1
    )


def _work(positions: np.ndarray) -> int:
    """The notes of those pieces. One among chords takes three times as long."""
    count = 0
    for batch, rows, _ in edition().tunes.spans(positions):
        count += batch.lengths(rows).sum()
        if textures := batch.textures:
            count += 3 * textures.batch.lengths(textures.rows_of(rows)).sum()
    return int(count)
