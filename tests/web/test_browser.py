"""The real pages of the real command, in Chromium."""

import pytest

from tests.web.gestures import FAKE_MIDI, expect
from tests.web.tunebook import TWINKLE


@pytest.fixture(scope="module")
def address(serving):
    """Under a prefix, so that any address that forgets it fails."""
    with serving("--prefix", "/archive") as (_, address):
        yield address


def test_play_a_query_open_a_hit_and_compare(page, address):
    page.add_init_script(FAKE_MIDI)
    page.goto(address)
    for name in ("C4", "C4", "G4", "G4"):
        page.get_by_role("button", name=name, exact=True).click()
    for key in ("h", "h", "j", "Backspace", "g"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Use a MIDI keyboard").click()
    expect(page.locator("#midi")).to_contain_text("a test keyboard")
    for pitch in (65, 65, 64, 64):
        page.evaluate("p => [90, 0].map(v => keyboard.onmidimessage({data: [144, p, v]}))", pitch)
    expect(page.get_by_label("Notes", exact=True)).to_have_value(TWINKLE)
    expect(page.locator(".preview .note")).to_have_count(11)
    page.get_by_role("button", name="Play the query").click()
    expect(page.locator(".preview .sounding")).to_be_visible()

    page.get_by_role("button", name="Search").click()
    page.wait_for_url(
        f"{address}search?notes={TWINKLE.replace(' ', '+')}&measure=consensus#results"
    )
    hit = page.locator(".hits > li", has=page.get_by_role("heading", name="Ah! vous"))
    expect(hit.locator(".marked")).to_have_count(11)
    expect(hit).to_contain_text("up 2 semitones")
    hit.get_by_role("button", name="Match").click()
    expect(hit.locator(".marked.sounding")).to_be_visible()
    hit.get_by_role("link", name="Ah! vous").click()
    expect(page.locator("h1")).to_have_text("Ah! vous dirai-je")
    expect(page.locator("#tune .marked")).to_have_count(11)
    expect(page.locator("#family")).to_contain_text("Twinkle")

    page.locator(".hits").get_by_role("link", name="Compare").first.click()
    expect(page.locator("#lower .same")).to_have_count(42)
    expect(page.locator(".scores")).to_contain_text("cfg-nid")
    page.get_by_role("link", name="Measures").click()
    expect(page.locator(".ranking")).to_have_count(4)
    page.locator(".ranking li").first.hover()
    expect(page.locator(".scatter .linked")).to_have_count(3)


def test_the_other_ways_to_enter_a_query(page, address, folder):
    page.goto(address)
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#problem")).to_contain_text("a few notes first")
    page.get_by_label("Notes", exact=True).fill("c d x")
    expect(page.locator("#problem")).to_contain_text("cannot read 'x'")
    page.get_by_role("radio", name="ABC").check()
    page.locator("[name=abc]").fill("[K:F] FGAF FGAF ABc2")
    expect(page.locator(".preview .note")).to_have_count(11)
    page.get_by_role("radio", name="Plaine & Easie").check()
    page.locator("[name=pae]").fill("$bB '4FGAF/i/")
    expect(page.locator(".preview .note")).to_have_count(8)
    page.get_by_role("radio", name="Contour").check()
    for step in ("Up", "Repeat", "Down"):
        page.get_by_role("button", name=step).click()
    expect(page.locator("[name=contour]")).to_have_value("*URD")
    page.get_by_role("radio", name="File").check()
    page.locator("[name=query]").set_input_files(folder / "walk 7.mid")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".hits h3").first).to_have_text("walk 7.mid")
    assert "search?" in page.url


@pytest.mark.parametrize("last", ["Clear", "E4"])
def test_enter_searches_after_playing(page, address, last):
    page.goto(address)
    for name in ("C4", "D4", last):
        page.get_by_role("button", name=name, exact=True).click()
    page.keyboard.type("asd\n" if last == "Clear" else "\n")
    page.wait_for_url("**/search?notes=C4+D4+E4&*")


def test_playing_in_time_gives_lengths(page, address):
    page.goto(address)
    page.get_by_label("Lengths").select_option("played")
    for key, time in zip("asdfg", (0, 510, 990, 1260, 2240), strict=True):
        page.evaluate("time => { performance.now = () => time }", time)
        page.keyboard.press(key)
    expect(page.locator("[name=notes]")).to_have_value("C4:1 D4:1 E4:0.5 F4:2 G4:1")


def test_a_rule_shows_and_plays_and_a_passage_searches(page, address):
    page.goto(f"{address}tune?id=book.abc%233")
    for number in (19, 8):
        page.locator(f"#tune .n{number} .notehead").click()
    expect(page.locator("#tune .marked")).to_have_count(12)
    rule = page.locator(".motifs button", has_text="C5 D5 C5 Bb4")
    rule.hover()
    expect(page.locator("#tune .recurs.n15")).to_be_visible()
    expect(page.locator("#tune .again.sounding")).to_be_visible()
    page.get_by_role("button", name="Search with it").click()
    expect(page.locator(".hits > li").first).to_contain_text("notes 9–20")


def test_browse_and_the_map_lead_to_tunes(page, address):
    page.goto(f"{address}browse")
    page.get_by_label("Words").fill("FRERE")
    page.keyboard.press("Enter")
    expect(page.locator(".catalogue h3")).to_have_text(["Frère Jacques"])
    page.goto(f"{address}map")
    page.locator(".map a", has_text="Jacques").locator("circle").click()
    expect(page.locator("h1")).to_have_text("Frère Jacques")


def test_a_phone_shows_a_late_match_without_scrolling(page, address):
    page.set_viewport_size({"width": 260, "height": 900})
    page.goto(f"{address}tune?id=book.abc%231&from=40&to=42")
    expect(page.locator("#tune .lines > svg").nth(3)).to_be_attached()
    expect(page.locator("#tune .marked").first).to_be_in_viewport()
    page.goto(f"{address}compare?tune=book.abc%233&from=21&to=32&with=book.abc%233")
    page.locator(".rolls").scroll_into_view_if_needed()
    expect(page.locator("#upper .same").first).to_be_in_viewport()


def test_a_grade_shown_as_saved_survives_a_kill(page, serving, pool):
    with serving("--pool", pool.path) as (process, address):
        page.goto(f"{address}grade")
        page.get_by_label("Your name").fill("First Grader")
        page.keyboard.press("Enter")
        page.wait_for_url("**/grade?grader=*")
        page.keyboard.press("c")
        expect(page.locator(".sounding")).to_be_visible()
        page.keyboard.type("v85\n")
        expect(page.locator("h1")).to_contain_text("pair 2")
        expect(page.get_by_label("Fine")).to_be_enabled()
        page.keyboard.press("n")
        expect(page.locator("#saved")).to_have_text("Saved")
        expect(page.locator("#graded")).to_have_text("2")
        process.kill()
        process.wait()
        page.keyboard.press("s")
        expect(page.locator("#saved")).to_contain_text("Not saved")
    assert list(pool.pairs("first grader").values()) == [(2, 85), (0, None), (None, None)]
