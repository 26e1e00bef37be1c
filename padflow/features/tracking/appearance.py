"""Appearance models: a template to follow a face between detections, and a descriptor to tell faces apart."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Image
from padflow.features.tracking.geometry import CROP_PX, square
from padflow.media.faces import Face, Point
from padflow.media.frames import Frame

Descriptor: TypeAlias = NDArray[Any]
"""A tiny picture of a face and its hair, normalised to mean 0 and length 1 so that exposure does not matter."""

DESCRIPTOR_PX = 12
DESCRIPTOR_SCALE = 1.2
MARGIN_PX = CROP_PX // 4
UNCHANGED = 0.9
"""Below this correlation the face may have turned, left or been covered, so the detector runs again."""


def descriptor_of(frame: Frame, face: Face) -> Descriptor:
    box = square(face.centre, DESCRIPTOR_SCALE * face.size)
    descriptor = frame.region(box, (DESCRIPTOR_PX, DESCRIPTOR_PX)).ravel().astype(np.float64)
    descriptor -= descriptor.mean()
    return descriptor / max(float(np.linalg.norm(descriptor)), 1e-9)


def similarity(a: Descriptor, b: Descriptor) -> float:
    """The correlation of two descriptors, at most 1."""
    return float(a @ b)


class Template:
    """The middle of a crop, to be found again in later ones."""

    def __init__(self, crop: Image) -> None:
        self._middle = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]
        self._flat = self._middle.min() == self._middle.max()  # OpenCV finds a flat template everywhere

    def shift_in(self, crop: Image) -> Point | None:
        """How far it has moved, in crop pixels. None if it has changed or left."""
        scores = cv2.matchTemplate(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), self._middle, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        if self._flat or best < UNCHANGED or not (0 < x < 2 * MARGIN_PX and 0 < y < 2 * MARGIN_PX):
            return None
        across, down = _peak(*scores[y, x - 1 : x + 2].tolist()), _peak(*scores[y - 1 : y + 2, x].tolist())
        return x + across - MARGIN_PX, y + down - MARGIN_PX


def _peak(before: float, at: float, after: float) -> float:
    """The top of the parabola through three neighbours, relative to the middle one."""
    return (after - before) / max(2 * (2 * at - before - after), 1e-9)
