"""Results as pandas DataFrames."""

from collections.abc import Iterable, Iterator
from typing import Any

from mirex_sms.analysis.families import Families, Member
from mirex_sms.analysis.matrix import Matrix
from mirex_sms.errors import InputError, import_extra
from mirex_sms.evaluation.experiment.outcome import Outcome
from mirex_sms.evaluation.scoring import Evaluation
from mirex_sms.formats import as_melodies
from mirex_sms.formats.streams import is_stream
from mirex_sms.melody import Melody
from mirex_sms.search import Hit, Occurrence, Results
from mirex_sms.search.writers import COLUMNS, OCCURRENCE_COLUMNS, hit_record

_WHOLE = ("first_note", "last_note", "first_bar", "last_bar")  # they stay so where some are missing
_OCCURRENCE = (*OCCURRENCE_COLUMNS, "inverted", "title")


def to_frame(results: object) -> Any:
    """A DataFrame of one of these, or of a list or an iterator of them. It needs pandas.

    Args:
        results: Hits and occurrences get a row each, and `Families` one for each melody, with the
            columns of the commands' CSV. An `Evaluation` or an experiment's `Outcome` gets one for
            each run and query, and a `Melody` one for each note. A `Matrix` is square, with the
            queries as its index.

    Examples:
        >>> to_frame(tunes.search(query, k=3))[["rank", "id", "score"]]
    """
    pandas = import_extra("pandas", "pandas", "to_frame")
    if isinstance(results, Matrix):
        ids = pandas.Index(results.ids, name="id")
        return pandas.DataFrame(results.scores, ids.rename("query"), ids, copy=True)
    rows = list(_rows(results))
    # `find` gives a plain list, which is the likeliest thing to be empty.
    of_nothing = COLUMNS if isinstance(results, Results) else _OCCURRENCE
    frame = pandas.DataFrame(rows, columns=None if rows else list(of_nothing))
    types = dict.fromkeys(_WHOLE, "Int64") | dict.fromkeys(("expect", "strength"), "float64")
    return frame.astype({name: kind for name, kind in types.items() if name in frame})


def _rows(item: object) -> Iterator[dict[str, Any]]:
    match item:
        case Hit():
            yield hit_record(item)
        case Occurrence():
            yield {name: getattr(item, name) for name in _OCCURRENCE}
        case Families():
            yield from map(Member._asdict, item.rows())
        case Evaluation():
            for query, figures in item.queries.items():
                yield {"run": item.name, "query": query, **figures}
        case Outcome():
            yield from _rows(item.evaluations.values())
        case Melody():
            for pitch, onset, duration in item.notes:
                yield {"id": item.id, "pitch": pitch, "onset": onset, "duration": duration}
        case _ if is_stream(item):
            yield from _rows(as_melodies([item]))
        case tuple() if hasattr(item, "_asdict"):
            yield item._asdict()
        case Iterable() if not isinstance(item, str | bytes):
            for each in item:
                yield from _rows(each)
        case _:
            raise InputError(
                "to_frame takes hits, occurrences, families, scores or melodies, "
                f"not {type(item).__name__}"
            )
