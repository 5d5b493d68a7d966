"""Occurrences, from the library and the command."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import mirex_sms as sms
from evaluation import fugues
from mirex_sms.cli import cli
from mirex_sms.errors import QueryError
from mirex_sms.formats import midi_bytes
from tests.singing import wav

HEAD = "X:1\nT:Fugue\nM:4/4\nL:1/4\nK:C\n"
SUBJECT = "C G A/G/F/E/|D F E2|"
FUGUE = f"""{HEAD}V:1 name="Soprano"
z4|z4|G c d/c/B/A/|G B A2|z4|z4|c' f _e/f/g/_a/|_b g _a2|
V:2 name="Alto"
{SUBJECT}z4|z4|D A B/A/G/F/|E G F2|z4|z4|
V:3 name="Bass"
z4|z4|z4|z4|G,,2 D,2|E, D, C, B,,|A,,2 C,2|B,,4|
"""
QUERY = sms.parse_abc(f"[L:1/4] {SUBJECT}")


@pytest.fixture
def opened(tmp_path):
    def opened(text, **more):
        for name, tune in {"piece": text, **more}.items():
            (tmp_path / f"{name}.abc").write_text(tune if tune.startswith("X:") else HEAD + tune)
        return sms.Collection.open(tmp_path)

    return opened


def places(found):
    return [(one.voice, one.first_bar) for one in found]


def starts(tunes, notes, **options):
    return [one.start for one in tunes.find(sms.parse_notes(notes), **options)]


def test_each_rule_takes_more(opened):
    tunes = opened(FUGUE)
    exact = [("Alto", 1), ("Bass", 5)]
    assert places(tunes.find(QUERY, exact=True)) == exact
    assert places(tunes.find(QUERY, diatonic=True)) == [exact[0], ("Alto", 5), exact[1]]
    found = tunes.find(QUERY)
    assert places(found) == [("Alto", 1), ("Soprano", 3), ("Alto", 5), ("Bass", 5)]
    assert [one.transposition for one in found] == [0, 5, 2, 7]
    assert [one.score == 1 for one in found] == [True, False, False, True]
    assert (found[3].start, found[3].end, found[3].bars) == (16, 32, "5-8")
    assert tunes["piece.abc"].line("merged").pitch[list(found[0].notes)].tolist() == [*QUERY.pitch]
    *upright, mirrored = tunes.find(QUERY, exact=True, inverted=True)
    assert (places(upright), places([mirrored]), mirrored.inverted) == (
        exact,
        [("Soprano", 7)],
        True,
    )


@pytest.mark.parametrize(
    "text", ["C G A/G/F/E/|D F c2|", "z/C/ G A/G/F/E/|D F E2|", "C G A/G/F/E/|D/E/ F E2|"]
)
def test_an_altered_figure_is_one_occurrence_and_not_an_exact_one(opened, text):
    tunes = opened(text)
    assert len(tunes.find(QUERY)) == 1 and not tunes.find(QUERY, diatonic=True)


def test_a_short_figure_may_move_along_the_scale_and_end_otherwise(opened):
    assert starts(opened("E F G A|e4|"), "C4:1 D4 E4 F4 D4") == [0]


def test_what_a_query_does_not_say_is_ignored(opened):
    tunes = opened("C2 C/G/G|A3/2A/ G2|")
    assert starts(tunes, "C4:1 C4 G4 G4 A4 A4 G4") == []
    assert starts(tunes, "D4 D4 A4 A4 B4 B4 A4", exact=True) == [0]
    assert starts(tunes, "c c g g a a g", exact=True) == [0]
    assert starts(tunes, "C4 C4 G3 G3 A3 A3 G3", exact=True) == []
    assert [one.start for one in tunes.find(sms.parse_contour("*RUR"))] == [0, 2.5]


def test_steps_of_the_scale_go_by_the_spelling(opened):
    tunes = opened("F ^G A z|F _A _B z|")
    assert starts(tunes, "C4 D4 E4", diatonic=True) == [0]
    assert starts(tunes, "C4 E4 F4", diatonic=True) == [4]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("|:C E G c:|", [0]),
        ("|:A4|1 C E G c:|2 C E G c|", [4, 12]),
        ("|:z2 C E|1 G c z2:|2 G c z2|", [2]),
        ("|:z2 C E|1 G G z2:|2 G c z2|", [10]),
        ("|:G c z2|z2 C E:|", [6]),
    ],
)
def test_a_written_note_is_listed_once(opened, tmp_path, text, wanted):
    tunes = opened(text)
    assert starts(tunes, "C4 E4 G4 C5") == wanted
    sms.write_collection(tmp_path / "all.sms", tunes)
    assert starts(sms.Collection.open(tmp_path / "all.sms"), "C4 E4 G4 C5") == wanted


def test_a_stretto_and_parallel_lines_on_one_track_are_two(tmp_path):
    entries = [(0, 0), (1, 19), (16, -12), (16, 12)]
    notes = sorted((t + time, p + up, d) for time, up in entries for p, t, d in QUERY.notes)
    (tmp_path / "piano.mid").write_bytes(
        midi_bytes(sms.Melody.from_notes((p, t, d) for t, p, d in notes))
    )
    for options in ({}, {"exact": True}):
        found = sms.Collection.open(tmp_path).find(QUERY, **options)
        assert [(one.start, one.transposition) for one in found] == [
            (t, u % 12) for t, u in entries
        ]


def test_a_figure_may_pass_to_another_staff_but_then_is_not_exact(opened):
    tunes = opened("V:1\nC G A/G/F/E/|c'4|\nV:2\nz4|D F E2|")
    assert places(tunes.find(QUERY)) == [("V:1 → V:2", 1)] and not tunes.find(QUERY, exact=True)


def test_voices_that_take_turns_are_also_one_line(opened):
    tunes = opened("V:1\nC z A/z/F/z/|D z E2|\nV:2\nz G z/G/z/E/|z F z2|")
    for options in ({}, {"exact": True}):
        assert places(tunes.find(QUERY, **options)) == [("V:1 → V:2", 1)]
    assert starts(tunes, "C4 A4 F4 D4", exact=True) == [0]


def test_a_recording_stands_for_the_passage_that_was_sung(opened, tmp_path_factory, caplog):
    tune = "C G A/G/F/E/|D F E c|B G A/B/c/d/|e c G2|"
    tunes = opened(f"V:1\nz4|{tune}z4|z4|z4|\nV:2 octave=-1\nc4|c4|B4|G4|{tune}", other="c8|e8|")
    path, melody = tmp_path_factory.mktemp("sung") / "hum.wav", sms.parse_abc(f"[L:1/4] {tune}")
    pitch = melody.pitch - 3 + np.isin(np.arange(len(melody)), [3, 7, 12])
    path.write_bytes(wav(replace(melody, pitch=pitch, spelling=None)))
    found = tunes.find(sms.read(path)[0], exact=True)
    assert places(found) == [("V:1", 2), ("V:2", 5)]
    assert [one.transposition for one in found] == [3, 3]
    assert "hum.wav: taken for piece.abc" in caplog.text

    path.write_bytes(wav(sms.parse_notes("C4:1 F#4 C4 B4 C#4 G4 G#4 D4 A#4 C4")))
    assert tunes.find(sms.read(path)[0]) == [] and "as heard" in caplog.text


@pytest.mark.parametrize("position", [-1, 1])
def test_a_position_outside_the_collection_is_refused(opened, position):
    with pytest.raises(sms.InputError, match="from 0 to 0"):
        opened(FUGUE).find(QUERY, positions=[position])


def test_clusters_have_no_altered_figures(tmp_path):
    notes = [(pitch, time, 1) for time in range(12) for pitch in range(40, 90)]
    sms.write_collection(tmp_path / "dense.sms", [sms.Melody.from_notes(notes)])
    query = sms.parse_notes("C4:1 D4 E4 F4 G4 A4 B4 C5:2 D5:1")
    assert sms.Collection.open(tmp_path / "dense.sms").find(query) == []


def test_a_cluster_that_is_held_hides_nothing(tmp_path):
    held = [(pitch, 0, 2000) for pitch in range(21, 109)]
    line = [(p, t + 8 * turn, d) for turn in range(1, 200) for p, t, d in QUERY.notes]
    sms.write_collection(tmp_path / "dense.sms", [sms.Melody.from_notes(held + line)])
    found = sms.Collection.open(tmp_path / "dense.sms").find(QUERY, exact=True)
    assert {one.start for one in found} >= set(range(8, 1600, 8))


def test_a_slow_figure_is_found_however_many_notes_other_voices_play_meanwhile(opened):
    busy = "".join(f"V:{n}\n" + ("[CEG]/4" * 16 + "|") * 14 + "\n" for n in range(2, 14))
    tunes = opened(f"V:1\nc4-|c4|d4-|d4|f4-|f4|e4-|e4|a4-|a4|g4-|g4|b4-|b4|\n{busy}")
    assert starts(tunes, "C5:1 D5 F5 E5 A5 G5 B5", exact=True) == [0]
    (altered,) = tunes.find(sms.parse_notes("C5:1 D5 F5 E5 A5 G5 C6"))
    assert (altered.bars, len(altered.notes)) == ("1-13", 7)


def test_many_pieces_come_in_order_on_any_threads(tmp_path):
    rng = np.random.default_rng(0)
    tunes = [sms.Melody.from_pitches(rng.integers(60, 64, 9), f"{n:03}") for n in range(700)]
    sms.write_collection(tmp_path / "many.sms", tunes)
    packed, query = sms.Collection.open(tmp_path / "many.sms"), sms.parse_notes("C4 D4")
    wanted = [(m.id, n) for m in tunes for n in np.flatnonzero(np.diff(m.pitch) == 2)]
    for threads in (1, 3):
        assert [(o.id, o.start) for o in packed.find(query, exact=True, threads=threads)] == wanted
    with pytest.raises(QueryError, match="only one note"):
        packed.find_each(sms.parse_notes("C4"))


def test_the_command_writes_each_format(opened, tmp_path):
    opened(FUGUE, other=f"X:1\nC:Anon\nL:1/4\nK:C\n{SUBJECT}")

    def run(*words):
        return CliRunner().invoke(cli, ["find", str(tmp_path), *map(str, words)])

    rows = json.loads(run(tmp_path / "other.abc", "--exact", "--format", "json").stdout)
    assert rows[2] == {
        **{"query": "other.abc", "id": "piece.abc", "voice": "Bass", "start": 16, "end": 32},
        **{"first_bar": 5, "last_bar": 8, "score": 1, "transposition": 7},
    }
    text = run("--abc", SUBJECT, "--inverted", "--where", "composer=Anon", "--format", "csv").stdout
    assert [(r["id"], r["inverted"]) for r in csv.DictReader(io.StringIO(text))] == [
        ("other.abc", "False")
    ]
    table = run("--abc", SUBJECT).stdout
    assert "Soprano  3-4" in table and table.endswith("5 occurrences in 2 pieces.\n")
    assert run("--notes", "C4 C7", "--format", "json").stdout == "[]\n"
    failed = run("--notes", "C4", "--abc", SUBJECT)
    assert failed.exit_code == 1 and "only one note" in failed.stderr and "Alto" in failed.stdout
    assert run("--abc", SUBJECT, "--exact", "--diatonic").exit_code == 2
    for name in ("out.csv", "out.txt", "out.json") * 2:
        assert run("--abc", SUBJECT, "-o", tmp_path.parent / name).exit_code == 0


@pytest.mark.parametrize(("texture", "least"), [("voices", 0.93), ("keyboard", 0.89)])
def test_the_entries_of_fugues_are_found(data, texture, least):
    assert fugues.f_measure(fugues.tally(data / "fugues", texture)) >= least
