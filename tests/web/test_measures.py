"""Setting a measure's parameters, and comparing measures."""

from dataclasses import dataclass

import pytest

from mirex_sms import InputError
from mirex_sms.measures import Measure, registry
from mirex_sms.measures.base import parameter
from mirex_sms.web import searching
from mirex_sms.web.pages import measures
from tests.web.gestures import button, expect, search
from tests.web.tunebook import TWINKLE


def test_a_measure_has_fields_with_defaults_and_limits(page, home):
    page.goto(f"{home}/search?notes={TWINKLE}&k=1")
    page.get_by_text("Measure and filters").click()
    page.locator("[name=measure]").select_option("fldc")
    length = page.get_by_label("length of a pattern")
    expect(page.locator(".settings:visible")).to_contain_text("Default 5; from 1 to 24")
    length.fill("25")
    page.get_by_text("Measure and filters").click()
    button(page, "Search").click()
    expect(length).to_be_focused()
    length.fill("4")
    search(page)
    assert "measure=fldc%3Am%3D4" in page.url
    expect(page.locator("#results h2")).to_contain_text("fldc (rep=pitch-rest, m=4, k=2, norm")
    expect(length).to_have_value("4")


def test_each_compared_measure_has_its_own_values(page, home):
    page.goto(f"{home}/measures?notes={TWINKLE}&measure=ngram:n=3&measure=ngram:n=5")
    page.get_by_label("length of a run").last.fill("6")
    search(page, "Compare")
    expect(page.locator(".columns h3 + .hint")).to_have_text(
        [f"rep=pitch-rest, n={n}" for n in "36"]
    )


def test_no_measure_can_be_given_a_file(client, monkeypatch, request):
    @dataclass(frozen=True)
    class Tabled(Measure):
        name = "tabled"
        table: str = parameter("", "a file", file=True)

    monkeypatch.setitem(registry._registered, "tabled", Tabled)
    searching._file_parameters.cache_clear()
    request.addfinalizer(searching._file_parameters.cache_clear)
    for spec in ("tabled:table=a", "align: Weights =a", "consensus:base=align:weights=a"):
        with pytest.raises(InputError, match="cannot name a file"):
            searching.allowed_measure(spec)
    assert "weights" not in client.get("/measures").text


def test_new_hits_are_plotted_and_a_slow_column_is_that_of_search(page, home, tunes, monkeypatch):
    monkeypatch.setattr(measures, "_RANKED", 10)
    monkeypatch.setattr(measures, "_SHORTLIST", 10)
    page.goto(f"{home}/measures?tune=book.abc%233&measure=consensus&measure=cfg-nid")
    ids = "items => items.map(item => item.dataset.id)"
    listed = page.locator(".ranking").last.locator("li")
    assert listed.evaluate_all(ids) == [h.id for h in tunes.search(tunes["book.abc#3"], "cfg-nid")]
    new = listed.filter(has_text="new").evaluate_all(ids)
    assert new
    assert set(new) <= set(page.locator(".scatter a").evaluate_all(ids))


def test_ties_get_no_arrows(page, home):
    page.goto(f"{home}/measures?tune=book.abc%233&measure=consensus&measure=ngram:n=24")
    zeros = page.locator(".ranking").last.locator("li", has_text="0.000")
    expect(zeros.locator(".move")).to_have_text([""] * 9)
