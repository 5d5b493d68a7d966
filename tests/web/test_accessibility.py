"""Every page of the site passes axe-core's checks for WCAG 2.1 AA, and fits its window."""

from urllib.parse import urlencode

import pytest

from mirex_sms.web.app import create_app
from tests.web.tunebook import TWINKLE

axe = pytest.importorskip(
    "axe_playwright_python.sync_playwright", reason="this test needs axe-core"
)

RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}
WITHOUT_GLYPHS = {"exclude": [".staff > svg"]}  # each staff is one image, of very many elements
# A page takes from these what it knows.
FIELDS = {
    "id": "book.abc#1",
    "tune": "book.abc#1",
    "with": "book.abc#2",
    "from": 3,
    "to": 14,
    "k": 3,
    "fold": "true",
    "family": 1,
    "grader": "a grader",
}
VIEWS = {
    "desktop": {"viewport": {"width": 1200, "height": 900}},
    "dark phone": {"viewport": {"width": 320, "height": 667}, "color_scheme": "dark"},
}


def paths_of_pages(app):
    """From the routes, so that no page can be added without being checked."""
    rules = (rule for rule in app.url_map.iter_rules() if "GET" in rule.methods)
    return {rule.rule for rule in rules if not rule.rule.startswith(("/api/", "/static/"))}


def faults(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    violations = axe.Axe().run(page, WITHOUT_GLYPHS, RULES).response["violations"]
    found = [f"{v['id']}: {v['nodes'][0]['html'][:150]}" for v in violations]
    if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
        found.append("is wider than its window")
    return [f"{page.url[:200]}: {fault}" for fault in found]


@pytest.mark.parametrize("view", VIEWS)
def test_every_page_is_accessible(browser, site, home, pool, monkeypatch, view):
    monkeypatch.setattr(site, "pool", pool)
    site.edition.map.wait()
    site.edition.families.wait()
    found = []
    with browser.new_page(base_url=home, **VIEWS[view]) as page:
        for path in sorted(paths_of_pages(create_app(site))):
            filled = f"{path}?{urlencode(FIELDS)}"
            answer = page.request.get(filled)
            assert answer.ok, f"FIELDS lacks what {path} needs"
            if "text/html" in answer.headers["content-type"]:
                for address in (filled, path) if view == "desktop" else (filled,):
                    page.goto(address)
                    found += faults(page)
    assert not found, "\n".join(found)


def test_every_way_to_enter_a_query_is_accessible(page, home):
    page.goto(f"{home}/search?notes=c+d+e&file=a.mid&warning=doubtful&measure=fldc&k=1")
    found = []
    for way in page.locator("[name=way]").all():
        way.check()
        found += faults(page)
    assert not found, "\n".join(found)


def test_what_only_some_results_show_is_accessible(page, home, hummed):
    page.set_viewport_size(VIEWS["dark phone"]["viewport"])
    found = []
    for address, part in {
        hummed: ".overlay",
        f"/search?notes={TWINKLE}&k=4": ".chance-line",
        "/search?notes=c+d+x": "#problem:not(:empty)",
        "/compare?tune=r&with=frere": ".tunes",
    }.items():
        page.goto(home + address)
        assert page.locator(part).count()
        found += faults(page)
    assert not found, "\n".join(found)
