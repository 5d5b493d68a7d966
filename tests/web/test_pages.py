import io
import os
import re
from contextlib import closing
from functools import partial
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

from mirex_sms.formats import midi_bytes, parse_abc, read_bytes
from mirex_sms.formats.notation import Passage
from mirex_sms.index.packed import write_collection
from mirex_sms.melody import Key, Melody
from mirex_sms.search import Collection
from mirex_sms.web import edition, searching
from mirex_sms.web.app import create_app
from mirex_sms.web.pages import grade, layout
from mirex_sms.web.site import Site
from mirex_sms.web.worker import WorkerLost, Workers
from tests.tunes import random_melodies, write_midi
from tests.web.tunebook import MARKUP, TWINKLE

MARKED_UP = "book.abc%234"
PAGES = [
    f"/search?tune={MARKED_UP}&fold=true",
    f"/tune?id={MARKED_UP}",
    f"/measures?tune={MARKED_UP}",
    f"/compare?tune={MARKED_UP}&with={MARKED_UP}",
    f"/map?id={MARKED_UP}&colour=origin",
    "/browse",
]


def links(html):
    return {unescape(address) for address in re.findall(r' href="(/[^"]*)"', html)}


def odd_melodies():
    rng = np.random.default_rng(0)
    steps = np.arange(2500)
    return [
        Melody.from_notes([(60, 0, 1)], "one note"),
        Melody.from_notes([(0, 0, 1e-9), (127, 1e-9, 1e-9), (1, 2e-9, 1e-9)], "brief"),
        Melody.from_notes([(60, 0, 20_000), (62, 49_000, 900)], "endless"),
        Melody.from_notes([(pitch, 0, 1) for pitch in range(40, 90)], "chord"),
        Melody.from_notes([(60, 0, 1), (61, 1, 1)], "odd", key=Key(12), metre=(255, 3), pickup=9.9),
        Melody.from_pitches([60] * 30, "flat & <dull>#?"),
        Melody("long", rng.integers(50, 80, 2500), steps * 0.37, np.full(2500, 0.9)),
    ]


@pytest.fixture(scope="module")
def odd_site(tmp_path_factory):
    path = tmp_path_factory.mktemp("odd") / "odd.sms"
    write_collection(path, odd_melodies())
    with closing(Site(Collection.open(path), threads=1)) as site:
        yield site


@pytest.mark.parametrize("address", [*PAGES, "/search?notes=" + MARKUP, "/tune?id=" + MARKUP])
def test_text_stays_text(client, site, address):
    site.edition.map.wait()
    answer = client.get(address.replace("&", "%26") if MARKUP in address else address)
    assert "&lt;script&gt;" in answer.text or "&lt;/a&gt;" in answer.text
    assert not re.search("<script>|<img src=x|<style| style=", answer.text)
    assert "script-src 'self';" in answer.headers["Content-Security-Policy"]


def test_no_link_is_broken(client):
    found = set().union(*(links(client.get(address).text) for address in ["/", *PAGES]))
    assert len(found) > 50
    assert {a for a in found if client.get(a.partition("#")[0]).status_code != 200} == set()


@pytest.mark.parametrize("measure", ["consensus", "ngram:rep=pitch-class,n=9", "fldc:rep=interval"])
def test_a_hit_marks_the_notes_that_matched(client, measure):
    html = client.get(f"/search?tune=book.abc%233&from=9&to=20&k=1&measure={measure}").text
    assert ("same key" in html) == ("interval" not in measure)
    assert {int(n) for n in re.findall(r'"note n(\d+) marked"', html)} == set(range(8, 20))
    assert "notes 9–20" in html


def test_a_family_is_shown_and_can_be_folded(client, site):
    site.edition.families.wait()
    family = client.get("/tune?id=book.abc%231").text.partition('id="family"')[2]
    assert "vous dirai" in family
    assert "Jacques" not in family
    titles = re.compile(r"<h3><a [^>]*>(Twinkle|Ah! vous)")
    assert len(titles.findall(client.get(f"/search?notes={TWINKLE}").text)) == 2
    folded = client.get(f"/search?notes={TWINKLE}&fold=true").text
    assert len(titles.findall(folded)) == 1
    assert "1 more in this family" in folded


