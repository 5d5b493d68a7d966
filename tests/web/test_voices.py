"""Hits in other voices, and occurrences: the pages in Chromium, and the API."""

import json
from urllib.parse import urlencode

import pytest

from mirex_sms import Melody, parse_abc
from mirex_sms.formats import midi_bytes
from mirex_sms.web import limits
from tests.search.test_find import FUGUE, SUBJECT
from tests.web.tunebook import TWINKLE

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
expect = playwright.expect

ANSWER = "[L:1/4] G c d/c/B/A/|G B A2|"


@pytest.fixture(scope="module")
def address(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    (folder / "fugue.abc").write_text(FUGUE.replace('"Soprano"', '"<b>Descant"'))
    subject = parse_abc(f"[L:1/4] {SUBJECT}").notes
    notes = [(pitch + up, time, length) for pitch, time, length in subject for up in (-12, 4)]
    (folder / "piano.mid").write_bytes(midi_bytes(Melody.from_notes(notes)))
    chords = "".join(f"[{note}c'']" for note in "CEDCDEFGEC")
    (folder / "inner.abc").write_text(f"X:1\nM:4/4\nL:1/4\nK:C\n{chords}")
    (folder / "round.abc").write_text("X:1\nM:4/4\nL:1/4\nK:C\n|:C^F^CG|d4|zB_BA:|")
    with serving("--prefix", "/archive", collection=folder) as (_, address):
        yield address


def test_a_hit_leads_to_the_voice_that_matched(page, address):
    page.goto(f"{address}search?{urlencode({'abc': ANSWER})}")
    hit = page.locator("#hit-1")
    expect(hit.locator(".place")).to_have_text("<b>Descant, bars 3–4")
    expect(hit.locator(".marked")).to_have_count(9)
    hit.get_by_role("button", name="Match").click()
    expect(hit.locator(".marked.sounding")).to_be_visible()
    links = [hit.get_by_role("link", name=name) for name in ("ABC", "Compare")]
    download, compare = (link.evaluate("link => link.href") for link in links)
    assert list(parse_abc(page.request.get(download).text()).pitch[:2]) == [67, 72]

    hit.get_by_role("link", name="Fugue").click()
    expect(page.locator(".voices [aria-current]")).to_have_text("<b>Descant")
    expect(page.locator("#tune .marked")).to_have_count(9)
    page.get_by_role("button", name="Search with it").click()
    expect(page.locator("#hit-1 .place")).to_have_text("<b>Descant, bars 3–4")
    page.goto(compare)
    expect(page.locator("main")).to_contain_text("9 pairs, 9 alike")


def test_a_hit_among_chords_plays_and_marks_its_own_notes(page, address):
    page.goto(f"{address}search?{urlencode({'abc': '[L:1/4] c e d c d e f g e c'})}")
    hit = page.locator(".hits > li", has=page.get_by_role("heading", name="inner.abc"))
    expect(hit.locator(".note.marked")).to_have_count(10)
    hit.get_by_role("button", name="Match").click()
    expect(hit.locator(".marked.sounding")).to_be_visible()
    hit.get_by_role("link", name="inner.abc").click()
    expect(page.locator(".voices [aria-current]")).to_have_text("All notes")
    expect(page.locator("#tune .note.marked")).to_have_count(10)
    page.go_back()
    hit.get_by_role("link", name="Compare").click()
    expect(page.locator("main")).to_contain_text("10 pairs, 10 alike")


def test_occurrences_are_marked_and_played(page, address):
    page.goto(f"{address}search?{urlencode({'abc': f'[L:1/4] {SUBJECT}'})}&measure=consensus")
    page.get_by_role("button", name="Find every occurrence").click()
    expect(page.locator("#results h2")).to_have_text("6 occurrences in 2 pieces")
    rows = page.locator(".occurrences tbody tr")
    expect(rows.locator("td:nth-child(3)")).to_have_text(["Alto", "<b>Descant", "Alto", "Bass"])
    expect(page.locator("#score .note.marked")).to_have_count(36)
    rows.nth(2).get_by_role("button").click()
    expect(page.locator("#score .again.sounding")).to_be_visible()
    page.set_viewport_size({"width": 500, "height": 900})
    expect(page.locator("#score svg").first).not_to_have_attribute("width", "1049")
    expect(page.locator("#score .note.again")).to_have_count(9)

    page.get_by_label("Only the same intervals").check()
    page.get_by_role("button", name="Find every occurrence").click()
    expect(rows).to_have_count(2)
    page.locator(".pieces").get_by_role("link", name="piano").click()
    expect(page.locator("#score .note.marked")).to_have_count(18)


def test_occurrences_are_reached_from_a_hit_and_from_a_passage(page, address):
    page.goto(f"{address}tune?id=fugue.abc")
    page.locator(".voices").get_by_role("link", name="Bass").click()
    page.locator("#tune .n0").click()
    page.locator("#tune .n8").click()
    page.get_by_role("button", name="Find every occurrence").click()
    expect(page.locator(".occurrences tbody tr").nth(3)).to_contain_text("same key")
    page.get_by_role("link", name="Closest melodies").click()
    hit = page.locator(".hits > li", has_text="fugue.abc")
    hit.get_by_role("link", name="Occurrences").click()
    expect(page.locator("#results h2")).to_have_text("4 occurrences in 1 piece")


def test_bar_numbers_that_the_notation_does_not_bear_out_are_explained(page, address):
    for path in ("search", "find"):
        for id in ("piano.mid", "fugue.abc"):  # the first has no time signature
            fields = {"abc": f"[L:1/4] {SUBJECT}", "id": id, "where": f"file={id}"}
            page.goto(f"{address}{path}?{urlencode(fields)}")
            assert ("are estimated" in page.inner_text("#results")) == (id == "piano.mid")
        page.goto(f"{address}{path}?notes=B4+Bb4+A4+C4+F%234+C%234+G4&where=file=round.abc")
        expect(page.locator("#results")).to_contain_text("3 back to 1")


def test_the_api_lists_what_the_library_does(client, tunes, monkeypatch):
    def get(**fields):
        return client.get("/api/find", query_string={"notes": "C4 D4 E4", **fields})

    found = tunes.find(Melody.from_pitches([60, 62, 64]), diatonic=True)
    rows = json.loads(get(diatonic="true").text)
    assert [(row["id"], row["start"]) for row in rows] == [(one.id, one.start) for one in found]
    assert {row["id"] for row in get(id=rows[-1]["id"]).json} == {rows[-1]["id"]}
    assert get(format="csv").text.startswith("query,id,voice,start,end,first_bar,last_bar,score,")
    for fields in ({"exact": 1, "diatonic": 1}, {"format": "trec"}, {"notes": "C4"}):
        assert get(**fields).status_code == 400
    assert "X-Truncated" not in get().headers
    monkeypatch.setattr(limits, "HITS", 2)
    assert (len(get().json), get().headers["X-Truncated"]) == (2, "2")
    assert "The first 2 occurrences" in client.get("/find?notes=C4+D4").text
    monkeypatch.setattr(limits, "FINDING_SECONDS", 1e-9)
    assert "too many notes" in get().json["error"]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ("", 200),
        ("notes=C4+C7+C1", 200),
        ("notes=C4+C7+C1&id=book.abc%231", 200),
        ("contour=*UUD&at=5000", 200),
        (f"notes={TWINKLE}&at=0", 400),
        ("tune=book.abc%231&line=7", 200),
    ],
)
def test_odd_requests_get_a_page(client, fields, status):
    assert client.get(f"/find?{fields}").status_code == status
