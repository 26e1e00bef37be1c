"""About once a second, a close and a wide view of the main person, and now and then the whole scene around them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.records import Box, Image
from padflow.core.versions import ALGORITHMS
from padflow.features import Clip, Emit
from padflow.features.crops import Crops
from padflow.features.tracking import TrackedHead
from padflow.features.tracking.shared import HeadExtractor
from padflow.media.frames import Frame
from padflow.media.pictures import jpeg_bytes
from padflow.settings import Settings

VIEW_PX = 168
CLOSE_FACES, WIDE_FACES = 1.5, 7.0
"""the side of each view, in face sizes, unless the option gives another for the wide one"""
MOST_SQUEEZE = 1.5
SCENE_SCALE, SCENE_PX = 6.0, 704
FACE_COLUMNS = tuple(f"face_{part}" for part in Box._fields)


def create(settings: Settings, option: str) -> Views:
    if option and not (re.fullmatch(r"\d+(\.\d+)?", option) and float(option) > CLOSE_FACES):
        raise PadflowError(f'views has no option "{option}". Write views, or give the wide view in faces: views@3.5.')
    return Views(Crops(settings.features.detector), float(option or WIDE_FACES))


def views_of(frame: Frame, face: Box, scales: Sequence[float]) -> Image:
    """The views side by side."""
    return np.hstack([frame.region(view_box(frame, face, scale), (VIEW_PX,) * 2) for scale in scales])


def view_box(frame: Frame, face: Box, scale: float, squeeze: float = MOST_SQUEEZE) -> Box:
    """A square around the face, shifted and clipped to the frame, since padding would look like a screen's edge."""
    side = scale * max(face.width, face.height)
    width, height = min(side, frame.width), min(side, frame.height)
    width, height = min(width, squeeze * height), min(height, squeeze * width)
    x = min(max(face.x + (face.width - width) / 2, 0), frame.width - width)
    y = min(max(face.y + (face.height - height) / 2, 0), frame.height - height)
    return Box(x, y, width, height)


@dataclass(frozen=True)
class Views:
    crops: Crops
    wide_faces: float = WIDE_FACES
    every: int = 30

    @property
    def columns(self) -> Mapping[str, str]:
        scene = {"scene": "binary", **dict.fromkeys(FACE_COLUMNS, "float32")}
        return {"frame": "int32", "time_seconds": "float64", "pixels": "image", **scene}

    def recipe(self, clip: Clip) -> Mapping[str, Any]:
        return {"crops": self.crops.recipe(clip), "version": ALGORITHMS["views"], "wide_faces": self.wide_faces}

    def start(self, clip: Clip, emit: Emit) -> HeadExtractor:
        return HeadExtractor(clip, self.crops.detector, self.every, self._row, emit)

    def picture(self, frame: Frame, head: TrackedHead) -> Image:
        return views_of(frame, head.face.box, (CLOSE_FACES, self.wide_faces))

    def _row(self, frame: Frame, head: TrackedHead, number: int) -> dict[str, Any]:
        # Rows 0, 1, 2, 4, 8 and so on, so that a long video costs little more than a short one.
        wanted = number.bit_count() <= 1 and head.in_view
        scene = _scene(frame, head.face.box) if wanted else dict.fromkeys(("scene", *FACE_COLUMNS))
        return {"pixels": self.picture(frame, head), **scene}


def _scene(frame: Frame, face: Box) -> dict[str, Any]:
    box = view_box(frame, face, SCENE_SCALE, SCENE_SCALE)
    factor = min(1.0, SCENE_PX / max(box.width, box.height))
    image = frame.region(box, (max(1, round(box.width * factor)), max(1, round(box.height * factor))))
    within = (factor * value for value in (face.x - box.x, face.y - box.y, face.width, face.height))
    return {"scene": jpeg_bytes(image, quality=93), **dict(zip(FACE_COLUMNS, within, strict=True))}
