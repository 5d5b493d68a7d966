from dataclasses import replace

import mido
import numpy as np
import pytest

from mirex_sms import Collection, Melody, read
from mirex_sms.batch import Batch
from mirex_sms.measures.align import Align, lines
from mirex_sms.measures.align.lines import chain, features
from mirex_sms.measures.align.lines.exact import exact_line
from mirex_sms.measures.align.lines.sweep import likely_places
from mirex_sms.measures.align.lines.texture import salience, texture_of
from mirex_sms.measures.align.model import EXACT
from tests.twins import lines as twin


def part(rng, count, low):
    """A legato walk within an octave, as (pitch, onset, duration)."""
    walk = np.cumsum(rng.choice([-4, -2, -1, 0, 1, 2, 3], count))
    lengths = rng.choice([0.5, 1, 1, 1.5, 2], count)
    return np.column_stack([low + abs(walk % 22 - 11), np.cumsum(lengths) - lengths, lengths])


def parts(seed, count=60):
    rng = np.random.default_rng(seed)
    return [part(rng, count, low) for low in (76, 63, 50, 37)]


def query_of(notes, wrong=None):
    notes = (notes - [-3, notes[0, 1], 0]) * [1, 0.5, 0.5]
    if wrong:
        notes[wrong, 0] += 1
    return Melody.from_notes(notes)


def save(path, *tracks):
    midi = mido.MidiFile(ticks_per_beat=480)
    for notes in tracks:
        events = [(onset, 64, pitch) for pitch, onset, _ in notes]
        events += [(onset + length, 0, pitch) for pitch, onset, length in notes]
        track, now = midi.add_track(), 0
        for time, velocity, pitch in sorted(events):
            tick = round(480 * time)
            track.append(
                mido.Message("note_on", note=int(pitch), velocity=velocity, time=tick - now)
            )
            now = tick
    midi.save(path)
    return read(path)[0]


def played(seed):
    """Three parts in one register, some notes late, short or long; as arrays and for the twin."""
    rng = np.random.default_rng(seed)
    voices = [part(rng, 30, low) for low in (62, 58, 50)]
    notes = np.vstack(voices)
    notes[:, 1] += rng.choice([0, 1 / 16], len(notes), p=[0.9, 0.1]) * (seed % 2)
    notes[:, 2] *= rng.choice([1, 0.125, 0.5, 3], len(notes), p=[0.85, 0.05, 0.05, 0.05])
    merged = Melody.from_notes(notes[np.lexsort((notes[:, 0], notes[:, 1]))])
    texture = texture_of(Batch.of([merged, merged]))
    columns = merged.pitch, merged.onset, merged.onset + merged.duration, *texture[4:7]
    rows = enumerate(zip(*(column.tolist() for column in columns), strict=False))
    piece = twin.slices([twin.Note(number, *row) for number, row in rows])
    return voices, merged, texture, piece, np.diff(texture.passed)[: len(piece)].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_features_agree_with_the_twin(seed):
    _, merged, _, piece, _ = played(seed)
    onset, end = merged.onset.copy(), merged.onset + merged.duration
    firsts = features.slices(onset, end)
    assert np.diff(firsts).tolist() == list(map(len, piece))
    found = features.describe(merged.pitch, onset, end, firsts)
    assert found == pytest.approx(np.array(twin.features(piece), float), abs=1e-6)
    network = salience()
    units = np.maximum(found @ network.inner[:-1] + network.inner[-1], 0)
    assert network(found) == pytest.approx(units @ network.outer[:-1] + network.outer[-1], abs=1e-3)


@pytest.mark.parametrize("seed", range(2))
def test_the_sweep_agrees_with_the_twin(seed):
    voices, _, texture, piece, passing = played(seed)
    phrase = lines.Phrase.of(query_of(voices[1][12:], wrong=2), 0, 6)
    found = likely_places(phrase.steps, phrase.hurry, texture, 1) - [0, len(piece), 0]
    wanted = twin.likely_places(phrase.steps.tolist(), phrase.hurry.tolist(), piece, passing)
    assert found.tolist() == wanted


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("in_time", [0.0, 1.0])
def test_the_chain_agrees_with_the_twin(seed, in_time):
    voices, _, texture, piece, passing = played(seed)
    costs = chain.Costs(2.0, 0.5, 0.75, 1.5, 1.0, 0.5, 0.5, in_time, 8.0, 0.5, 3.0, 9, 0.0)
    phrase = lines.Phrase.of(query_of(voices[seed % 3][9:], wrong=1 + seed), 0, 13)
    places = np.array([[0, s, phrase.middle + shift] for s in (20, 38) for shift in (-3, -1, 2)])
    totals, _, _ = chain.best_lines(phrase.steps, phrase.times, costs, texture, 0, places)
    wanted = [
        twin.chain((phrase.steps + middle).tolist(), phrase.times, costs, piece, passing, s)
        for _, s, middle in places.tolist()
    ]
    assert totals == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("timed", [False, True])
def test_exact_lines_agree_with_the_twin(timed):
    lengths = set()
    for seed in range(8):
        voices, _, texture, piece, _ = played(seed)
        for start in range(0, 24, 4):
            query = Batch.of([query_of(voices[start % 3][start : start + 5])])
            wanted = twin.exact_line(query.pitch.tolist(), query.onset, timed, piece)
            assert exact_line(query.pitch, query.onset, timed, texture, 0).tolist() == wanted
            lengths.add(len(wanted))
    assert lengths == {0, 5}


@pytest.fixture(scope="module")
def keyboard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyboard")
    for seed in range(20):
        save(folder / f"{seed}.mid", np.vstack(parts(seed)))
    return Collection.open(folder)


