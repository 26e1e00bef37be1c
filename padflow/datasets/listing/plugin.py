"""What a dataset plug-in is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from padflow.core import plugins
from padflow.core.records import Box, Video
from padflow.datasets.listing.tree import Tree
from padflow.settings.datasets import DatasetSettings


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What a dataset says of one video, still or folder of frames."""

    path: str
    """relative to the dataset's folder, with forward slashes"""
    subject: str
    label: str
    attack_type: str = ""
    split: str = ""
    rotation: int | None = None
    boxes: str = ""
    """the path of its file of face boxes, if it has one"""
    boxes_flip: str = ""
    """x, y or xy: the axes along which those boxes are mirrored against the upright picture"""
    extra: Mapping[str, str] = field(default_factory=dict)


class Dataset(Protocol):
    def entries(self, tree: Tree) -> Iterable[Entry]:
        """Every video of the dataset, in any order. It opens none of them."""


@runtime_checkable
class WithBoxes(Protocol):
    """A dataset that supplies face boxes."""

    def boxes(self, text: str) -> Mapping[int, Box]:
        """The boxes in one box file, by frame index from 0."""


@runtime_checkable
class WithProtocols(Protocol):
    """A dataset with named protocols beyond its one division into train, dev and test."""

    @property
    def protocols(self) -> Mapping[str, tuple[str, ...]]:
        """The names of each protocol's folds."""

    def takes_part(self, video: Video, protocol: str, fold: str) -> bool:
        """Whether the fold has this video, which then keeps its split."""


@runtime_checkable
class WithFrameLimits(Protocol):
    """A dataset with a protocol that uses only the start of some videos."""

    def frame_limit(self, video: Video, protocol: str) -> int | None: ...


def load_dataset(settings: DatasetSettings, project_root: Path | None = None) -> Dataset:
    return plugins.find("datasets", settings.kind, project_root).create(settings)
