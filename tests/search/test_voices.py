"""A piece is one hit, scored by its best voice."""

from dataclasses import replace

import numpy as np
import pytest

import mirex_sms as sms
from mirex_sms.measures import all_measures
from mirex_sms.search.writers import records
from tests.formats.samples import midi, track

ALTO = "E2 F G|A G F E|D E F D|G,2 B, D|"
TRIO = f"""X:1
T:Trio
M:4/4
L:1/4
K:C
V:1 name="Soprano"
c'4|g4|g a b c'|d' c' b a|g a g f|e f g2|
V:2 name="Alto"
z4|z4|{ALTO}
V:3 clef=bass
C,4|E,2 G,2|C,4|F,2 A,2|B,,4|G,,4|
"""
QUERY = sms.parse_abc(f"[L:1/4] {ALTO}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    (folder / "trio.abc").write_text(TRIO)
    (folder / "other.abc").write_text(TRIO.replace(ALTO, "C D C E|F2 A2|G F E2|C4|"))
    (folder / "solo.abc").write_text("X:1\nM:4/4\nL:1/4\nK:C\nE2 F G|A G E E|D C F D|C4|")
    return folder


@pytest.mark.parametrize("measure", sorted(all_measures().keys() - {"align", "consensus"}))
def test_a_piece_scores_what_its_best_voice_does(folder, measure):
    voices = sms.Collection.open(folder, "all").search(QUERY, measure, None)
    tunes = sms.Collection.open(folder)
    hits = tunes.search(QUERY, measure, None)
    assert sorted(hit.id for hit in hits) == ["other.abc", "solo.abc", "trio.abc"]
    for hit in hits:
        assert hit.score == max(v.score for v in voices if v.id.startswith(hit.id))
        assert hit.score == sms.compare(QUERY, sms.read(folder / hit.id)[0], measure).score
    assert tunes.search(QUERY, measure, 2) == hits[:2]


@pytest.mark.parametrize("measure", ["consensus", "align", "edit"])
@pytest.mark.parametrize("shortlist", [0, 1])
def test_a_hit_names_its_voice_and_bars(folder, measure, shortlist):
    hits = sms.Collection.open(folder).search(QUERY, measure, 1, shortlist=shortlist)
    (record,) = records(hits)
    wanted = {"id": "trio.abc", "voice": "Alto", "first_bar": 3, "last_bar": 6, "last_note": 14}
    assert wanted.items() <= record.items()
    assert np.array_equal(hits[0].melody.pitch, QUERY.pitch) and hits[0].melody.title == "Trio"


@pytest.mark.parametrize("name", ["29.", "------", "MusicXML Part", "(Untitled)"])
def test_what_is_no_name_gives_way_to_the_place(tmp_path, name):
    (tmp_path / "trio.abc").write_text(TRIO.replace("Alto", name))
    assert sms.read(tmp_path / "trio.abc")[0].polyphony.names == ("Soprano", "V:2", "V:3")


def test_a_title_does_not_name_the_channels_of_its_track(tmp_path):
    notes = [(72, 0, 1, 0), (48, 0, 2, 1), (74, 1, 1, 0)]
    (tmp_path / "song.mid").write_bytes(midi(track(notes, name="Greensleeves"), format=0))
    (song,) = sms.read(tmp_path / "song.mid")
    assert song.title == "Greensleeves"
    assert song.polyphony.names == ("track 1, channel 1", "track 1, channel 2")


def test_the_melody_alone_is_searched_when_it_is_asked_for(folder):
    assert sms.Collection.open(folder, "melody").search(QUERY, k=1)[0].id == "solo.abc"


def test_a_pack_keeps_the_voices(folder, tmp_path):
    tunes = sms.Collection.open(folder)
    sms.write_collection(tmp_path / "all.sms", tunes)
    packed = sms.Collection.open(tmp_path / "all.sms")
    assert list(records(packed.search(QUERY))) == list(records(tunes.search(QUERY)))
    assert packed["trio.abc"].polyphony.names == ("Soprano", "Alto", "V:3")
    assert sms.Collection.open(tmp_path / "all.sms", "melody")["trio.abc"].polyphony is None


def test_an_altered_copy_is_no_longer_the_piece(folder):
    (piece,) = sms.read(folder / "trio.abc")
    assert replace(piece, id="renamed").polyphony
    assert replace(piece, pitch=piece.pitch + 2).polyphony is None
    assert piece.excerpt(0, 4).polyphony is None
