"""From the readings of a figure to its occurrences, piece by piece."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mirex_sms.batch import Batch, frozen
from mirex_sms.errors import InputError, QueryError
from mirex_sms.index import Store
from mirex_sms.melody import Melody
from mirex_sms.search.find.figure import DIATONIC, EXACT, SEED, Figure, figure_of, letters_of
from mirex_sms.search.find.links import columns_of, exits_of
from mirex_sms.search.find.readings import readings
from mirex_sms.search.occurrence import Occurrence
from mirex_sms.search.place import Place
from mirex_sms.threads import map_threads

_MOST_CELLS = 8_000_000  # notes of readings that one piece may have
_PIECES = 256  # that a thread takes at a time
_NO_LETTERS = frozen({"": np.zeros(0, np.int8)})[""]
_NO_EXITS = frozen({"": np.zeros((0, 0), np.uint32)})[""]


class _Reading(NamedTuple):
    position: int
    cost: int
    free: bool
    inverted: bool
    notes: list[int]
    """For each note of the figure, that of the piece, or -1."""


def occurrences(
    store: Store,
    query: Melody,
    positions: np.ndarray,
    exact: bool,
    diatonic: bool,
    inverted: bool,
    threads: int | None,
) -> Iterator[Occurrence]:
    """Those in the pieces at the positions, in order. The query is checked at once."""
    if exact and diatonic:
        raise InputError("choose exact or diatonic, not both; diatonic includes what is exact")
    strictest = EXACT if exact else DIATONIC if diatonic else SEED
    figures = [figure_of(query, strictest)]
    if inverted and np.ptp(query.pitch):
        figures.append(figure_of(query, strictest, inverted=True))

    def read(some: np.ndarray) -> list[tuple[np.ndarray, bool]]:
        return [
            (table, figure is not figures[0])
            for figure in figures
            for lines in _lines(store, some)
            for table in _tables(store, query, figure, diatonic, *lines)
        ]

    def listed(tables: list[tuple[np.ndarray, bool]]) -> Iterator[Occurrence]:
        found = (
            _Reading(position, cost, kind == SEED, mirrored, notes)
            for table, mirrored in tables
            for position, kind, cost, *notes in table.tolist()
        )
        for position, group in groupby(sorted(found), attrgetter("position")):
            yield from _in_piece(query, figures[0], store.melody(position), list(group))

    shares = np.split(positions, range(_PIECES, len(positions), _PIECES))
    tables = map_threads(read, shares, threads if len(shares) > 1 else 1)
    return chain.from_iterable(map(listed, tables))


def _lines(store: Store, positions: np.ndarray) -> Iterator[tuple[Batch, np.ndarray, np.ndarray]]:
    """Batches, rows and positions that have every note of those pieces."""
    for span in store.spans(positions):
        if textures := span.batch.textures:
            polyphonic, rows = textures.has(span.rows), textures.rows_of(span.rows)
            yield textures.batch, rows, span.positions[polyphonic]
            # Where voices take turns the melody has every note, and counts as a voice too.
            in_melody = span.batch.lengths(span.rows)
            complete = ~polyphonic
            complete[polyphonic] = in_melody[polyphonic] == textures.batch.lengths(rows)
            span = span.take(complete)
        yield span


def _tables(
    store: Store,
    query: Melody,
    figure: Figure,
    spelled: bool,
    batch: Batch,
    rows: np.ndarray,
    positions: np.ndarray,
) -> Iterator[np.ndarray]:
    """`readings`, with each piece's position in place of its index."""
    letters = letters_of(batch) if spelled else _NO_LETTERS
    # Those of single lines take little time to work out, and would only make the index larger.
    exits = exits_of(batch) if len(batch.voice_of) else _NO_EXITS
    notes = columns_of(batch), letters, exits
    room = _MOST_CELLS // len(figure.pitch)
    while len(rows):
        table, done = readings(figure, *notes, batch.offsets, rows, batch.has_rhythm, room)
        if not done:
            raise QueryError(f"{query.id}: occurs too often in {store.id(positions[0])} to list")
        table[:, 0] = positions[table[:, 0]]
        yield table
        rows, positions = rows[done:], positions[done:]


def _in_piece(
    query: Melody, figure: Figure, piece: Melody, found: list[_Reading]
) -> Iterator[Occurrence]:
    texture = piece.line("merged")
    pitch, onset = texture.pitch.tolist(), texture.onset.tolist()
    ends, wanted = (texture.onset + texture.duration).tolist(), figure.pitch.tolist()
    voices = piece.polyphony.voice_of.tolist() if piece.polyphony else [0] * len(texture)
    in_turn = (
        (onset[notes[0]], voices[notes[0]], notes, r)
        for notes, r in _distinct(texture, voices, found)
    )
    for *_, notes, reading in sorted(in_turn):
        pairs = zip(wanted, reading.notes, strict=True)
        shifts = [(pitch[note] - origin) % 12 for origin, note in pairs if note >= 0]
        shift = shifts[0] if reading.inverted else Counter(shifts).most_common(1)[0][0]
        _, voice, first_bar, last_bar = Place.within(piece, texture, np.array(notes), True)
        yield Occurrence(
            query.id,
            piece.id,
            voice,
            round(onset[notes[0]], 6),
            round(ends[notes[-1]], 6),
            first_bar,
            last_bar,
            round(1 - reading.cost / 1000 / (len(wanted) - 1), 4),
            shift if query.has_pitch else 0,
            reading.inverted,
            notes,
            piece.title,
        )


def _distinct(
    texture: Melody, voices: list[int], found: list[_Reading]
) -> Iterator[tuple[tuple[int, ...], _Reading]]:
    """One reading for each place, with its notes: of those that are given best first, the first.

    No two start on one written note, or give most of the figure to the same notes. Otherwise
    strict ones may overlap, as a few steps do all along a scale. A free reading yields to those
    that have half of its notes in any order.
    """
    times = np.floor(texture.written_onset * 10_000 + 0.37).tolist()  # no time is on an edge
    written = list(zip(voices, times, texture.pitch.tolist(), strict=True))
    starts, taken, roles = set[object](), set[object](), set[object]()
    for reading in sorted(found, key=attrgetter("free")):
        notes = tuple(note for note in reading.notes if note >= 0)
        start, sources = (written[notes[0]], reading.inverted), [written[note] for note in notes]
        if reading.free:
            overlaps = 2 * sum(map(taken.__contains__, sources)) >= len(notes)
        else:
            overlaps = 2 * sum(map(roles.__contains__, enumerate(notes))) > len(notes)
        if not (start in starts or overlaps):
            starts.add(start)
            taken.update(sources)
            roles.update(enumerate(reading.notes))
            yield notes, reading
