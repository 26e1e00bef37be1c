"""Scoring, for the evaluate stage: every run's decisions on the dev and test rows of its fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import SCORES, Project
from padflow.core.records import USABLE
from padflow.models import load_model
from padflow.models.learning.embeddings import Wanted
from padflow.models.learning.runs import Run, plan_runs
from padflow.models.learning.scoring import decide_on_videos
from padflow.models.serving.decisions import video_score
from padflow.settings import Settings
from padflow.store.ledger import Ledger, Result
from padflow.store.reader import Store
from padflow.tasks.embed import embed
from padflow.tasks.stage import Job, Steps, Workbench
from padflow.tasks.train import RUN_COLUMNS, names_of, title

VIDEOS_PER_JOB = 1000
SECONDS_PER_VIDEO = 0.03

VIDEOS_SCHEMA = pa.schema(RUN_COLUMNS | {"video_id": pa.string(), "score": pa.float64()})
DECISIONS_SCHEMA = pa.schema(RUN_COLUMNS | {"video_id": pa.string(), "frame": pa.int64(), "score": pa.float64()})


@dataclass(frozen=True)
class ScoreTables:
    videos: pd.DataFrame
    """model, protocol, fold, seed, video_id, score; NaN for a video that has none"""
    decisions: pd.DataFrame
    """model, protocol, fold, seed, video_id, frame, score"""


def score_videos(work: Workbench, store: Store) -> Steps[ScoreTables]:
    """A video's decisions are the facts of its receipt, so scoring writes no file."""
    runs = list(plan_runs(store, work.settings, store.splits))
    trained = Ledger(work.project, "train", work.digests)
    if stale := next((run for run in runs if run.key not in trained), None):
        raise PadflowError(f"{title(stale)} is not trained on the present data and settings. Run `padflow run`.")
    rows = {split: split.videos[split.videos["split"] != "train"] for split in store.splits}
    features = {(run.split, run.model.feature) for run in runs}
    files = {(split, feature): _files(store, rows[split], feature) for split, feature in features}
    wanted = {run: files[run.split, run.model.feature] for run in runs}
    yield from embed(work, SCORES, ((run.model, wanted[run].values()) for run in runs if run.seed == 0))

    jobs, keys, planned = [], {}, set()
    for run in runs:
        weights = key_of(run.key, trained[run.key].files)
        keys[run] = {video_id: key_of(weights, video.feature_digest) for video_id, video in wanted[run].items()}
        missing = {k: wanted[run][i] for i, k in keys[run].items() if k not in work.ledger and k not in planned}
        planned |= set(missing)
        ordered = sorted(missing, key=lambda key: missing[key].video_digest)
        for first in range(0, len(ordered), VIDEOS_PER_JOB):
            batch = ordered[first : first + VIDEOS_PER_JOB]
            call = partial(_score, run, work.project, [missing[key] for key in batch])
            seconds = SECONDS_PER_VIDEO * len(batch)
            jobs.append(Job(name=title(run), keys=batch, call=call, seconds=seconds, per_video=False))
    if jobs:
        yield jobs

    videos, decisions = [], []
    for run in runs:
        names = tuple(names_of(run).values())
        for video_id in rows[run.split]["video_id"].tolist():
            own = work.ledger[key].facts["decisions"] if (key := keys[run].get(video_id)) else []
            videos.append((*names, video_id, video_score([score for _, score in own])))
            decisions += [(*names, video_id, frame, score) for frame, score in own]
    return ScoreTables(_table(videos, VIDEOS_SCHEMA), _table(decisions, DECISIONS_SCHEMA))


def score_once(name: str, settings: Settings, store: Store, rows: pd.DataFrame, folder: Path) -> pd.Series:
    """The score of each of these rows of `store.videos` under the model that `train_once` left in `folder`."""
    model = load_model(name, settings, store.project.root)
    files = dict(sorted(_files(store, rows, model.feature).items(), key=lambda item: item[1].video_digest))
    decisions = decide_on_videos(model, folder, store.project, list(files.values()))
    scores = {i: video_score([score for _, score in own]) for i, own in zip(files, decisions, strict=True)}
    return rows["video_id"].map(scores).astype(float).rename("score")


def _files(store: Store, rows: pd.DataFrame, feature: str) -> dict[str, Wanted]:
    """By video id. A video with no face gets no score, even from a model that would not need one."""
    usable = rows[rows["status"].isin(USABLE)]
    return {
        video_id: Wanted(digest, file.digest, file.path, 0)
        for video_id, digest in zip(usable["video_id"].tolist(), usable["digest"].tolist(), strict=True)
        for file in [store.file(video_id, feature)]
    }


def _score(run: Run, project: Project, videos: Sequence[Wanted]) -> list[Result]:
    return [Result({"decisions": own}) for own in decide_on_videos(run.model, project / run.folder, project, videos)]


def _table(rows: Iterable[tuple[object, ...]], schema: pa.Schema) -> pd.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.Table.from_arrays([list(column) for column in columns], schema=schema).to_pandas()
