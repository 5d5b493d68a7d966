import csv
import io
import json
import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from click.testing import CliRunner

import mirex_sms as sms
from mirex_sms.analysis.families import find_families
from mirex_sms.analysis.families.corrections import Corrections, record
from mirex_sms.cli import cli
from tests.kin import collection, kin
from tests.tunes import write_midi

MELODIES = kin([4, 3, 2, 1])
MELODIES.append(replace(MELODIES[0], id="000/copy.mid"))


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    return collection(tmp_path_factory.mktemp("tunes"), MELODIES)


def corrected(tunes, path, *rows):
    path.write_text("\n".join(["a,b,relation", *rows]))
    return find_families(tunes, corrections=path)


@pytest.mark.parametrize("seed", range(25))
def test_corrections_that_agree_with_each_other_are_always_obeyed(tunes, tmp_path, seed):
    rng = np.random.default_rng(seed)
    truth = dict(zip(tunes.ids, rng.integers(3, size=len(tunes)), strict=True))
    pairs = rng.permutation(list(combinations(tunes.ids, 2)))[: 1 + seed]
    rows = [f"{a},{b},{'same' if truth[a] == truth[b] else 'different'}" for a, b in pairs]
    families = corrected(tunes, tmp_path / "c.csv", *rows)
    assert all((families.of(a) == families.of(b)) == (truth[a] == truth[b]) for a, b in pairs)
    for row in families.rows():
        assert (row.closest is None) == (families.sizes[row.family] == 1)
        assert row.closest is None or families.of(row.closest) == row.family


def test_other_families_stay_as_they_are(tunes, tmp_path):
    families = corrected(
        tunes, tmp_path / "c.csv", "001/000,003/000,Same.", "000/000,copy,different"
    )
    assert families.members(families.of("003/000.mid")) == [*tunes.ids[5:8], "003/000.mid"]
    assert families.sizes.tolist() == [0, 4, 4, 2, 1]
    assert families.rows()[-1].closest == "001/000.mid"


def test_a_contradiction_is_named(tunes, tmp_path):
    rows = "000/000,001/000,same", "002/000,002/001,same", "001/000,003/000,same"
    with pytest.raises(sms.InputError, match=r"line 5: a contradiction.*line 4 .*line 2 ") as error:
        corrected(tunes, tmp_path / "c.csv", *rows, "003/000,000/000,different")
    assert "line 3" not in str(error.value)


def test_a_tune_that_has_gone_is_reported_and_what_follows_from_it_holds(tunes, tmp_path, caplog):
    rows = "gone.mid,002/000,same", "003/000,gone.mid,same", "gone.mid,002/001,different"
    families = corrected(tunes, tmp_path / "c.csv", *rows)
    assert families.members(families.of("003/000.mid")) == ["002/000.mid", "003/000.mid"]
    assert caplog.text.count("gone.mid is not in the collection") == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,relation\n000/000,001/000,maybe", "line 2: the relation must be"),
        ("a,b,relation\n000/000,,same", "line 2: needs a melody"),
        ("a,b,relation\n000.mid,003/000,same", "could be 000/000.mid or 001/000.mid"),
        ("id,family\n000/000,1", "no header row"),
        ("Tune,Other,Verdict\n000/000,001/000,same", "no header row"),
    ],
)
def test_a_bad_table_is_refused(tunes, tmp_path, text, cause):
    (tmp_path / "c.csv").write_text(text)
    with pytest.raises(sms.InputError, match=cause):
        find_families(tunes, corrections=tmp_path / "c.csv")


