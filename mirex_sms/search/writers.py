"""Results as text for programs: mirex, trec, csv and json."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from mirex_sms.ids import quote
from mirex_sms.search.hits import Hit, Results
from mirex_sms.search.occurrence import Occurrence

COLUMNS = (
    *("query", "rank", "id", "score", "transposition", "title", "first_note", "last_note"),
    *("voice", "first_bar", "last_bar", "expect", "via"),
)
OCCURRENCE_COLUMNS = (
    *("query", "id", "voice", "start", "end"),
    *("first_bar", "last_bar", "score", "transposition"),
)


def records(results: Results) -> Iterator[dict[str, Any]]:
    """A dict of `COLUMNS` for each hit. Notes count from 1; None where they are not known."""
    return map(hit_record, results)


def hit_record(hit: Hit) -> dict[str, Any]:
    notes, voice, *bars = hit.place
    ends = (int(notes[0]) + 1, int(notes[-1]) + 1) if len(notes) else (None, None)
    found = hit.query.id, hit.rank, hit.id, hit.score, hit.transposition, hit.title
    return dict(zip(COLUMNS, (*found, *ends, voice, *bars, hit.expect, hit.via), strict=True))


def _mirex(batch: Iterable[Results]) -> Iterator[str]:
    for results in batch:
        yield " ".join(map(quote, [results.query.id, *(hit.id for hit in results)])) + "\n"


def trec_scores(scores: Sequence[float]) -> list[float]:
    """Scores that do not rise, with ties lowered just enough to keep their order in trec_eval.

    It ignores ranks, and sorts by score in single precision and then by id.
    """
    single = np.array(scores, np.float32)
    # Number the normal floats in order, with 0 for zero; some programs read the others as zero.
    subnormals = 2**23 - 1
    places = np.maximum(np.abs(single).view(np.int32).astype(np.int64) - subnormals, 0)
    places *= np.sign(single).astype(np.int64)
    ranks = np.arange(len(places))
    falling = np.minimum.accumulate(places + ranks) - ranks
    lowered = np.sign(falling) * (np.abs(falling) + subnormals).astype(np.int32).view(np.float32)
    return np.where(falling == places, scores, lowered).tolist()


def _trec(batch: Iterable[Results]) -> Iterator[str]:
    for results in batch:
        query, measure = quote(results.query.id), quote(str(results.measure))
        hits = list(results)
        scores = trec_scores([hit.score for hit in hits])
        yield "".join(
            f"{query} Q0 {quote(hit.id)} {rank} {score!r} {measure}\n"
            for rank, (hit, score) in enumerate(zip(hits, scores, strict=True), 1)
        )


def _csv(batch: Iterable[Results]) -> Iterator[str]:
    from mirex_sms.tables import csv_text

    header = [list(COLUMNS)]
    for results in batch:
        yield csv_text([*header, *(list(record.values()) for record in records(results))])
        header = []


def _json(batch: Iterable[Results]) -> Iterator[str]:
    return json_list(chain.from_iterable(map(records, batch)))


def json_list(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    """A JSON list with a row on each line, piece by piece."""
    opening = "[\n"
    for row in rows:
        yield opening + json.dumps(row)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


WRITERS: dict[str, Callable[[Iterable[Results]], Iterator[str]]] = {
    "mirex": _mirex,
    "trec": _trec,
    "csv": _csv,
    "json": _json,
}
"""By format: from the results of some queries, the text, piece by piece."""


def write_occurrences(found: Iterable[Occurrence], format: str, inverted: bool) -> Iterator[str]:
    """As csv or json. If mirror images were asked for, a last column says which they are."""
    from mirex_sms.tables import csv_text

    columns = OCCURRENCE_COLUMNS + ("inverted",) * inverted
    rows = ({name: getattr(occurrence, name) for name in columns} for occurrence in found)
    if format == "json":
        return json_list(rows)
    return (csv_text([row]) for row in chain([columns], map(dict.values, rows)))
