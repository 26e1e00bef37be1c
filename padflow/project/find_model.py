"""Finding a project's trained model, and proving that its weights and threshold belong to the present settings."""

import math
from contextlib import suppress
from typing import Any

import pandas as pd

from padflow.core import plugins
from padflow.core.errors import PadflowError, suggest
from padflow.core.project import Project
from padflow.core.records import ATTACK, BONA_FIDE, SAMPLE_SUBJECT_PREFIX, SPLIT_NAMES, USABLE
from padflow.evaluation.metrics import measure
from padflow.evaluation.results import THRESHOLDS
from padflow.evaluation.runs import Run, people, runs_of
from padflow.live.trained_model import SplitCounts, Trained
from padflow.models import load_model
from padflow.settings import Settings
from padflow.settings.file import load_settings
from padflow.stages import features, score
from padflow.stages.context import StageContext
from padflow.stages.planning import first_stale
from padflow.stages.table import STAGES, stages_of
from padflow.store.digests import Digests
from padflow.store.parquet import read_table
from padflow.store.reader import Store
from padflow.store.split import Split
from padflow.store.tables import RAW_VIDEOS, RUNS, read_videos

CARD_METRICS = ("apcer", "bpcer", "acer", "hter", "auc")


def find_trained(
    project: Project, name: str, protocol: str | None = None, fold: str | None = None, seed: int | None = None
) -> Trained:
    """Use the first protocol, fold and seed unless others are named. Nothing in the store is changed."""
    settings, name = load_settings(project.params), name.lower()
    plugins.reload_changed()
    if name not in settings.models:
        hint = suggest(name, settings.models) if settings.models else "It has none."
        raise PadflowError(
            f'"{name}" is neither a bundle nor a model of the project. {hint} '
            "To train another, add it to `models` in params.yaml and run `padflow run`."
        )
    rows = _rows(project, RUNS, name, "is not trained")
    for column, wanted in (("protocol", protocol), ("fold", fold), ("seed", seed)):
        known = rows[column].unique().tolist()
        if wanted is not None and wanted not in known:
            raise PadflowError(f'--{column} {wanted}: "{name}" has none. Choose from: {", ".join(map(str, known))}.')
        rows = rows[rows[column] == (known[0] if wanted is None else wanted)]
    row = rows.to_dict("records")[0]
    published = _rows(project, THRESHOLDS, name, "has no threshold").merge(rows[["protocol", "fold", "seed"]])
    if published.empty:
        raise _stale(name, "this run has not been evaluated")
    threshold = float(published["threshold"].iloc[0])
    if math.isnan(threshold):
        raise PadflowError(
            f'"{name}" has no threshold, because dev has no scored video of one class. '
            "Add subjects with both bona fide videos and attacks, and run `padflow run`."
        )

    store = Store(project)
    split, run = _present_run(store, settings.model_copy(update={"models": (name,)}), row)
    if run.threshold != threshold:
        raise _stale(name, "it is not the one that dev's present scores give")
    example = pd.concat([run.dev, run.test]).dropna(subset="score")["video_id"].iloc[0]
    return Trained(
        root=project.root,
        settings=settings,
        name=name,
        protocol=run.protocol,
        fold=run.fold,
        seed=run.seed,
        folder=project / row["folder"],
        threshold=threshold,
        own_threshold=run.brings_threshold,
        parameters=row["parameters"],
        splits={part: _counts(split, part) for part in SPLIT_NAMES},
        metrics={
            part: {metric: getattr(measure(scores, threshold), metric) for metric in CARD_METRICS}
            for part, scores in (("dev", run.dev_scores), ("test", run.test_scores))
        },
        sample_clips=bool(split.videos["subject"].str.startswith(SAMPLE_SUBJECT_PREFIX).any()),
        example=store.file(example, load_model(name, settings, project.root).feature),
    )


def require_current_data(project: Project) -> None:
    """An export is refused while `status` calls the data stale. A clone without the videos cannot tell, and goes on."""
    settings = load_settings(project.params)
    roots = [project / dataset.path for dataset in settings.datasets.values()]
    has_videos = any((root / video.path).exists() for video in read_videos(project / RAW_VIDEOS) for root in roots)
    if has_videos and (stale := first_stale(project, settings, [s for s in stages_of(settings) if s.per_video])):
        raise PadflowError(f"The {stale.name} stage is not up to date, so the model is stale. Run `padflow run` first.")


def _rows(project: Project, table: str, name: str, lack: str) -> pd.DataFrame:
    if (project / table).exists():
        rows = read_table(project / table).to_pandas()
        if (rows["model"] == name).any():
            return rows[rows["model"] == name]
    raise PadflowError(f'"{name}" {lack} yet. Run `padflow run`, or fetch the results with `dvc pull`.')


def _present_run(store: Store, settings: Settings, row: dict[str, Any]) -> tuple[Split, Run]:
    """Plan the stages for this model alone. If any has work to do, the stored results are stale."""
    project, name, digests = store.project, row["model"], Digests(store.project)

    usable = set(store.videos.loc[store.videos["status"].isin(USABLE), "video_id"])
    if STAGES["features"] in stages_of(settings):
        jobs = features.plan(StageContext(project, settings, STAGES["features"], digests, retry=False))
        if any(video.video_id in usable for job in jobs for video in job.videos):
            raise _stale(name, "the stored features are missing, or are not those of the present settings")
    context = StageContext(project, settings, STAGES["evaluate"], digests)
    try:
        unscored = score.plan(context)
    except PadflowError as error:
        raise _stale(name, "the model is not trained on the present data and settings") from error
    if unscored:
        raise _stale(name, "the model was trained again after its evaluation")
    scores = score.score_tables(context).videos
    with suppress(OSError):  # a project may be read-only
        digests.save()
    for split in store.splits:
        if (split.protocol, split.fold) == (row["protocol"], row["fold"]):
            for run in runs_of([split], scores, [name]):
                if run.seed == row["seed"]:
                    return split, run
    raise _stale(name, "its fold or seed is no longer in the project")


def _counts(split: Split, part: str) -> SplitCounts:
    rows = split.counted(part)
    rows = rows[rows["status"].isin(USABLE)]
    bona_fide, attack = (int((rows["label"] == label).sum()) for label in (BONA_FIDE, ATTACK))
    return SplitCounts(people(rows).nunique(), bona_fide, attack, split.is_simulated(part))


def _stale(name: str, why: str) -> PadflowError:
    return PadflowError(f'The threshold of "{name}" is stale: {why}. Run `padflow run`.')
