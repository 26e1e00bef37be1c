"""The tables that compare models."""

from collections.abc import Mapping, Sequence

import pandas as pd

from padflow.core.plugins import split_option
from padflow.evaluation.bootstrap import MIN_SUBJECTS
from padflow.evaluation.experiments import COMPARED
from padflow.evaluation.metrics import APCER_LIMITS_PERCENT
from padflow.evaluation.results import Estimate, Experiment
from padflow.evaluation.runs import SIMULATED
from padflow.models.serving.evidence import ROBUST
from padflow.report import words
from padflow.report.table import TOO_FEW_ATTACKS, Cell, Table

SUMMARIES = {
    "": "fused",
    "first": "first frame",
    "mean": "mean frame",
    "blend": "plain blend",
    "log": "fused, Laplacian of Gaussian",
    "segments": "fused, one per segment",
}
TRAINING_ATTACKS = {f"{ROBUST}@real": "real", f"{ROBUST}@simulated": "simulated", ROBUST: "both"}


def main_table(experiment: Experiment, stem: str) -> Table:
    at_threshold = {"acer": "ACER", "apcer": "APCER", "bpcer": "BPCER", "hter": "HTER"}
    if experiment.attacks == SIMULATED:
        at_threshold["raw_bpcer"] = "BPCER, raw"
    columns = at_threshold | {"auc": "AUC", "test_eer": "Test EER"}
    rows, data = [], []
    for name, result in experiment.models.items():
        unscored = " / ".join(f"{amount:,}" for amount in result.unscored.values())
        cells = (Cell.of(result.metrics[metric], metric) for metric in columns)
        rows.append([_model(experiment, name), *cells, Cell(unscored)])
        lost = {f"unscored_{label}": amount for label, amount in result.unscored.items()}
        few = {f"bpcer_at_apcer_{p}_too_few_attacks": p in result.too_few_attacks for p in APCER_LIMITS_PERCENT}
        data.append({**_names(experiment), "model": name, **_flat(result.metrics), **lost, **few})
    repeated = any(len(result.runs) > 1 for result in experiment.models.values())
    spread = " Each is the mean ± sd over folds and seeds." if repeated else ""
    return Table(
        name=f"{stem}-models",
        title="Models",
        caption=f"On {experiment.attacks} attacks. Rates are in percent, with 95% intervals.{spread} "
        "Videos with no score (bona fide / attack) are left out of these rates.",
        groups=[("", 1), ("At the model's threshold", len(at_threshold)), ("On the test curve", 2), ("", 1)],
        head=["Model", *columns.values(), "No score"],
        rows=rows,
        data=pd.DataFrame(data),
    )


def operating_points(experiment: Experiment, stem: str) -> Table:
    limits = {f"bpcer_at_apcer_{percent}": percent for percent in APCER_LIMITS_PERCENT}
    others = {"decision_hter": "HTER at 0.5", "dev_eer": "EER", "dev_auc": "AUC"}
    rows = [
        [
            Cell(name),
            *(Cell.of(result.metrics[m], m, mark="†" * (p in result.too_few_attacks)) for m, p in limits.items()),
            *(Cell.of(result.metrics[metric], metric) for metric in others),
        ]
        for name, result in experiment.models.items()
    ]
    data = [
        {**_names(experiment), "model": name, **_flat({m: result.metrics[m] for m in (*limits, *others)})}
        for name, result in experiment.models.items()
    ]
    few = any(result.too_few_attacks for result in experiment.models.values())
    return Table(
        name=f"{stem}-operating-points",
        title="Other operating points",
        caption=f"On {experiment.attacks} attacks, in percent. BPCER at an APCER is read off the test curve, with "
        "every attack type within the limit." + few * f" {TOO_FEW_ATTACKS}",
        groups=[("", 1), ("BPCER at an APCER of", len(limits)), ("Per decision", 1), ("Dev", 2)],
        head=["Model", *(f"{percent}%" for percent in limits.values()), *others.values()],
        rows=rows,
        data=pd.DataFrame(data),
    )


def differences(experiment: Experiment, stem: str) -> Table | None:
    if not experiment.differences or not experiment.headline_model:
        return None
    rows = [
        [Cell(gap.model), Cell(_reading(gap.metrics["acer"]))]
        + [Cell.of(gap.metrics[metric], metric, signed=True) for metric in COMPARED]
        for gap in experiment.differences
        if gap.minus == experiment.headline_model
    ]
    data = [
        {**_names(experiment), "model": gap.model, "minus": gap.minus, **_flat(gap.metrics)}
        for gap in experiment.differences
    ]
    return Table(
        name=f"{stem}-differences",
        title=f"Paired differences from {experiment.headline_model}",
        caption=f"On {experiment.attacks} attacks, in percentage points. Both models are measured on the same "
        f"resamples, which needs at least {MIN_SUBJECTS} subjects. The CSV has every pair.",
        head=["Model", "By ACER", *(metric.upper() for metric in COMPARED)],
        text_columns=2,
        rows=rows,
        data=pd.DataFrame(data),
    )


