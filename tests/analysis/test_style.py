import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mirex_sms as sms
from mirex_sms.analysis.style import METHODS, BestFit, Pieces, StyleModel, Svm, evaluate, train
from mirex_sms.analysis.style.best_fit import BestFitClassifier
from mirex_sms.analysis.style.features import features
from mirex_sms.analysis.style.profile import PENALTIES, ridge
from mirex_sms.analysis.style.svm import Regions
from tests.kin import by_folder, collection, styles
from tests.tunes import random_melody
from tests.twins import grammars
from tests.twins import style as twin

ALL = styles(each=6)
UNSEEN = ALL[5::6]
SAVED = Path(__file__).with_name("models")


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    tunes = collection(tmp_path_factory.mktemp("styles"), ALL, voice="merged")
    return Pieces.of(tunes, by_folder(set(ALL) - set(UNSEEN)))


@pytest.fixture(params=METHODS)
def method(request):
    if request.param == "svm":
        pytest.importorskip("sklearn")
    return METHODS[request.param]()


@pytest.mark.parametrize("seed", range(12))
def test_best_fit_training_matches_its_twin(seed):
    strings = grammars.tricky_strings(seed, 2 + seed % 6)
    arrays = [np.array(string) for string in strings]
    for beta in (0, 10, 35, 50, 67, 100):
        assert BestFit(beta).rules(arrays) == twin.model(strings, beta)
    for alpha in (1, 15, 40, 100, 10_000):
        assert BestFit(alpha=alpha).rules(arrays) == twin.model_within(strings, alpha)
    rules, piece = twin.model(strings[1:], 50), sms.Melody.from_pitches(strings[0])
    bits = grammars.bits(grammars.smallest(strings[0], rules), strings[0])
    assert BestFitClassifier([rules]).scores([piece]).item() == pytest.approx(-bits)


def test_the_reference_model_describes_its_piece_in_the_stated_bits(data):
    vector = json.loads((data / "vectors" / "grammars.json").read_bytes())["model"]
    piece = sms.read(data / "style" / "the_beatles" / "let_it_be.txt")
    score = BestFitClassifier.from_json({"rules": [vector["rules"]]}).scores(piece).item()
    assert -score == pytest.approx(vector["bits of let_it_be given the model"])


def test_histograms_match_their_twin():
    rng = np.random.default_rng(0)
    melodies = [*(random_melody(rng, n) for n in (1, 2, 3, 5, 17, 90)), *UNSEEN]
    melodies.append(sms.Melody.from_pitches([0, 127] * 12))
    table = features(melodies)[1]
    strings = [melody.pitch.tolist() for melody in melodies]
    expected = np.array([[twin.likeness(x, y) for y in strings] for x in strings])
    assert (table @ table.T).toarray() == pytest.approx(expected)


@pytest.mark.parametrize("noise", [0.05, 0.3, 1])
def test_ridge_chooses_its_penalty_as_a_literal_inner_loop_does(noise):
    group = np.repeat([0, 1, 2], [3, 5, 9])
    points = np.eye(12)[group] + noise * np.random.default_rng(0).normal(size=(17, 12))
    products = points @ points.T
    assert ridge(products, group) == pytest.approx(twin.ridge(products, group, PENALTIES))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_regions_are_those_of_scikit_learn(count):
    svm = pytest.importorskip("sklearn.svm")
    rng = np.random.default_rng(count)
    group = rng.integers(count, size=80)
    points = rng.normal(size=(count, 2))[group] + 0.5 * rng.normal(size=(80, 2))
    points /= np.sqrt(points.var(axis=0).mean())
    theirs = svm.SVC(kernel="linear", class_weight="balanced", break_ties=True).fit(points, group)
    ours = Regions.fit(points / 50, group).votes(points / 50).argmax(axis=1)
    assert ours.tolist() == theirs.predict(points).tolist()


@pytest.mark.filterwarnings("error")
def test_regions_take_many_labels_of_few_pieces():
    pytest.importorskip("sklearn.svm")
    Regions.fit(np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 20)


