"""Chooses the model for the report's headline, without using the videos that it is tested on.

One fold's dev subjects are another's test subjects, so the best mean over all folds would be chosen on test data. Each
fold therefore chooses its own model. If the folds disagree, the headline averages their chosen models' results.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from padflow.evaluation.bootstrap import exact_interval
from padflow.evaluation.metrics import auc, separation
from padflow.evaluation.results import Choice
from padflow.evaluation.runs import Run

BEST_OF_EACH_FOLD = "best of each fold"
DIGITS = 9


class DevEvidence(NamedTuple):
    """Means over the seeds, as a sort key: the best model comes first, and the name breaks exact ties."""

    eer: float
    minus_auc: float
    minus_separation: float
    model: str


def choose_on_dev(runs: Mapping[str, Sequence[Run]]) -> dict[str, Choice]:
    """Each fold's choice of model. A fold whose dev split lacks a class is left out."""
    by_fold: dict[str, dict[str, list[Run]]] = {}
    for model, own in runs.items():
        for run in (run for run in own if run.dev_scores.has_both_classes):
            by_fold.setdefault(run.fold, {}).setdefault(model, []).append(run)
    return {fold: _choice(by_model) for fold, by_model in by_fold.items()}


def _choice(by_model: Mapping[str, Sequence[Run]]) -> Choice:
    best, *others = sorted(_evidence(model, seeds) for model, seeds in by_model.items())
    dev = by_model[best.model][0].dev_scores
    videos = 2 * min(len(dev.bona_fide), len(dev.attacks))  # the smaller class limits the EER's precision
    highest = exact_interval(best.eer * videos, videos)[1]
    return Choice(
        model=best.model,
        tied=sorted(other.model for other in others if other[:2] == best[:2]),
        too_close=sorted(other.model for other in others if other.eer <= highest),
    )


def _evidence(model: str, seeds: Sequence[Run]) -> DevEvidence:
    figures = [(run.dev_eer, -auc(run.dev_scores), -separation(run.dev_scores)) for run in seeds]
    eer, minus_auc, minus_separation = (round(fmean(column), DIGITS) for column in zip(*figures, strict=True))
    return DevEvidence(eer, minus_auc, minus_separation, model)


def headline_model(chosen: Mapping[str, str]) -> str | None:
    models = set(chosen.values())
    return BEST_OF_EACH_FOLD if len(models) > 1 else next(iter(models), None)


def with_best_of_each_fold(runs: Mapping[str, list[Run]], chosen: Mapping[str, str]) -> dict[str, list[Run]]:
    """If the folds chose different models, add their chosen runs as one more model."""
    if headline_model(chosen) != BEST_OF_EACH_FOLD:
        return dict(runs)
    best = [run for fold, model in chosen.items() for run in runs[model] if run.fold == fold]
    return {**runs, BEST_OF_EACH_FOLD: best}
