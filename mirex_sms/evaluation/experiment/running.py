"""Running an experiment from its plan to its report."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mirex_sms import __version__
from mirex_sms.evaluation.experiment.inputs import Inputs, read_inputs
from mirex_sms.evaluation.experiment.journal import Journal
from mirex_sms.evaluation.experiment.outcome import Outcome
from mirex_sms.evaluation.experiment.plan import Experiment, read_experiment
from mirex_sms.evaluation.experiment.result_files import check_folder, replace_files, result_files
from mirex_sms.evaluation.experiment.systems import Answer, Query, Setting, System, as_query, digest
from mirex_sms.evaluation.files.runs import Run
from mirex_sms.evaluation.judgments import Judgments
from mirex_sms.evaluation.metrics import MIREX_METRICS
from mirex_sms.evaluation.query_sets import make_queries
from mirex_sms.evaluation.scoring import score_run
from mirex_sms.notices import finding, log, track
from mirex_sms.search import Collection


def run_experiment(
    experiment: Experiment | str | Path,
    output: str | Path,
    threads: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
) -> Outcome:
    """Run every system on every query, and write runs, tables and a report to the folder `output`.

    Answers that an earlier call left there are used again if nothing that they rest on has changed.

    Args:
        experiment: An `Experiment`, or its TOML file.
        output: The folder for the results.
        threads: How many threads our measures use; all cores by default.
        scheduler: The address of a Dask scheduler, to run our measures on its cluster.
        report: Whether to draw the figures and write the report too.

    Examples:
        >>> run_experiment("demo.toml", "results/").evaluations["align"].means["ADR"]
    """
    plan = experiment if isinstance(experiment, Experiment) else read_experiment(experiment)
    folder = Path(output)
    check_folder(folder, plan)
    tunes = Collection.open(plan.collection, plan.voice, threads)
    folder.mkdir(parents=True, exist_ok=True)
    with Journal(folder) as journal:
        inputs = read_inputs(plan, tunes, folder)
        for note in inputs.notes:
            log.warning("%s", note)
        judgments = inputs.judgments
        outcome = Outcome(folder, {}, {}, notes=list(inputs.notes), sources=inputs.sources)
        if judgments:
            outcome.metrics, outcome.main_metric = _choose_metrics(plan, judgments)
            if judgments.by_label:
                plan = replace(plan, systems=[replace(s, exclude_self=True) for s in plan.systems])
        by_id = bool(judgments and judgments.by_label)
        queries = [as_query(tunes, melody, by_id) for melody in inputs.queries]
        setting = Setting(tunes, judgments, threads, scheduler)
        if judgments and any(system.settings() for system in plan.systems):
            systems = _tuned(plan, setting, queries, journal, judgments, outcome)
        else:  # with nothing to choose by, each setting of a sweep is a system
            systems = list({each.name: each for s in plan.systems for each in _each(s)}.values())
            for system in systems:
                outcome.answers[system.name] = _answers(system, setting, queries, journal)
        plan, known = replace(plan, systems=systems), set(tunes.ids)
        for system in systems:
            for note in _faults(outcome, system.name, known):
                log.warning("%s", note)
                outcome.notes.append(note)
    if judgments:
        _score(outcome, plan.systems, judgments, len(tunes))
        _classify(outcome, inputs.classes)
    outcome.record = _record(plan, tunes, queries, inputs, outcome)
    files = result_files(outcome)
    if report and judgments:
        from mirex_sms.evaluation.experiment.report import report_files

        files |= report_files(outcome)
        outcome.report = folder / "report.html"
    replace_files(folder, files)
    return outcome


def _choose_metrics(plan: Experiment, judgments: Judgments) -> tuple[list[str], str]:
    """The main table's metrics, and the one that orders the systems and is drawn."""
    metrics = judgments.metrics(plan.metrics)
    if not plan.metrics:
        metrics = [name for name in metrics if name in MIREX_METRICS]
        metrics += [] if "PSum" in metrics else ["P@1", "P@10", "RR", "nDCG@10"]
    usual = "AP" if judgments.by_label else "Fine" if "Fine" in metrics else "ADR"
    (main,) = judgments.metrics([plan.main_metric or (metrics[0] if plan.metrics else usual)])
    return list(dict.fromkeys([*metrics, main])), main


def _each(system: System) -> list[System]:
    return [each for _, each in system.settings()] or [system]


def _tuned(
    plan: Experiment,
    setting: Setting,
    queries: list[Query],
    journal: Journal,
    judgments: Judgments,
    outcome: Outcome,
) -> list[System]:
    """Answer the held-out queries, a sweep by its chosen setting. Returns the systems as run."""
    from mirex_sms.evaluation.experiment.tuning import choose, split_queries

    split = split_queries(queries, judgments, outcome.sources, plan.held_out, plan.seed)
    outcome.tuning, tuning = split.tuning, set(split.tuning)
    notes = list(split.notes)
    rest = [query for query in queries if query.melody.id not in tuning]
    tried = {}
    for system in plan.systems:
        if not (settings := system.settings()):
            outcome.answers[system.name] = _answers(system, setting, rest, journal)
            continue
        tried[system.name] = [
            (point, _answers(each, setting, queries, journal)) for point, each in settings
        ]
        outcome.answers[system.name] = tried[system.name][0][1]
        failing = [p.spec for p, by in tried[system.name] if any(a.failure for a in by.values())]
        if failing:
            notes.append(finding(system.name, "settings that score 0 where they failed", failing))
    for note in notes:
        log.warning("%s", note)
    outcome.notes += notes
    trial = replace(outcome, notes=[])  # a setting is chosen at the depth that is reported
    _score(trial, plan.systems, judgments, len(setting.tunes))
    systems = list(plan.systems)
    for n, system in enumerate(plan.systems):
        if (name := system.name) in tried:
            sweep = choose(tried[name], split, judgments, outcome.main_metric, trial.depth)
            _, answers = tried[name][sweep.best]
            outcome.sweeps[name] = sweep
            outcome.answers[name] = {query.melody.id: answers[query.melody.id] for query in rest}
            systems[n] = replace(_each(system)[sweep.best], name=name)
    return systems


