"""The videos of train or dev, and how inputs are drawn from them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from padflow.core.records import RAW
from padflow.models.learning.checks import DEV_WINDOWS_PER_VIDEO
from padflow.models.learning.records import Example
from padflow.models.serving.decisions import Sliding


class Examples:
    """`examples[i]` is video i's pictures, uint8 (N, height, width, 3), read from disk as they are used.

    For a model with a backbone it is their embeddings, float32 (N, views, size), where view 0 is not augmented.
    Videos are in the order of their digests. One with no pictures is left out.
    """

    def __init__(self, videos: Sequence[Example], arrays: Sequence[NDArray[Any]]) -> None:
        self.videos = [video for video, array in zip(videos, arrays, strict=True) if len(array)]
        self._arrays = [array for array in arrays if len(array)]
        self.lengths = np.array([len(array) for array in self._arrays])
        self.labels = np.array([video.bona_fide for video in self.videos], np.int64)
        """1 for bona fide, 0 for attack"""
        self._classes = [np.flatnonzero(self.labels == label) for label in (0, 1)]

    def __len__(self) -> int:
        return len(self._arrays)

    def __getitem__(self, video: int) -> NDArray[Any]:
        return self._arrays[video]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter(self._arrays)

    @property
    def has_real_attacks(self) -> bool:
        return any(video.variant == RAW and not video.bona_fide for video in self.videos)

    def draw(self, rng: np.random.Generator, count: int) -> NDArray[Any]:
        """Indices of videos: the classes alternate, and within a class each video is equally likely."""
        labels = (np.arange(count) + rng.integers(2)) % 2
        return np.array([self._classes[label][rng.integers(len(self._classes[label]))] for label in labels])

    def draw_by_dataset(self, rng: np.random.Generator, count: int) -> NDArray[Any]:
        """Like `draw`, but within a class each dataset is equally likely, whatever its size."""
        labels = (np.arange(count) + rng.integers(2)) % 2
        parts = [list(self._by_dataset[label].values()) for label in (0, 1)]
        return np.array([rng.choice(parts[label][rng.integers(len(parts[label]))]) for label in labels])

    def draw_like(self, video: int, label: int, rng: np.random.Generator) -> int:
        """A video of this class, from the dataset of `video` if that has one."""
        return int(rng.choice(self._by_dataset[label].get(self.videos[video].dataset, self._classes[label])))

    @cached_property
    def _by_dataset(self) -> list[dict[int, NDArray[Any]]]:
        datasets = np.array([video.dataset for video in self.videos])
        return [{n: own[datasets[own] == n] for n in np.unique(datasets[own]).tolist()} for own in self._classes]

    def random_window(self, video: int, scheme: Sliding, rng: np.random.Generator) -> NDArray[Any]:
        return scheme.window(self[video], int(rng.integers(scheme.starts(self.lengths[video]))))

    def spread_windows(self, video: int, scheme: Sliding, count: int) -> NDArray[Any]:
        """Up to `count` different windows, evenly spaced."""
        starts = scheme.starts(self.lengths[video])
        count = min(count, starts)
        return np.stack([scheme.window(self[video], (2 * i + 1) * starts // (2 * count)) for i in range(count)])

    def spread_batches(self, scheme: Sliding, videos_at_once: int) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """For a check on dev: a few windows of every video, with the index of the video that each comes from."""
        for first in range(0, len(self), videos_at_once):
            videos = np.arange(first, min(first + videos_at_once, len(self)))
            windows = [self.spread_windows(int(video), scheme, DEV_WINDOWS_PER_VIDEO) for video in videos]
            yield np.concatenate(windows), videos.repeat([len(own) for own in windows])
