"""The main person's head in each frame that has one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS
from padflow.features import Clip, Emit
from padflow.features.tracking import TrackedHead
from padflow.features.tracking.shared import HeadExtractor
from padflow.media.faces import detector_id
from padflow.media.frames import Frame
from padflow.settings import Settings


def create(settings: Settings, option: str) -> Crops:
    if option:
        raise PadflowError(f'crops has no option "{option}". Write crops.')
    return Crops(settings.features.detector)


@dataclass(frozen=True)
class Crops:
    detector: str
    every = 1  # `every` and `picture` make this a `HeadFeature`, which live video can compute for each person

    @property
    def columns(self) -> Mapping[str, str]:
        measures = ("x", "y", "size", "face_px", "confidence", "eye_distance_px", "roll_degrees")
        return {
            "frame": "int32",
            "time_seconds": "float64",
            **dict.fromkeys(measures, "float32"),
            "box_source": "string",
            "pixels": "image",
        }

    def recipe(self, clip: Clip) -> Mapping[str, Any]:
        boxes = key_of(sorted(clip.boxes.items())) if clip.boxes else None
        return {"detector": self._detector_id, "boxes": boxes, "version": ALGORITHMS["crops"]}

    def start(self, clip: Clip, emit: Emit) -> HeadExtractor:
        return HeadExtractor(clip, self.detector, self.every, _row, emit)

    def picture(self, frame: Frame, head: TrackedHead) -> Image:
        return head.pixels

    @cached_property
    def _detector_id(self) -> str:
        return detector_id(self.detector)


def _row(frame: Frame, head: TrackedHead, number: int) -> dict[str, Any]:
    return {
        "x": head.square.x,
        "y": head.square.y,
        "size": head.square.width,
        "face_px": head.face.size,
        "confidence": head.face.confidence,
        "eye_distance_px": head.face.eye_distance_px,
        "roll_degrees": head.roll_degrees,
        "box_source": head.box_source,
        "pixels": head.pixels,
    }
