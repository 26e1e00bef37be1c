"""A fold's videos, variants included, and which of them count."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import pandas as pd

from padflow.core.errors import PadflowError, suggest
from padflow.core.real_attacks import real_attacks_needed
from padflow.core.records import ATTACK, BITRATE, RAW, SPLIT_NAMES, USABLE, Fold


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

    def real_attacks(self, split: str) -> tuple[int, int]:
        """How many usable real attacks the split has, and how many it needs."""
        rows = self.rows(split)
        labels = rows.loc[(rows["variant"] == RAW) & rows["status"].isin(USABLE), "label"]
        return int((labels == ATTACK).sum()), real_attacks_needed(split, int((labels != ATTACK).sum()))

    def is_simulated(self, split: str) -> bool:
        """Whether simulated attacks replace too few real ones. If none were simulated, the real ones are used."""
        found, needed = self.real_attacks(split)
        rows = self.rows(split)
        kinds = rows.loc[(rows["label"] == ATTACK) & (rows["variant"] != BITRATE), "variant"]
        return found < needed and not rows.empty and (kinds.empty or bool((kinds != RAW).any()))

    def counted(self, split: str) -> pd.DataFrame:
        """The rows that models learn from and are judged on, whatever their status.

        They are the raw videos, or else the simulated attacks and their shams. Bitrate copies never count.
        """
        rows = self.rows(split)
        return rows[~rows["variant"].isin([RAW, BITRATE]) if self.is_simulated(split) else rows["variant"] == RAW]


def raw_ids(videos: pd.DataFrame) -> pd.Series:
    """`Video.raw_id` of each row."""
    return videos["video_id"].str.replace(r"-.*", "", regex=True)


def find_fold(splits: list[Split], protocol: str | None, fold: str | int | None) -> Split:
    """The first protocol and its first fold, unless named. A whole number counts the folds from 0."""
    protocols = list(dict.fromkeys(split.protocol for split in splits))
    protocol = protocols[0] if protocol is None else protocol
    if protocol not in protocols:
        raise PadflowError(f'There is no protocol "{protocol}". {suggest(protocol, protocols)}')
    folds = [split for split in splits if split.protocol == protocol]
    for number, split in enumerate(folds):
        if fold in (None, number, split.fold):
            return split
    names = ", ".join(f'"{split.fold}"' for split in folds)
    raise PadflowError(f'Protocol "{protocol}" has no fold {fold!r}. Give 0 to {len(folds) - 1}, or one of: {names}.')
