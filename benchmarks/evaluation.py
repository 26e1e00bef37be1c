"""Intervals for 25,000 test videos, against a loop that resamples subjects and calls scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.timing import Comparison, Timing, timed
from padflow.core.records import Fold
from padflow.evaluation.experiments import experiments_of
from padflow.evaluation.runs import RUN_KEY, Run, runs_of
from padflow.store.split import Split

TEST_VIDEOS, DEV_VIDEOS, VIDEOS_PER_SUBJECT = 25_000, 2_500, 50
RESAMPLES, LOOP_RESAMPLES = 1000, 100


def run() -> list[Comparison]:
    split, scores = _made_up_scores()
    decisions = scores.head(0)[[*RUN_KEY, "video_id", "score"]]
    runs = runs_of([split], scores, ["model"])
    ours = timed(lambda: experiments_of([split], runs, decisions, resamples=RESAMPLES, seed=0))
    part, scale = timed(lambda: _plain_loop(runs[0])), RESAMPLES / LOOP_RESAMPLES
    return [
        Comparison(
            work=f"all metrics with intervals, {TEST_VIDEOS:,} videos, {RESAMPLES:,} resamples",
            against="a NumPy loop with scikit-learn's AUC",
            ours=ours,
            theirs=Timing(part.wall_seconds * scale, part.cpu_seconds * scale),
            remark=f"the loop is timed on {LOOP_RESAMPLES} resamples and scaled",
        )
    ]


def _made_up_scores() -> tuple[Split, pd.DataFrame]:
    number = np.arange(TEST_VIDEOS + DEV_VIDEOS)
    kind = np.array(["", "print", "replay"])[number % 3]
    ids, places = [f"v{n}" for n in number], np.where(number < DEV_VIDEOS, "dev", "test").tolist()
    videos = pd.DataFrame({"video_id": ids, "path": ids, "subject": (number // VIDEOS_PER_SUBJECT).astype(str)})
    videos = videos.assign(label=np.where(kind == "", "bona_fide", "attack"), attack_type=kind, variant="raw")
    videos = videos.assign(dataset="main", parent_id=None, target_kbps=np.nan, bitrate_kbps=2000.0)
    values = np.random.default_rng(0).normal(2.0 * (kind == ""))
    scores = videos[["video_id"]].assign(model="model", protocol="main", fold="all", seed=0, score=values)
    return Split.of(videos, Fold("main", "all", dict(zip(ids, places, strict=True)))), scores


def _plain_loop(own: Run) -> list[tuple[float, ...]]:
    values, real, kinds = own.test_scores.values, own.test_scores.is_bona_fide, own.test["attack_type"].factorize()[0]
    members = list(own.test.groupby("person").indices.values())
    rng, found = np.random.default_rng(0), []
    for _ in range(LOOP_RESAMPLES):
        rows = np.concatenate([members[subject] for subject in rng.integers(len(members), size=len(members))])
        accepted = values[rows] >= own.threshold
        rates = [accepted[kinds[rows] == kind].mean() for kind in range(3)]
        found.append((*rates, roc_auc_score(real[rows], values[rows])))
    return found
