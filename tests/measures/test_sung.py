"""Searching with a recording."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from evaluation import recordings
from mirex_sms import Collection, Melody, read
from mirex_sms.cli import cli
from mirex_sms.formats import midi_bytes
from mirex_sms.formats.audio import hear
from mirex_sms.measures import all_measures, get_measure
from mirex_sms.measures.align.sung.takes import takes_of
from tests.singing import RATE, WHISTLE, encoded, sung, wav


def walk(rng, notes=48):
    scale = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72, 74])
    steps = np.cumsum(rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], notes)) % 22
    lengths = rng.choice([0.5, 0.5, 1, 1, 1.5, 2], notes)
    return Melody("", scale[np.abs(steps - 11)], np.cumsum(lengths) - lengths, lengths)


TUNES = [walk(np.random.default_rng(seed)) for seed in range(120)]
TUNE, PASSAGE = TUNES[7], TUNES[7].excerpt(20, 38)


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    """With a variant of `TUNE` that differs only in what is sung."""
    folder = tmp_path_factory.mktemp("sung")
    for number, tune in enumerate(TUNES):
        (folder / f"{number:03}.mid").write_bytes(midi_bytes(tune))
    pitch = TUNE.pitch.copy()
    pitch[20:38] = TUNES[8].pitch[:18]
    (folder / "variant.mid").write_bytes(midi_bytes(replace(TUNE, pitch=pitch + 2)))
    return Collection.open(folder)


@pytest.fixture(scope="module")
def query():
    return hear(sung(PASSAGE, shift=-5), "hum.wav")


@pytest.mark.parametrize(
    "manner",
    [
        {"shift": -12.4},
        {"drift": -2.5},
        {"quarter": 0.8},
        {"quarter": 0.25},
        {"shift": 26, "harmonics": WHISTLE},
    ],
)
def test_any_key_octave_and_tempo_finds_the_passage(tunes, manner):
    hit = tunes.search(hear(sung(PASSAGE, **manner), ""))[0]
    assert (hit.id, hit.by_chance, hit.exact) == ("007.mid", False, False)
    assert hit.matched[[0, -1], 1].tolist() == [20, 37]


def test_a_hesitation_and_a_false_start_do_no_harm(tunes):
    pieces = TUNES[0].excerpt(0, 2), PASSAGE.excerpt(0, 9), PASSAGE.excerpt(9, 18)
    samples = np.concatenate([np.pad(sung(piece), RATE // 2) for piece in pieces])
    assert tunes.search(hear(samples, ""))[0].id == "007.mid"


def joined(*pieces, pause=1.0):
    return hear(np.concatenate([np.pad(sung(p), (0, int(pause * RATE))) for p in pieces]), "")


def evidence(query, melody=TUNE):
    align = get_measure("align")
    return align.hearing(query).nats(align.compare(query, melody).score)


def test_long_pauses_cost_little():
    pieces = [PASSAGE.excerpt(start, start + 3) for start in range(0, 18, 3)]
    assert evidence(joined(*pieces, pause=3)) > 0.75 * evidence(joined(PASSAGE))


def test_the_shortlist_goes_by_the_longest_take(tunes):
    query = joined(walk(np.random.default_rng(500), 12), PASSAGE)
    assert tunes.search(query, "align", k=1, shortlist=2)[0].id == "007.mid"


def test_going_back_adds_to_the_evidence_and_a_take_of_another_tune_takes_none_away():
    alone = evidence(joined(PASSAGE))
    assert evidence(joined(PASSAGE, TUNE.excerpt(4, 20))) > 1.3 * alone
    astray = joined(TUNES[0].excerpt(0, 30), PASSAGE)
    assert evidence(astray) > 0.9 * alone
    pairs = get_measure("align").matched(astray, TUNE)
    assert pairs[[0, -1]].tolist() == [[30, 20], [47, 37]]


@pytest.mark.parametrize(("seconds", "count"), [(8, 1), (20, 2), (40, 4)])
def test_a_recording_without_pauses_is_cut_into_takes_by_its_length(seconds, count):
    curve = hear(np.tile(sung(TUNE)[RATE:-RATE], 2)[: seconds * RATE], "").curve
    takes = [take.stretches for take in takes_of(curve)]
    assert count <= len(takes) <= 1.5 * count
    assert np.array_equal(np.concatenate(takes), curve.stretches)


def test_a_hit_is_aligned_with_the_notes_that_were_heard(tunes, query):
    hits = tunes.search(query)
    assert any(0 in np.diff(hit.matched[:, 0]) for hit in hits)
    for hit in hits:
        for row, melody in zip(hit.alignment.notes, (query, hit.melody), strict=True):
            assert row[row >= 0].tolist() == list(range(len(melody)))
    heard, written = hits[0].alignment.pitch
    assert np.sum(heard == written) == len(PASSAGE)


def test_the_curve_is_matched_and_not_the_notes(tunes, query):
    wrong_notes = replace(query, pitch=query.pitch[::-1])
    assert tunes.search(wrong_notes, "align") == tunes.search(query, "align")


def test_search_and_compare_agree_and_tell_the_key(tunes, query):
    for hit in tunes.search(query, "align", k=5):
        assert get_measure("align").compare(query, hit.melody) == (hit.score, hit.transposition)
    assert tunes.search(query)[0].transposition == 5


@pytest.mark.parametrize("name", sorted(set(all_measures()) - {"align", "consensus"}))
def test_other_measures_get_the_notes(tunes, query, name):
    measure = get_measure(name)
    assert measure.compare(query, TUNE) == measure.compare(replace(query, curve=None), TUNE)


def test_consensus_on_another_base_gets_the_notes(tunes, query):
    found = [tunes.search(q, "consensus:base=ngram") for q in (query, replace(query, curve=None))]
    assert found[0] == found[1]


def test_variants_follow_the_best_hit(tunes, query):
    best, variant, *_ = tunes.search(query)
    assert (variant.id, variant.via, variant.transposition) == ("variant.mid", "007.mid", 7)
    assert best == tunes.search(query, "align")[0]
    assert "variant.mid" not in [hit.id for hit in tunes.search(query, "align", k=3)]


@pytest.mark.parametrize(("verses", "most"), [(1, 2), (3, 3)])
def test_tunes_that_are_not_there_are_put_down_to_chance(tunes, verses, most):
    strangers = (walk(np.random.default_rng(seed), 18) for seed in range(1000, 1020))
    queries = (joined(*[tune] * verses, pause=0) for tune in strangers)
    assert sum(tunes.search(query).better_than_chance for query in queries) <= most


def test_a_shortlist_threads_and_a_pickle_give_the_same_hits(tunes, query):
    hits = tunes.search(query, "align", k=1, threads=1)
    assert tunes.search(query, "align", k=1, shortlist=3) == hits
    copies = [pickle.loads(pickle.dumps(query)) for _ in range(3)]
    assert list(tunes.search_many(copies, "align", k=1, threads=2)) == [hits] * 3


def test_openings_only(tunes, query):
    align = get_measure("align:incipit=true")
    assert align.compare(query, TUNE).score < 0.5 < align.compare(query, PASSAGE).score
    assert tunes.search(hear(sung(TUNE.excerpt(0, 16)), ""), align, shortlist=3)[0].id == "007.mid"


def test_melodies_without_rhythm_are_found_but_not_favoured(query):
    def score(melody):
        return get_measure("align").compare(query, melody).score

    plain = [score(Melody.from_pitches(tune.pitch)) for tune in TUNES]
    assert np.argmax(plain) == 7
    assert score(TUNE) > plain[7]
    assert np.median(plain) == pytest.approx(np.median(list(map(score, TUNES))), abs=0.03)


@pytest.mark.parametrize("notes", [[(60, 0, 1)], [(0, 0, 1e-4), (127, 0, 9), (5, 40_000, 1)]])
def test_odd_melodies_score_low(query, notes):
    melody, align = Melody.from_notes(notes), get_measure("align")
    assert 0 < align.compare(query, melody).score < 0.3
    assert align.matched(query, melody).min() >= 0


def test_a_whole_minute_finds_its_tune(tunes):
    samples = np.concatenate([sung(TUNE, quarter=0.25, seed=seed) for seed in range(5)])
    assert tunes.search(hear(samples[: 60 * RATE], ""))[0].id == "007.mid"


def test_an_inner_voice_is_searched(tmp_path, query):
    def abc(melody, octaves):
        letters = ("CDEFGAB"[[0, 2, 4, 5, 7, 9, 11].index(p % 12)] for p in melody.pitch)
        marks = (
            "," * (5 - p // 12 - octaves) + "'" * (p // 12 - 5 + octaves) for p in melody.pitch
        )
        return " ".join(map("{}{}{:.0f}".format, letters, marks, 2 * melody.duration))

    voices = f"V:1\n{abc(TUNES[1], 2)}\nV:2\n{abc(TUNE, 0)}\nV:3\n{abc(TUNES[2], -2)}\n"
    (tmp_path / "trio.abc").write_text(f"X:1\nL:1/8\nK:C\n{voices}")
    (tmp_path / "other.mid").write_bytes(midi_bytes(TUNES[3]))
    for shortlist in (None, 1):
        hit = Collection.open(tmp_path).search(query, k=1, shortlist=shortlist)[0]
        assert (hit.id.partition("#")[0], hit.line, hit.by_chance) == ("trio.abc", "2", False)


def test_the_commands_take_a_recording(tunes, tmp_path):
    def run(*arguments):
        done = CliRunner().invoke(cli, list(map(str, arguments)))
        assert done.exit_code == 0, done.output
        return done.stdout

    (hum := tmp_path / "hum.m4a").write_bytes(encoded(sung(PASSAGE), "ipod", "aac"))
    assert run("search", tunes.path, tmp_path, "--format", "mirex").split()[1] == "007.mid"
    scores = json.loads(run("compare", hum, tunes.path / "007.mid", "--format", "json"))
    assert scores["align"]["score"] > 0.7
    run("show", hum, "-o", tmp_path / "heard.mid")
    (shown,) = json.loads(run("show", hum, "--format", "json"))
    pitches = [note[0] for note in shown["notes"]]
    assert pitches == read(tmp_path / "heard.mid")[0].pitch.tolist() == PASSAGE.pitch.tolist()


def test_an_experiment_takes_recordings(tunes, tmp_path):
    (tmp_path / "queries").mkdir()
    (tmp_path / "queries/hum.wav").write_bytes(wav(PASSAGE))
    (tmp_path / "truth.qrels").write_text("hum.wav 0 007.mid 1\n")
    (plan := tmp_path / "plan.toml").write_text(
        f'collection = "{tunes.path}"\nqueries = "queries"\njudgments = "truth.qrels"\n'
        'measures = ["align"]\n'
    )
    done = CliRunner().invoke(cli, ["experiment", str(plan), "-o", str(tmp_path / "out")])
    assert done.exit_code == 0, done.output
    runs = (path.read_text().split()[:3] for path in (tmp_path / "out").glob("runs/align.*"))
    assert ["hum.wav", "Q0", "007.mid"] in runs


def test_real_singers_are_found_as_often_as_the_docs_say(data):
    tunes, cases = (
        Collection.open(data / "sung/tunes"),
        recordings.read_cases(data / "sung", ["whole"]),
    )
    ranks = [recordings.rank_of(tunes, case.heard.get("whole"), case.tune) for case in cases[::3]]
    assert np.mean(1 / np.array(ranks)) > 0.89