def test_an_upload_gets_an_address_with_the_same_hits(client, folder):
    def send(path):
        data = io.BytesIO((folder / "walk 3.mid").read_bytes())
        return client.post(path, data={"query": (data, "q.mid"), "measure": "ncd-lzfc"})

    cited = client.get("/api" + send("/search").location).json
    assert [{**hit, "query": "q.mid"} for hit in cited] == send("/api/search").json


def test_two_tunes_can_be_named_by_their_titles(client):
    answer = client.get("/compare?tune=twinkle&with=frere", follow_redirects=True)
    assert [answer.request.args[name] for name in ("tune", "with")] == ["book.abc#1", "book.abc#3"]
    assert "%232" in client.get("/compare?tune=ah+dirai&with=frere").location
    for typed, cause in (("r", "titles have"), ("zzz", "no tune has the title")):
        html = client.get(f"/compare?tune={typed}&with=frere").text
        assert cause in html
        assert f'name="tune" value="{typed}"' in html


def test_grading_is_blind(site, pool, monkeypatch):
    client = create_app(site).test_client()
    monkeypatch.setattr(site, "pool", pool)
    html = client.get("/grade?grader=a", follow_redirects=True).text
    assert 'class="note n0"' in html
    assert not re.search("book.abc|Twinkle|vous|Jacques|script&gt;", html)


@pytest.mark.parametrize("melody", odd_melodies(), ids=lambda melody: melody.id)
def test_odd_melodies_have_every_page(odd_site, melody):
    client = create_app(odd_site).test_client()
    html = client.get("/tune", query_string={"id": melody.id}).text
    assert 'class="note n0"' in html
    assert (
        client.get("/compare", query_string={"tune": melody.id, "with": "long"}).status_code == 200
    )
    for path in ("/search", "/measures", "/api/midi", "/api/abc", "/browse", "/map"):
        answer = client.get(path, query_string={"id": melody.id, "tune": melody.id})
        assert answer.status_code in (200, 400)


@pytest.mark.parametrize("format", ["abc", "musicxml", "mei", "midi"])
def test_a_tune_downloads_from_its_page_and_from_a_hit(client, tunes, format):
    address = f"/api/{format}?id=book.abc%232"
    assert address in client.get("/tune?id=book.abc%232").text
    assert address in client.get("/search?tune=book.abc%231").text
    answer = client.get(address)
    name = answer.headers["Content-Disposition"].partition("filename=")[2]
    assert read_bytes(answer.data, name)[0].notes == tunes["book.abc#2"].notes


def test_a_list_reads_only_so_many_large_scores_again(site, monkeypatch):
    melody = parse_abc("M:2/4\nL:1/4\nK:C\n|:[CE]G:|")
    monkeypatch.setattr("mirex_sms.web.limits.SMALL_SCORE_BYTES", 0)
    monkeypatch.setattr("mirex_sms.web.limits.LARGE_SCORES_BYTES", len(melody.origin.data))
    first, second = site.strips([Passage(melody)] * 2)
    assert 'class="note n0 n2"' in first
    assert 'class="note n2"' in second


def test_each_passage_becomes_one_well_formed_drawing(odd_site):
    passages = [Passage(melody, 0, 40, bars=24) for melody in odd_melodies()]
    for svg in odd_site.strips(passages):
        drawing = ElementTree.fromstring(svg)
        glyphs = {"#" + glyph.get("id") for glyph in drawing.find("{*}defs")}
        assert {use.get("href") for use in drawing.iterfind(".//{*}use")} == glyphs


def test_a_worker_that_crashes_or_hangs_is_replaced():
    with closing(Workers(1, seconds=0.5)) as workers:
        first = workers.call(os.getpid)
        for call in [(os._exit, 1), (sum, range(10**15))]:
            with pytest.raises(WorkerLost):
                workers.call(*call)
        with pytest.raises(ValueError, match="literal"):
            workers.call(int, "x")
        assert workers.call(os.getpid) not in (first, os.getpid())