def decide(path, *decision, check=lambda table: None):
    record(path, decision, str, check)
    return [row[1:] for row in Corrections.read(path).rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_decision_leaves_the_rest_of_the_file_as_it_was(tmp_path, encoding):
    path = tmp_path / "c.csv"
    before = '# vérifié, en été, déjà\r\nNote;Relation;B;A\r\n"two\r\nlines; é";Same;y.mid;x.mid'
    path.write_bytes(before.encode(encoding))
    rows = decide(path, "=é.mid", "z;1.mid", "different")
    assert rows == [("x.mid", "y.mid", "same"), ("=é.mid", "z;1.mid", "different")]
    after = before + '\r\n;different;"z;1.mid";\'=é.mid\r\n'
    assert path.read_bytes() == after.encode(encoding)
    decide(path, "y.mid", "x.mid", "different")
    assert path.read_bytes() == after.replace("Same", "different").encode(encoding)


@pytest.mark.parametrize("start", [None, "", "# mine\n", "a\tb\trelation", "p.mid,q.mid,same\n"])
def test_a_decision_can_start_a_table_and_be_taken_back(tmp_path, start):
    path = tmp_path / "c.csv"
    if start is not None:
        path.write_text(start)
    assert decide(path, "#x.mid", "y.mid", "same")[-1] == ("#x.mid", "y.mid", "same")
    assert decide(path, "#x.mid", "y.mid", "same")[-1] == ("#x.mid", "y.mid", "same")
    assert not any("y.mid" in row and row[2] for row in decide(path, "#x.mid", "y.mid", ""))
    assert path.read_text().startswith(start or "a,b,relation\n")


def test_an_edit_made_meanwhile_is_kept(tmp_path):
    path, edits = tmp_path / "c.csv", ["a,b,relation\np.mid,q.mid,same\n"]
    rows = decide(
        path, "x.mid", "y.mid", "same", check=lambda _: edits and path.write_text(edits.pop())
    )
    assert rows == [("p.mid", "q.mid", "same"), ("x.mid", "y.mid", "same")]


def test_an_id_that_the_encoding_lacks_is_refused(tmp_path):
    (path := tmp_path / "c.csv").write_bytes(
        data := "a,b,relation\nété.mid,q,same\n".encode("cp1252")
    )
    with pytest.raises(sms.InputError, match="save it as UTF-8"):
        decide(path, "茉莉花.mid", "q", "same")
    assert path.read_bytes() == data


def run(*arguments):
    return CliRunner().invoke(cli, ["families", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def books(tmp_path, monkeypatch):
    """Two families span the books, and one is in the first alone."""
    melodies = [replace(melody, id=melody.id.replace("/", "-")) for melody in kin([3, 2, 2, 1])]
    write_midi(tmp_path / "all/north", [melodies[n] for n in (0, 1, 3, 5, 6)])
    write_midi(tmp_path / "all/south", [melodies[n] for n in (2, 4, 7)])
    monkeypatch.chdir(tmp_path)
    return "all/south", "all/north"


def test_several_collections_are_grouped_as_if_in_one_folder(books):
    assert run(*books, "--format", "csv").stdout == run("all", "--format", "csv").stdout
    for given in (books, ["all"]):
        rows = json.loads(run(*given, "--where", "folder=South", "--format", "json").stdout)
        assert [row["id"][:9] for row in rows] == ["south/000", "south/001", "south/003"]
        assert (
            len(json.loads(run(*given, "--where", "file=001-000.mid", "--format", "json").stdout))
            == 1
        )
    assert json.loads(run(*books, "--where", "folder=west", "--format", "json").stdout) == []
    assert "given twice" in run("all", "./all/").stderr
    assert "is part of" in run("all", "all/north").stderr


def test_a_concordance_has_a_column_for_each_source(books, tmp_path):
    header, *rows = csv.reader(io.StringIO(run(*books, "--concordance", "--format", "csv").stdout))
    assert header == ["family", "name", "strength", "south", "north"]
    assert [row[3:] for row in rows] == [
        ["south/000-002.mid", "north/000-000.mid; north/000-001.mid"],
        ["south/001-001.mid", "north/001-000.mid"],
    ]
    assert [line.split()[-1] for line in run(*books, "--concordance").stdout.splitlines()] == [
        "north",
        "000-000.mid",
        "000-001.mid",
        "001-000.mid",
    ]
    (tmp_path / "c.csv").write_text(f"a,b,relation\n{tmp_path}/all/north/002-000.mid,003-000,same")
    found = run(*books, "--concordance", "--corrections", "c.csv", "--format", "json")
    assert [len(row["sources"]["north"]) for row in json.loads(found.stdout)] == [2, 2, 1]


def test_the_html_needs_no_other_file_and_starts_with_the_weakest(books, tmp_path):
    assert run(*books, "-o", "out.html").exit_code == 0
    page = (tmp_path / "out.html").read_text()
    assert page.count("<section") == 3 and "http" not in page and "<script" not in page
    rows = json.loads(run(*books, "--format", "json").stdout)
    largest = sorted((row["strength"], row["id"]) for row in rows if row["family"] == 1)
    places = [page.index(f'scope="row">{id}') for _, id in largest]
    assert places == sorted(places)


def test_the_html_draws_every_note_without_an_element_for_each(books, tmp_path):
    run(*books, "-o", "out.html")
    page = (tmp_path / "out.html").read_text()
    rows = re.findall(r'scope="row">([\w/.-]+).*?<svg(.*?)</svg>', page, re.DOTALL)
    assert len(rows) == 7
    for id, staff in rows:
        stamps = re.findall(r'points="0,0 ([^"]*) 0,0"[^>]*url\(#(m[eca]\w+)\)', staff)
        assert sum(len(points.split()) for points, _ in stamps) == len(sms.read(f"all/{id}")[0])
        assert all(f'<marker id="{marker}"' in page for _, marker in stamps)
        assert "<use" not in staff
