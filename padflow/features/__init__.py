"""Features extracted from each video. Each module here is a plug-in with `create(settings, option) -> Feature`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from padflow.core import plugins
from padflow.core.records import Box
from padflow.media.faces import anchor_detector

if TYPE_CHECKING:
    from padflow.media.frames import Frame
    from padflow.settings import Settings

Emit = Callable[[Mapping[str, Any]], None]


@dataclass(frozen=True)
class Clip:
    """What a feature may know about a video besides its frames. The label is deliberately left out."""

    seed: int
    """from the project's seed and the video's digest"""
    boxes: Mapping[int, Box] | None = None
    """face boxes that the dataset supplies, by frame index from 0"""


class Extractor(Protocol):
    """Sees each frame of one video once, in order, and emits rows. Its memory does not grow with the video."""

    def add(self, frame: Frame) -> None: ...

    def finish(self) -> None: ...


class Feature(Protocol):
    @property
    def columns(self) -> Mapping[str, str]:
        """Each column's kind: `image` for uint8 RGB, or an Arrow type name such as `int32`."""

    def recipe(self, clip: Clip) -> Mapping[str, Any]:
        """Everything besides the video that determines the rows, as JSON values: settings, seed and versions."""

    def start(self, clip: Clip, emit: Emit) -> Extractor: ...


def load_feature(name: str, settings: Settings, project_root: Path | None = None) -> Feature:
    """The feature `name`, which may carry an option: `summary@mean`."""
    return plugins.find("features", name, project_root).create(
        anchored(settings.for_plugin(name), project_root), plugins.split_option(name)[1]
    )


def anchored(settings: Settings, project_root: Path | None) -> Settings:
    """Make the detector's path absolute, since a plug-in's `create` is not told where the project is."""
    return with_detector(settings, anchor_detector(settings.features.detector, project_root))


def with_detector(settings: Settings, detector: str) -> Settings:
    return settings.model_copy(update={"features": settings.features.model_copy(update={"detector": detector})})
