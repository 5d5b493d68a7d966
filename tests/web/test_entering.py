"""Entering a tune on the piano, and hearing it."""

import numpy as np
import pytest

from tests.web.gestures import FAKE_MIDI, Fingers, button, expect, middle, search

# The page's sound goes to a buffer, on a clock that the test winds.
OFFLINE_AUDIO = """
window.AudioContext = class extends OfflineAudioContext {
  constructor() { super(1, 4 * 16000, 16000); window.sound = this; this.now = 0; }
  get state() { return "running"; }
  get currentTime() { return this.now; }
};
"""
RENDER = "async () => [...(await sound.startRendering()).getChannelData(0)]"


def pitch_at(samples, seconds):
    """The MIDI number of the strongest frequency in the next fifth of a second; None if silent."""
    window = np.array(samples[int(seconds * 16000) :][:3200])
    if np.abs(window).max() < 0.01:
        return None
    hertz = np.abs(np.fft.rfft(window * np.hanning(3200), 16000)).argmax()
    return round(69 + 12 * np.log2(hertz / 440), 1)


def play_at(page, keys, times):
    for key, time in zip(keys, times, strict=True):
        page.evaluate("time => { performance.now = () => time }", time)
        page.keyboard.press(key)


def test_playback_sounds_the_right_pitches_in_time(page, home):
    page.add_init_script(OFFLINE_AUDIO)
    page.goto(f"{home}/search?notes=C4:1+F%234:1+r:1+A5:1+Bb3:1&k=1")
    button(page, "Play the query").click()
    for now, note in ((0.1, 0), (1.3, 2)):
        page.evaluate("now => { sound.now = now }", now)
        expect(page.locator(f".preview .n{note}.sounding")).to_be_attached()
    samples = page.evaluate(RENDER)
    heard = [pitch_at(samples, 0.25 + 0.4 * beat) for beat in range(6)]
    assert heard == [60, 66, None, 81, 58, None]


def test_two_fingers_sound_and_enter_their_notes_as_they_land(phone, home):
    phone.add_init_script(OFFLINE_AUDIO)
    phone.goto(home)
    notes, fingers = phone.locator("[name=notes]"), Fingers(phone)
    c, g = (middle(button(phone, name), 0.8) for name in ("C4", "G4"))
    fingers.press(c)
    expect(notes).to_have_value("C4")
    phone.evaluate("sound.now = 1")
    fingers.press(c, g)
    expect(notes).to_have_value("C4 G4")
    samples = phone.evaluate(RENDER)
    assert [pitch_at(samples, time) for time in (0.1, 1.1)] == [60, 67]
    fingers.lift()
    phone.touchscreen.tap(*c)
    expect(notes).to_have_value("C4 G4 C4")


def test_a_phone_shows_search_and_that_the_piano_scrolls(phone, home):
    phone.goto(home)
    expect(button(phone, "Search")).to_be_in_viewport(ratio=1)
    expect(button(phone, "C4")).to_be_in_viewport(ratio=0.9)
    fingers, (x, y) = Fingers(phone), middle(button(phone, "C4"), 0.8)
    fingers.press((x, y))
    for step in range(1, 6):
        fingers.move((x + 30 * step, y))
    fingers.lift()
    expect(button(phone, "A3")).to_be_in_viewport()
    expect(phone.locator("[name=notes]")).to_have_value("")
    phone.reload()
    expect(button(phone, "F5")).not_to_be_in_viewport()
    phone.get_by_role("button", name="Higher keys").tap()
    expect(button(phone, "F5")).to_be_in_viewport()


@pytest.mark.parametrize("last", ["Undo", "Play the query"])
def test_enter_searches_after_a_click_on_a_button(page, home, last):
    page.goto(home)
    page.keyboard.type("asdf" if last == "Undo" else "asd")
    button(page, last).click()
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?notes=C4+D4+E4&*")


def test_undo_takes_one_typed_note_however_they_are_separated(page, home):
    page.goto(home)
    notes = page.locator("[name=notes]")
    for typed, left in {
        "g,c,d,f": "g,c,d",
        "G4-C5-D5": "G4-C5",
        "c d | e f |": "c d | e",
        "CDEF#": "C D E",
        "do re sol": "do re",
        "g a f sharp": "g a",
        "C4:1 D4:0,5": "C4:1",
        "60, 62, 64": "60, 62",
        "['g', 'c', 'd']": "['g', 'c'",
        "bag": "b a",
        "c d ef": "c d e",
        "mi fa": "mi",
        "c": "",
    }.items():
        notes.fill(typed)
        button(page, "Undo").click()
        expect(notes).to_have_value(left)


def test_undo_takes_back_clear(page, home):
    page.goto(home)
    page.keyboard.type("asd")
    for name, left in (("Clear", ""), ("Undo", "C4 D4 E4"), ("Undo", "C4 D4")):
        button(page, name).click()
        expect(page.locator("[name=notes]")).to_have_value(left)


def test_playing_keeps_its_tempo_after_undo_and_after_a_search(page, home):
    page.goto(home)
    page.get_by_label("Lengths").select_option("played")
    play_at(page, "asdfk", range(0, 2500, 500))
    button(page, "Undo").click()
    play_at(page, "ghj", (9000, 10_000, 11_000))
    played = "C4:1 D4:1 E4:1 F4:1 G4:2 A4:2 B4:1"
    expect(page.locator("[name=notes]")).to_have_value(played)
    search(page)
    play_at(page, "asd", (0, 1000, 2000))
    expect(page.locator("[name=notes]")).to_have_value(f"{played} C4:2 D4:2 E4:1")


def test_lengths_the_octave_and_the_midi_keyboard_outlast_a_search(page, home):
    page.add_init_script(FAKE_MIDI)
    page.goto(home)
    page.get_by_label("Lengths").select_option("0.5")
    button(page, "Use a MIDI keyboard").click()
    page.keyboard.type("asdx")
    search(page)
    expect(page.locator("#midi")).to_contain_text("a test keyboard")
    expect(button(page, "Rest")).to_be_visible()
    page.evaluate("keyboard.onmidimessage({data: [144, 65, 90]})")
    page.keyboard.type("a")
    expect(page.locator("[name=notes]")).to_have_value("C4:0.5 D4:0.5 E4:0.5 F4:0.5 C5:0.5")
