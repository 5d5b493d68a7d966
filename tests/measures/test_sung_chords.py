"""A recording against pieces that have all their notes on one track."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from mirex_sms import Collection, Melody, read
from mirex_sms.batch import Batch
from mirex_sms.formats import midi_bytes
from mirex_sms.formats.audio import hear
from mirex_sms.formats.audio.text import curve_text
from mirex_sms.measures import get_measure
from mirex_sms.measures.align.sung.chords import standing_out
from mirex_sms.web.app import create_app
from mirex_sms.web.site import Site
from tests.measures.test_sung import PASSAGE, TUNE, TUNES
from tests.singing import sung


def arranged(tune, descant):
    """Over a bass in octaves, with a high note struck on each note of the tune if `descant`."""
    rng, end = np.random.default_rng(len(tune)), tune.onset[-1] + tune.duration[-1]
    notes = [(pitch + 5, onset, length) for pitch, onset, length in tune.notes]
    for beat in np.arange(0.25, end, 0.5):
        root = rng.choice([36, 41, 43])
        notes += [(root, beat, 0.2), (root + 12, beat, 0.2)]
    if descant:
        notes += [(rng.choice([84, 88, 91]), onset, 1) for onset in tune.onset]
    return Melody.from_notes(sorted(notes, key=lambda note: (note[1], note[0])))


@pytest.fixture
def pieces(tmp_path, descant):
    for number, tune in enumerate(TUNES[:12]):
        (tmp_path / f"{number}.mid").write_bytes(midi_bytes(arranged(tune, descant)))
    return Collection.open(tmp_path)


@pytest.mark.parametrize("descant", [True])
def test_a_tune_inside_the_chords_is_found_and_shown(pieces):
    query = hear(sung(PASSAGE, shift=-7), "")
    hit = pieces.search(query)[0]
    assert (hit.id, hit.line, hit.by_chance, hit.transposition) == ("7.mid", "merged", False, 0)
    assert hit.melody.pitch[hit.matched[:, 1]].tolist() == (PASSAGE.pitch + 5).tolist()
    assert get_measure("align").compare(query, pieces["7.mid"]).score == hit.score


@pytest.mark.parametrize("descant", [True])
def test_find_looks_for_the_tune_and_not_for_the_notes_around_it(pieces):
    (found,) = pieces.find(hear(sung(PASSAGE), ""), exact=True)
    pitches = pieces[found.id].line("merged").pitch[list(found.notes)]
    assert (found.id, pitches.tolist()) == ("7.mid", (PASSAGE.pitch + 5).tolist())


@pytest.mark.parametrize("descant", [False])
def test_the_curve_is_held_against_the_notes_that_stand_out(pieces):
    textures = Batch.of(pieces).textures.batch
    line, notes = standing_out(textures, np.array([2, pieces.position("7.mid")]))
    assert np.array_equal(textures.pitch[notes], line.pitch)
    assert np.isin(line.melody(1).onset, TUNE.onset).all()
    assert len(line.melody(1)) > len(TUNE) / 2

    query, piece = hear(sung(PASSAGE), ""), Batch.of([pieces["7.mid"]])
    align, row = get_measure("align"), np.zeros(1, np.int64)
    misheard = replace(query, pitch=query.pitch[::-1])
    score = align._scan_chords(misheard, piece, row).score[0]
    pairs = align.hearing(misheard).matched_in_chords(piece, score)
    assert score > 0.6
    assert np.isin(piece.textures.batch.onset[pairs[:, 1]], TUNE.onset[20:38]).all()


def test_passages_of_songs_are_found_in_their_piano_arrangements(data):
    songs, found = Collection.open(data / "arranged/piano"), []
    for line in (data / "arranged/queries.tsv").read_text().splitlines()[:10]:
        name, song, _ = line.split("\t")
        (passage,) = read(data / "arranged/queries" / name)
        quarter = 0.35 / np.median(np.diff(passage.onset))
        query = hear(sung(passage, 57 - passage.pitch.mean(), 0.5, quarter), name)
        found.append(songs.search(query)[0].id == song)
    assert sum(found) >= 9


@pytest.mark.parametrize("descant", [True])
def test_the_curve_is_drawn_over_the_matched_notes_alone(pieces):
    query = hear(sung(PASSAGE), "")
    with closing(Site(pieces)) as site:
        page = create_app(site).test_client().get(f"/search?k=1&heard={curve_text(query.curve)}")
    assert page.text.partition('class="overlay"')[2].partition("</svg>")[0].count("<rect") == 18
