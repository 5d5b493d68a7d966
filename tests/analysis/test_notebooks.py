"""DataFrames, Jupyter and music21's streams."""

import sys
from dataclasses import replace

import pytest

import mirex_sms as sms
from mirex_sms import evaluation
from mirex_sms.analysis.alignment import align_variants
from mirex_sms.analysis.families import find_families
from mirex_sms.analysis.matrix import score_matrix
from mirex_sms.search.writers import COLUMNS, records
from tests.tunes import random_melodies


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    path = tmp_path_factory.mktemp("notebooks") / "tunes.sms"
    steps = sms.parse_notes("C4 D4 E4:2 G4 F4 E4 D4 C4:3 A4", "steps")
    sms.write_collection(path, [*random_melodies(24), replace(steps, title="<script>x</script>")])
    return sms.Collection.open(path)


@pytest.fixture
def music21():
    return pytest.importorskip("music21")


def test_frames(tunes):
    pytest.importorskip("pandas")
    query = tunes["steps"]
    hits = tunes.search(query, "align", 4)
    frame = sms.to_frame(hits)
    assert tuple(frame) == COLUMNS and frame["first_bar"].dtype == "Int64"
    assert frame["last_note"].tolist() == [record["last_note"] for record in records(hits)]
    assert sms.to_frame(hits[2:])["rank"].tolist() == [3, 4]
    assert len(sms.to_frame(tunes.search_many([query, query], "align", 3))) == 6
    assert sms.to_frame(tunes.find(query))[["id", "start"]].values.tolist() == [["steps", 0]]
    assert sms.to_frame([])["start"].empty
    families = find_families(tunes)
    assert sms.to_frame(families).set_index("id")["family"].to_dict() == families.as_dict()
    scores, other = sms.to_frame(score_matrix(tunes, "edit")), tunes.ids[0]
    assert scores.loc["steps", other] == pytest.approx(
        sms.compare(query, tunes[other], "edit").score
    )
    judgments = evaluation.Judgments.from_relevance({"q": {"b": 1}})
    result = evaluation.evaluate(evaluation.Run("mine", {"q": ["a", "b"]}), judgments, ["RR"])
    assert sms.to_frame(result).to_dict("records") == [{"run": "mine", "query": "q", "RR": 0.5}]
    assert sms.to_frame(query)["pitch"].tolist() == query.pitch.tolist()
    with pytest.raises(sms.InputError, match="not str"):
        sms.to_frame("hits.csv")


def test_without_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(sms.InputError, match="pip install"):
        sms.to_frame([])


def test_jupyter_shows_notation_and_titles_as_text(tunes):
    formatter = pytest.importorskip("IPython.core.formatters").HTMLFormatter()
    query = tunes["steps"]
    hits = tunes.search(query, "edit", None)
    for shown, drawings in ((query, 1), (hits[0], 1), (hits, 20), (hits[0].alignment, 1)):
        page = formatter(shown)
        assert page.count("<svg xmlns") == drawings
        assert "&lt;script&gt;" in page and "<script" not in page
    assert formatter(hits[0]).count(" marked") == len(query) + 1  # one is tied over a bar line


def test_a_stream_stands_for_a_melody(tunes, music21, tmp_path):
    stream = music21.stream.Stream()
    for pitch, _, length in tunes["steps"].notes:
        stream.append(music21.note.Note(pitch + 2, quarterLength=length))
    (melody,) = sms.read(stream)
    assert melody.notes == [(pitch + 2, *times) for pitch, *times in tunes["steps"].notes]
    assert melody.title == "" and len(stream) == 9 and not stream.hasMeasures()
    assert tunes.search(stream, "align") == tunes.search(melody, "align")
    assert tunes.find(stream.notes) == tunes.find(melody) != []
    assert sms.compare(stream, stream) == sms.compare(melody, melody)
    assert align_variants([stream, tunes["steps"]]).shifts.tolist() == [0, 2]
    assert sms.to_frame(stream).equals(sms.to_frame(melody))
    sms.write(stream, tmp_path / "steps.abc")
    assert sms.read(tmp_path / "steps.abc")[0].notes == melody.notes


def test_a_score_an_opus_and_what_is_no_melody(tunes, music21):
    chorale = music21.corpus.parse("bach/bwv66.6")
    voices = sms.read(chorale, "all")
    assert [voice.pitch.tolist() for voice in voices] == [
        [note.pitch.midi for note in part.stripTies().recurse().notes] for part in chorale.parts
    ]
    assert sms.read(chorale.parts[1].recurse().notes)[0].notes == voices[1].notes
    rows = align_variants(chorale.parts).melodies
    assert [row.notes for row in rows] == [voice.notes for voice in voices]
    opus = music21.converter.parse(
        "X:1\nL:1/4\nK:C\nCDEF|\n\nX:2\nL:1/4\nK:G\nGABF|\n", format="abc"
    )
    assert [tune.pitch[-1] for tune in sms.read(opus)] == [65, 66]
    assert len(list(tunes.search_many(opus, "edit"))) == 2
    for given, cause in (
        (opus, "2 melodies"),
        (music21.stream.Stream(), "no notes"),
        ("C D", "str"),
    ):
        with pytest.raises(sms.InputError, match=cause):
            tunes.search(given)
