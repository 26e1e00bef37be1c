"""A fold's videos, variants included, and which of them count."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import pandas as pd

from padflow.core.errors import PadflowError
from padflow.core.records import ATTACK, BITRATE, RAW, SPLIT_NAMES, Fold


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of `store.videos` with `split` set as one fold has it. No subject is in two splits."""

    protocol: str
    fold: str
    videos: pd.DataFrame

    def __post_init__(self) -> None:
        places = self.videos[["dataset", "subject", "split"]].drop_duplicates()
        shared = places[places.duplicated(["dataset", "subject"], keep=False)]
        for (dataset, subject), rows in shared.groupby(["dataset", "subject"]):
            raise PadflowError(
                f'Subject "{subject}" of dataset "{dataset}" is in both {" and ".join(rows["split"])} '
                f'(protocol "{self.protocol}"). Put all of one person\'s videos in one split.'
            )

    @classmethod
    def of(cls, videos: pd.DataFrame, fold: Fold) -> Self:
        splits = raw_ids(videos).map(fold.splits)
        return cls(fold.protocol, fold.name, videos.assign(split=splits)[splits.notna()])

    def rows(self, split: str) -> pd.DataFrame:
        """Every row of `train`, `dev` or `test`, whatever its variant and status."""
        if split not in SPLIT_NAMES:
            raise ValueError(f"split is {split!r}, not one of {SPLIT_NAMES}")
        return self.videos[self.videos["split"] == split]

    def is_simulated(self, split: str) -> bool:
        """Whether the split has no real attack, so that the simulator stands in."""
        rows = self.rows(split)
        return not ((rows["variant"] == RAW) & (rows["label"] == ATTACK)).any()

    def counted(self, split: str) -> pd.DataFrame:
        """The rows that models learn from and are judged on, whatever their status.

        With real attacks, the raw videos alone. Without, the shams and the simulated attacks. Never bitrate copies.
        """
        rows = self.rows(split)
        return rows[~rows["variant"].isin([RAW, BITRATE]) if self.is_simulated(split) else rows["variant"] == RAW]


def raw_ids(videos: pd.DataFrame) -> pd.Series:
    """`Video.raw_id` of each row."""
    return videos["video_id"].str.replace(r"-.*", "", regex=True)
