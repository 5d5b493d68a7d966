import csv
import io
import json
import pickle
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

import mirex_sms as sms
from mirex_sms.analysis.alignment import align_variants
from mirex_sms.analysis.alignment.path import best_path
from mirex_sms.analysis.alignment.tree import tree_of
from mirex_sms.analysis.alignment.writers import alignment_text
from mirex_sms.cli import cli
from mirex_sms.measures import get_measure
from tests.kin import collection, edited, kin, tune
from tests.tunes import random_melody, write_midi
from tests.twins import alignment as twin
from tests.variants import in_turn, moved

OPENING = "c d e f g:2 g:2 a a a a g:4 f f f f e:2 e:2"
THREE = [
    replace(sms.parse_notes(OPENING), id="a.mid"),
    replace(moved(sms.parse_notes(OPENING.replace("a a a a", "a a b a")), 5), id="b.mid"),
    replace(sms.parse_notes(OPENING.replace("g:4", "g:3 e")), id="c.mid"),
]


def right_share(source, rng, count):
    """The share of the notes that stand in the column where most copies of their source do."""
    copies, origins = zip(*(edited(source, rng, str(n)) for n in range(count)), strict=True)
    columns = np.concatenate([np.flatnonzero(row >= 0) for row in align_variants(copies).notes])
    origins = np.concatenate(origins)
    homes = [np.bincount(columns[origins == n], minlength=1).argmax() for n in range(len(source))]
    return np.mean(
        np.where(origins < 0, ~np.isin(columns, homes), columns == np.take(homes, origins))
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_path_is_the_twin_s(seed):
    rng = np.random.default_rng(seed)
    notes, columns = rng.integers(1, 12, 2)
    pair = rng.integers(-8, 5, (notes, columns)).astype(np.float32)
    jumps = (rng.choice([2.0, 3.0, 4.0], count) for count in (notes, columns))
    costs = pair, rng.integers(0, 3, columns).astype(np.float32), 1.0, *jumps
    total, path = best_path(*costs)
    assert total == twin.best_total(*costs) == twin.total_of(path, *costs)


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_every_row_without_its_gaps_is_its_melody(count):
    rng = np.random.default_rng(count)
    melodies = [random_melody(rng, int(rng.choice([1, 2, 7, 60]))) for _ in range(count)]
    melodies[-1] = sms.Melody.from_pitches(melodies[-1].pitch)
    found = align_variants(melodies)
    for melody, notes, pitch, shift in zip(
        melodies, found.notes, found.pitch, found.shifts, strict=True
    ):
        assert notes[notes >= 0].tolist() == list(range(len(melody)))
        assert (pitch[notes >= 0] - shift).tolist() == melody.pitch.tolist()
    assert (found.notes >= 0).any(axis=0).all()
    assert all(alignment_text(found, format) for format in ("table", "svg", "html"))


def test_two_melodies_are_aligned_as_align_does_wherever_they_come_from(tmp_path):
    rng = np.random.default_rng(0)
    source = tune(rng, 50)
    tunes = collection(tmp_path, [edited(source, rng, f"{n}.mid", 0.3)[0] for n in range(5)])
    for hit in tunes.search(source):
        compared = pickle.loads(pickle.dumps(sms.compare(source, hit.melody, "edit")))
        for found in align_variants([source, hit.melody]), hit.alignment, compared.alignment:
            shared = found.notes[:, (found.notes >= 0).all(axis=0)].T
            assert shared.tolist() == get_measure("align").matched(source, hit.melody).tolist()
            assert (found.shifts[1] + hit.transposition) % 12 == 0
            assert found.consensus.pitch.tolist() == source.pitch.tolist()


@pytest.mark.parametrize("count", [3, 10, 60])
def test_known_edits_land_in_the_right_columns(count):
    rng = np.random.default_rng(count)
    assert np.mean([right_share(tune(rng, 60), rng, count) for _ in range(5)]) > 0.95


def test_known_edits_of_real_tunes(data):
    rng, tunes = np.random.default_rng(0), sms.Collection.open(data / "families" / "midi")
    sources = map(tunes.melody, range(0, len(tunes), 60))
    assert np.mean([right_share(source, rng, 10) for source in sources]) > 0.95


def test_a_strain_that_few_have_stays_in_one_piece():
    rng = np.random.default_rng(1)
    first, second, rare = (tune(rng, 30) for _ in range(3))
    found = align_variants([in_turn(first, second)] * 8 + [in_turn(first, rare, second)] * 2)
    assert found.notes.shape == (10, 90)
    assert (found.kinds[8:] == 3).sum() == 60


@pytest.mark.parametrize("with_repeats", [1, 3])
def test_a_repeat_that_others_lack_is_set_aside_whole_and_after_its_first_playing(with_repeats):
    rng = np.random.default_rng(2)
    first, second = tune(rng, 20), tune(rng, 36)
    plain, repeated = in_turn(first, second), in_turn(first, first, second, second)
    found = align_variants([plain] * 2 + [repeated] * with_repeats)
    assert np.flatnonzero(found.notes[0] >= 0).tolist() == [*range(20), *range(40, 76)]


def test_repeat_signs_settle_where_the_gaps_are():
    """The second strain ends as the first, so one long gap in mid-phrase would fit as well."""
    first, middle = "CCGG|AAGG|FFEE|DDCC", "GGFF|EEDE|GFFE|EDDB"
    strains = first, f"{middle}|{first}"
    plain, repeated = (
        sms.parse_abc("M:4/4\nL:1/4\nK:C\n" + form.format(*strains))
        for form in ("{}|{}|", "|:{}:||:{}:|")
    )
    found = align_variants([plain, plain, repeated])
    assert np.flatnonzero(found.notes[0] >= 0).tolist() == [*range(16), *range(32, 64)]


def run(*arguments):
    return CliRunner().invoke(cli, ["alignment", *map(str, arguments)], catch_exceptions=False)


def test_the_formats_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(write_midi(tmp_path, THREE))
    names = [melody.id for melody in THREE]
    lines = [line.split() for line in run(*names).stdout.splitlines()[:4]]
    assert " ".join(lines[0][7:14]) == "A4 A4 A4 A4 G4 - F4"
    assert " ".join(lines[2][7:14]) == "A4 A4 B4* A4 G4 - F4"
    assert " ".join(lines[3][7:14]) == "A4 A4 A4 A4 G4 (E4) F4"
    table = list(csv.reader(io.StringIO(run(*names, "--format", "csv").stdout)))
    assert [[cell or "-" for cell in row[2:]] for row in table[1:]] == [row[1:] for row in lines]
    rows = json.loads(run(*names, "--format", "json").stdout)["rows"]
    assert [row["transposition"] for row in rows] == [0, -5, 0]
    assert (rows[1]["kinds"][8], rows[1]["notes"][11], rows[2]["kinds"][11]) == (
        "changed",
        None,
        "added",
    )
    for name in ("out.svg", "out.html", "out.csv", "out.json", "out.txt") * 2:
        assert run(*names, "-o", name).exit_code == 0
    notes = [use for use in ElementTree.parse("out.svg").iter() if use.get("class")]
    assert len(notes) == 17 * 4 + 1
    shapes = {note.get("class").partition(" ")[2]: note.get("href")[1] for note in notes}
    assert len(set(shapes.values())) == len(shapes) == 3


def test_a_recording_is_aligned_by_the_notes_that_were_heard():
    pytest.importorskip("av")
    root = Path(__file__).parents[2]
    (hum,) = sms.read(root / "docs/synthetic-hum.mp3")
    for song in sms.read(root / "collections/demo/songs.abc")[3:6]:
        for pair in ([hum, song], [song, hum]):
            pitch = align_variants(pair).pitch
            assert np.sum(pitch[0] == pitch[1]) >= 14


def test_titles_stay_text():
    found = align_variants(replace(melody, title="<b>\x01&") for melody in THREE)
    assert "<b> &" in "".join(ElementTree.fromstring(alignment_text(found, "svg")).itertext())
    assert "<b>" not in alignment_text(found, "html")


def test_too_few_and_too_long_are_refused(tmp_path):
    assert "from 2 to" in run(write_midi(tmp_path, THREE[:1])).stderr
    with pytest.raises(sms.InputError, match="too long"):
        align_variants([*THREE, sms.Melody.from_pitches([60] * 2001)])


def test_relatives_are_neighbours_in_the_tree():
    melodies = kin([3, 3])
    folders = [leaf.id[2] for leaf in tree_of(melodies[::2] + melodies[1::2]).leaves]
    assert "".join(folders) in ("000111", "111000")
