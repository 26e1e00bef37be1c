"""A split's pictures for a PyTorch `DataLoader`."""

from __future__ import annotations

import os
from collections.abc import Callable
from multiprocessing import context, reduction
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from padflow.core.errors import PadflowError, explain_disk_full, suggest
from padflow.core.records import BONA_FIDE, SPLIT_NAMES, USABLE, Image
from padflow.store.pack import Pack, pack

if TYPE_CHECKING:
    from padflow.store.reader import Store
    from padflow.store.split import Split

METADATA = ["dataset", "subject", "attack_type", "video_id"]


class PictureDataset(torch.utils.data.Dataset[tuple[Any, ...]]):
    """Item i is (picture, label), where 1 is bona fide and 0 is attack.

    `videos` has the rows that the pictures come from, and `videos.iloc[video_index[i]]` is item i's.
    With `metadata`, an item has a third part: a dict of its dataset, subject, attack type and video id.
    """

    def __init__(
        self,
        store: Store,
        fold: Split,
        split: str,
        feature: str,
        transform: Callable[[Image], Any] | None,
        *,
        metadata: bool,
    ) -> None:
        if split not in SPLIT_NAMES:
            raise PadflowError(f'"{split}" is not a split. {suggest(str(split), SPLIT_NAMES)}')
        rows = fold.counted(split)
        self.videos = rows[rows["status"].isin(USABLE)].sort_values("digest", kind="stable").reset_index(drop=True)
        self.transform = transform or as_tensor
        self._files = [store.file(video_id, feature) for video_id in self.videos["video_id"]]
        self._metadata = self.videos[METADATA].to_dict("records") if metadata else []
        self._scratch = store.project.tmp_dir
        self._pack = self._fill()
        lengths = np.array([len(array) for array in self._pack.arrays], np.int64)
        self._firsts = np.cumsum(lengths) - lengths
        self.video_index = np.repeat(np.arange(len(lengths)), lengths)
        self.labels = (self.videos["label"] == BONA_FIDE).to_numpy(np.int64)[self.video_index]

    def __len__(self) -> int:
        return len(self.video_index)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        index = range(len(self))[index]
        video = self.video_index[index]
        item = self.transform(self._pack.arrays[video][index - self._firsts[video]].copy()), int(self.labels[index])
        return (*item, dict(self._metadata[video])) if self._metadata else item

    @property
    def weights(self) -> NDArray[Any]:
        """For a `WeightedRandomSampler` under which classes weigh the same, and so do the videos of a class."""
        by_video = 1 / np.bincount(self.video_index)[self.video_index]
        return by_video / np.bincount(self.labels, by_video)[self.labels]

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker inherits the open file of pictures. Any other copy builds its own."""
        if os.name == "posix" and context.get_spawning_popen():
            return {**vars(self), "_pack": (reduction.DupFd(self._pack.file.fileno()), self._pack.layout)}
        return {**vars(self), "_pack": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        handed = state["_pack"]
        self._pack = Pack(os.fdopen(handed[0].detach(), "rb"), handed[1]) if handed else self._fill()

    def _fill(self) -> Pack:
        with explain_disk_full():
            return pack((file.stream_images() for file in self._files), self._scratch)


def as_tensor(picture: Image) -> torch.Tensor:
    """float32 (3, height, width), from 0 to 1."""
    return torch.from_numpy(np.divide(picture.transpose(2, 0, 1), np.float32(255), order="C"))
