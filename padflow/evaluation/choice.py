"""Chooses the model for the report's headline, without using the videos that it is tested on.

One fold's dev subjects are another's test subjects, so the best mean over all folds would be chosen on test data. Each
fold therefore chooses its own model. If the folds disagree, the headline averages their chosen models' results.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from padflow.evaluation.metrics import auc
from padflow.evaluation.runs import Run

BEST_OF_EACH_FOLD = "best of each fold"


def choose_on_dev(runs: Mapping[str, Sequence[Run]]) -> dict[str, str]:
    """By fold, the model with the lowest dev EER over the seeds, then the highest dev AUC, then the first listed.

    A fold whose dev split lacks a class chooses none.
    """
    ranks: dict[str, dict[str, tuple[float, float]]] = {}
    for model, own in runs.items():
        for fold in dict.fromkeys(run.fold for run in own):
            if seeds := [run for run in own if run.fold == fold and run.dev_scores.has_both_classes]:
                rank = fmean(run.dev_eer for run in seeds), -fmean(auc(run.dev_scores) for run in seeds)
                ranks.setdefault(fold, {})[model] = rank
    return {fold: min(by_model, key=by_model.__getitem__) for fold, by_model in ranks.items()}


def headline_model(chosen: Mapping[str, str]) -> str | None:
    models = set(chosen.values())
    return BEST_OF_EACH_FOLD if len(models) > 1 else next(iter(models), None)


def with_best_of_each_fold(runs: Mapping[str, list[Run]], chosen: Mapping[str, str]) -> dict[str, list[Run]]:
    """If the folds chose different models, add their chosen runs as one more model."""
    if headline_model(chosen) != BEST_OF_EACH_FOLD:
        return dict(runs)
    best = [run for fold, model in chosen.items() for run in runs[model] if run.fold == fold]
    return {**runs, BEST_OF_EACH_FOLD: best}
