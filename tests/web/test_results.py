"""Hits and comparisons say what they draw."""

import csv
from contextlib import closing
from urllib.parse import quote

import pytest

from mirex_sms.search import Collection
from mirex_sms.web.site import Site
from tests.web.gestures import expect, search
from tests.web.tunebook import TUNEBOOK, TWINKLE

ONE_WRONG = TWINKLE.replace("A4 A4", "A4 Bb4")
PLACES = {"search": "#hit-1 .note", "compare": ".pair li:last-child .note", "find": "#score .again"}
COLOUR = "note => getComputedStyle(note).color"


@pytest.fixture(scope="module")
def copies(tmp_path_factory, hosting):
    """The tunebook, and 45 more copies of its first tune."""
    folder = tmp_path_factory.mktemp("copies")
    (folder / "book.abc").write_text(TUNEBOOK, "utf-8")
    for number in range(45):
        (folder / f"a{number}.abc").write_text(TUNEBOOK.partition("X:2")[0])
    with closing(Site(Collection.open(folder), threads=1)) as site, hosting(site) as address:
        site.edition.families.wait()
        yield address


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8").splitlines()))


def test_a_wrong_note_does_not_look_like_a_right_one(page, home):
    for path, place in PLACES.items():
        page.goto(f"{home}/{path}?notes={ONE_WRONG}&k=1&with=book.abc%231&id=book.abc%231")
        right = page.locator(f"{place}.marked:not(.differs)")
        wrong = page.locator(f"{place}.differs")
        expect(right).to_have_count(10)
        expect(wrong).to_contain_class("n5")
        assert wrong.evaluate(COLOUR) != right.first.evaluate(COLOUR)


def test_an_occurrence_is_boxed_in_the_key_that_its_row_gives(page, home):
    page.goto(f"{home}/find?notes=E4+F4+G4+E4&diatonic=true&id=book.abc%233")  # as F G A F
    expect(page.locator("tr[aria-current]")).to_contain_text("up 1 semitone")
    expect(page.locator("#score .differs")).to_contain_class(["n1", "n2"])
    page.goto(f"{home}/find?notes=F%234+G4+A4+F%234&diatonic=true&id=book.abc%233")
    expect(page.locator("tr[aria-current]")).to_contain_text("down 1 semitone")
    expect(page.locator("#score .differs")).to_contain_class(["n1", "n2"])
    expect(page.locator(".occurrences th")).not_to_contain_text(["Voice"])


def test_the_occurrences_of_a_passage_open_in_its_own_tune(page, copies):
    for tune in ("book.abc#1", "book.abc#2"):
        page.goto(f"{copies}/find?tune={quote(tune)}&to=7")
        expect(page.locator(".pieces [aria-current]")).to_have_attribute("title", tune)


def test_a_hit_gives_the_interval_that_is_drawn(page, home):
    for first, words in (("F3", "up 7 semitones"), ("F4", "down 5"), ("C5", "1 octave down")):
        moved = {"F3": 53, "F4": 65, "C5": 72}[first]
        notes = "+".join(str(moved + step) for step in (0, 0, 7, 7, 9, 9, 7, 5, 5, 4, 4))
        page.goto(f"{home}/search?notes={notes}&where=title=Twinkle")
        expect(page.locator(".score")).to_contain_text(words)
    page.locator(".hits").get_by_role("link", name="Compare").click()
    expect(page.locator(".scores tr", has_text="the score of align")).to_contain_text("octave down")
    page.goto(f"{home}/search?notes=c+c+g+g+a+a+g&where=title=Twinkle")  # drawn with G3 and A3
    expect(page.locator(".score span")).to_have_text("same key")


def test_pages_say_how_sure_a_likeness_is(page, home, tunes):
    hits = tunes.search(tunes["book.abc#1"].excerpt(0, 14), k=4)
    assert [hit.by_chance for hit in hits] == [False, False, True, True]
    passage = "tune=book.abc%231&to=14"
    page.goto(f"{home}/search?{passage}&k=4")
    expect(page.locator("#results")).to_contain_text("1 melody contains the query exactly")
    expect(page.locator("#hit-1")).to_contain_text("Contains the query exactly")
    words = f"{hits[1].evidence.capitalize()} evidence"
    expect(page.locator("#hit-2")).to_contain_text(f"{words}, through Twinkle")
    expect(page.locator(".hits > li:has(.chance-line)")).to_have_id("hit-3")
    page.goto(f"{home}/measures?{passage}&measure=consensus")
    expect(page.locator(".ranking .chance-line + li")).to_have_attribute("data-id", hits[2].id)
    for number, words in ((1, "exactly"), (2, "evidence"), (4, "As close as chance")):
        page.goto(f"{home}/compare?{passage}&with=book.abc%23{number}")
        expect(page.locator("#evidence")).to_contain_text(words)


def test_compare_draws_whole_tunes_or_says_that_it_does_not(page, home):
    page.goto(f"{home}/compare?tune=book.abc%231&with=book.abc%232")
    expect(page.locator(".pair .n41")).to_have_count(2)
    expect(page.locator(".pair .hint")).to_have_count(0)
    page.goto(f"{home}/compare?notes={'+'.join(['c+d+e+d'] * 50)}&with=book.abc%232")
    expect(page.locator(".pair .hint")).to_contain_text("130 of its 200 notes")


def test_a_range_is_shown_and_stays_with_its_tune(page, home):
    page.goto(f"{home}/search?tune=book.abc%231&from=15&to=28&k=2")
    page.locator("#hit-2").get_by_role("link", name="Compare").click()
    expect(page.locator(".pair h3").first).to_contain_text("notes 15–28")
    expect(page.get_by_label("from note")).to_have_value("15")
    page.get_by_label("One tune").fill("frere")
    search(page, "Compare")
    expect(page.locator(".pair h3").first).to_have_text("Frère Jacques")
    expect(page.locator("#upper rect")).to_have_count(32)


@pytest.mark.parametrize("k", [3, 47])
def test_a_passage_s_own_tune_wins_a_tie_and_is_marked(page, copies, k):
    page.goto(f"{copies}/search?tune=book.abc%231&from=1&to=14&k={k}")
    expect(page.locator("#hit-1 .source")).to_contain_text("book.abc#1")
    expect(page.locator(".hits > li", has_text="The query is from this tune")).to_have_id("hit-1")
    ids = [row["id"] for row in downloaded(page)]
    assert (ids[0], len(set(ids)), len(ids)) == ("book.abc#1", k, k)


def test_folded_families_have_steady_counts_and_a_csv_like_the_page(page, copies):
    for k in (1, 2):
        page.goto(f"{copies}/search?notes={TWINKLE}&fold=true&k={k}")
        expect(page.locator("#hit-1 summary")).to_have_text("46 more in this family")
    rows = [(row["rank"], row["family"], row["more_in_family"]) for row in downloaded(page)]
    assert rows[0] == ("1", "1", "46")
    assert len(rows) == page.locator(".hits > li").count() == 2  # the first fills 47 places
    page.goto(f"{copies}/search?notes={TWINKLE}&fold=true&where=origin=England")
    expect(page.locator("#hit-1 summary")).to_have_text("45 more in this family")


def test_the_rest_of_a_large_family_is_a_link(page, copies):
    page.goto(f"{copies}/tune?id=book.abc%231")
    page.locator("#family").get_by_role("link", name="16 more").click()
    expect(page.locator("main")).to_contain_text("47")
