"""The evaluate stage's jobs that look for shortcuts and leaks."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from padflow.evaluation import results as kept
from padflow.evaluation.audit.findings import NOT_APPLICABLE, Audit, Finding
from padflow.evaluation.scores import Array
from padflow.models import load_model
from padflow.models.vit.backbone import Transformer
from padflow.models.vit.cues import VIEWS
from padflow.settings import Settings
from padflow.stages.outputs import Files
from padflow.stages.score import ScoreTables, score_once
from padflow.stages.train import train_once
from padflow.store.parquet import read_table
from padflow.store.reader import Store
from padflow.store.split import Split


def audit_videos(store: Store, settings: Settings) -> Files:
    from padflow.evaluation.audit.of_data import audit_data

    heads = read_table(store.project / kept.HEADS).to_pandas()
    findings = audit_data(store, heads, settings.seed, partial(_embed, settings))
    return {kept.AUDIT_OF_DATA: Audit(findings=findings).to_bytes()}


def _embed(settings: Settings, pictures: Array) -> Array:
    """The backbone of `robust` as it comes from its makers, since its adapter would look for attacks alone."""
    backbone = Transformer(settings.training.robust.backbone, owner="robust")
    pairs = np.resize(pictures, (math.ceil(len(pictures) / VIEWS), VIEWS, *pictures.shape[1:]))
    side_by_side = np.concatenate(pairs.swapaxes(0, 1), axis=2)  # as the views of a face are
    return backbone.embed(side_by_side).reshape(len(pairs) * VIEWS, -1)[: len(pictures)]


def audit_models(store: Store, settings: Settings, scored: ScoreTables, headline: kept.Experiment) -> Files:
    from padflow.evaluation.audit import permuted
    from padflow.evaluation.audit.shams import check_shams

    findings = [check_shams(store, scored.videos, settings.models, settings.seed)]
    model = next(iter(headline.chosen.values()), headline.headline_model)
    if model and not load_model(model, settings, store.project.root).needs_training:
        text = f"{model} was trained elsewhere, and does not learn from this project's labels."
        findings.append(Finding(check=permuted.CHECK, verdict=NOT_APPLICABLE, text=text))
    elif model and settings.evaluation.permuted_labels:
        call = partial(_train_and_score, model, store, settings, permuted.MAX_STEPS)
        findings.append(permuted.check_permuted(model, store.splits[0], call, settings.seed))
    else:
        text = "It is switched off: evaluation.permuted_labels." if model else "No model has a result."
        findings.append(Finding(check=permuted.CHECK, verdict=NOT_APPLICABLE, text=text))
    return {kept.AUDIT_OF_MODELS: Audit(findings=findings).to_bytes()}


def _train_and_score(
    model: str, store: Store, settings: Settings, max_steps: int, split: Split, rows: pd.DataFrame, seed: int
) -> pd.Series:
    brief = settings.recipe()
    brief["seed"] = seed
    brief["training"]["max_steps"] = min(max_steps, settings.training.max_steps)
    brief["training"]["summary_gru"]["augmented_views"] = 0  # another seed would mean embedding them all again
    settings = Settings.model_validate(brief)
    with store.project.temporary_folder() as folder:
        train_once(model, settings, store, split, Path(folder))
        return score_once(model, settings, store, rows, Path(folder))