def _answers(
    system: System, setting: Setting, queries: list[Query], journal: Journal
) -> dict[str, Answer]:
    keys = system.keys(setting, queries)
    answers = {n: answer for n, key in enumerate(keys) if (answer := journal.get(key))}
    missing = [n for n in range(len(queries)) if n not in answers]
    if answers:
        log.info("%s: %d of %d answers are reused.", system.name, len(answers), len(queries))
    if missing:
        fresh = system.answer(setting, [queries[n] for n in missing])
        for n, answer in zip(missing, track(fresh, system.name, len(missing)), strict=True):
            journal.put(keys[n], answer)
            answers[n] = answer
    return {query.melody.id: answers[n] for n, query in enumerate(queries)}


def _faults(outcome: Outcome, system: str, known: set[str]) -> list[str]:
    returned = set().union(*(answer.ids for answer in outcome.answers[system].values()))
    causes = list(outcome.causes(system).items())
    cases = {f"failed ({cause})": queries for cause, queries in causes[:3]}
    cases["failed otherwise"] = [query for _, queries in causes[3:] for query in queries]
    cases["results that match no melody"] = sorted(returned - known)
    return [finding(system, what, found) for what, found in cases.items() if found]


def _score(
    outcome: Outcome, systems: Sequence[System], judgments: Judgments, melodies: int
) -> None:
    """Score all at the depth of the shallowest, or a longer list would win by its length."""
    names = list(dict.fromkeys([*judgments.metrics(), *outcome.metrics]))
    whole = {}
    for system, answers in outcome.answers.items():
        run = Run(system, {query: answer.ids for query, answer in answers.items()})
        whole[system] = score_run(run, judgments, names, list(answers))
        outcome.notes += whole[system].notes
    depths = {s.name: whole[s.name].depth(melodies - s.exclude_self) for s in systems}
    outcome.depth = min(filter(None, depths.values()), default=None)
    outcome.evaluations = {system: result.cut(outcome.depth) for system, result in whole.items()}
    if any(outcome.evaluations[name] is not whole[name] for name in whole):
        outcome.shallowest = [name for name in depths if depths[name] == outcome.depth]


def _classify(outcome: Outcome, classes: dict[str, str]) -> None:
    if any(query in classes for query in outcome.queries):
        members: dict[str, list[str]] = {name: [] for name in classes.values()}
        for query in outcome.queries:
            members.setdefault(classes.get(query, "(no class)"), []).append(query)
        outcome.classes = {name: queries for name, queries in members.items() if queries}


def _cut_in_full(cut: Mapping[str, Any]) -> dict[str, Any]:
    arguments = inspect.signature(make_queries).parameters
    names = (name for name in arguments if name not in ("tunes", "seed", "labels"))
    return {name: cut.get(name, arguments[name].default) for name in names}


def _record(
    plan: Experiment, tunes: Collection, queries: list[Query], inputs: Inputs, outcome: Outcome
) -> dict[str, Any]:
    """What it takes to repeat the experiment. Nothing in it depends on the machine or the hour."""
    record: dict[str, Any] = {
        "format": 1,
        "title": plan.title,
        "version": __version__,
        "seed": plan.seed,
        "collection": {
            "name": tunes.path.name,
            "melodies": len(tunes),
            "voice": plan.voice,
            "fingerprint": tunes.fingerprint(),
        },
        "queries": {
            "count": len(queries),
            **({} if plan.cut is None else {"cut": _cut_in_full(plan.cut)}),
            "fingerprint": digest([(q.melody.id, q.melody.fingerprint()) for q in queries]),
        },
    }
    if inputs.judged_in and outcome.evaluations:
        truths = (
            ranked.truth for ranked in next(iter(outcome.evaluations.values())).ranked.values()
        )
        parts = [[sorted(part.items()) for part in (t.relevance, t.broad, t.fine)] for t in truths]
        record["judgments"] = {"name": inputs.judged_in.name, "fingerprint": digest(parts)}
        record["metrics"] = {"main": outcome.main_metric, "table": outcome.metrics}
        record["depth"] = outcome.depth or "all"
    record["systems"] = {system.name: system.parameters() for system in plan.systems}
    for name, sweep in outcome.sweeps.items():
        record["systems"][name] |= {"chosen": sweep.choice, "settings": len(sweep.points)}
        record["queries"] |= {"tuning": len(outcome.tuning), "held_out": len(outcome.queries)}
    return record
