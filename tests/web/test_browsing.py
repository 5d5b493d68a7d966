"""The list of tunes and the map."""

from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from mirex_sms.analysis.maps import Map
from mirex_sms.search import Collection
from mirex_sms.web.chart import HEIGHT, WIDTH, chart
from mirex_sms.web.site import Site
from tests.web.gestures import Fingers, button, expect, middle, search

TITLES = ["Steeple Chase\nT:Swallow's Tail, The", "Acacia -- Reel", "St. Patrick’s Day"]
RHYTHMS = ["reel", "jig", "Reel", "hornpipe", "reel", "jig", "REEL", "Jig", "hornpipe", "jig"]


@pytest.fixture(scope="module")
def dances(tmp_path_factory, hosting):
    """Sixty copies of one tune. Each has a rhythm, and few have any of eight other fields."""
    path = tmp_path_factory.mktemp("dances") / "book.abc"
    with path.open("w", encoding="utf-8") as book:
        for n in range(60):
            remarks = "".join(f"{letter}:remark {n}\n" for letter in "ABCDGHNO" * (n == 5))
            title = TITLES[n] if n < len(TITLES) else f"Dance {n}"
            book.write(f"X:{n + 1}\nT:{title}\n{remarks}R:{RHYTHMS[n % 10]}\nK:C\nCDEF GABc|\n\n")
    with closing(Site(Collection.open(path), threads=1)) as site, hosting(site) as address:
        site.edition.map.wait()
        yield address


def test_the_filters_are_the_fields_that_divide_the_collection(page, dances):
    page.goto(f"{dances}/browse")
    expect(page.locator("[name=where] option")).to_have_text(["Any", "hornpipe", "jig", "reel"])
    page.locator("[name=where]").select_option("rhythm=reel")
    search(page, "Find")
    expect(page.locator("h1")).to_contain_text("24 of 60")
    page.goto(f"{dances}/map")
    expect(page.locator(".legend li")).to_have_text(["reel", "jig", "hornpipe"])


def test_titles_are_found_as_people_type_them(page, dances):
    page.goto(f"{dances}/browse")
    for typed, title in {
        "Swallow's Tail": "Steeple Chase",
        "acacia, reel": "Acacia -- Reel",
        "st patricks day": "St. Patrick’s Day",
    }.items():
        page.get_by_label("Words").fill(typed)
        search(page, "Find")
        expect(page.locator(".catalogue h3")).to_have_text([title])
    page.goto(f"{dances}/compare?tune=swallows+tail&with=st.patrick's")
    expect(page.locator(".pair h3")).to_have_text(["Steeple Chase", "St. Patrick’s Day"])
    page.get_by_label("Another").fill("dance, 5")
    search(page, "Compare")
    page.get_by_role("link", name="Dance 25").click()
    expect(page.locator(".pair h3")).to_have_text(["Steeple Chase", "Dance 25"])


def test_a_page_past_the_end_is_the_last(page, dances):
    page.goto(f"{dances}/browse?page=9")
    expect(page.locator("[name=page]")).to_have_value("3")


def test_every_point_of_the_map_can_be_clicked(page, dances):
    page.goto(f"{dances}/map?id=book.abc%232")
    on_top = """circles => circles.filter(circle => {
        const {x, y, width, height} = circle.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === circle;
    }).length"""
    assert page.locator(".map a circle").evaluate_all(on_top) == 60
    page.mouse.click(*middle(page.locator(".sought circle")))
    expect(page.locator("h1")).to_have_text("Acacia -- Reel")


def test_the_map_zooms_about_the_ringed_tune_and_by_a_pinch(phone, dances):
    phone.goto(f"{dances}/map?id=book.abc%2360")
    width = lambda: phone.locator(".map").bounding_box()["width"]  # noqa: E731
    whole = width()
    for name in ("Zoom in", "Zoom in", "Zoom in", "Zoom out"):
        button(phone, name).tap()
    assert width() == pytest.approx(4 * whole)
    expect(phone.locator(".sought circle")).to_be_in_viewport()
    phone.locator(".frame").scroll_into_view_if_needed()
    fingers, (x, y) = Fingers(phone), middle(phone.locator(".frame"))
    fingers.press((x - 40, y), (x + 40, y))
    for reach in (60, 70, 80):
        fingers.move((x - reach, y), (x + reach, y))
    fingers.lift()
    phone.wait_for_function(f"() => document.querySelector('.map').clientWidth > {7.9 * whole}")


@pytest.mark.parametrize("count", [1, 2, 1500])
def test_points_are_moved_apart_but_not_far(count):
    points = np.random.default_rng(0).normal(size=(count, 2)).round(1)
    _, places, gap = chart(Map(np.arange(count), points))
    assert pdist(places).min(initial=gap) > 0.999 * gap
    assert ((places > 0) & (places < (WIDTH, HEIGHT))).all()
    for axis in range(2 * (count > 2)):
        assert np.corrcoef(points[:, axis], places[:, axis])[0, 1] > 0.97
