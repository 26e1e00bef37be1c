"""What `padflow.open` returns."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.core.records import Image
from padflow.store import tables
from padflow.store.feature_files import FeatureFile, stacked
from padflow.store.parquet import read_table
from padflow.store.split import Split, find_fold

if TYPE_CHECKING:
    from padflow.store.torch_dataset import PictureDataset

CROP_SHAPE = (64, 64, 3)


class Store:
    """Read-only access to a project's videos and features. Tables are read once: open it again after a run."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def __repr__(self) -> str:
        return f"padflow.open({str(self.project.root)!r})"

    @cached_property
    def videos(self) -> pd.DataFrame:
        """A row per raw video and per variant, failed ones included."""
        return tables.current_videos(self.project).to_pandas()

    @cached_property
    def splits(self) -> list[Split]:
        """One per fold of each protocol, in the order of the settings."""
        return [Split.of(self.videos, fold) for fold in tables.read_folds(self.project / tables.FOLDS)]

    def summary(self, video_id: str) -> Image:
        """The fused summary: uint8 RGB (H, W, 3)."""
        return self.images(video_id, "summary")[0]

    def overview(self, video_id: str) -> Image:
        """A small picture of the whole frame, for the audit and the gallery."""
        return self.summary(video_id)

    def overview_key(self, video_id: str) -> object:
        """A JSON value that changes whenever `overview` does."""
        return self.file(video_id, "summary").digest

    def has_overview(self, video_id: str) -> bool:
        return self.has(video_id, "summary")

    def crops(self, video_id: str) -> Image:
        """The main person's head in each frame that has one: uint8 RGB (N, 64, 64, 3)."""
        return self.images(video_id, "crops").reshape(-1, *CROP_SHAPE)

    def images(self, video_id: str, feature: str) -> Image:
        """The pictures of any feature: uint8 RGB (N, H, W, 3)."""
        return stacked(self.stream_images(video_id, feature))

    def stream_images(self, video_id: str, feature: str) -> Iterator[Image]:
        """Like `images`, but one read-only picture at a time."""
        return self.file(video_id, feature).stream_images()

    @property
    def features(self) -> set[str]:
        """The names of the stored features."""
        return {feature for _, feature in self._files}

    def table(self, video_id: str, feature: str, columns: list[str] | None = None) -> pd.DataFrame:
        """A feature's rows. Name `columns` to skip the pixels."""
        return self.file(video_id, feature).table(columns).to_pandas()

    def torch_dataset(
        self,
        split: str = "train",
        feature: str = "crops",
        *,
        protocol: str | None = None,
        fold: str | int | None = None,
        transform: Callable[[Image], Any] | None = None,
        metadata: bool = False,
    ) -> "PictureDataset":
        """(picture, label) for every picture of the rows that count in a split; label 1 is bona fide.

        A picture is float32 (3, H, W) from 0 to 1, or whatever `transform` makes of uint8 RGB (H, W, 3).
        With `metadata`, each item also has a dict of its dataset, subject, attack type and video id.
        """
        from padflow.store.torch_dataset import PictureDataset

        return PictureDataset(
            self, find_fold(self.splits, protocol, fold), split, feature, transform, metadata=metadata
        )

    def has(self, video_id: str, feature: str) -> bool:
        """Whether the feature is stored."""
        return (video_id, feature) in self._files

    def file(self, video_id: str, feature: str) -> FeatureFile:
        """Where one video's feature is stored."""
        if found := self._files.get((video_id, feature)):
            return found
        rows = self.videos[self.videos["video_id"] == video_id]
        if rows.empty:
            raise PadflowError(f'No video has the id "{video_id}". The ids are in store.videos["video_id"].')
        row = rows.iloc[0]
        why = f"it is {row['status']} ({row['reason']})" if row["reason"] else "`padflow run` has not computed it"
        raise PadflowError(f'{row["path"]} has no feature "{feature}": {why}.')

    @cached_property
    def _files(self) -> dict[tuple[str, str], FeatureFile]:
        current = set(zip(self.videos["video_id"], self.videos["digest"], strict=True))
        place = cache(self.project.root.joinpath)
        return {  # format 1 has no row groups
            (row["video_id"], row["feature"]): FeatureFile(place(row["path"]), row["digest"], row.get("row_group"))
            for row in read_table(self.project / tables.FEATURE_FILES).to_pylist()
            if (row["video_id"], row["video_digest"]) in current
        }
