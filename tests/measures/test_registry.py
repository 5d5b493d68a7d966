import os
import re
import subprocess
import sys

import pytest

import mirex_sms as sms
from mirex_sms.measures import get_measure
from mirex_sms.web.searching import Unindexed
from tests.conftest import ROOT

PAGE = (ROOT / "docs" / "own-measure.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python[^\n]*\n(.*?)```", PAGE, re.S)


def test_a_measure_is_named_as_people_type_it():
    measure = get_measure(" FLDC: m = 8, normalize=False, k=2,")
    assert str(measure) == "fldc:m=8,normalize=false"
    assert get_measure(str(measure)) == measure


def test_the_class_in_the_docs_takes_its_parameter():
    exec(EXAMPLES[-1], {"__name__": __name__, "sms": sms})
    short, long = sms.parse_notes("c d"), sms.parse_notes("c d e f")
    assert sms.compare(short, long, "length:power=2").score == 0.25


def test_an_entry_point_works_in_the_command(tmp_path):
    (tmp_path / "my_measures.py").write_text(EXAMPLES[0])
    info = tmp_path / "my_measures-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: my-measures\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[mirex_sms.measures]\nsteps = my_measures:shared_steps\n"
    )
    call = [sys.executable, "-m", "mirex_sms", "search", "collections/demo", "queries/twinkle.mid"]
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([*call, "-m", "steps"], cwd=ROOT, env=env, capture_output=True, text=True)
    assert "1.0000" in done.stdout


def test_a_built_in_name_is_not_taken_over():
    with pytest.raises(sms.InputError, match="taken"):
        sms.register(lambda a, b: 0, "fldc")


def test_a_score_that_is_not_a_number_is_refused():
    sms.register(lambda a, b: float("nan"), "broken")
    with pytest.raises(sms.InputError, match="not a finite number"):
        sms.compare(sms.parse_notes("c d"), sms.parse_notes("c d"), "broken")


def test_a_measure_of_your_own_gets_the_same_melody_from_search_and_compare(tmp_path):
    (tmp_path / "a.abc").write_text("X:1\nT:Jig\nR:jig\nM:6/8\nK:F\nFGA Bcd|")
    (tmp_path / "metadata.csv").write_text("id,singer\na.abc,Anon\n")
    seen = []

    @sms.register
    def spy(query, melody):
        seen.append((melody.id, melody.title, melody.key, melody.metre, melody.metadata))
        return 1

    tunes, query = sms.Collection.open(tmp_path), sms.parse_notes("c d e")
    tunes.search(query, "spy")
    sms.compare(query, tunes["a.abc"], "spy")
    Unindexed(get_measure("spy")).scan_spans(query, tunes.spans())
    fields = {"rhythm": "jig", "key": "F major", "metre": "6/8", "singer": "Anon"}
    assert seen == [("a.abc", "Jig", (-1, "major"), (6, 8), fields)] * 3
