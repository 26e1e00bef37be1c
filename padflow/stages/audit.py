"""The evaluate stage's jobs that look for shortcuts and leaks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from padflow.core.records import Image
from padflow.evaluation.audit.findings import NOT_APPLICABLE, Audit, Finding
from padflow.evaluation.results import AUDIT_OF_DATA, AUDIT_OF_MODELS, HEADS, Experiment
from padflow.evaluation.scores import Array
from padflow.models import load_model
from padflow.models.learning.cores import side_by_side
from padflow.models.learning.runs import fit
from padflow.models.vit.backbone import Transformer
from padflow.models.vit.cues import VIEWS
from padflow.settings import Settings
from padflow.stages.outputs import Files
from padflow.stages.score import ScoreTables, score_once
from padflow.stages.train import run_on_labels
from padflow.store.checkpoints import checkpoint_of
from padflow.store.memo import Memo, open_memo
from padflow.store.parquet import read_table
from padflow.store.reader import Store
from padflow.store.split import Split


def audit_videos(store: Store, settings: Settings) -> Files:
    from padflow.evaluation.audit.of_data import audit_data

    heads = read_table(store.project / HEADS).to_pandas()
    with open_memo(store.project, "audit-of-videos") as memo:
        network = PlainTransformer(settings.training.robust.backbone, owner="robust")
        findings = audit_data(store, memo, heads, settings.seed, network)
    return {AUDIT_OF_DATA: Audit(findings=findings).to_bytes()}


class PlainTransformer(Transformer):
    """The backbone of `robust` without its adapter, which was tuned to see only attack cues."""

    def embed_each(self, pictures: Sequence[Image]) -> Sequence[Array]:
        """The network takes two views and quantises them together, so each picture is paired with itself."""
        self.load()
        return side_by_side(lambda picture: self.embed(np.tile(picture, (1, VIEWS, 1))).reshape(VIEWS, -1)[0], pictures)


def audit_models(store: Store, settings: Settings, scored: ScoreTables, headline: Experiment) -> Files:
    from padflow.evaluation.audit import permuted
    from padflow.evaluation.audit.shams import check_shams

    findings = [check_shams(store, scored.videos, settings.models, settings.seed)]
    model = next(iter(headline.chosen.values()), headline.headline_model)
    if model and not load_model(model, settings, store.project.root).needs_training:
        text = f"{model} was trained elsewhere, and does not learn from this project's labels."
        findings.append(Finding(check=permuted.CHECK, verdict=NOT_APPLICABLE, text=text))
    elif model and settings.evaluation.permuted_labels:
        with open_memo(store.project, "audit-of-models") as memo:
            call = partial(_train_and_score, model, store, memo, settings, permuted.MAX_STEPS)
            findings.append(permuted.check_permuted(model, store.splits[0], call, settings.seed))
    else:
        text = "It is switched off: evaluation.permuted_labels." if model else "No model has a result."
        findings.append(Finding(check=permuted.CHECK, verdict=NOT_APPLICABLE, text=text))
    return {AUDIT_OF_MODELS: Audit(findings=findings).to_bytes()}


def _train_and_score(
    model: str,
    store: Store,
    memo: Memo,
    settings: Settings,
    max_steps: int,
    split: Split,
    rows: pd.DataFrame,
    seed: int,
) -> pd.Series:
    brief = settings.recipe()
    brief["seed"] = seed
    brief["training"]["max_steps"] = min(max_steps, settings.training.max_steps)
    brief["training"]["summary_gru"]["augmented_views"] = 0  # another seed would mean embedding them all again
    run = run_on_labels(model, Settings.model_validate(brief), store, split)

    def score_missing(missing: list[int]) -> Array:
        with store.project.temporary_folder() as folder:
            fit(run, store.project, Path(folder), checkpoint_of(store.project, run.key))
            return score_once(run.model, store, rows.iloc[missing], Path(folder)).to_numpy()

    keys = [[run.key, store.file(video_id, run.model.feature).digest] for video_id in rows["video_id"]]
    return pd.Series(memo.rows(keys, score_missing).ravel(), rows.index)
