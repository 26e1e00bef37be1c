"""The face with its surroundings, cut as detectors from elsewhere expect it: `patches@<context>-<width>x<height>`.

The patch is the face's box times `context`, shrunk and moved to lie inside the frame. With `-padded` at the end, it is
a square around the face that is black outside the frame. It is resized bilinearly, with the aliasing that such
detectors were trained on.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.records import Box, Image
from padflow.core.versions import ALGORITHMS
from padflow.features import Clip, Emit
from padflow.features.crops import Crops
from padflow.features.tracking import TrackedHead
from padflow.features.tracking.shared import HeadExtractor
from padflow.features.views import FACE_COLUMNS
from padflow.media.frames import Frame
from padflow.settings import Settings

DEFAULT = "2.7-80x80"
_OPTION = re.compile(r"(?=[\d.]*[1-9])(\d+(?:\.\d+)?)-([1-9]\d{0,3})x([1-9]\d{0,3})(-padded)?")


def patches_name(context: float, size: tuple[int, int], *, padded: bool) -> str:
    return f"patches@{context:g}-{size[0]}x{size[1]}" + ("-padded" if padded else "")


def create(settings: Settings, option: str) -> Patches:
    if not (parts := _OPTION.fullmatch(option or DEFAULT)):
        raise PadflowError(f'patches has no option "{option}". Give the context and the size: patches@{DEFAULT}.')
    return Patches(Crops(settings.features.detector), float(parts[1]), (int(parts[2]), int(parts[3])), bool(parts[4]))


@dataclass(frozen=True)
class Patches:
    crops: Crops
    context: float
    size: tuple[int, int]
    padded: bool
    every: int = 15

    @property
    def columns(self) -> Mapping[str, str]:
        return {
            "frame": "int32",
            "time_seconds": "float64",
            **dict.fromkeys(FACE_COLUMNS, "float64"),
            "pixels": "image",
        }

    def recipe(self, clip: Clip) -> Mapping[str, Any]:
        shape = {"context": self.context, "size": self.size, "padded": self.padded}
        return {"crops": self.crops.recipe(clip), "version": ALGORITHMS["patches"], **shape}

    def start(self, clip: Clip, emit: Emit) -> HeadExtractor:
        return HeadExtractor(clip, self.crops.detector, self.every, self._row, emit)

    def picture(self, frame: Frame, head: TrackedHead) -> Image:
        cut = _padded if self.padded else _inside
        return cv2.resize(cut(frame.rgb(), head.face.box, self.context), self.size)

    def _row(self, frame: Frame, head: TrackedHead, number: int) -> dict[str, Any]:
        return {**dict(zip(FACE_COLUMNS, head.face.box, strict=True)), "pixels": self.picture(frame, head)}


def _inside(rgb: Image, face: Box, context: float) -> Image:
    last, sides = np.subtract(rgb.shape[1::-1], 1), np.array(face[2:])
    wanted = sides * min(context, *(last / sides))
    left, top = np.clip(face[:2] + (sides - wanted) / 2, 0, np.maximum(last - wanted, 0)).astype(int)
    return rgb[top : top + int(wanted[1]) + 1, left : left + int(wanted[0]) + 1]


def _padded(rgb: Image, face: Box, context: float) -> Image:
    side = max(1, round(context * max(face[2:])))
    left, top = (round(start + (length - side) / 2) for start, length in zip(face[:2], face[2:], strict=True))
    return cv2.warpAffine(rgb, np.array([[1.0, 0, -left], [0, 1, -top]]), (side, side), flags=cv2.INTER_NEAREST)
