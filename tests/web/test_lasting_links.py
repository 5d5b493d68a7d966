"""A link follows its tune, or says what happened to it."""

from contextlib import closing

import pytest

from mirex_sms.index.packed import write_collection
from mirex_sms.melody import Melody
from mirex_sms.search import Collection
from mirex_sms.web.following import Checksum, follow, recaptioned
from mirex_sms.web.pages import relatives
from mirex_sms.web.site import Site
from tests.web.gestures import button, expect

AIR, JIG, REEL = "CDEF GABc|c8|", "GEC GEC|FAc d3|", "ceac dfaf|gece d4|"


def tune(title, notes, key="C"):
    return f"X:1\nT:{title}\nK:{key}\n{notes}\n\n"


BOOK = [tune("Air", AIR), tune("Jig", JIG), tune("Reel", REEL)]
FILES = {"book.abc": "".join(BOOK), "solo.abc": tune("Solo", "C2E2 G2c2|B2G2 C4|")}


@pytest.fixture(scope="module")
def changing(tmp_path_factory, hosting):
    folder = tmp_path_factory.mktemp("changing")
    (folder / "book.abc").write_text(FILES["book.abc"])
    with closing(Site(Collection.open(folder), threads=1)) as site, hosting(site) as address:

        def change(files):
            for path in folder.iterdir():
                path.unlink()
            for name, text in (FILES | files).items():
                if text:
                    (folder / name).write_text(text)
            site.refresh()

        yield address, change


@pytest.fixture
def reader(browser, changing):
    """A page that may be refused, with the collection as it first was."""
    address, change = changing
    change({})
    with browser.new_page(base_url=address) as page:
        yield page, change


def test_a_link_follows_its_tune_or_says_what_happened(reader):
    page, change = reader
    page.goto("/tune?id=book.abc%232")
    cited = page.url
    for files, title, words in [
        ({"book.abc": BOOK[1] + BOOK[2]}, "Jig", "now book.abc#1"),
        ({"book.abc": BOOK[0] + BOOK[2], "moved.abc": BOOK[1]}, "Jig", "now moved.abc"),
        ({"book.abc": BOOK[2] + BOOK[0] + tune("Slip", JIG)}, "Slip", "now book.abc#3"),
        ({"book.abc": tune("Jig", JIG + "C6|"), "old.abc": BOOK[1]}, "Jig", "have changed"),
        ({"book.abc": BOOK[0] + BOOK[2]}, "That did not work", "has been removed"),
        ({"book.abc": BOOK[0] + tune("Jig", JIG, "H")}, "That did not work", "unknown key K:H"),
    ]:
        change(files)
        page.goto(cited)
        expect(page.locator("h1")).to_have_text(title)
        expect(page.locator("main")).to_contain_text(words)
    assert page.url == cited


def test_a_search_and_a_comparison_follow_their_tunes(reader):
    page, change = reader
    page.goto("/compare?tune=book.abc%232&with=book.abc%233")
    change({"book.abc": BOOK[1] + BOOK[2]})
    page.reload()
    expect(page.locator(".pair h3")).to_have_text(["Jig", "Reel"])
    page.goto("/search?tune=book.abc%231&from=2&to=8")
    change({})
    button(page, "Search").click()
    expect(page.locator("main")).to_contain_text("now book.abc#2")
    expect(page.locator(".hits h3").first).to_have_text("Jig")


def test_a_link_with_only_an_id_outlasts_a_second_tune_in_its_file(reader):
    page, change = reader
    change({"solo.abc": FILES["solo.abc"] + BOOK[0]})
    page.goto("/tune?id=solo.abc")
    expect(page.locator("h1")).to_have_text("Solo")
    expect(page.locator("main")).to_contain_text("several tunes now")
    assert page.request.get("/api/melody?id=solo.abc").status == 404


def test_an_open_page_plays_the_notes_that_it_shows_or_none(reader):
    page, change = reader
    page.goto("/tune?id=book.abc%232")
    change({"book.abc": BOOK[1] + BOOK[2]})
    with page.expect_response("**/api/melody?*") as answer:
        button(page, "Play").click()
    assert answer.value.json()["title"] == "Jig"
    page.reload()
    change({"book.abc": tune("Jig", JIG.replace("d3", "d2")) + BOOK[2]})
    button(page, "Play").click()
    expect(page.locator("#trouble")).to_contain_text("Reload the page")
    expect(button(page, "Play")).to_have_attribute("aria-pressed", "false")


def test_a_part_that_can_no_longer_come_is_not_waited_for(reader, monkeypatch):
    page, change = reader
    monkeypatch.setattr(relatives, "_AWAITED_NOTES", 0)
    page.route("**/api/relatives?*", lambda route: (change({"book.abc": ""}), route.continue_()))
    page.goto("/tune?id=book.abc%232")
    expect(page.locator("#relatives")).to_contain_text("Reload the page")


def test_a_record_is_followed_by_its_number_when_its_caption_changes(tmp_path):
    ids = ["r.xml#4-1.1.1~Manz-Te-Deum", "r.xml#4-1.1.10~Manz-Amen", "r.xml#4-1.1.2"]
    write_collection(tmp_path / "r.sms", [Melody.from_pitches([60, 62], id) for id in ids])
    tunes = Collection.open(tmp_path / "r.sms")
    before = Melody.from_pitches([60, 61], "r.xml#4-1.1.1~Mans-Te-Deun", title="Te Deun")
    assert follow(tunes, before.id, Checksum.of(before)) == ids[0]
    assert recaptioned(tunes, "r.xml#4-1.1.2~Anon") == ids[2]
    assert recaptioned(tunes, "r.xml#4-1.1.3~Manz-Te-Deum") is None