def test_a_passage_that_crashes_the_engraver_spoils_no_other(site, tunes, monkeypatch):
    call = site.engravers.call

    def fragile(function, passages):
        crashes = any(passage.melody.id == "book.abc#2" for passage in passages)
        return call(os._exit, 1) if crashes else call(function, passages)

    monkeypatch.setattr(site.engravers, "call", fragile)
    drawn = site.strips([Passage(tunes[f"book.abc#{number}"]) for number in (1, 2, 3)])
    assert [svg is None for svg in drawn] == [False, True, False]


def test_a_changed_collection_is_served_once_it_is_ready(tmp_path, monkeypatch):
    first, second = random_melodies(2)
    (tmp_path / "a.mid").write_bytes(midi_bytes(first))
    with closing(Site(Collection.open(tmp_path), threads=1)) as site:
        client, meanwhile = create_app(site).test_client(), []
        assert not site.refresh()
        name = os.fsdecode(b"b\xe9.mid")  # not UTF-8
        (tmp_path / name).write_bytes(midi_bytes(second))
        (tmp_path / "a.mid").unlink()

        def prepare(*arguments):
            meanwhile.extend(client.get("/api/search?notes=c+d+e").json)

        monkeypatch.setattr(Collection, "prepare", prepare)
        assert site.refresh()
        assert {hit["id"] for hit in meanwhile} == {"a.mid"}
        assert [hit["id"] for hit in client.get("/api/search?notes=c+d+e").json] == [name]
        (address,) = (a for a in links(client.get("/browse").text) if a.startswith("/tune"))
        assert client.get(address).status_code == 200


def test_a_large_collection_does_without_families_and_full_scans(tunes, monkeypatch):
    monkeypatch.setattr(edition, "FAMILIES_UP_TO", 5)
    monkeypatch.setattr(searching, "INDEXED_UP_TO", 5)
    monkeypatch.setattr(searching, "_SHORTLIST", 12)
    with closing(Site(tunes, threads=1)) as site:
        client = create_app(site).test_client()
        assert "Families are not worked out" in client.get("/tune?id=book.abc%231").text
        answer = client.get("/api/search?tune=book.abc%231&measure=edit")
        assert (answer.headers["X-Shortlist"], answer.json[0]["id"]) == ("12", "book.abc#1")


def test_a_fault_in_the_metadata_is_logged_and_each_list_can_filter(tmp_path, caplog):
    write_midi(tmp_path, melodies := random_melodies(3))
    rows = "".join(f"{melody.id},{n % 2},{n % 2}\n" for n, melody in enumerate(melodies))
    (tmp_path / "metadata.csv").write_text(f"id,odd,1=yes\n{rows}lost.mid,1,1\n")
    facets = edition.Edition(Collection.open(tmp_path)).facets.get()
    assert "lost.mid" in caplog.text
    assert facets == {"odd": ["0", "1"]}


def test_a_tune_says_when_its_relatives_are_only_chance(client):
    assert "closer than chance" in client.get("/tune?id=book.abc%234").text
    assert "closer than chance" not in client.get("/tune?id=book.abc%231").text


def test_counts_of_one_are_singular_and_lists_leave_remarks_out(odd_site):
    html = create_app(odd_site).test_client().get("/tune?id=one+note").text
    assert "<span>1 note</span>" in html
    assert "7 melodies" in html
    metadata = {"notes": "159 948", "rhythm": "reel", "transcription": "by e-mail", "key": "D"}
    assert layout.brief(Melody.from_pitches([60], metadata=metadata)) == ["reel", "D"]


def test_a_control_is_there_only_where_it_counts(client):
    for path, offered in (("/search", True), ("/measures", True), ("/find", False)):
        assert ("Leave this tune out" in client.get(f"{path}?tune=book.abc%231").text) == offered
    html = client.get("/compare?notes=c+d+e&with=book.abc%231&with_line=melody").text
    assert 'name="with_line" value="melody" checked' in html


def test_a_grader_is_told_if_the_notation_stops_early(site, pool, monkeypatch):
    monkeypatch.setattr(site, "pool", pool)
    get = partial(create_app(site).test_client().get, "/grade?grader=a", follow_redirects=True)
    assert "The notation has" not in get().text
    monkeypatch.setattr(grade, "PAGE_NOTES", 20)
    assert "first 20 notes; Play has all 42" in get().text