def test_a_saved_model_labels_unseen_pieces_as_before(pieces, method, tmp_path):
    model = train(pieces, method)
    verdicts = list(model.classify(UNSEEN))
    assert {verdict.id: verdict.label for verdict in verdicts} == by_folder(UNSEEN)
    model.save(tmp_path / "model.json")
    loaded = StyleModel.load(tmp_path / "model.json")
    assert (loaded.voice, list(loaded.classify(UNSEEN))) == ("merged", verdicts)


@pytest.mark.parametrize("name", METHODS)
def test_models_of_version_1_still_give_their_scores(name):
    expected = json.loads((SAVED / "scores.json").read_bytes())
    piece = sms.Melody.from_pitches(expected["pitches"])
    (verdict,) = StyleModel.load(SAVED / f"{name}-1.json").classify([piece])
    assert verdict.scores == pytest.approx(expected[name])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "needs a newer mirex-sms"),
        ({"format": "other"}, "not a whole style model"),
        ({"labels": ["one"]}, "damaged"),
        ({"model": {}}, "damaged"),
        ({"model": {"rules": [{"T2": ["T2", 1]}, {}]}}, "derives itself"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, change, cause):
    good = json.loads((SAVED / "best-fit-1.json").read_bytes())
    (tmp_path / "bad.json").write_text(json.dumps(good | change))
    with pytest.raises(sms.InputError, match=f"bad.json: .*{cause}"):
        StyleModel.load(tmp_path / "bad.json")


def test_the_default_hears_pitch_alone(pieces):
    timeless = [sms.Melody.from_pitches(melody.pitch, melody.id) for melody in UNSEEN]
    assert list(train(pieces).classify(timeless)) == list(train(pieces).classify(UNSEEN))


@pytest.mark.parametrize("folds", [None, 4])
def test_a_piece_s_own_label_has_no_effect_on_the_one_it_is_given(pieces, method, folds):
    before = evaluate(pieces, method, folds)
    assert before.accuracy > 0.9
    for row in (0, 7):
        group = pieces.group.copy()
        group[row] = 2
        assert evaluate(replace(pieces, group=group), method, folds).given[row] == before.given[row]


@pytest.mark.parametrize("measure", ["edit", "align"])
def test_the_svm_is_evaluated_as_it_is_used(tmp_path, measure):
    pytest.importorskip("sklearn")
    rng = np.random.default_rng(0)
    melodies = [random_melody(rng, id=f"{n % 3}/{n:02}.mid") for n in range(12)]
    tunes, labels, method = collection(tmp_path, melodies), by_folder(melodies), Svm(measure, 3)
    given = evaluate(Pieces.of(tunes, labels), method).as_dict()["given"]
    for melody in tunes:
        others = {id: label for id, label in labels.items() if id != melody.id}
        (verdict,) = train(Pieces.of(tunes, others), method).classify([melody])
        assert verdict.label == given[melody.id]


def test_copies_of_a_piece_are_left_out_together(tmp_path):
    strays = [replace(ALL[5], id=f"high/stray{n}.mid", pitch=ALL[5].pitch + n) for n in range(4)]
    melodies = [*ALL[:5], *ALL[12:], *strays]
    result = evaluate(Pieces.of(collection(tmp_path, melodies), by_folder(melodies)))
    assert result.folds == 12
    assert result.as_dict()["given"]["high/stray0.mid"] == "arpeggio"


def test_a_label_with_one_piece_is_never_given_to_it(pieces, method, caplog):
    few = Pieces.of(pieces.tunes, by_folder([*ALL[:3], ALL[6]]))
    assert evaluate(few, method).confusion.tolist()[1] == [1, 0]
    assert "only one piece" in caplog.text


@pytest.mark.parametrize(("table", "least"), [("composers", 0.86), ("genres", 0.97)])
def test_the_default_on_the_reference_pieces(data, table, least):
    assert evaluate(Pieces.read(data / "style", data / "style" / f"{table}.tsv")).accuracy >= least
