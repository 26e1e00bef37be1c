"""Scoring, for the evaluate stage: every run's decisions on the dev and test rows of its fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import SCORES, Project
from padflow.core.records import USABLE
from padflow.evaluation.outside_scores import Matched, match_scores
from padflow.models import Model
from padflow.models.external import ScoreTable
from padflow.models.learning.embeddings import VideoPictures
from padflow.models.learning.runs import TrainingRun
from padflow.models.learning.scoring import decide_on_videos
from padflow.models.serving.decisions import video_score
from padflow.stages.context import Job, StageContext, once_per_stage
from padflow.stages.embed import embedding_jobs
from padflow.stages.table import STAGES
from padflow.stages.train import RUN_COLUMNS, names_of, store_of, title, training_runs
from padflow.store.reader import Store
from padflow.store.result_cache import Result
from padflow.store.split import Split

VIDEOS_PER_JOB = 1000
SECONDS_PER_VIDEO = 0.03

VIDEOS_SCHEMA = pa.schema(RUN_COLUMNS | {"video_id": pa.string(), "score": pa.float64(), "own_threshold": pa.float64()})
DECISIONS_SCHEMA = pa.schema(RUN_COLUMNS | {"video_id": pa.string(), "frame": pa.int64(), "score": pa.float64()})


@dataclass(frozen=True)
class ScoreTables:
    videos: pd.DataFrame
    """model, protocol, fold, seed, video_id, score (NaN for none), own_threshold (NaN where dev sets it)"""
    decisions: pd.DataFrame
    """model, protocol, fold, seed, video_id, frame, score"""


def plan_embeddings(context: StageContext) -> list[Job]:
    wanted = _wanted(context)
    return embedding_jobs(context, SCORES, ((run.model, wanted[run].values()) for run in wanted if run.seed == 0))


def plan(context: StageContext) -> list[Job]:
    """A video's decisions are the facts of its cache entry, so scoring writes no file."""
    jobs, planned = [], set()
    for run, keys in _keys(context).items():
        missing = {k: _wanted(context)[run][i] for i, k in keys.items() if k not in context.cache and k not in planned}
        planned |= set(missing)
        ordered = sorted(missing, key=lambda key: missing[key].video_digest)
        for first in range(0, len(ordered), VIDEOS_PER_JOB):
            batch = ordered[first : first + VIDEOS_PER_JOB]
            call = partial(score_model, run, context.project, [missing[key] for key in batch])
            jobs.append(Job(name=title(run), keys=batch, call=call, seconds=SECONDS_PER_VIDEO * len(batch)))
    return jobs


@once_per_stage
def score_tables(context: StageContext) -> ScoreTables:
    """Collect the cached scores. The jobs of `plan` must have run."""
    videos, decisions = [], []
    for run, keys in _keys(context).items():
        names, threshold = tuple(names_of(run).values()), run.model.own_threshold(run.split)
        listed = matched.scores if (matched := outside_scores(context).get(run.name)) else {}
        for video_id in _scored_rows(run.split)["video_id"].tolist():
            own = context.cache[keys[video_id]].facts["decisions"] if video_id in keys else []
            value = listed.get(video_id, video_score([score for _, score in own]))
            videos.append((*names, video_id, value, threshold))
            decisions += [(*names, video_id, frame, score) for frame, score in own]
    return ScoreTables(_table(videos, VIDEOS_SCHEMA), _table(decisions, DECISIONS_SCHEMA))


@once_per_stage
def outside_scores(context: StageContext) -> dict[str, Matched]:
    """The scores of each model that is an external table. Dev needs scores only if it sets the threshold."""
    store, folders = store_of(context), {name: own.path for name, own in context.settings.datasets.items()}
    tables = {run.name: run.model for run in training_runs(context) if isinstance(run.model, ScoreTable)}
    matched = {}
    for name, model in tables.items():
        parts = ["test", "dev"] if model.settings.threshold is None else ["test"]
        needed = {video_id for split in store.splits for part in parts for video_id in split.counted(part)["video_id"]}
        matched[name] = match_scores(model.path, store.videos, needed, folders)
    return matched


def score_once(model: Model, store: Store, rows: pd.DataFrame, folder: Path) -> pd.Series:
    """The score of each of these rows of `store.videos` under the weights in `folder`, outside the cache."""
    files = dict(sorted(_files(store, rows, model.feature).items(), key=lambda item: item[1].video_digest))
    decisions = decide_on_videos(model, folder, store.project, list(files.values()))
    scores = {i: video_score([score for _, score in own]) for i, own in zip(files, decisions, strict=True)}
    return rows["video_id"].map(scores).astype(float).rename("score")


@once_per_stage
def _trained(context: StageContext) -> dict[TrainingRun, str]:
    """Each run, with a key of its weights."""
    trained = replace(context, stage=STAGES["train"]).cache
    if stale := next((run for run in training_runs(context) if run.key not in trained), None):
        raise PadflowError(f"{title(stale)} is not trained on the present data and settings. Run `padflow run`.")
    return {run: key_of(run.key, trained[run.key].files) for run in training_runs(context)}


@once_per_stage
def _wanted(context: StageContext) -> dict[TrainingRun, dict[str, VideoPictures]]:
    files_of = cache(lambda split, feature: _files(store_of(context), _scored_rows(split), feature))
    return {
        run: {} if isinstance(run.model, ScoreTable) else files_of(run.split, run.model.feature)
        for run in _trained(context)
    }


@once_per_stage
def _keys(context: StageContext) -> dict[TrainingRun, dict[str, str]]:
    """For each run, the keys of its scores by video id."""
    return {
        run: {video_id: key_of(weights, video.file.digest) for video_id, video in _wanted(context)[run].items()}
        for run, weights in _trained(context).items()
    }


def _scored_rows(split: Split) -> pd.DataFrame:
    return split.videos[split.videos["split"] != "train"]


def _files(store: Store, rows: pd.DataFrame, feature: str) -> dict[str, VideoPictures]:
    """By video id. A video with no face gets no score, even from a model that would not need one."""
    usable = rows[rows["status"].isin(USABLE)]
    return {
        video_id: VideoPictures(digest, store.file(video_id, feature), 0)
        for video_id, digest in zip(usable["video_id"].tolist(), usable["digest"].tolist(), strict=True)
    }


def score_model(run: TrainingRun, project: Project, videos: Sequence[VideoPictures]) -> list[Result]:
    return [Result({"decisions": own}) for own in decide_on_videos(run.model, project / run.folder, project, videos)]


def _table(rows: Iterable[tuple[object, ...]], schema: pa.Schema) -> pd.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.Table.from_arrays([list(column) for column in columns], schema=schema).to_pandas()
