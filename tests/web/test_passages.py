"""Choosing a passage on a tune's page."""

import pytest

from mirex_sms.web.pages import relatives, tune
from tests.web.gestures import button, expect

TWINKLE = "/tune?id=book.abc%231"


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr(tune, "PAGE_NOTES", 14)


def click(page, number):
    page.locator(f"#tune .n{number - 1} .notehead").click()


def test_a_passage_can_end_on_another_page(page, home, short_pages):
    page.goto(home + TWINKLE)
    click(page, 10)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#tune .n14")).to_be_visible()
    page.locator("[name=page]").fill("3")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    click(page, 31)
    expect(page.locator("#tune .marked")).to_have_count(3)
    page.reload()
    expect(page.locator("#tune .marked.n30")).to_be_visible()
    button(page, "Search with it").click()
    expect(page.locator("#hit-1")).to_contain_text("notes 10–31")


def test_a_bad_range_is_explained(page, home):
    page.goto(home + TWINKLE)
    problem = page.locator("#passage .problem")
    for first, last, words in (
        ("30", "10", "ends before"),
        ("2.5", "9", "whole"),
        ("1", "99", "42"),
    ):
        page.locator("[name=from]").fill(first)
        page.locator("[name=to]").fill(last)
        expect(problem).to_contain_text(words)
        expect(button(page, "Play it")).to_be_disabled()
        assert not page.locator("#passage").evaluate("form => form.checkValidity()")
    page.locator("[name=to]").fill("9")
    expect(problem).to_be_empty()
    expect(page.locator("#tune .marked")).to_have_count(9)


def test_a_stale_range_or_page_leads_to_the_tune(page, home, short_pages):
    for fields, words, marked in (
        ("from=50&to=60", "only 42 notes", 0),
        ("from=40&to=60", "only 42 notes", 3),
        ("from=30&to=10", "before it starts", 0),
    ):
        page.goto(f"{home}{TWINKLE}&{fields}")
        expect(page.locator("#tune .notice")).to_contain_text(words)
        expect(page.locator("#tune .marked")).to_have_count(marked)
    page.goto(f"{home}{TWINKLE}&line=3&from=1&to=4")
    expect(page.locator("main > .notice")).to_contain_text("has no voice 3")
    expect(page.locator("#tune .marked")).to_have_count(0)
    page.goto(f"{home}{TWINKLE}&page=9")
    expect(page.locator("[name=page]")).to_have_value("3")


def test_a_rule_lights_notes_that_are_on_the_screen(page, home):
    page.set_viewport_size({"width": 340, "height": 500})
    page.goto(home + TWINKLE)
    expect(page.locator("#tune .lines > svg").nth(2)).to_be_attached()
    rule = page.locator(".motifs button").last
    rule.evaluate("rule => rule.scrollIntoView({block: 'end'})")
    page.mouse.wheel(0, 40)
    rule.hover()
    expect(page.locator("#tune .recurs").first).to_be_in_viewport()


def test_a_long_tune_shows_before_its_relatives_which_are_looked_for_once(
    page, home, site, short_pages, monkeypatch
):
    searches, search = [], site.edition.searcher.search
    monkeypatch.setattr(relatives, "_AWAITED_NOTES", 20)
    monkeypatch.setattr(
        site.edition.searcher, "search", lambda *a, **k: searches.append(a) or search(*a, **k)
    )
    site.edition.relatives.cache_clear()
    assert 'class="note n0"' in page.request.get(home + TWINKLE).text()
    assert not searches
    page.goto(home + TWINKLE)
    expect(page.locator("#relatives h3").first).to_have_text("Ah! vous dirai-je")
    page.get_by_label("Speed").fill("0.5")
    with page.expect_event("load"):
        page.get_by_role("link", name="Next").click()
    expect(page.locator("#relatives h3").first).to_have_text("Ah! vous dirai-je")
    expect(page.get_by_label("Speed")).to_have_value("0.5")
    assert len(searches) == 1
