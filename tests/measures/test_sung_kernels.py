from itertools import pairwise

import numpy as np
import pytest

from mirex_sms import Melody
from mirex_sms.batch import Batch, offsets_of
from mirex_sms.formats.audio import hear
from mirex_sms.measures.align.sung import fit, kernels, skim
from mirex_sms.measures.align.sung.columns import Columns
from mirex_sms.measures.align.sung.matcher import Matcher, built_in_costs
from mirex_sms.measures.align.sung.moves import moves_of
from tests.singing import sung
from tests.twins import recordings as twin


def tune(rng, notes):
    lengths = rng.choice([0.5, 0.5, 1, 1.5], notes)
    pitch = 62 + np.cumsum(rng.integers(-3, 4, notes)).clip(-12, 12)
    return Melody("", pitch, np.cumsum(lengths) - lengths, lengths)


def example(seed, sizes=(20, 1, 3, 30, 17)):
    rng = np.random.default_rng(seed)
    tunes = [tune(rng, size) for size in sizes]
    heard = hear(sung(tunes[0].excerpt(3, 12), shift=-7.3, drift=1, seed=seed), "")
    return fit.Example(moves_of(heard.curve), Batch.of(tunes), 0)


@pytest.mark.parametrize("seed", range(4))
def test_follow_agrees_with_its_twin_however_many_columns_it_takes_at_once(seed):
    moves, batch, _ = example(seed)
    columns = Columns.of(batch, np.arange(len(batch)))
    for width in (16, 48, 256):
        arguments = Matcher(moves, built_in_costs())._arguments(columns, width)
        expected = twin.follow(*(array.tolist() for array in arguments[:-1]))
        assert kernels.follow(*arguments)[0].tolist() == expected


def test_runs_agree_with_their_twin_and_never_join_two_melodies():
    batch = example(0).batch
    columns = Columns.of(batch, np.arange(len(batch)))
    allowed = np.zeros(columns.runs[:, 0].shape, bool)
    for row, first in enumerate(columns.first):
        melody = batch.melody(row)
        for count in range(1, 5):
            for stop in range(count, len(melody) + 1):
                notes = slice(stop - count, stop)
                pitch, length, blur = twin.run_of(
                    melody.pitch[notes].tolist(), melody.duration[notes].tolist()
                )
                expected = twin.wrapped(1024 * pitch), 2048 * np.log2(length), 1024 * blur, 0
                assert columns.runs[count - 1, :, first + stop] == pytest.approx(expected, abs=1)
                allowed[count - 1, first + stop] = True
    assert ((columns.runs[:, 3] == twin.DEAD) == ~allowed).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_traced_path_has_the_score_that_the_scan_gave(seed):
    one, costs = example(seed), built_in_costs()
    paths = fit.paths_of(one, costs, np.arange(1, len(one.batch)))
    outputs, offsets = fit.outputs(paths.features, costs.move), offsets_of(paths.steps)
    steps = list(zip(outputs[paths.move], paths.heard, strict=True))
    literal = [twin.path_score(steps[a:b]) for a, b in pairwise(offsets)]
    assert fit.path_scores(outputs, paths.move, paths.heard, offsets)[0] == pytest.approx(literal)
    scanned, _ = Matcher(one.moves, costs).scan(one.batch, np.arange(len(one.batch)))
    assert literal + paths.ends @ np.append(costs.start, costs.ending) == pytest.approx(
        scanned, abs=0.4
    )


def test_the_gradient_is_that_of_the_loss():
    costs = fit.first_guess()
    examples = [example(seed, (20, 30, 30, 30))._replace(right=1) for seed in range(3)]
    paths = fit.joined([fit.paths_of(one, costs, np.array([2, 3])) for one in examples])
    _, slopes = fit.loss(costs, paths)
    rng = np.random.default_rng(0)
    for _ in range(5):
        nudge = [1e-7 * rng.normal(size=part.shape) for part in costs]
        up, down = (fit.Costs(*map(move, costs, nudge)) for move in (np.add, np.subtract))
        rise = (fit.loss(up, paths)[0] - fit.loss(down, paths)[0]) / 2
        expected = sum((slope * step).sum() for slope, step in zip(slopes, nudge, strict=True))
        assert rise == pytest.approx(expected, rel=1e-3)


def test_fitting_raises_the_odds_of_the_right_tunes():
    examples = [example(seed, (20, 60, 60, 60)) for seed in range(6)]

    def loss(costs):
        return fit.loss(
            costs, fit.joined([fit.paths_of(e, costs, np.arange(1, 4)) for e in examples])
        )[0]

    assert loss(fit.fit(examples, rounds=2)) < loss(fit.first_guess())


@pytest.mark.parametrize("seed", range(4))
def test_skim_agrees_with_its_twin(seed):
    moves, batch, _ = example(seed, (20, 1, 3, 995, 17, 30))
    probe, ratios = skim.Skim(moves, built_in_costs(), seed == 3), skim.build(batch)["ratios"]
    query = probe.routes.tolist(), probe.moves.tolist(), probe.inside
    expected = [
        128 + twin.skim(batch.pitch[start:stop].tolist(), ratios[start:stop].tolist(), *query)
        for start, stop in pairwise(batch.offsets)
    ]
    assert probe.estimate(batch).tolist() == expected
    assert seed == 3 or np.argmax(expected) == 0
