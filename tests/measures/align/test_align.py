from dataclasses import replace
from random import Random

import numpy as np
import pytest

from mirex_sms import InputError, Melody, compare, parse_contour, parse_notes
from mirex_sms.batch import Batch
from mirex_sms.evaluation.mutations import MUTATIONS
from mirex_sms.measures import get_measure
from mirex_sms.measures.align import EXACT, LONGEST_QUERY, Align
from mirex_sms.measures.align.notes import Notes
from mirex_sms.measures.align.outlines import Outlines
from mirex_sms.measures.align.pairs import resemblance_matrix
from mirex_sms.measures.corpus import Span
from tests import kin
from tests.tunes import random_melodies, random_melody
from tests.variants import in_turn, moved, varied

OTHERS = random_melodies(150)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def scores(query, *melodies, measure="align"):
    """The scores of `melodies`, and the best score of many unrelated ones."""
    batch = Batch.of([*melodies, *OTHERS])
    found = get_measure(measure).scan(query, batch, np.arange(len(batch))).score
    return *found[: len(melodies)], found[len(melodies) :].max()


def test_a_copy_in_any_key_and_tempo_scores_one(rng):
    tune = random_melody(rng)
    assert compare(tune, moved(tune, -15, 1.5)) == (1, 9)


def test_key_and_tempo_change_only_the_transposition(rng):
    tune, batch, rows = random_melody(rng), Batch.of(OTHERS), np.arange(len(OTHERS))
    plain, other = (Align().scan(query, batch, rows) for query in (tune, moved(tune, 5, 0.75)))
    assert np.array_equal(plain.score, other.score)
    assert np.array_equal(plain.transposition, (other.transposition + 5) % 12)


@pytest.mark.parametrize("measure", ["align", "align:incipit=true"])
def test_a_score_does_not_depend_on_the_rest_of_the_batch(rng, measure):
    part = random_melody(rng, 20)
    odd = [in_turn(part, part), random_melody(rng, 700), Melody.from_pitches(part.pitch)]
    melodies = [*OTHERS[:70], *odd, random_melody(rng, 1)]
    for query in (part, varied(odd[0], rng), in_turn(part, part, part), odd[2]):
        found = get_measure(measure).scan(query, Batch.of(melodies), np.arange(1, len(melodies)))
        alone = [compare(query, melody, measure) for melody in melodies[1:]]
        assert list(zip(*found, strict=True)) == alone
        assert found.score.min() >= 0 and found.score.max() <= 1


@pytest.mark.parametrize(("start", "stop"), [(0, 16), (33, 49), (64, 80), (40, 80), (0, 80)])
@pytest.mark.parametrize("rhythm", [True, False])
def test_any_part_finds_its_tune_then_a_variant(rng, start, stop, rhythm):
    tune = random_melody(rng, 80)
    query = moved(tune.excerpt(start, stop), 7, 2)
    query = query if rhythm else Melody.from_pitches(query.pitch)
    source, variant, unrelated = scores(query, tune, varied(tune, rng))
    assert source > EXACT >= variant > unrelated
    assert Align().matched(query, tune).tolist() == [[i, start + i] for i in range(stop - start)]


def test_another_rhythm_is_not_an_exact_occurrence(rng):
    tune = random_melody(rng, 30)
    even = Melody("even", tune.pitch, np.arange(30), np.ones(30))
    assert compare(tune, even).score < EXACT
    assert compare(tune, Melody.from_pitches(tune.pitch)).score == 1


def test_a_file_of_equal_notes_is_also_read_as_pitches_alone(rng):
    tune = random_melody(rng, 60)
    typed = Melody.from_pitches(varied(tune, rng).pitch[20:36])
    even = Melody("even", typed.pitch, typed.onset, typed.duration)
    assert compare(even, tune) == compare(typed, tune)
    assert np.array_equal(Align().matched(even, tune), Align().matched(typed, tune))