@pytest.mark.parametrize("measure", ["align", "consensus"])
@pytest.mark.parametrize("count", [12, 40])
def test_an_inner_part_of_one_track_is_found_and_located(keyboard, measure, count):
    tenor = parts(7)[2][10 : 10 + count]
    hit = keyboard.search(query_of(tenor, wrong=5), measure)[0]
    assert (hit.id, hit.transposition) == ("7.mid", 9)
    assert 0.45 < hit.score <= EXACT
    located = Align().locate(query_of(tenor, wrong=5), keyboard["7.mid"])
    ours, theirs = located.pairs.T
    assert len(ours) >= count - 2
    assert np.array(located.melody.notes)[theirs].tolist() == tenor[ours].tolist()


def test_only_an_exact_line_scores_as_one(keyboard):
    alto = query_of(parts(3)[1][20:34])
    for query in (alto, Melody.from_pitches(alto.pitch)):
        first, second = keyboard.search(query, "align")[:2]
        assert first.id == "3.mid" and first.score > EXACT > second.score
    late = replace(alto, onset=alto.onset + 0.125 * (np.arange(14) == 6))
    assert 0.5 < Align().compare(late, keyboard["3.mid"]).score <= EXACT


def test_compare_gives_the_score_of_a_search(keyboard):
    query = query_of(parts(5)[1][:20], wrong=9)
    for hit in keyboard.search(query, "align"):
        assert Align().compare(query, keyboard[hit.id]) == (hit.score, hit.transposition)


def test_key_and_tempo_of_the_piece_do_not_matter(tmp_path):
    notes, query = np.vstack(parts(1)), query_of(parts(1)[1][8:20], wrong=4)
    pieces = (
        save(tmp_path / "a.mid", notes),
        save(tmp_path / "b.mid", notes * [1, 2, 2] + [17, 0, 0]),
    )
    first, second = (Align().compare(query, piece).score for piece in pieces)
    assert first == pytest.approx(second) and first > 0.45


def test_a_line_is_followed_from_one_instrument_to_another(tmp_path):
    tune, alto, _, bass = parts(2)
    handed = tune[:, 1] >= tune[30, 1]
    accompanies = alto[:, 1] >= tune[30, 1]
    first = np.vstack([tune[~handed], alto[accompanies]])
    second = np.vstack([alto[~accompanies], tune[handed]])
    piece = save(tmp_path / "duet.mid", first, second, bass)
    assert Align().compare(query_of(tune[23:37]), piece).score > EXACT


def test_repeated_clusters_match_nothing(tmp_path):
    clusters = [(pitch, n / 2, 0.5) for n in range(100) for pitch in range(21, 109)]
    piece = save(tmp_path / "clusters.mid", clusters)
    assert Align().compare(query_of(parts(0)[0][:12]), piece).score < 0.4


def test_a_tune_with_a_double_stop_scores_as_the_tune(tmp_path):
    tune = parts(4)[0]
    piece = save(tmp_path / "fiddle.mid", np.vstack([tune, tune[-1] - [7, 0, 0]]))
    query = query_of(tune[np.arange(60) % 20 != 17])
    assert piece.polyphony
    assert Align().compare(query, piece) == Align().compare(query, Melody.from_notes(tune))


def test_long_pieces_are_linked_only_to_their_versions(tmp_path):
    for seed in range(12):
        save(tmp_path / f"{seed}.mid", *parts(seed, 150))
    tune, *others = parts(0, 150)
    query = query_of(tune[40:56], wrong=7)
    aligned, hits = (Collection.open(tmp_path).search(query, m) for m in ("align", "consensus"))
    assert [hit.score for hit in hits[:5]] == [hit.score for hit in aligned[:5]]
    assert hits[0].id == "0.mid"
    assert all(hit.by_chance for hit in hits[1:])

    tune[40:56, 0] = 80  # a version without the passage
    save(tmp_path / "version.mid", tune, *others)
    first, second = Collection.open(tmp_path).search(query)[:2]
    assert (first.id, second.id) == ("0.mid", "version.mid")
    assert second.score > Align().compare(query, second.piece).score + 0.1


def test_exact_hits_are_counted_in_tunes_voices_and_chords(tmp_path):
    inner = parts(0)[1]
    save(tmp_path / "tune.mid", inner)
    save(tmp_path / "voices.mid", *parts(0))
    save(tmp_path / "chords.mid", np.vstack(parts(0)))
    save(tmp_path / "other tune.mid", parts(1)[1])
    save(tmp_path / "other voices.mid", *parts(1))
    hits = Collection.open(tmp_path).search(query_of(inner[20:36]), k=1)
    assert hits.exact == 3


def test_the_estimate_for_a_shortlist_sees_an_inner_part_of_one_track(tmp_path):
    pieces = [save(tmp_path / f"{seed}.mid", np.vstack(parts(seed))) for seed in range(6)]
    batch = Batch.of([Melody.from_notes(parts(9)[0]), *pieces])
    for seed in range(6):
        estimate = lines.estimate(query_of(parts(seed)[1][20:36], wrong=5), batch)
        assert (estimate[0], estimate.argmax()) == (-1, seed + 1)


def test_a_shortlist_has_the_piece_with_the_query_in_an_inner_part(tmp_path):
    for seed in range(30):
        save(tmp_path / f"{seed}.mid", np.vstack(parts(seed)))
    pieces = Collection.open(tmp_path)
    for seed in range(6):
        query = query_of(parts(seed)[1][20:36], wrong=5)
        assert pieces.search(query, k=1, shortlist=3)[0].id == f"{seed}.mid"
