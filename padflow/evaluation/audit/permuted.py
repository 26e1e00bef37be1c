"""Does a model still score well after training on permuted labels?

When the classes look very different, such a model can land far from AUC 0.5 by luck, as often below as above. A high
AUC is therefore retried with another permutation and seed. The chance of seven in a row is under 1%.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from padflow.core.keys import seed_of
from padflow.core.records import USABLE
from padflow.evaluation.audit.findings import FLAGGED, PASSED, TOO_LITTLE_DATA, Finding
from padflow.evaluation.audit.shortcuts import FLAG_AUC, sample
from padflow.evaluation.metrics import auc
from padflow.evaluation.scores import Scores
from padflow.store.split import Split

CHECK = "permuted_labels"
VIDEOS_PER_CLASS = {"train": 40, "dev": 10, "test": 25}
MIN_VIDEOS_PER_CLASS = {"train": 2, "dev": 1, "test": 5}
MAX_STEPS = 30
TRIES = 7

TrainAndScore = Callable[[Split, pd.DataFrame, int], pd.Series]
"""Trains on a split from a seed, and gives the scores of these rows."""


def check_permuted(model: str, split: Split, train_and_score: TrainAndScore, seed: int) -> Finding:
    parts = {}
    for name, limit in VIDEOS_PER_CLASS.items():
        rows = split.counted(name)
        parts[name] = sample(rows[rows["status"].isin(USABLE)], limit)
        sizes = parts[name]["label"].value_counts()
        if len(sizes) < 2 or sizes.min() < MIN_VIDEOS_PER_CLASS[name]:
            text = (
                f"It takes {MIN_VIDEOS_PER_CLASS[name]} {name} videos of each class, and there are fewer. Add subjects."
            )
            return Finding(check=CHECK, verdict=TOO_LITTLE_DATA, text=text)
    test = parts.pop("test")
    aucs: list[float] = []
    while len(aucs) < TRIES and min(aucs, default=1) >= FLAG_AUC:
        own_seed = seed_of(seed, CHECK, len(aucs))
        rng = np.random.default_rng(own_seed)
        permuted = pd.concat(rows.assign(label=rng.permutation(rows["label"].to_numpy())) for rows in parts.values())
        scores = train_and_score(Split(split.protocol, split.fold, permuted), test, own_seed)
        aucs.append(auc(Scores.of(test.assign(score=scores))))
    figures: dict[str, Any] = {"model": model, "auc": float(np.mean(aucs)), "tries": len(aucs), "videos": len(test)}
    listed = ", then ".join(f"{value:.2f}" for value in aucs)
    if min(aucs) >= FLAG_AUC:
        text = (
            f"Trained on permuted labels, {model} still reached an AUC of at least {min(aucs):.2f} on test, {TRIES} "
            "times in a row. Its result does not come from your training labels. Unless it was trained elsewhere, "
            "find where the true labels reach it."
        )
        return Finding(check=CHECK, verdict=FLAGGED, text=text, figures=figures)
    text = (
        f"Briefly trained on permuted labels, {model} does not keep a good score on test (AUC {listed}). "
        "Such a model lands on either side of 0.5 by luck; only one that stays high is a fault."
    )
    return Finding(check=CHECK, verdict=PASSED, text=text, figures=figures)
