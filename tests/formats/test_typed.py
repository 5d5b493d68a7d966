import numpy as np
import pytest

from mirex_sms.errors import InputError
from mirex_sms.formats import parse_contour, parse_notes, read
from mirex_sms.formats.notation import note_names


@pytest.mark.parametrize(
    "text",
    [
        "G4 Bb4 C5 F#5",
        "g bb c f#",
        "G, B♭, | C; F♯",
        "G-Bb-C-F#",
        "GBbCF#",
        "g b flat c F sharp",
        "sol sib do fa#",
        "g bb C5 f#",
        "[67, 70, 72, 78]",
        "['G4', 'Bb4', 'C5', 'F#5']",
        "“G, Bb, C, F#”.",
    ],
)
def test_ways_to_type_notes(text):
    melody = parse_notes(text)
    assert melody.pitch.tolist() == [67, 70, 72, 78]
    assert not melody.has_rhythm


def test_lengths_and_rests():
    melody = parse_notes("C4 D4 E4:2 r G4:0.5 a:1/4 b:1,5, 60:1,62")
    assert melody.has_rhythm
    assert melody.onset.tolist() == [0, 1, 2, 5, 5.5, 5.75, 7.25, 8.25]


def test_spelling_is_kept():
    assert note_names(parse_notes("Cb4 B#3 Ebb4 Gb4")) == ["Cb4", "B#3", "Ebb4", "Gb4"]


@pytest.mark.parametrize(
    "token", ["H4", "C4:0", "C4:1/0", "C4:", "200", "3", "B9", "abc", "EB", "c’"]
)
def test_an_error_points_at_the_token(token):
    with pytest.raises(InputError, match=rf"^notes: cannot read '{token}' \(item 2\)"):
        parse_notes(f"C4 {token} E4")


def test_octave_marks_are_not_dropped():
    with pytest.raises(InputError, match="octave as a number"):
        parse_notes("c e g c' g c'")


def test_contour():
    melody = parse_contour("*r uU-d")
    assert np.sign(np.diff(melody.pitch)).tolist() == [0, 1, 1, -1]
    assert not (melody.has_pitch or melody.has_rhythm)
    with pytest.raises(InputError, match=r"'x' \(step 2\)"):
        parse_contour("*ux")


@pytest.mark.parametrize("text, known", [("c c g g a a g", False), ("C4 C4 G4 G4", True)])
def test_a_text_file_knows_its_octaves_as_typed_notes_do(tmp_path, text, known):
    (tmp_path / "query.txt").write_text(text)
    assert read(tmp_path / "query.txt")[0].has_octaves is parse_notes(text).has_octaves is known
