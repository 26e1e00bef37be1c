"""The main person's face, aligned by five landmarks, as most current papers train on."""

from __future__ import annotations

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.errors import PadflowError
from padflow.core.records import Box, Image
from padflow.core.versions import ALGORITHMS
from padflow.features import Clip, Emit
from padflow.features.crops import Crops
from padflow.features.tracking import TrackedHead
from padflow.features.tracking.shared import HeadExtractor
from padflow.media.faces import load_detector
from padflow.media.frames import Frame
from padflow.settings import Settings
from padflow.settings.features import FacesSettings

LANDMARKS = ("right_eye", "left_eye", "nose", "mouth_right", "mouth_left")
LANDMARK_COLUMNS = tuple(f"{name}_{axis}" for name in LANDMARKS for axis in "xy")
# Points are complex numbers, so that a similarity is a product and a sum.
TEMPLATE = (np.array([38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j]) - 56 - 56j) / 112
"""where ArcFace puts the landmarks, around the centre of a square of side 1"""
FACE_IN_TEMPLATE = Box(-0.38, -0.4, 0.76, 0.99)
"""about where the detector's box then lies"""
LOOK_PX, LOOK_SIDES = 128, 1.8
"""the picture in which the landmarks are found, and its side in template squares"""
LOOKS = 2
"""YuNet draws the landmarks of a leaning face too level, so it looks again at the face as the last look turned it."""


def create(settings: Settings, option: str) -> Faces:
    if option:
        raise PadflowError(f'faces has no option "{option}". Set its size and margin under features.faces.')
    return Faces(Crops(settings.features.detector), settings.features.faces)


def face_box(settings: FacesSettings) -> Box:
    """Where the face is in each picture of this feature."""
    unit, (x, y, width, height) = settings.size / (1 + 2 * settings.margin), FACE_IN_TEMPLATE
    return Box(settings.size / 2 + x * unit, settings.size / 2 + y * unit, width * unit, height * unit)


@dataclass(frozen=True)
class Faces:
    crops: Crops
    settings: FacesSettings

    @property
    def every(self) -> int:
        return self.settings.every

    @property
    def columns(self) -> Mapping[str, str]:
        measures = dict.fromkeys(("centre_x", "centre_y", "side", "roll_degrees", *LANDMARK_COLUMNS), "float32")
        return {"frame": "int32", "time_seconds": "float64", **measures, "pixels": "image"}

    def recipe(self, clip: Clip) -> Mapping[str, Any]:
        return {"crops": self.crops.recipe(clip), "version": ALGORITHMS["faces"], **self.settings.recipe()}

    def start(self, clip: Clip, emit: Emit) -> HeadExtractor:
        return HeadExtractor(clip, self.crops.detector, self.every, lambda frame, head, _: self._row(frame, head), emit)

    def picture(self, frame: Frame, head: TrackedHead) -> Image:
        return self._row(frame, head)["pixels"]

    def _row(self, frame: Frame, head: TrackedHead) -> dict[str, Any]:
        centre, axis, landmarks = self._aligned(frame, head)
        axis, size = axis * (1 + 2 * self.settings.margin), self.settings.size
        within = ((landmarks - centre) / axis + 0.5 + 0.5j) * size
        return {
            "centre_x": centre.real,
            "centre_y": centre.imag,
            "side": abs(axis),
            "roll_degrees": math.degrees(cmath.phase(axis)),
            **dict(zip(LANDMARK_COLUMNS, within.view(float).tolist(), strict=True)),
            "pixels": _turned_square(frame, centre, axis, size),
        }

    def _aligned(self, frame: Frame, head: TrackedHead) -> tuple[complex, complex, NDArray[Any]]:
        """The centre and the top side of the template's square in the frame, and the landmarks there.

        If the detector finds none, they are NaN, and the square follows the face's box.
        """
        roll = 0.0 if math.isnan(head.roll_degrees) else math.radians(head.roll_degrees)
        axis = cmath.rect(head.face.size / FACE_IN_TEMPLATE.height, roll)
        centre = complex(*head.face.centre) - 1j * axis * (FACE_IN_TEMPLATE.y + FACE_IN_TEMPLATE.height / 2)
        landmarks, middle = np.full(len(LANDMARKS), complex(math.nan, math.nan)), (LOOK_PX / 2, LOOK_PX / 2)
        for _ in range(LOOKS):
            faces = load_detector(self.crops.detector).detect(_turned_square(frame, centre, axis * LOOK_SIDES, LOOK_PX))
            near = [face for face in faces if math.dist(face.centre, middle) < LOOK_PX / 5]
            if not near:
                break
            found = np.array([complex(*point) for point in near[0].landmarks])
            landmarks = centre + (found / LOOK_PX - 0.5 - 0.5j) * axis * LOOK_SIDES
            axis, centre = np.polyfit(TEMPLATE, landmarks, 1).tolist()  # the similarity of least squares
        return centre, axis, landmarks


def _turned_square(frame: Frame, centre: complex, axis: complex, size: int) -> Image:
    """A square whose top side is `axis`. A larger one is averaged down first, so that it does not alias."""
    reach = (abs(axis.real) + abs(axis.imag)) / 2 + 3
    box = Box(math.floor(centre.real - reach), math.floor(centre.imag - reach), *(math.ceil(2 * reach),) * 2)
    side = max(1, round(box.width * min(1.0, size / abs(axis))))
    step = axis / size * side / box.width
    first = (centre - complex(box.x, box.y)) * side / box.width + step * (1 - size) * (0.5 + 0.5j) - (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame.region(box, (side, side)), matrix, (size, size), None, flags, cv2.BORDER_REPLICATE)
