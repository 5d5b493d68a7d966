"""Seeded query sets, cut from a collection, with their judgments."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files.labels import labels_by_id
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.evaluation.mutations import MIN_NOTES, MIREX_CLASSES, MUTATIONS
from mirex_sms.files import replacing
from mirex_sms.formats import midi_bytes
from mirex_sms.ids import quote
from mirex_sms.melody import Melody
from mirex_sms.notices import report
from mirex_sms.search import Collection
from mirex_sms.tables import csv_text

TABLE, JUDGMENTS = "queries.csv", "judgments.qrels"
_HEADER = ["query", "class", "source", "first_note", "changed_note", "transposition", "time_scale"]
_TIME_SCALES = (1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2)
_MAX_SHIFT = 6  # semitones


class Query(NamedTuple):
    """A query, and how it was made. Notes count from 1."""

    melody: Melody
    mutation: str
    source: str
    first_note: int
    """Where in its source the query starts."""
    changed_note: int | None
    transposition: int
    time_scale: float
    relevance: dict[str, int]
    """2 for the source, and 1 for the rest of its family."""


def make_queries(
    tunes: Collection,
    count: int = 6,
    seed: int = 0,
    *,
    classes: Sequence[str] = MIREX_CLASSES,
    length: int | None = None,
    transpose: bool = False,
    tempo: bool = False,
    labels: Mapping[str, str] | None = None,
) -> list[Query]:
    """A query of each class from each of `count` melodies, drawn by `seed`.

    Args:
        tunes: The collection.
        count: How many melodies to draw.
        seed: The same seed and collection give the same queries.
        classes: Any of "unchanged", "deleted", "inserted", "enlarged", "compressed" and
            "ornamented".
        length: Cut a fragment of this many notes; by default a query is the whole melody.
        transpose: Move each melody's queries up or down by 1 to 6 semitones.
        tempo: Scale their times by 1/2, 2/3, 3/4, 4/3, 3/2 or 2.
        labels: Each id's family. Sources are then labelled melodies, and their families are
            relevant too.

    Examples:
        >>> write_queries("fragments/", make_queries(tunes, 20, seed=1, length=16, transpose=True))
    """
    classes = list(dict.fromkeys(classes))
    if not classes or not set(classes) <= MUTATIONS.keys():
        raise InputError(f"the classes are {', '.join(MUTATIONS)}; not {', '.join(classes)!r}")
    if count < 1 or (length is not None and length < MIN_NOTES):
        raise InputError(f"count must be at least 1, and length at least {MIN_NOTES}")
    ids, families = list(tunes.ids), None
    if labels is not None:
        known, labels = set(ids), labels_by_id(labels, tunes.resolver, "labels")
        report("labels", "ids that match no melody", [id for id in labels if id not in known])
        ids = [id for id in ids if id in labels]
        families = Judgments.from_labels({id: labels[id] for id in ids})
    Random(seed).shuffle(ids)
    queries: list[Query] = []
    made: set[str] = set()
    for id in ids:
        source = tunes[id]
        if len(source) < (length or MIN_NOTES) or source.fingerprint() in made:
            continue
        relatives = sorted(families.truth(id).relevance) if families else []
        relevance = {id: 2, **dict.fromkeys(relatives, 1)}
        name = f"q{len(made) + 1:0{max(3, len(str(count)))}}"
        with suppress(InputError):  # it has no interval to change, or would grow too long
            queries += _cut(source, name, relevance, seed, classes, length, transpose, tempo)
            made.add(source.fingerprint())
        if len(made) == count:
            return queries
    raise InputError(
        f"{tunes.path}: only {len(made):,} {'labelled ' * bool(families)}melodies of "
        f"{length or MIN_NOTES} notes or more can give queries, not {count:,}"
    )


def _cut(
    source: Melody,
    name: str,
    relevance: dict[str, int],
    seed: int,
    classes: list[str],
    length: int | None,
    transpose: bool,
    tempo: bool,
) -> list[Query]:
    """The queries of one source. They share their passage, key and tempo."""

    def random(purpose: str) -> Random:  # so that one option does not change what another draws
        return Random(ascii((seed, source.id, purpose)))

    start = random("start").randrange(len(source) - length + 1) if length else 0
    passage = source.excerpt(start, start + (length or len(source)))
    room = range(
        -min(_MAX_SHIFT, passage.pitch.min()), min(_MAX_SHIFT, 127 - passage.pitch.max()) + 1
    )
    shift = random("key").choice([n for n in room if n] or [0]) if transpose else 0
    scale = random("tempo").choice(_TIME_SCALES) if tempo and source.has_rhythm else 1
    notes = [(pitch + shift, scale * onset, scale * span) for pitch, onset, span in passage.notes]
    queries = []
    for mutation in classes:
        changed, place = MUTATIONS[mutation](notes, random(mutation))
        id = f"{name}-{mutation}.mid"
        if source.has_rhythm:
            melody = Melody.from_notes(changed, id)
        else:
            melody = Melody.from_pitches((pitch for pitch, _, _ in changed), id)
        how = start + 1, None if place is None else place + 1, shift, round(scale, 4)
        queries.append(Query(melody, mutation, source.id, *how, relevance))
    return queries


def write_queries(folder: str | Path, queries: Iterable[Query]) -> None:
    """Write a MIDI file for each query, judgments.qrels and queries.csv.

    Nothing is overwritten, since runs and edited judgments may rest on an earlier set.

    Args:
        folder: It must be new, or empty, or hold this very set.
        queries: What `make_queries` gave.
    """
    folder, files = Path(folder), set_files(queries)
    for path in sorted(folder.glob("[!.]*")):
        if not (path.name in files and path.is_file() and path.read_bytes() == files[path.name]):
            raise InputError(f"{folder}: holds other files, such as {path.name}; use a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        with replacing(folder / name) as aside:
            aside.write_bytes(data)


def set_files(queries: Iterable[Query]) -> dict[str, bytes]:
    """The contents of a set's files, by name."""
    queries = list(queries)
    qrels = "".join(
        f"{query.melody.id} 0 {quote(id)} {level}\n"
        for query in queries
        for id, level in query.relevance.items()
    )
    table = csv_text([_HEADER, *([query.melody.id, *query[1:-1]] for query in queries)])
    files = {query.melody.id: midi_bytes(query.melody) for query in queries}
    texts = {TABLE: table, JUDGMENTS: qrels}
    return files | {name: text.encode(errors="surrogateescape") for name, text in texts.items()}


def check_outside(folder: Path, *inputs: Path) -> None:
    """Refuse to write where the files would become part of a collection or of the queries."""
    for path in inputs:
        if folder.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{folder}: is inside {path}, whose melodies it would join")
