"""The pictures that stills are made from, and how a person is placed in a view of another shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from padflow.core.records import Box, Image
from padflow.media.faces import Point
from padflow.variants.simulator.planes import Array, Size, rotation, scale, scaled, shift
from padflow.variants.simulator.subject import centre, silhouette, skin_of

MATTE_PX = 176
RIGID = 1.0
"""nothing is stretched within this distance of the nose, in face sizes"""


@dataclass(frozen=True)
class FacePlacement:
    """Where a face is in a view."""

    size: Size
    x: float
    y: float
    face_px: float
    roll_degrees: float = 0.0
    mirrored: bool = False

    @property
    def to_view(self) -> Array:
        """The transform to the view from upright coordinates in face sizes, whose origin is the face's centre."""
        return shift(self.x, self.y) @ rotation(math.radians(self.roll_degrees)) @ scale(self.face_px)

    @property
    def bounds(self) -> Array:
        """The view's (top left, bottom right), in face sizes from the face's centre."""
        return np.array([[-self.x, -self.y], np.subtract(self.size, (self.x, self.y))]) / self.face_px


@dataclass(frozen=True)
class Portrait:
    image: Image
    face: Box
    eyes: tuple[Point, Point] | None = None

    @property
    def face_px(self) -> float:
        return max(self.face.width, self.face.height)

    @property
    def below(self) -> float:
        """How far the picture extends below the face's centre, in face sizes."""
        return (len(self.image) - centre(self.face)[1]) / self.face_px

    @cached_property
    def skin(self) -> Array:
        return skin_of(self.image, self.face)

    @cached_property
    def matte(self) -> Array:
        """uint8, 255 on the person. GrabCut, started from where a head and its body usually are."""
        factor = min(1.0, MATTE_PX / max(self.image.shape[:2]))
        small = scaled(self.image, factor)
        size, (x, y), unit = small.shape[1::-1], np.multiply(centre(self.face), factor), self.face_px * factor
        likely = silhouette([self.face], scale(factor), size)
        labels = np.where(cv2.dilate(likely, np.ones((int(0.3 * unit) + 1,) * 2)), cv2.GC_PR_BGD, cv2.GC_BGD)
        labels = labels.astype(np.uint8)
        body = np.array([(-0.2, 0), (0.2, 0), (0.25, 0.7), (0.85, 1), (0.9, 9), (-0.9, 9), (-0.85, 1), (-0.25, 0.7)])
        for label, share in ((cv2.GC_PR_FGD, 1.0), (cv2.GC_FGD, 0.75)):
            axes = int(0.44 * unit * share), int(0.72 * unit * share)
            cv2.ellipse(labels, (int(x), int(y - 0.08 * unit)), axes, 0, 0, 360, label, cv2.FILLED)
            cv2.fillPoly(labels, [(body * unit * (share**2, 1) + (x, y)).astype(np.int32)], label)
        if 0.02 < np.mean(labels & 1) < 0.98:  # it needs samples of both
            cv2.setRNGSeed(0)
            cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
        _, parts = cv2.connectedComponents(labels & 1)
        person = np.uint8(255) * (parts == parts[min(int(y), size[1] - 1), min(int(x), size[0] - 1)])
        outlines, _ = cv2.findContours(person, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.fillPoly(person, outlines, 255)
        person = cv2.GaussianBlur(cv2.erode(cv2.medianBlur(person, 5), np.ones((3, 3))), (0, 0), 0.8)
        return cv2.resize(person, self.image.shape[1::-1])

    def placed(self, place: FacePlacement) -> tuple[Image, Array, float]:
        """The picture and its matte in that view, and the most by which a margin was stretched to fill it.

        Stretching, unlike padding or mirroring, draws no straight edge and no second head.
        """
        width, height = place.size
        back = np.linalg.inv(place.to_view)
        if place.mirrored:
            back[0] *= -1
        columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
        factor = min(1.0, 1.3 * place.face_px / self.face_px)
        image = scaled(self.image, factor)
        maps, most = [], 1.0
        for (a, b, c), middle, side in zip(back[:2].tolist(), centre(self.face), self.image.shape[1::-1], strict=True):
            wanted = a * columns + (b * rows + c)
            taken = wanted.copy()
            for sign, room in ((-1, middle / self.face_px), (1, (side - 1 - middle) / self.face_px)):
                room = max(room, 0.1)
                rigid, reach = min(RIGID, 0.92 * room), float((sign * wanted).max())
                stretch = max(1.0, (reach - rigid) / (room - rigid))
                taken -= sign * np.maximum(sign * wanted - rigid, 0) * (1 - 1 / stretch)
                most = max(most, stretch)
            maps.append(((taken * self.face_px + middle) * factor).astype(np.float32))
        both = np.dstack([image, cv2.resize(self.matte, image.shape[1::-1])])
        both = cv2.remap(both, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.cvtColor(both, cv2.COLOR_RGBA2RGB), cv2.extractChannel(both, 3), most


@dataclass(frozen=True)
class Material:
    """All that may appear in a still besides what is drawn."""

    portraits: Sequence[Portrait]
    """companions, the people who hold an attack or wear it, and those in pictures on the wall"""
    photographs: Sequence[Image] = ()
    """places and textures with nobody in them"""
