"""Fitting the weights of `align` to a labelled collection, and what that gains on unseen families.

docs/fitting.md explains it.
"""

from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files.labels import labels_by_id
from mirex_sms.evaluation.metrics import Ranked, Truth, get_metric
from mirex_sms.measures import Measure
from mirex_sms.measures.align.consensus import Consensus
from mirex_sms.measures.align.fit import excerpt, fit_model
from mirex_sms.measures.align.weights import KINDS, Weights, built_in_weights
from mirex_sms.melody import Melody
from mirex_sms.notices import track
from mirex_sms.search import Collection
from mirex_sms.threads import map_threads

FOLDS = 2
FEWEST_FAMILIES = 6
SHORTEST, LONGEST = 6, 300  # notes of a melody that are learnt from
MOST_MELODIES, MOST_OF_A_FAMILY, MOST_QUERIES = 3_000, 100, 300
FRAGMENT_NOTES, DEPTH = 16, 1_000


class Trial(NamedTuple):
    """The mean average precision of `consensus` on one kind of query."""

    queries: str
    number: int
    built_in: float
    fitted: float
    """Each query was run with weights that were fitted without its family."""
    error: float
    """The standard error of the difference between the two, with families as the units."""


class Fit(NamedTuple):
    """Weights fitted to all the labels, and the cross-validation of that."""

    weights: Weights
    trials: list[Trial]


def fit_weights(
    tunes: Collection, labels: Mapping[str, str], seed: int = 0, threads: int | None = None
) -> Fit:
    """Adapt the built-in weights to the tune families that `labels` gives by id.

    The result's `weights` have `save(path)`, and its `trials` are the cross-validation.

    Args:
        tunes: The collection.
        labels: `{id: family}`. At least 6 families must have two or more melodies.
        seed: Draws the folds and the examples.
        threads: How many threads to use; all cores by default. It never changes the result.
    """
    members: dict[str, list[str]] = {}
    for id, label in sorted(labels_by_id(labels, tunes.resolver, "labels").items()):
        if id in tunes and len(tunes[id]) >= SHORTEST:
            members.setdefault(label, []).append(id)
    if (count := sum(len(family) > 1 for family in members.values())) < FEWEST_FAMILIES:
        raise InputError(
            f"{tunes.path}: fitting needs {FEWEST_FAMILIES} labels that each have two or more "
            f"melodies of at least {SHORTEST} notes, and there are {count}"
        )
    folds = deal(members, seed)
    sets = [[f for f in members.values() if folds[f[0]] != fold] for fold in range(FOLDS + 1)]
    *held_out, final = fit_each(tunes, sets, built_in_weights(), seed, threads)
    with TemporaryDirectory() as folder:
        fitted = []
        for fold, weights in enumerate(held_out):
            weights.save(path := Path(folder, f"{fold}.json"))
            fitted.append(Consensus(weights=str(path)))
    trials = _trials(tunes, members, lambda id: fitted[folds[id]], seed, threads)
    return Fit(final, trials)


def deal(members: Mapping[str, list[str]], seed: int) -> dict[str, int]:
    """Each melody's fold. Families are dealt largest first, so that the folds are alike."""
    families = list(members.values())
    np.random.default_rng(seed).shuffle(families)
    families.sort(key=len, reverse=True)
    return {id: number % FOLDS for number, family in enumerate(families) for id in family}


def fit_each(
    tunes: Collection,
    sets: list[list[list[str]]],
    start: Weights | None,
    seed: int,
    threads: int | None,
) -> list[Weights]:
    """Weights for each set of families, with the built-in ones where a set has nothing to teach."""
    lessons = [_lesson(tunes, families, seed) for families in sets]

    def fit(job: tuple[int, str]) -> object:
        (melodies, families), kind = lessons[job[0]], job[1]
        usable = np.array([melody.has_rhythm or "without" in kind for melody in melodies])
        if (np.bincount(families[usable]) > 1).sum() < FEWEST_FAMILIES // FOLDS:
            return built_in_weights().data[kind]
        chosen = [melodies[place] for place in np.flatnonzero(usable)]
        return fit_model(chosen, families[usable], kind, seed, start)

    jobs = list(product(range(len(sets)), KINDS))
    done = track(map_threads(fit, jobs, threads), "Fitting", len(jobs))
    models = dict(zip(jobs, done, strict=True))
    return [
        Weights(built_in_weights().data | {kind: models[number, kind] for kind in KINDS})
        for number in range(len(sets))
    ]


def _lesson(
    tunes: Collection, families: list[list[str]], seed: int
) -> tuple[list[Melody], np.ndarray]:
    """As many melodies as are worth the time, and their families' numbers. Loners come last."""
    rng = np.random.default_rng(seed)
    order = sorted(rng.permutation(len(families)), key=lambda number: len(families[number]) < 2)
    chosen = [
        (families[number][place], number)
        for number in order
        for place in rng.permutation(len(families[number]))[:MOST_OF_A_FAMILY]
    ]
    ids, numbers = zip(*chosen[:MOST_MELODIES], strict=True)
    return [tunes[id].excerpt(0, LONGEST) for id in ids], np.array(numbers)


def _trials(
    tunes: Collection,
    members: Mapping[str, list[str]],
    fitted: Callable[[str], Measure],
    seed: int,
    threads: int | None,
) -> list[Trial]:
    rng = np.random.default_rng(seed)
    family_of = {id: family for family in members.values() if len(family) > 1 for id in family}
    sources = rng.permutation(list(family_of))[:MOST_QUERIES].tolist()
    units = np.unique([family_of[id][0] for id in sources], return_inverse=True)[1]
    average_precision = get_metric("AP")[1]

    def scored(case: tuple[Melody, str]) -> list[float]:
        query, source = case
        relatives = Truth({id: 1 for id in family_of[source] if id != source})
        runs = (tunes.search(query, m, DEPTH, threads=1) for m in (Consensus(), fitted(source)))
        others = ([hit.id for hit in hits if hit.id != source] for hits in runs)
        return [average_precision(Ranked(ids, relatives)) for ids in others]

    wholes = [tunes[id].excerpt(0, 10 * LONGEST) for id in sources]
    fragments = [excerpt(melody, FRAGMENT_NOTES, rng) for melody in wholes]
    trials = []
    for kind, queries in (("whole tunes", wholes), ("fragments", fragments)):
        found = map_threads(scored, zip(queries, sources, strict=True), threads)
        before, after = np.transpose(list(track(found, f"Searching with {kind}", len(sources))))
        gains = np.bincount(units, after - before - np.mean(after - before))
        figures = before.mean(), after.mean(), np.sqrt(gains @ gains) / len(sources)
        trials.append(Trial(kind, len(sources), *map(float, figures)))
    return trials
