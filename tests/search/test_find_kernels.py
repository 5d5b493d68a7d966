"""The readings of a figure, against a twin that tries everything."""

import numpy as np
import pytest

from mirex_sms import Melody
from mirex_sms.batch import Batch, frozen
from mirex_sms.search.find.figure import DIATONIC, EXACT, SEED, figure_of
from mirex_sms.search.find.links import columns_of, exits_of
from mirex_sms.search.find.readings import readings
from tests.twins import figures as twin


def walk(rng, count, voice=0):
    pitch = rng.choice([48, 60, 72]) + np.cumsum(rng.choice([-3, -2, -1, 0, 1, 2, 7], count))
    lengths = rng.choice([0.5, 0.5, 1], count)
    onset = np.cumsum(lengths + (rng.random(count) < 0.1)) - lengths
    columns = np.clip(pitch, 0, 127).tolist(), onset.tolist(), lengths.tolist()
    return [twin.Note(*note, voice) for note in zip(*columns, strict=True)]


def piece_and_figure(rng, count):
    lines = [walk(rng, 16, int(rng.integers(2))) for _ in range(rng.integers(1, 4))]
    notes = sorted((note for line in lines for note in line), key=lambda n: (n.onset, n.pitch))
    return notes, lines[0][3 : 3 + count]


def read(figure, notes, timed, strictest, room=10_000):
    query = Melody.from_notes([note[:3] for note in figure], has_rhythm=timed)
    voice_of = np.array([note.voice for note in notes], np.uint16)
    batch = Batch.of([Melody.from_notes([note[:3] for note in notes])], voice_of=voice_of)
    arrays = columns_of(batch), frozen({"": np.zeros(0, np.int8)})[""], exits_of(batch)
    wanted = figure_of(query, strictest)
    return wanted, *readings(wanted, *arrays, batch.offsets, np.arange(1), batch.has_rhythm, room)


def earliest(runs):
    return sorted({run[0]: run for run in reversed(runs)}.values())


@pytest.mark.parametrize("kind", [EXACT, DIATONIC])
@pytest.mark.parametrize("timed", [True, False])
def test_strict_readings_are_the_earliest_run_from_each_note(kind, timed):
    rng, count = np.random.default_rng(kind), 0
    for _ in range(150):
        notes, figure = piece_and_figure(rng, rng.integers(2, 6))
        _, table, _ = read(figure, notes, timed, kind)
        runs = earliest(twin.runs(figure, notes, timed, kind == DIATONIC))
        assert table[table[:, 1] == kind, 3:].tolist() == runs
        count += len(runs)
    assert count > 250


def test_free_readings_cost_what_differs():
    rng, count = np.random.default_rng(2), 0
    for _ in range(40):
        notes, figure = piece_and_figure(rng, 10)
        changed = rng.integers(10)
        figure[changed] = figure[changed]._replace(pitch=figure[changed].pitch - rng.integers(1, 6))
        if rng.random() < 0.3:
            del figure[rng.integers(10)]
        wanted, table, _ = read(figure, notes, True, SEED)
        costs = [
            round(1000 * twin.free_cost(figure, notes, first, seed))
            for first, last, _ in wanted.runs[2:].tolist()
            for seed in earliest(twin.runs(figure[first : last + 1], notes, True, True, 1.4))
        ]
        clearly_within = 175 * (len(figure) - 1) - 1
        found = table[table[:, 1] == SEED, 2].tolist()
        assert [c for c in found if c < clearly_within] == [c for c in costs if c < clearly_within]
        count += len(found)
    assert count > 60


def test_a_piece_with_too_many_readings_is_not_done():
    notes = [twin.Note(60, time, 1) for time in range(20)]
    assert read(notes[:2], notes, True, EXACT, room=19)[2] == 1
    assert read(notes[:2], notes, True, EXACT, room=18)[2] == 0
