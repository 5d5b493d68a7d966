import json

import numpy as np
import pytest

from mirex_sms.batch import Batch
from mirex_sms.measures import compare, get_measure
from mirex_sms.measures.grammars import build_grammar
from mirex_sms.measures.representations import REPRESENTATIONS
from mirex_sms.melody import Melody
from tests.tunes import random_melodies, random_melody
from tests.twins import grammars as twin


@pytest.mark.parametrize("measure", ["cfg-nid", "cfg-nid:estimate=dictionary"])
def test_reference_scores(data, measure):
    for case in json.loads((data / "vectors" / "scores.json").read_text()):
        query, candidate = (Melody.from_notes(case[side]) for side in ("query", "candidate"))
        expected = case["scores"][measure]
        assert compare(query, candidate, measure).score == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("estimate", "literal"), [("joint", twin.joint_score), ("dictionary", twin.dictionary_score)]
)
@pytest.mark.parametrize("rep", ["pitch-rest", "interval"])
def test_a_scan_equals_the_twin(estimate, literal, rep):
    rng = np.random.default_rng(4)
    query, *others = (random_melody(rng, int(length)) for length in rng.integers(3, 12, 5))
    melodies = [*others, query, Melody.from_notes([(60, 0, 0.01)])]  # the last has no symbols
    rows = np.array([0, 2, 3, 4, 5])
    measure = get_measure(f"cfg-nid:estimate={estimate},rep={rep}")
    found = measure.scan(query, Batch.of(melodies), rows)
    written = REPRESENTATIONS[rep]
    for row, score, transposition in zip(rows, *found, strict=True):
        y = written.string(melodies[row]).tolist()
        expected = [literal(x, y) for x in written.transposed(query).tolist()]
        assert score == pytest.approx(max(expected), abs=1e-12)
        assert transposition == np.argmax(expected)


def test_long_periodic_melodies_score_as_their_grammars_say():
    x, y = [60, 62, 64] * 1500, [60, 62] * 2000 + [64]
    query, melody = Melody.from_pitches(x), Melody.from_pitches(y)
    both, left, right = (build_grammar(s, "greedy").symbols for s in ([*x, 1000, *y], x, y))
    joint = compare(query, melody, "cfg-nid:rep=pitch").score
    assert joint == pytest.approx((left + right) / both - 1)

    given = sum(build_grammar(a, given=build_grammar(b)).bits for a, b in ((x, y), (y, x)))
    dictionary = compare(query, melody, "cfg-nid:rep=pitch,estimate=dictionary").score
    assert dictionary == pytest.approx(1 - given / build_grammar([*x, 1000, *y]).bits)


def test_a_transposed_copy_is_nearest():
    tunes = random_melodies(8)
    query = Melody("query", tunes[3].pitch + 5, tunes[3].onset, tunes[3].duration)
    found = get_measure("cfg-nid").scan(query, Batch.of(tunes), np.arange(8))
    assert (found.score.argmax(), found.transposition[3]) == (3, 7)


@pytest.mark.parametrize("estimate", ["joint", "dictionary"])
@pytest.mark.parametrize("k", [1, 3, 10, 200])
def test_pruning_keeps_the_best_and_their_ties(estimate, k):
    tunes = random_melodies(40)
    batch, rows = Batch.of(tunes * 3), np.arange(120)
    measure = get_measure(f"cfg-nid:estimate={estimate}")
    for query in tunes[:3]:
        whole, found = measure.scan(query, batch, rows), measure.scan(query, batch, rows, k)
        kept = whole.score >= np.sort(whole.score)[-min(k, 120)]
        assert found.score.tolist() == np.where(kept, whole.score, -np.inf).tolist()
        assert found.transposition[kept].tolist() == whole.transposition[kept].tolist()
