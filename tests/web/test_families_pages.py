import html
import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import mirex_sms as sms
from mirex_sms.web.app import create_app
from mirex_sms.web.links import Links
from mirex_sms.web.site import Site
from tests.kin import kin, tune
from tests.variants import in_turn

HEADER = "a;b;relation;note\r\n"


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """A family of three, and a pair that has no more than one passage in common."""
    rng = np.random.default_rng(0)
    shared = tune(rng, 20)
    pair = [in_turn(shared, tune(rng, 40), id=id) for id in ("x<b>", "y")]
    path = tmp_path_factory.mktemp("families") / "tunes.sms"
    sms.write_collection(path, [*kin([3, 1]), *(replace(m, title=f"<i>{m.id}") for m in pair)])
    return path


@pytest.fixture(scope="module")
def reviewing(packed):
    with closing(Site(sms.Collection.open(packed), corrections=packed.with_name("c.csv"))) as site:
        site.edition.families.wait()
        yield site


@pytest.fixture
def table(reviewing):
    reviewing.review.path.write_bytes(HEADER.encode())
    return reviewing.review.path


def decide(client, a="x<b>", b="y", relation="different", **options):
    return client.post("/api/corrections", json={"a": a, "b": b, "relation": relation}, **options)


def test_a_decision_is_in_the_file_and_obeyed_on_every_page(reviewing, table):
    client = create_app(reviewing).test_client()
    before = client.get("/families").text
    assert "1 doubtful link" in before and "<i>" not in before and "x<b>" not in before
    family = client.get("/family?id=y").text
    assert "a family of 2" in family
    review = html.unescape(re.findall(r'href="([^"]*)" aria-label="Review', family)[0])
    assert client.get(review).text.count("In the family") == 2
    assert decide(client).status_code == 200
    assert table.read_bytes() == f"{HEADER}x<b>;y;different;\r\n".encode()
    assert "0 doubtful links" in client.get("/families").text
    assert "a family of 1" in client.get("/family?id=y").text


def test_the_page_follows_edits_and_says_saved_only_of_what_the_file_has(reviewing, table):
    client, after = create_app(reviewing).test_client(), "/families?last_a=y&last_b=001/000.mid"
    assert "Saved" not in client.get(after).text
    table.write_text("a,b,relation\ny,001/000,same\ngone,y,same\n")
    page = client.get(after).text
    assert "Saved" in page and "gone is not in the collection" in page
    assert str(table.parent) not in page
    table.write_text("a,b,relation\ny,001/000,perhaps\n")
    assert "c.csv, line 2" in client.get("/families").text
    assert "a family of 3" in client.get("/family?id=y").text
    assert decide(client).status_code == 400


def test_undo_brings_back_the_decision_that_was_replaced(reviewing, table):
    client = create_app(reviewing).test_client()
    decide(client, "y", "001/000.mid", "same")
    assert 'data-was="same"' in client.get("/families?a=y&b=001/000.mid").text
    decide(client, "y", "001/000.mid", "different")
    after = client.get("/families?last_a=y&last_b=001/000.mid&was=same").text
    assert 'data-relation="same" data-key="U"' in after


def test_a_contradiction_or_a_stranger_is_not_saved(reviewing, table):
    client = create_app(reviewing).test_client()
    table.write_text(text := "a,b,relation\nx<b>,001/000,same\ny,001/000,same\n")
    assert re.match("Not saved: c.csv, line 4: a contradiction", decide(client).json["error"])
    refused = decide(client, a="z"), decide(client, a="y"), decide(client, relation=["same"])
    assert [answer.status_code for answer in refused] == [404, 400, 400]
    assert table.read_text() == text


def test_an_open_site_takes_decisions_only_with_the_link(reviewing, table):
    client = create_app(reviewing, any_address=True).test_client()
    assert "data-relation" not in client.get("/families").text
    assert decide(client).status_code == 403
    assert client.post("/families", json={"key": "guess"}).status_code == 403
    key = Links(table).make("owner", "").removeprefix("#key=")
    assert client.post("/families", json={"key": key}).status_code == 200
    assert decide(client).status_code == 200


def test_without_a_file_there_is_nothing_to_decide(client, site):
    site.edition.families.wait()
    page = client.get("/families")
    assert page.status_code == 200 and "to review" not in page.text
    assert decide(client).status_code == 404


def test_a_link_is_reviewed_by_keyboard_on_an_open_site(packed, serving, page, tmp_path):
    path = tmp_path / "new.csv"
    options = "--corrections", path, "--allowed-host", "tunes.example.org"
    with serving(*options, collection=packed) as (_, address):
        page.goto(Links(path).make("guest", f"{address}families"))
        page.wait_for_selector("[data-relation]:enabled", timeout=60_000)
        page.keyboard.press("b")
        page.wait_for_selector("#staves-B .sounding")
        page.keyboard.press("d")
        page.wait_for_selector("text=Saved:")
        assert path.read_text().endswith(",different\n")
        page.wait_for_selector("[data-relation]:enabled")
        page.keyboard.press("u")
        page.wait_for_selector("text=1 doubtful link")
        assert "different" not in path.read_text()
        page.click("table.families a")
        page.click("text=Consensus >> .. >> button")
        page.wait_for_selector(".aligned .sounding")
        assert page.locator(".tree li").count() == 3


def test_the_review_is_accessible_on_a_phone(packed, serving, page, tmp_path):
    from tests.web.test_accessibility import faults

    page.set_viewport_size({"width": 320, "height": 640})
    with serving("--corrections", tmp_path / "new.csv", collection=packed) as (_, address):
        page.goto(f"{address}families")
        page.wait_for_selector("[data-relation]:enabled", timeout=60_000)
        assert not faults(page)
        page.keyboard.press("s")
        page.wait_for_selector("text=Saved:")
        assert not faults(page)


def test_a_phone_shows_a_family_s_staves_and_links_in_full(reviewing, table, hosting, phone):
    with hosting(reviewing) as address:
        phone.goto(f"{address}/family?id=y")
        assert phone.locator(".aligned").bounding_box()["width"] > 300
        cut = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
        assert not phone.locator(".who p > *").evaluate_all(cut)
        assert phone.locator(".aligned").evaluate("staves => staves.scrollLeft") == 0