def ablations(experiment: Experiment, stem: str) -> Table | None:
    ablated = {plugin for plugin, option in map(split_option, experiment.models) if option and plugin != ROBUST}
    inputs = {
        name: SUMMARIES.get(option, option) if plugin.startswith("summary") else option or "default"
        for name, (plugin, option) in zip(experiment.models, map(split_option, experiment.models), strict=True)
        if plugin in ablated
    }
    caption = f"One model on different inputs, on {experiment.attacks} attacks."
    return _beside_default(experiment, f"{stem}-ablations", "Ablations", caption, "Input", inputs)


def training_attacks(experiment: Experiment, stem: str) -> Table | None:
    """Compare training on real and on simulated attacks. This needs real attacks in both train and test."""
    if experiment.is_test_only or SIMULATED in experiment.attacks or SIMULATED in experiment.splits["train"].attacks:
        return None
    kinds = {name: kind for name, kind in TRAINING_ATTACKS.items() if name in experiment.models}
    caption = "The same model, trained on different attacks and tested on real ones. Dev sets every threshold."
    if absent := [name for name in TRAINING_ATTACKS if name not in kinds]:
        caption += f" Add {' and '.join(absent)} to models for the rest of this table."
    title = "Real, simulated and both"
    return _beside_default(experiment, f"{stem}-training-attacks", title, caption, "Trained on", kinds)


def _beside_default(
    experiment: Experiment, name: str, title: str, caption: str, heading: str, differing: Mapping[str, str]
) -> Table | None:
    """Models with options, each against its plug-in's default. `differing` says what sets each apart."""
    gaps = {(gap.model, gap.minus): gap.metrics["acer"] for gap in experiment.differences}
    rows, data = [], []
    for model, given in differing.items():
        gap = gaps.get((model, split_option(model)[0]), Estimate())
        estimates = {m: experiment.models[model].metrics[m] for m in COMPARED} | {"acer_gap": gap}
        cells = [Cell.of(estimate, m, signed=m == "acer_gap") for m, estimate in estimates.items()]
        rows.append([Cell(model), Cell(given), *cells])
        data.append(
            {**_names(experiment), "model": model, heading.lower().replace(" ", "_"): given, **_flat(estimates)}
        )
    if not rows:
        return None
    return Table(
        name=name,
        title=title,
        caption=f"{caption} The last column is paired.",
        head=["Model", heading, *(metric.upper() for metric in COMPARED), "ACER minus the default's"],
        text_columns=2,
        rows=rows,
        data=pd.DataFrame(data),
    )


def every_run(experiment: Experiment, stem: str) -> Table:
    shown = {"acer": "ACER", "apcer": "APCER", "bpcer": "BPCER", "hter": "HTER", "auc": "AUC", "test_eer": "Test EER"}
    runs = [(name, run) for name, result in experiment.models.items() for run in result.runs]
    rows = [
        [
            *map(Cell, (name, run.fold, str(run.seed))),
            Cell(words.NOTHING if run.threshold is None else f"{run.threshold:.4f}"),
            *(Cell(words.number(run.metrics[metric], metric)) for metric in shown),
        ]
        for name, run in runs
    ]
    data = [
        {**_names(experiment), "model": name, **run.model_dump(exclude={"metrics"}), **run.metrics}
        for name, run in runs
    ]
    return Table(
        name=f"{stem}-runs",
        title="Each fold and seed",
        caption=f"On {experiment.attacks} attacks, in percent, with each run's threshold.",
        head=["Model", "Fold", "Seed", "Threshold", *shown.values()],
        text_columns=3,
        rows=rows,
        data=pd.DataFrame(data),
    )


