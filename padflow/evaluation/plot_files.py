"""The CSV files behind `dvc plots`. They go into git, so they name no subject and no file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from padflow.evaluation.experiments import runs_by_model
from padflow.evaluation.metrics import error_curve
from padflow.evaluation.results import Experiment
from padflow.evaluation.runs import Run
from padflow.evaluation.scores import Array

# Even steps for the ROC curve, and ever finer ones towards zero for the DET curve.
CURVE_GRID = np.unique(np.round(np.concatenate([np.linspace(0, 1, 101), np.geomspace(1e-4, 0.1, 46)]), 6))

_NAMES = ["series", "protocol", "attacks", "model"]


def mean_curve(runs: Sequence[Run]) -> tuple[Array, Array]:
    """The test error curve. Several runs' curves are averaged vertically; their scores are never pooled."""
    curves = [error_curve(run.test_scores) for run in runs if run.test_scores.has_both_classes]
    if not curves:
        return np.empty(0), np.empty(0)
    grid = np.unique(np.concatenate([accepted for accepted, _ in curves]))
    grid = grid if len(grid) <= len(CURVE_GRID) else CURVE_GRID
    # A curve drops straight down where bona fide scores lie between two attacks: take both ends of each drop.
    places = np.stack([np.nextafter(grid, -1), grid], axis=1).ravel()
    rejected = np.mean([np.interp(places, *curve, left=1) for curve in curves], axis=0)
    return np.repeat(grid, 2), rejected


def roc_table(experiments: Sequence[Experiment], runs: Sequence[Run]) -> pd.DataFrame:
    rows = [
        (*_names(experiment, model), round(accepted, 6), round(1 - rejected, 6))
        for experiment in experiments
        for model, own in runs_by_model(runs, experiment).items()
        for accepted, rejected in zip(*mean_curve(own), strict=True)
    ]
    return pd.DataFrame(rows, columns=[*_NAMES, "attacks_accepted", "bona_fide_accepted"]).drop_duplicates()


def bitrate_table(experiments: Sequence[Experiment]) -> pd.DataFrame:
    rates = ["auc", "hter", "source_auc", "source_hter"]
    rows = [
        (*_names(experiment, model), p.target_kbps, p.achieved_kbps, *(getattr(p, r).mean for r in rates), p.videos)
        for experiment in experiments
        for model, result in experiment.models.items()
        for p in result.bitrate
    ]
    return pd.DataFrame(rows, columns=[*_NAMES, "target_kbps", "achieved_kbps", *rates, "videos"])


def training_table(history: pd.DataFrame) -> pd.DataFrame:
    columns = ["protocol", "model", "fold", "seed", "step", "train_loss", "dev_loss", "dev_auc"]
    series = [f"{row.model} ({row.protocol}, fold {row.fold}, seed {row.seed})" for row in history.itertuples()]
    return history.assign(series=series)[["series", *columns]]


def _names(experiment: Experiment, model: str) -> tuple[str, ...]:
    return f"{model} ({experiment.protocol}, {experiment.attacks})", experiment.protocol, experiment.attacks, model
