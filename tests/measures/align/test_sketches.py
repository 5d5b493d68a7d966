from dataclasses import replace

import numpy as np
import pytest

from mirex_sms.batch import Batch, frozen, offsets_of
from mirex_sms.kernels.lanes import LANES
from mirex_sms.measures.align import Align, sketch
from mirex_sms.measures.align.kernels.sweep import (
    ABREAST,
    NARROW,
    ROW_UNIT,
    STRIDE,
    TURN,
    ZERO,
    estimates,
    sieve,
    sweep,
)
from mirex_sms.measures.align.shortlist import highest
from mirex_sms.melody import Melody
from tests.tunes import random_melodies, random_melody
from tests.twins.shortlist import estimate, has_steps, rough_alignment

MELODIES = random_melodies(150)
BATCH = Batch.of(MELODIES)


@pytest.fixture(autouse=True)
def _small_is_sieved(monkeypatch):
    monkeypatch.setattr(sketch, "_SIEVED_FROM", 0)


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize(("most", "most_notes"), [(12, 600), (60, 600), (20, 12)])
def test_the_sweep_agrees_with_its_twin(most, most_notes, narrow):
    rng = np.random.default_rng(most)
    against = rng.integers(-30, most, (9, NARROW - 2 if narrow else LANES)).astype(np.int8)
    if narrow:
        table, against = np.pad(against, [(0, 1), (2, 0)]), np.pad(against, [(0, 0), (0, 2)])
    else:
        table = np.hstack([against[:, ::2], against[:, 1::2]])
    turns = np.repeat([1, 3, 4, 2, 5], [3, 2 * ABREAST + 1, 9, 1, 4])
    melodies = [rng.integers(9, size=count * TURN, dtype=np.uint16) for count in turns]
    symbols = np.concatenate(melodies) * (NARROW // ROW_UNIT)
    part = frozen({"symbols": symbols, "starts": offsets_of(turns * TURN).astype(np.int32)})
    places = np.delete(np.arange(len(turns), dtype=np.int32), [1, 22])
    state, found = np.full((2 * ABREAST + 1) * LANES, ZERO, np.int8), np.zeros(len(turns), np.uint8)
    sweep(*part.values(), places, most_notes, table.ravel(), narrow, 7, state, found)
    assert found.tolist() == [
        rough_alignment(melody[:most_notes], against.tolist(), 7, STRIDE) if place in places else 0
        for place, melody in enumerate(melodies)
    ]
    assert (found.max() == 255) == (most == 60)


@pytest.mark.parametrize("windows", [1, 4])
def test_estimates_agree_with_their_twin(windows):
    rng = np.random.default_rng(windows)
    scores = rng.integers(0, 300, (windows, 50)).clip(0, 255).astype(np.uint8)
    places, lengths = frozen(dict(enumerate(rng.integers(50, size=(2, 50), dtype="i4")))).values()
    room, usual = rng.uniform(1, 4, (2, 50)).astype(np.float32)
    expected = [
        estimate(scores[:, place].tolist(), room[lengths[place]], usual[lengths[place]])
        for place in places
    ]
    assert estimates(scores, places, lengths, room, usual) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "steps",
    [
        [(2, -4, 0), (0, 2, 0), (1, 2, 0)],
        [(0, 1, 126), (1, -127, 126), (2, 0, 0), (9, 1, 126), (3, 0, 0), (4, 1, 126)],
    ],
)
def test_the_sieve_keeps_every_melody_with_the_steps_and_few_others(steps):
    found = sieve(BATCH.pitch, BATCH.offsets, np.array(steps), True)
    wanted = np.array([has_steps(melody.pitch, steps) for melody in MELODIES])
    assert wanted.any()
    assert found[wanted].all()
    assert found.sum() <= 4 * wanted.sum() + 4


@pytest.mark.parametrize("count", [1, 50, 3_000, 30_000])
@pytest.mark.parametrize("misleading", [False, True])
def test_the_highest_are_found_whatever_the_sample_shows(count, misleading):
    values = np.random.default_rng(count).integers(-100, 900, 20_000).astype(np.float32)
    values[::61] += 1_000 * misleading
    least = max(sorted(values, reverse=True)[:count][-1], 0)
    assert np.array_equal(highest(values, count), np.flatnonzero(values >= least))


@pytest.mark.parametrize("incipit", [False, True])
def test_contained_is_what_align_calls_exact(incipit):
    align, rng, rows = Align(incipit=incipit), np.random.default_rng(0), np.arange(len(BATCH))
    for melody in [*MELODIES[:12], *MELODIES[-3:]]:
        length = int(rng.integers(1, min(len(melody), 30)))
        for start in (0, len(melody) - length):
            query = melody.excerpt(start, start + length)
            typed = Melody.from_pitches(query.pitch + 3)
            for own in (query, typed, replace(typed, has_pitch=False)):
                expected = align.occurrences(own, BATCH, rows) >= 0
                assert np.array_equal(align.probe(own).contained(BATCH), expected)


def test_a_query_of_equal_notes_is_swept_by_its_pitches():
    typed = Melody.from_pitches(MELODIES[0].pitch)
    even, untimed = (Align().probe(own) for own in (replace(typed, has_rhythm=True), typed))
    assert np.array_equal(even.estimate(BATCH), untimed.estimate(BATCH))


@pytest.mark.parametrize("length", [4, 40, 300])
def test_an_estimate_does_not_depend_on_the_other_melodies(length):
    probe = Align().probe(random_melody(np.random.default_rng(1), length))
    alone = [probe.estimate(Batch.of([melody]))[0] for melody in MELODIES[:40]]
    assert probe.estimate(BATCH)[:40].tolist() == alone
    assert probe.estimate(BATCH, np.arange(3, 40, 2)).tolist() == alone[3::2]
    assert len(set(alone)) > 20


def test_contained_ignores_octaves_that_are_not_known():
    align, rng, rows = Align(), np.random.default_rng(0), np.arange(len(BATCH))
    for number, melody in enumerate(MELODIES[:20]):
        pitch = melody.pitch[5:11] + 12 * rng.integers(-2, 3, 6)
        query = Melody.from_pitches(pitch, has_octaves=False)
        found = align.probe(query).contained(BATCH)
        assert found[number] and np.array_equal(found, align.occurrences(query, BATCH, rows) >= 0)