def bitrate_table(experiment: Experiment, stem: str) -> Table | None:
    points = [(name, point) for name, result in experiment.models.items() for point in result.bitrate]
    if not points:
        return None
    figures = {"auc": "AUC", "source_auc": "AUC of the sources", "hter": "HTER", "source_hter": "HTER of the sources"}
    rows = [
        [
            Cell(name),
            Cell(
                f"{point.target_kbps:,}", "" if point.achieved_kbps is None else f"{point.achieved_kbps:,.0f} achieved"
            ),
            Cell(f"{point.videos:,}"),
            Cell(f"{point.without_copy:,} / {point.unscored:,}"),
            *(Cell.of(getattr(point, figure), figure) for figure in figures),
        ]
        for name, point in points
    ]
    data = [
        {**_names(experiment), "model": name, **point.model_dump(exclude=set(figures))}
        | _flat({figure: getattr(point, figure) for figure in figures})
        for name, point in points
    ]
    return Table(
        name=f"{stem}-bitrate",
        title="Each bitrate",
        caption=f"On {experiment.attacks} attacks. HTER is in percent. Videos are left out if they have no copy at "
        "that bitrate / if the copy or its source has no score.",
        head=["Model", "kbit/s", "Videos", "Left out", *figures.values()],
        rows=rows,
        data=pd.DataFrame(data),
    )


def with_unscored(experiment: Experiment, stem: str) -> Table | None:
    if experiment.splits["test"].all_scored:
        return None
    columns = {f"{name}_with_unscored": name.upper() for name in ("acer", "apcer", "bpcer")}
    estimates = {name: {m: result.metrics[m] for m in columns} for name, result in experiment.models.items()}
    return Table(
        name=f"{stem}-with-unscored",
        title="With unscored videos counted as rejected",
        caption=f"On {experiment.attacks} attacks, in percent. A gate that finds no face lets nobody through.",
        head=["Model", *columns.values()],
        rows=[[Cell(name), *(Cell.of(own[m], m) for m in columns)] for name, own in estimates.items()],
        data=pd.DataFrame([{**_names(experiment), "model": name, **_flat(own)} for name, own in estimates.items()]),
    )


def folds_table(experiment: Experiment, stem: str) -> Table | None:
    if len(experiment.folds) < 2:
        return None
    parts = [(fold, name, counts) for fold, own in experiment.fold_splits.items() for name, counts in own.items()]
    rows = [
        [*map(Cell, (fold, name, ", ".join(own.datasets), own.attacks))]
        + [Cell(f"{own.subjects:,}")]
        + [
            Cell(f"{listed:,}", f"{scored:,} scored" * (scored < listed))
            for listed, scored in ((own.bona_fide, own.scored_bona_fide), (own.attack, own.scored_attack))
        ]
        for fold, name, own in parts
    ]
    data = [
        {"fold": fold, "split": name, **own.model_dump(), "datasets": " ".join(own.datasets)}
        for fold, name, own in parts
    ]
    return Table(
        name=f"{stem}-folds",
        title="Folds",
        caption="Each fold trains and sets its threshold without any of its own test subjects.",
        head=["Fold", "Split", "Datasets", "Attacks are", "Subjects", "Bona fide", "Attacks"],
        text_columns=4,
        rows=rows,
        data=pd.DataFrame(data),
    )


def overview(experiments: Sequence[Experiment]) -> Table | None:
    measured = [experiment for experiment in experiments if experiment.models]
    if len(measured) < 2:
        return None
    models = list(dict.fromkeys(name for experiment in measured for name in experiment.models))
    rows = [
        [
            Cell(f"{name}, {metric.upper()}"),
            *(Cell.of(e.models[name].metrics[metric] if name in e.models else Estimate(), metric) for e in measured),
        ]
        for metric in COMPARED
        for name in models
    ]
    data = [
        {**_names(experiment), "model": name, **_flat({metric: result.metrics[metric] for metric in COMPARED})}
        for experiment in measured
        for name, result in experiment.models.items()
    ]
    return Table(
        name="protocols",
        title="Every protocol",
        caption="Rates are in percent, at each model's threshold, with 95% intervals.",
        head=["Model", *map(words.title, measured)],
        rows=rows,
        data=pd.DataFrame(data),
    )


def _model(experiment: Experiment, name: str) -> Cell:
    return Cell(name, "best on dev" if name == experiment.best_on_dev and len(experiment.models) > 1 else "")


def _reading(gap: Estimate) -> str:
    if gap.low is None or gap.high is None:
        return "no threshold" if gap.mean is None else "too few subjects to tell"
    return "worse" if gap.low > 0 else "better" if gap.high < 0 else "no clear difference"


def _names(experiment: Experiment) -> dict[str, str]:
    return {"protocol": experiment.protocol, "attacks": experiment.attacks}


def _flat(estimates: Mapping[str, Estimate]) -> dict[str, float | None]:
    return {key: value for name, estimate in estimates.items() for key, value in estimate.flat(name).items()}
