"""One trained model on one fold: its scores beside the videos that they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from padflow.core.records import BITRATE, BONA_FIDE, RAW
from padflow.evaluation.metrics import eer_threshold, hter
from padflow.evaluation.scores import UNTYPED, Scores
from padflow.store.split import Split

RUN_KEY = ["model", "protocol", "fold", "seed"]
REAL, SIMULATED = "real", "simulated"

_COLUMNS = ["video_id", "parent_id", "dataset", "path", "label", "variant", "target_kbps", "bitrate_kbps"]


def attack_kind(split: Split, name: str) -> str:
    return SIMULATED if split.is_simulated(name) else REAL


def people(rows: pd.DataFrame) -> pd.Series:
    """A subject id that includes the dataset, since the same name in two datasets need not be the same person."""
    return rows["dataset"] + "/" + rows["subject"]


def people_by_content(rows: pd.DataFrame) -> list[str]:
    """Subjects ordered by their videos' digests, so that resampling is the same when names become pseudonyms."""
    return rows["digest"].groupby(people(rows).array).max().sort_values(kind="stable").index.tolist()


def typed(rows: pd.DataFrame) -> pd.Series:
    """`attack_type`, with a name for attacks that have none."""
    return rows["attack_type"].replace("", UNTYPED).where(rows["label"] != BONA_FIDE, "")


@dataclass(frozen=True, eq=False)
class Run:
    model: str
    protocol: str
    fold: str
    seed: int
    dev_attacks: str
    test_attacks: str
    dev: pd.DataFrame
    """the evaluated rows, with their `score`"""
    test: pd.DataFrame
    raw_test: pd.DataFrame
    bitrate_copies: pd.DataFrame
    """the bitrate copies of the rows in `test`"""
    own_threshold: float
    """the one that the model brings, or NaN"""

    @property
    def brings_threshold(self) -> bool:
        return not np.isnan(self.own_threshold)

    @cached_property
    def dev_scores(self) -> Scores:
        return Scores.of(self.dev)

    @cached_property
    def test_scores(self) -> Scores:
        return Scores.of(self.test)

    @cached_property
    def threshold(self) -> float:
        """The model's own, or else the EER threshold on dev. That is NaN if dev lacks a class."""
        return self.own_threshold if self.brings_threshold else eer_threshold(self.dev_scores)

    @property
    def dev_eer(self) -> float:
        return hter(self.dev_scores, eer_threshold(self.dev_scores))

    def judged(self) -> pd.DataFrame:
        """`test` with `error`: 1 for a wrong verdict, 0 for a right one, NaN for none."""
        scores = self.test_scores
        wrong = (scores.values >= self.threshold) != scores.is_bona_fide
        return self.test.assign(error=np.where(scores.scored & ~np.isnan(self.threshold), wrong, np.nan))


def runs_of(splits: Sequence[Split], scores: pd.DataFrame, models: Sequence[str]) -> list[Run]:
    """In the order of the folds, then of `models`, then of the seeds."""
    runs = []
    for split in splits:
        dev, test, tested = _slim(split.counted("dev")), _slim(split.counted("test")), _slim(split.rows("test"))
        raw = tested[tested["variant"] == RAW]
        copies = tested[(tested["variant"] == BITRATE) & tested["parent_id"].isin(test["video_id"])]
        parts = {"dev": dev, "test": test, "raw_test": raw, "bitrate_copies": copies}
        kinds = attack_kind(split, "dev"), attack_kind(split, "test")
        of_fold = scores[(scores["protocol"] == split.protocol) & (scores["fold"] == split.fold)]
        for model in models:
            for seed, own in of_fold[of_fold["model"] == model].groupby("seed"):
                by_id = own.set_index("video_id")["score"].astype(float)
                scored = {n: rows.assign(score=by_id.reindex(rows["video_id"]).array) for n, rows in parts.items()}
                brought = own.reindex(columns=["own_threshold"])["own_threshold"].astype(float).tolist()[0]
                names = model, split.protocol, split.fold, int(seed)
                runs.append(Run(*names, *kinds, **scored, own_threshold=brought))
    return runs


def _slim(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[_COLUMNS].assign(attack_type=typed(rows), person=people(rows))
