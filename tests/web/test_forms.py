"""Every control shows what the address says."""

import threading
import time

import pytest

from mirex_sms.web.edition import Later
from tests.web.conftest import BROWSER, FLAGS
from tests.web.gestures import button, expect, search
from tests.web.tunebook import TWINKLE

# A browser restores fields just after it shows the page.
NOTE_THE_CACHE = """
addEventListener("pageshow", ({ persisted }) => setTimeout(() => (window.cached = persisted)));
addEventListener("pagehide", () => delete window.cached);
"""


@pytest.fixture(scope="module", params=["loaded again", "from the cache"])
def returning(request, browser):
    """A page, and a way to go back that checks whether the back/forward cache was used."""
    cached = request.param == "from the cache"
    switches = {"ignore_default_args": ["--disable-back-forward-cache"] * cached}
    with browser.browser_type.launch(executable_path=BROWSER, args=FLAGS, **switches) as other:
        page = other.new_page()
        page.add_init_script(NOTE_THE_CACHE)
        session = page.context.new_cdp_session(page)

        def value(script):
            """Playwright loses track of a page that comes from the cache."""
            answer = session.send("Runtime.evaluate", {"expression": script, "returnByValue": True})
            return answer["result"].get("value")

        def back(script):
            here = value("location.href")
            value("history.back()")
            deadline = time.monotonic() + 30
            while not value(f"location.href != {here!r} && window.cached !== undefined"):
                assert time.monotonic() < deadline
                page.wait_for_timeout(20)
            assert value("window.cached") == cached
            return value(script)

        yield page, back


def sent(form):
    return f"String(new URLSearchParams(new FormData(document.querySelector('{form}'))))"


def test_back_leaves_no_hidden_filter(returning, home):
    page, back = returning
    page.goto(f"{home}/search?notes=c+d+e&measure=consensus")
    page.get_by_text("Measure and filters").click()
    page.get_by_label("Metre").select_option("metre=6/8")
    page.get_by_label("Openings only").check()
    page.get_by_role("radio", name="Contour").check()
    page.locator("[name=contour]").fill("*UUD")
    search(page)
    assert back(sent("#query")) == "notes=c+d+e&measure=consensus"


def test_back_brings_back_the_recording_of_the_address(returning, home, hummed):
    page, back = returning
    page.goto(home + hummed)
    first = page.locator("[name=heard]").input_value()
    page.locator("[name=heard]").evaluate("field => field.value = 'another'")
    search(page)
    assert back("document.querySelector('[name=heard]').value") == first


def test_back_restores_browse(returning, home):
    page, back = returning
    page.goto(f"{home}/browse?q=e&sort=title")
    page.get_by_label("Words").fill("twinkle")
    page.get_by_label("Origin", exact=False).last.select_option("origin=France")
    search(page, "Find")
    assert back(sent(".filters")) == "q=e&sort=title"


def test_back_finds_a_passage_marked_as_its_fields_and_the_address_say(returning, home):
    page, back = returning
    page.goto(f"{home}/tune?id=book.abc%231&from=1&to=4")
    page.locator("[name=to]").fill("12")
    search(page, "Search with it")
    address = "new URLSearchParams(location.search).get('to')"
    marked = "document.querySelectorAll('#tune .marked').length"
    assert back(f"[{address}, passage.elements.to.value, {marked}]") == ["12", "12", 12]


def test_a_filter_shows_while_its_control_is_folded_away(page, home):
    page.goto(f"{home}/search?notes=c+d+e&where=origin=FRANCE")
    expect(page.get_by_label("Origin")).to_have_value("origin=France")
    page.get_by_label("Metre").select_option("metre=4/4")
    page.get_by_text("Measure and filters").click()
    expect(page.get_by_label("Metre")).to_be_hidden()
    for words in ("origin: France", "metre: 4/4"):
        expect(page.locator(".more summary")).to_contain_text(words)


def test_the_same_search_again_is_answered(page, home):
    page.goto(home)
    page.get_by_role("radio", name="ABC").check()
    page.locator("[name=abc]").fill("K:G\nGABc d2B2|")
    for _ in range(3):
        search(page)
        expect(page.locator("[aria-busy]")).to_have_count(0)


def test_families_are_folded_once_they_are_known(page, home, site, monkeypatch):
    site.edition.families.wait()
    families, known = site.edition.families.get(), threading.Event()
    later = Later("families", lambda: known.wait() and families)
    later.get()
    monkeypatch.setattr(site.edition, "families", later)
    page.goto(f"{home}/search?notes={TWINKLE}&fold=true")
    expect(page.locator("#results")).to_contain_text("not known yet")
    known.set()
    expect(page.locator("#results")).to_contain_text("1 more in this family")
    expect(page.locator("#results")).not_to_contain_text("not known yet")


def test_show_more_goes_on_where_the_list_ended(page, home):
    page.goto(f"{home}/search?notes={TWINKLE}")
    page.get_by_role("link", name="Show more").click()
    expect(page.locator(".hits > li").nth(10)).to_be_in_viewport()
    expect(button(page, "Search")).not_to_be_in_viewport()