def test_repeats_may_be_written_out_or_not(rng):
    a, b, c = (random_melody(rng, 32) for _ in range(3))
    parts = [varied(part, rng, 0.1) for part in (a, b, c)]
    plain = compare(in_turn(a, b, c), in_turn(*parts)).score
    repeated = in_turn(a, a, b, b, c, c)
    assert compare(repeated, in_turn(*parts)).score > 0.8 * plain
    assert compare(in_turn(*parts), repeated).score > 0.8 * plain
    pairs = Align().matched(in_turn(*parts), repeated)
    assert np.mean(pairs[:, 1] == pairs[:, 0] + pairs[:, 0] // 32 * 32) > 0.9


def test_matched_notes_pass_over_an_added_one(rng):
    tune = random_melody(rng, 60)
    ornament = Melody.from_notes([(90, 0, 0.125)])
    query = in_turn(tune.excerpt(20, 30), ornament, tune.excerpt(30, 40))
    pairs = dict(Align().matched(query, tune).tolist())
    assert 10 not in pairs
    assert [pairs[i] for i in (2, 7, 13, 18)] == [22, 27, 32, 37]


def test_incipit_matches_openings_only(rng):
    opening, rest = random_melody(rng, 12), random_melody(rng, 40)
    begins, later = in_turn(opening, rest), in_turn(rest, opening)
    found = scores(opening, begins, varied(begins, rng), later, measure="align:incipit=true")
    assert found[0] == 1 and found[1] > found[3] > found[2]


def test_parsons_code_matches_directions_anywhere(rng):
    tune = random_melody(rng, 70)
    code = "".join("RUD"[step] for step in np.sign(np.diff(tune.pitch[30:56])))
    assert compare(parse_contour("*" + code), tune).transposition == 0
    assert scores(parse_contour("*" + code), tune)[0] > EXACT
    flawed = parse_contour("*" + code[:12] + code[13:])
    source, unrelated = scores(flawed, tune)
    assert EXACT > source > unrelated
    assert Align().matched(flawed, tune)[[0, -1]].tolist() == [[1, 31], [24, 55]]


def test_a_passage_is_found_in_a_long_piece_that_changes_key(rng):
    passage = random_melody(rng, 50)
    rest = [moved(random_melody(rng, 50), key % 12) for key in range(200)]
    piece = in_turn(*rest[:120], moved(varied(passage, rng, 0.1), 4), *rest[120:])
    found, unrelated = scores(passage, piece)
    assert found > unrelated and compare(passage, piece).transposition == 4
    assert compare(piece, passage).transposition == 8
    assert abs(np.median(Align().matched(passage, piece)[:, 1]) - 6025) < 5


def test_ten_thousand_notes_score_as_a_thousand_do(rng):
    pieces = (random_melody(rng, length) for length in (1000, 10_000))
    short, long = (compare(piece, varied(piece, rng)).score for piece in pieces)
    assert 0.6 < long < EXACT and abs(long - short) < 0.08


def test_chords_and_single_notes_get_a_score():
    chord = Melody.from_notes([(60, 0, 1), (64, 0, 1), (67, 0, 1)])
    note = Melody.from_notes([(60, 0, 1)])
    assert compare(chord, chord).score == compare(note, note).score == 1
    assert 0 <= compare(chord, note).score < EXACT


def test_a_query_past_the_limit_is_refused(rng):
    with pytest.raises(InputError, match="too long to align"):
        Align().check(random_melody(rng, LONGEST_QUERY + 1))


def whole(melodies):
    rows = np.arange(len(melodies))
    return [Span(Batch.of(melodies), rows, rows)]


def test_outlines_resemble_as_chosen_pairs_do_however_the_spans_are_cut(rng):
    melodies = [*OTHERS, Melody.from_pitches(varied(OTHERS[0], rng).pitch)]
    align, rows = Align(incipit=True), np.arange(len(melodies))  # as many keys either way
    (span,), shuffled = whole(melodies), rng.permutation(rows)
    outlines = Outlines([span.take(rows[:3]), span.take(rows[3:])], align.fitted, True)
    found = np.empty((len(rows), len(rows)))
    found[np.ix_(shuffled, shuffled)] = outlines.resemblance(shuffled, shuffled)
    expected, notes = resemblance_matrix(align, span.batch), Notes.of(span.batch)
    plain = np.ix_(*[notes.lengths == notes.folded_lengths] * 2)
    assert (np.isclose(expected, found) | np.isclose(expected, found.T))[plain].all()
    assert found[0, 1:].argmax() + 1 == len(OTHERS)


def test_chosen_pairs_try_a_second_key():
    rows, spans = np.arange(len(OTHERS)), whole([melody.excerpt(0, 23) for melody in OTHERS])
    once = Outlines(spans, Align().fitted, False).resemblance(rows, rows)
    twice = resemblance_matrix(Align(), spans[0].batch)
    assert (twice >= np.minimum(once, once.T) - 1e-9).all()
    assert (twice > np.maximum(once, once.T) + 0.01).any()


@pytest.mark.parametrize("length", [15, 60])
def test_resemblance_sees_through_repeats(rng, length):
    a, b, c = (random_melody(rng, length) for _ in range(3))
    melodies = [in_turn(a, b, c), in_turn(a, a, b, b, c, c), random_melody(rng, 3 * length)]
    alike = resemblance_matrix(Align(), Batch.of(melodies))
    assert alike[0, 1] > 0.7 and alike[0, 2] < 0.35


@pytest.mark.parametrize("seed", range(10))
def test_ornaments_hide_no_tune(seed):
    plain = kin.tune(np.random.default_rng(seed), 24)
    played = Melody.from_notes(MUTATIONS["ornamented"](plain.notes, Random(seed))[0])
    assert len(played) > 40
    for query, melody in ((plain, played), (played, plain)):
        found, unrelated = scores(query, melody)
        assert found > unrelated
    ours, theirs = Align().matched(played, plain).T
    assert np.mean(played.pitch[ours] == plain.pitch[theirs]) > 0.8


@pytest.mark.parametrize("strain", [24, 64])
def test_strains_may_come_in_any_order_and_number(rng, strain):
    a, b, *more = (kin.tune(rng, strain) for _ in range(6))
    assert 0.85 < compare(in_turn(a, b), in_turn(b, a)).score < 0.9
    short, long = in_turn(a, b), in_turn(more[0], b, *more[1:], a)
    for query, melody in ((short, long), (long, short)):
        found, unrelated = scores(query, melody)
        assert found > unrelated


def test_notes_without_octaves_match_any_octaves(rng):
    twinkle = parse_notes("c4 c g4 g a a g f f e e d d c")
    assert compare(parse_notes("c c g g a a g"), twinkle).score > EXACT
    assert compare(parse_notes("c4 c g3 g a a g"), twinkle).score < EXACT
    tune = kin.tune(rng, 40)
    leaping = replace(tune, pitch=tune.pitch + 12 * (np.arange(40) // 3 % 2))
    query = Melody.from_pitches(varied(tune, rng).pitch[10:26], has_octaves=False)
    plain, with_leaps, unrelated = scores(query, tune, leaping)
    assert plain == with_leaps > unrelated
