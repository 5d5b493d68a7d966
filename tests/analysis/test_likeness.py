import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from mirex_sms import Collection, InputError, Melody, write_collection
from mirex_sms.analysis.likeness import LONGEST, likeness
from mirex_sms.analysis.likeness_report import likeness_html
from mirex_sms.cli import cli
from mirex_sms.formats import midi_bytes
from mirex_sms.measures import get_measure
from tests import kin
from tests.measures.test_sung import PASSAGE, TUNE, TUNES
from tests.measures.test_sung_chords import arranged
from tests.variants import in_turn, moved

RNG = np.random.default_rng(0)
CLICHE = Melody.from_notes((90 - 3 * n, n, 1) for n in range(6))
MOTTO = kin.tune(RNG, 30)
A = in_turn(MOTTO, moved(kin.tune(RNG, 5), -30), CLICHE, id="a")
B = moved(in_turn(CLICHE, moved(kin.tune(RNG, 5), -20), MOTTO, id="b"), 3, 2)
OTHERS = [in_turn(kin.tune(RNG, 40), *[CLICHE][: n % 10 == 0], id=f"other {n}") for n in range(100)]


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    path = tmp_path_factory.mktemp("likeness") / "tunes.sms"
    write_collection(path, [A, B, replace(moved(A, 5), id="copy"), *OTHERS])
    return Collection.open(path)


def test_a_motto_is_rare_and_a_cliche_commonplace(tunes):
    found = likeness(A, B, tunes)
    assert (found.others, found.as_close) == (100, 0) and found.expect < 0.001
    motto, cliche = found.passages
    assert motto[:-1] == (30, 1, 12, True, 0, 0, "rare")
    assert cliche[:-1] == (6, 36, 1, True, 10, 10, "commonplace")
    assert "1,000 melodies to be sure" in found.summary
    assert "to be sure" not in found._replace(others=1000).summary


def test_a_tune_inside_chords_is_a_shared_passage_however_many_notes_they_have(tmp_path):
    for name, tune in ("piece", in_turn(TUNE, kin.tune(RNG, 900))), ("other", TUNES[0]):
        (tmp_path / f"{name}.mid").write_bytes(midi_bytes(arranged(tune, descant=True)))
    pieces = Collection.open(tmp_path)
    assert len(pieces["piece.mid"].line("merged")) > LONGEST
    found = likeness(PASSAGE, pieces["piece.mid"], pieces)
    assert found.others == 1
    assert [shared[:5] for shared in found.passages] == [(18, 1, 1, True, 0)]
    assert likeness_html(found, pieces, get_measure("align")).count("<svg") >= 4


def test_strangers_are_put_down_to_chance(tunes):
    found = likeness(OTHERS[1], OTHERS[2], tunes)
    assert found.as_close > 0 and "no more than chance" in found.summary


def test_a_melody_past_the_limit_is_refused(tunes):
    with pytest.raises(InputError, match="limit"):
        likeness(A, kin.tune(RNG, LONGEST + 1), tunes)


def test_the_command_gives_json_and_a_report_in_which_titles_stay_text(tunes, tmp_path):
    book = tmp_path / "two.abc"
    book.write_text("X:1\nT:<script>\nK:C\nCDEF GABc|cBAG|\n\nX:2\nK:D\nDEFG ABcd|A4|\n")
    call = ["compare", f"{book}#1", f"{book}#2", "--against", str(tunes.path), "--format"]
    record, page = (CliRunner().invoke(cli, [*call, kind]).stdout for kind in ("json", "html"))
    assert json.loads(record)["against"]["passages"][0]["notes"] == 8
    by_edit = CliRunner().invoke(cli, [*call, "json", "-m", "edit"]).stdout
    assert list(json.loads(by_edit)) == ["edit", "align", "against"]
    assert "&lt;script&gt;" in page and "<script" not in page
    assert page.count("<svg") == 4 and page.count(" same") >= 32
