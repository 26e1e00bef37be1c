"""One experiment's part of the report: its tables and plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from padflow.evaluation.plot_files import mean_curve
from padflow.evaluation.results import Experiment
from padflow.evaluation.runs import RUN_KEY, Run
from padflow.report import figures, model_tables
from padflow.report.breakdowns import breakdown_tables, breakdowns, video_errors
from padflow.report.labels import Labels
from padflow.report.private_names import PrivateNames
from padflow.report.table import Table

PLOTTED_BREAKDOWNS = {"face size": "Face size (px)", "roll": "Roll of the head"}


@dataclass(frozen=True)
class ExperimentSection:
    """Plots are SVG, by title."""

    experiment: Experiment
    stem: str
    """the prefix of its files' names, and its HTML anchor"""
    comparisons: list[Table] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    breakdowns: list[Table] = field(default_factory=list)
    curves: dict[str, bytes] = field(default_factory=dict)
    histograms: dict[str, bytes] = field(default_factory=dict)
    bitrate: dict[str, bytes] = field(default_factory=dict)
    errors: dict[str, bytes] = field(default_factory=dict)
    training: dict[str, bytes] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        return [*self.comparisons, *self.breakdowns, *self.details]

    @property
    def legend(self) -> dict[str, dict[str, str]]:
        return {model: figures.line_style(number) for number, model in enumerate(self.experiment.models)}


def build_section(
    experiment: Experiment,
    stem: str,
    runs: Mapping[str, Sequence[Run]],
    *,
    videos: pd.DataFrame,
    heads: pd.DataFrame,
    history: pd.DataFrame,
    labels: Labels,
    names: PrivateNames,
) -> ExperimentSection:
    if not experiment.models:
        return ExperimentSection(experiment, stem)
    runs = {model: runs[model] for model in experiment.models}
    comparisons = (
        model_tables.main_table,
        model_tables.with_unscored,
        model_tables.differences,
        model_tables.ablations,
        model_tables.training_attacks,
    )
    details = (
        model_tables.folds_table,
        model_tables.operating_points,
        model_tables.every_run,
        model_tables.bitrate_table,
    )
    curves = [mean_curve(own) for own in runs.values()]
    studies = [result.bitrate for result in experiment.models.values()]
    found = breakdowns(video_errors(runs), videos, heads, labels, names)
    history = history[(history["protocol"] == experiment.protocol) & history["fold"].isin(experiment.folds)]
    losses = history[history.duplicated(RUN_KEY, keep=False)]  # a single point, such as an SVM's, is not a curve
    return ExperimentSection(
        experiment,
        stem,
        comparisons=[table for make in comparisons if (table := make(experiment, stem))],
        details=[table for make in details if (table := make(experiment, stem))],
        breakdowns=breakdown_tables(found, stem, experiment.attacks),
        curves={"ROC": figures.roc(curves), "DET": figures.det(curves)} if any(len(x) for x, _ in curves) else {},
        histograms={
            model: figures.score_histogram(own[0].test_scores, own[0].threshold) for model, own in runs.items()
        },
        bitrate={
            f"{metric.upper()} against bitrate": figures.against_bitrate(studies, metric)
            for metric in ("auc", "hter")
            if any(studies)
        },
        errors={
            f"Error against {own.by}": figures.error_bars(own.rates[model], own.videos, PLOTTED_BREAKDOWNS[own.by])
            for own in found
            if own.by in PLOTTED_BREAKDOWNS and (model := experiment.headline_model) and own.rates[model].any()
        },
        training={
            model: figures.training_curves(own) for model in runs if len(own := losses[losses["model"] == model])
        },
    )
