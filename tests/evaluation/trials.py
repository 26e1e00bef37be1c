"""Made-up score tables, for results that need no store."""

import numpy as np
import pandas as pd

from padflow.core.keys import key_of
from padflow.core.records import Fold
from padflow.evaluation.experiments import experiments_of
from padflow.evaluation.runs import RUN_KEY, runs_of
from padflow.store.split import Split


def video_table(subjects, per_class=2, simulated=False, dataset="main"):
    """Subjects are numbered from 0. With `simulated`, each bona fide video has a sham and a replay."""
    rows = []
    for subject in range(subjects):
        for take in range(per_class):
            live = f"{dataset}{subject}x{take}"
            kinds = [(live, "raw", "bona_fide", "")]
            if simulated:
                kinds += [(f"{live}-s", "sham", "bona_fide", ""), (f"{live}-r", "replay", "attack", "replay")]
            else:
                kinds += [(f"{live}a", "raw", "attack", ("print", "replay")[take % 2])]
            rows += [(*kind, f"s{subject}", subject) for kind in kinds]
    table = pd.DataFrame(rows, columns=["video_id", "variant", "label", "attack_type", "subject", "number"])
    return table.assign(
        dataset=dataset,
        path=table["video_id"],
        digest=table["video_id"].map(key_of),
        status="ok",
        parent_id=None,
        target_kbps=np.nan,
        bitrate_kbps=2e3,
    )


def split_of(videos, dev, test, name="all"):
    """`dev` and `test` hold subjects' numbers."""
    places = np.select([videos["number"].isin(dev), videos["number"].isin(test)], ["dev", "test"], "train")
    return Split.of(videos, Fold("main", name, dict(zip(videos["video_id"], places.tolist(), strict=True))))


def noisy_scores(videos, seed, gap=2.0, by_subject=0.0):
    rng = np.random.default_rng(seed)
    own = by_subject * rng.normal(size=videos["number"].max() + 1)[videos["number"]]
    return (videos["label"] == "bona_fide").to_numpy() * gap + own + rng.normal(size=len(videos))


def evaluated(splits, videos, scores, resamples=200, decisions=()):
    """`scores` maps (model, seed) to a score per row of `videos`, the same in every fold."""
    table = pd.concat(
        pd.DataFrame(
            {"model": model, "protocol": "main", "fold": split.fold, "seed": seed, "score": np.asarray(values)}
        ).assign(video_id=videos["video_id"].to_numpy())
        for split in splits
        for (model, seed), values in scores.items()
    )
    runs = runs_of(splits, table, list(table["model"].unique()))
    decided = pd.DataFrame(list(decisions), columns=[*RUN_KEY, "video_id", "score"])
    return experiments_of(splits, runs, decided, resamples=resamples, seed=0)
