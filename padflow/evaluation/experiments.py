"""Turns every run's scores into results: within each fold and seed first, then their mean."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations

import pandas as pd

from padflow.core.keys import seed_of
from padflow.core.records import ATTACK, BONA_FIDE, LABELS, SPLIT_NAMES
from padflow.evaluation import advice, metrics
from padflow.evaluation.bootstrap import FEW_SUBJECTS, MIN_SUBJECTS, NO_INTERVAL, Bootstrap, Resamples
from padflow.evaluation.choice import choose_on_dev, headline_model, with_best_of_each_fold
from padflow.evaluation.compression import bitrate_study
from padflow.evaluation.results import Counts, Difference, Estimate, Experiment, ModelResult, RunMetrics
from padflow.evaluation.runs import REAL, RUN_KEY, SIMULATED, Run, attack_kind, people, people_by_content
from padflow.evaluation.scores import Scores
from padflow.store.split import Split

DECISION_THRESHOLD = 0.5  # the activity-recognition paper's
COMPARED = ("acer", "hter", "auc")


def experiments_of(
    splits: Sequence[Split], runs: Sequence[Run], decisions: pd.DataFrame, *, resamples: int, seed: int
) -> list[Experiment]:
    """In the order of the protocols, and real attacks before simulated ones."""
    grouped: dict[tuple[str, str], list[Split]] = {(s.protocol, kind): [] for s in splits for kind in (REAL, SIMULATED)}
    for split in splits:
        grouped[split.protocol, attack_kind(split, "test")].append(split)
    decisions_by_run = dict(iter(decisions.groupby(RUN_KEY)))
    return [
        _experiment(
            folds, _runs_of_experiment(runs, *name), decisions_by_run, resamples, seed_of(seed, "bootstrap", *name)
        )
        for name, folds in grouped.items()
        if folds
    ]


def runs_by_model(runs: Iterable[Run], experiment: Experiment) -> dict[str, list[Run]]:
    """The runs behind each of `experiment.models`."""
    return with_best_of_each_fold(_runs_of_experiment(runs, experiment.protocol, experiment.attacks), experiment.chosen)


def _runs_of_experiment(runs: Iterable[Run], protocol: str, attacks: str) -> dict[str, list[Run]]:
    grouped: dict[str, list[Run]] = {}
    for run in runs:
        if (run.protocol, run.test_attacks) == (protocol, attacks):
            grouped.setdefault(run.model, []).append(run)
    return grouped


def _experiment(
    folds: Sequence[Split], trained: Mapping[str, list[Run]], decisions: Mapping, count: int, seed: int
) -> Experiment:
    tested = people_by_content(pd.concat(fold.counted("test") for fold in folds))
    resamples = Resamples(tested or [""], count, seed)
    choices = choose_on_dev(trained)
    chosen = {fold: choice.model for fold, choice in choices.items()}
    runs = with_best_of_each_fold(trained, chosen)
    boots = {model: Bootstrap(own, resamples) for model, own in runs.items()}
    models = {model: _model_result(own, boots[model], decisions) for model, own in runs.items()}
    counts = {name: _counts(folds, name, trained) for name in SPLIT_NAMES}
    return Experiment(
        protocol=folds[0].protocol,
        attacks=attack_kind(folds[0], "test"),
        folds=[fold.fold for fold in folds],
        splits=counts,
        fold_splits={fold.fold: {name: _counts([fold], name, trained) for name in SPLIT_NAMES} for fold in folds},
        models=models,
        choices=choices,
        best_on_dev=headline_model(chosen),
        differences=[_difference(model, other, models, boots) for model, other in permutations(models, 2)],
        messages=list(dict.fromkeys(_messages(folds, trained, counts["test"].subjects))),
    )


def _model_result(runs: Sequence[Run], bootstrap: Bootstrap, decisions: Mapping) -> ModelResult:
    measured = [metrics.measure(run.test_scores, run.threshold) for run in runs]
    results = [
        _run_result(run, test, decisions.get((run.model, run.protocol, run.fold, run.seed)))
        for run, test in zip(runs, measured, strict=True)
    ]
    intervals = bootstrap.intervals()
    types = sorted({name for test in measured for name in test.apcer_by_type})
    unscored = pd.concat(run.test[run.test["score"].isna()] for run in runs).drop_duplicates("video_id")
    return ModelResult(
        metrics={
            name: Estimate.of((result.metrics[name] for result in results), intervals.get(name, NO_INTERVAL))
            for name in results[0].metrics
        },
        apcer_by_type={name: Estimate.of(test.apcer_by_type.get(name) for test in measured) for name in types},
        too_few_attacks=[
            percent
            for percent in metrics.APCER_LIMITS_PERCENT
            if any(metrics.too_few_attacks(run.test_scores, percent) for run in runs)
        ],
        unscored={label: int((unscored["label"] == label).sum()) for label in LABELS},
        runs=results,
        bitrate=bitrate_study(runs),
    )


def _run_result(run: Run, test: metrics.Metrics, decisions: pd.DataFrame | None) -> RunMetrics:
    values = {"acer": test.acer, "apcer": test.apcer, "bpcer": test.bpcer, "hter": test.hter}
    if run.test_attacks == SIMULATED:
        values["raw_bpcer"] = metrics.rejected(Scores.of(run.raw_test).bona_fide, run.threshold)
    of_all = metrics.measure(run.test_scores.with_unscored_rejected(), run.threshold)
    values |= {f"{name}_with_unscored": getattr(of_all, name) for name in ("acer", "apcer", "bpcer")}
    values |= {"auc": test.auc, "test_eer": test.eer}
    for percent in metrics.APCER_LIMITS_PERCENT:
        values[f"bpcer_at_apcer_{percent}"] = metrics.bpcer_at_apcer(run.test_scores, percent)
    values["decision_hter"] = math.nan
    if decisions is not None:
        labelled = decisions[["video_id", "score"]].merge(run.test[["video_id", "label", "attack_type"]])
        values["decision_hter"] = metrics.hter(Scores.of(labelled), DECISION_THRESHOLD)
    values |= {"dev_eer": run.dev_eer, "dev_auc": metrics.auc(run.dev_scores)}
    return RunMetrics(
        fold=run.fold,
        seed=run.seed,
        threshold=run.threshold,
        own_threshold=run.brings_threshold,
        metrics=values,
    )


def _difference(
    model: str, other: str, models: Mapping[str, ModelResult], boots: Mapping[str, Bootstrap]
) -> Difference:
    gaps = {}
    for name in COMPARED:
        ours, theirs = models[model].metrics[name].mean, models[other].metrics[name].mean
        gap = None if ours is None or theirs is None else ours - theirs
        gaps[name] = Estimate.of([gap], boots[model].difference(boots[other], name))
    return Difference(model=model, minus=other, metrics=gaps)


def _counts(folds: Sequence[Split], name: str, runs: Mapping[str, list[Run]]) -> Counts:
    rows = pd.concat(fold.counted(name) for fold in folds).drop_duplicates("video_id")
    names = {fold.fold for fold in folds}
    judged = (getattr(run, name) for own in runs.values() for run in own if run.fold in names and name != "train")
    scored = rows[~rows["video_id"].isin({i for table in judged for i in table["video_id"][table["score"].isna()]})]
    return Counts(
        subjects=people(rows).nunique(),
        bona_fide=int((rows["label"] == BONA_FIDE).sum()),
        attack=int((rows["label"] == ATTACK).sum()),
        scored_bona_fide=int((scored["label"] == BONA_FIDE).sum()),
        scored_attack=int((scored["label"] == ATTACK).sum()),
        attacks=" and ".join(sorted({attack_kind(fold, name) for fold in folds})) if len(rows) else "none",
        datasets=sorted(rows["dataset"].unique()),
    )


def _messages(folds: Sequence[Split], runs: Mapping[str, list[Run]], subjects: int) -> Iterator[str]:
    protocol = f'protocol "{folds[0].protocol}"'
    for fold in folds:
        yield from _too_few_real_attacks(fold, f'{protocol}, fold "{fold.fold}",' if len(folds) > 1 else protocol)
    for model, own in sorted(runs.items()):
        for run in own:
            where = f'{protocol}, fold "{run.fold}",' if len(folds) > 1 else protocol
            parts = [("test", run.test_scores, "there is no ACER, HTER or AUC")]
            if run.dev.empty and not run.brings_threshold:
                yield f"In {protocol}, {model} has no error rates, since there is no dev split. Give it a threshold."
            elif not run.brings_threshold:
                parts.insert(0, ("dev", run.dev_scores, "there is no threshold and no error rate"))
            for name, scores, loss in parts:
                if problem := advice.missing_class(scores):
                    yield (
                        f"The {name} split of {where} {problem}, so {loss}. Give it subjects of both classes, set "
                        "variants.replay.per_video above 0 to simulate attacks, or mend the videos that failed."
                    )
            if lost := advice.lost_types(run.test_scores):
                yield f"The test split of {where} {lost}"
        if backwards := [metrics.auc(run.dev_scores) for run in own if advice.looks_reversed(run.dev_scores)]:
            what = f"In {protocol}, {model}" + (f" (in {len(backwards)} of {len(own)} runs)" if len(own) > 1 else "")
            step = "Check the labels. If they are right, the model has learnt nothing that holds: add subjects."
            yield advice.reversed_scores(what, min(backwards), step)
    if runs and 0 < subjects < FEW_SUBJECTS:
        effect = "rank models" if subjects < MIN_SUBJECTS else "trust a small difference"
        other_way = ", or use a k-fold protocol, which tests everyone" if len(folds) == 1 else ""
        yield (
            f"In {protocol}, only {subjects} {'subject is' if subjects == 1 else 'subjects are'} tested: too few to "
            f"{effect}. Add subjects{other_way}."
        )


def _too_few_real_attacks(fold: Split, where: str) -> Iterator[str]:
    """Which attacks were used, in a split that has some real ones but too few."""
    for name, purpose in (("train", "to train on"), ("dev", "to set a threshold")):
        found, needed = fold.real_attacks(name)
        if 0 < found < needed:
            outcome = (
                "Simulated attacks and their shams were used in their place"
                if fold.is_simulated(name)
                else "There are no simulated ones, so they were used all the same"
            )
            yield (
                f"The {name} split of {where} has {found} usable real attack{'s' * (found > 1)}, and it takes {needed} "
                f"{purpose}. {outcome}."
            )
