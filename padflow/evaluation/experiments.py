"""Turns every run's scores into results: within each fold and seed first, then their mean."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from padflow.core.keys import seed_of
from padflow.core.records import ATTACK, BONA_FIDE, LABELS, SPLIT_NAMES
from padflow.evaluation import advice, metrics
from padflow.evaluation.bootstrap import FEW_SUBJECTS, MIN_SUBJECTS, NO_INTERVAL, Bootstrap, Interval, Resamples
from padflow.evaluation.choice import choose_on_dev, headline_model, with_best_of_each_fold
from padflow.evaluation.results import BitratePoint, Counts, Difference, Estimate, Experiment, ModelResult, RunResult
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
        _experiment(folds, _trained(runs, *name), decisions_by_run, resamples, seed_of(seed, "bootstrap", *name))
        for name, folds in grouped.items()
        if folds
    ]


def runs_by_model(runs: Iterable[Run], experiment: Experiment) -> dict[str, list[Run]]:
    """The runs behind each of `experiment.models`."""
    return with_best_of_each_fold(_trained(runs, experiment.protocol, experiment.attacks), experiment.chosen)


def _trained(runs: Iterable[Run], protocol: str, attacks: str) -> dict[str, list[Run]]:
    grouped: dict[str, list[Run]] = {}
    for run in runs:
        if (run.protocol, run.test_attacks) == (protocol, attacks):
            grouped.setdefault(run.model, []).append(run)
    return grouped


def estimate(values: Iterable[float | None], interval: Interval = NO_INTERVAL) -> Estimate:
    known = [value for value in values if value is not None and not math.isnan(value)]
    if not known:
        return Estimate()
    sd = float(np.std(known, ddof=1)) if len(known) > 1 else None
    return Estimate(mean=float(np.mean(known)), sd=sd, low=interval[0], high=interval[1])


def _experiment(
    folds: Sequence[Split], trained: Mapping[str, list[Run]], decisions: Mapping, count: int, seed: int
) -> Experiment:
    tested = people_by_content(pd.concat(fold.counted("test") for fold in folds))
    resamples = Resamples(tested or [""], count, seed)
    chosen = choose_on_dev(trained)
    runs = with_best_of_each_fold(trained, chosen)
    boots = {model: Bootstrap(own, resamples) for model, own in runs.items()}
    models = {model: _model_result(own, boots[model], decisions) for model, own in runs.items()}
    counts = {name: _counts(folds, name) for name in SPLIT_NAMES}
    return Experiment(
        protocol=folds[0].protocol,
        attacks=attack_kind(folds[0], "test"),
        folds=[fold.fold for fold in folds],
        splits=counts,
        models=models,
        chosen=chosen,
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
            name: estimate((result.metrics[name] for result in results), intervals.get(name, NO_INTERVAL))
            for name in results[0].metrics
        },
        apcer_by_type={name: estimate(test.apcer_by_type.get(name) for test in measured) for name in types},
        too_few_attacks=[
            percent
            for percent in metrics.APCER_LIMITS_PERCENT
            if any(metrics.too_few_attacks(run.test_scores, percent) for run in runs)
        ],
        unscored={label: int((unscored["label"] == label).sum()) for label in LABELS},
        runs=results,
        bitrate=_bitrate_study(runs),
    )


def _run_result(run: Run, test: metrics.Metrics, decisions: pd.DataFrame | None) -> RunResult:
    values = {"acer": test.acer, "apcer": test.apcer, "bpcer": test.bpcer, "hter": test.hter}
    if run.test_attacks == SIMULATED:
        values["raw_bpcer"] = metrics.rejected(Scores.of(run.raw_test).bona_fide, run.threshold)
    values |= {"auc": test.auc, "test_eer": test.eer}
    for percent in metrics.APCER_LIMITS_PERCENT:
        values[f"bpcer_at_apcer_{percent}"] = metrics.bpcer_at_apcer(run.test_scores, percent)
    values["decision_hter"] = math.nan
    if decisions is not None:
        labelled = decisions[["video_id", "score"]].merge(run.test[["video_id", "label", "attack_type"]])
        values["decision_hter"] = metrics.hter(Scores.of(labelled), DECISION_THRESHOLD)
    values |= {"dev_eer": run.dev_eer, "dev_auc": metrics.auc(run.dev_scores)}
    return RunResult(
        fold=run.fold,
        seed=run.seed,
        threshold=run.threshold,
        own_threshold=run.brings_threshold,
        metrics=values,
    )


def _bitrate_study(runs: Sequence[Run]) -> list[BitratePoint]:
    """Evaluate each bitrate at the threshold that was set on the uncompressed dev videos."""
    rungs: dict[int | None, list[tuple[Run, pd.DataFrame]]] = {}
    for run in runs:
        for target, rows in run.bitrate_copies.groupby("target_kbps"):
            rungs.setdefault(int(target), []).append((run, rows))
    if not rungs:
        return []
    points = []
    for target, parts in [*sorted(rungs.items()), (None, [(run, run.test) for run in runs if len(run.bitrate_copies)])]:
        rates = pd.concat(rows["bitrate_kbps"] for _, rows in parts)
        scores = [(Scores.of(rows), run.threshold) for run, rows in parts]
        points.append(
            BitratePoint(
                target_kbps=target,
                achieved_kbps=rates[rates > 0].mean(),
                auc=estimate(metrics.auc(own) for own, _ in scores),
                hter=estimate(metrics.hter(own, threshold) for own, threshold in scores),
            )
        )
    return points


def _difference(
    model: str, other: str, models: Mapping[str, ModelResult], boots: Mapping[str, Bootstrap]
) -> Difference:
    gaps = {}
    for name in COMPARED:
        ours, theirs = models[model].metrics[name].mean, models[other].metrics[name].mean
        gap = None if ours is None or theirs is None else ours - theirs
        gaps[name] = estimate([gap], boots[model].difference(boots[other], name))
    return Difference(model=model, minus=other, metrics=gaps)


def _counts(folds: Sequence[Split], name: str) -> Counts:
    rows = pd.concat(fold.counted(name) for fold in folds).drop_duplicates("video_id")
    return Counts(
        subjects=people(rows).nunique(),
        bona_fide=int((rows["label"] == BONA_FIDE).sum()),
        attack=int((rows["label"] == ATTACK).sum()),
        attacks=" and ".join(sorted({attack_kind(fold, name) for fold in folds})),
        datasets=sorted(rows["dataset"].unique()),
    )


def _messages(folds: Sequence[Split], runs: Mapping[str, list[Run]], subjects: int) -> Iterator[str]:
    protocol = f'protocol "{folds[0].protocol}"'
    for model, own in runs.items():
        for run in own:
            where = f'{protocol}, fold "{run.fold}",' if len(folds) > 1 else protocol
            for name, scores, loss in (
                ("dev", run.dev_scores, "there is no threshold and no error rate"),
                ("test", run.test_scores, "there is no ACER, HTER or AUC"),
            ):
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
