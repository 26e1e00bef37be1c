"""A picture as video stores it: luma at full size, and colour at a fraction of it.

Light is worked out on the small plane. Only the warp, the blur, the lattice and the noise touch the large one, which
is what keeps a replay near the cost of a transcode.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Image

Array: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]
"""(width, height)"""

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
BLACK = (0, 128, 128)


class Window(NamedTuple):
    """A rectangle of the source, on whole colour cells. It may reach past the source's edges."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return self.right - self.left, self.bottom - self.top


def cell_of(size: Size) -> int:
    """Pixels along one side of a colour sample."""
    return 2 if min(size) < 1000 else 4


def padded(size: Size) -> Size:
    """The size in whole colour cells."""
    cell = cell_of(size)
    return size[0] + -size[0] % cell, size[1] + -size[1] % cell


def shrink(plane: Array, cell: int) -> Array:
    while cell > 1:  # OpenCV halves several times faster than it divides by four
        plane, cell = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), cell // 2
    return plane


def soften(plane: Array, sigma: float) -> Array:
    """A Gaussian blur whose cost does not grow with its width."""
    size, step = plane.shape[1::-1], max(1.0, sigma / 1.5)
    small = cv2.resize(plane, [max(1, round(side / step)) for side in size], interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), size)


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def scale(factor: float) -> Array:
    return np.diag([factor, factor, 1.0])


def project(homography: Array, points: Any) -> Array:
    return cv2.perspectiveTransform(np.array([points], float), homography)[0]


def corners(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def warp(plane: Array, homography: Array, size: Size, outside: Any = 0) -> Array:
    """Here a pixel's corner is at whole coordinates; in OpenCV its centre is."""
    centred = shift(-0.5, -0.5) @ homography @ shift(0.5, 0.5)
    return cv2.warpPerspective(plane, centred, size, borderValue=outside)


@dataclass(frozen=True)
class Planes:
    luma: Array
    """uint8, (height, width)"""
    colour: Array
    """uint8 full-range Y'CrCb, (height / cell, width / cell, 3)"""

    @property
    def cell(self) -> int:
        return len(self.luma) // len(self.colour)

    @staticmethod
    def of(image: Image) -> "Planes":
        height, width = image.shape[:2]
        whole = padded((width, height))
        if whole != (width, height):
            image = cv2.copyMakeBorder(image, 0, whole[1] - height, 0, whole[0] - width, cv2.BORDER_REPLICATE)
        small = shrink(image, cell_of((width, height)))
        return Planes(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb))

    def rgb(self, size: Size) -> Image:
        whole = cv2.resize(self.colour, self.luma.shape[::-1])
        cv2.insertChannel(self.luma, whole, 0)
        return cv2.cvtColor(whole[: size[1], : size[0]], cv2.COLOR_YCrCb2RGB)

    def cut(self, window: Window) -> "Planes":
        """A copy of that part, mirrored where it passes an edge."""
        return Planes(_cut(self.luma, *window), _cut(self.colour, *(side // self.cell for side in window)))

    def mixed(self, other: "Planes", share: float) -> "Planes":
        luma = cv2.addWeighted(self.luma, 1 - share, other.luma, share, 0)
        return Planes(luma, cv2.addWeighted(self.colour, 1 - share, other.colour, share, 0))


def _cut(plane: Array, left: int, top: int, right: int, bottom: int) -> Array:
    height, width = plane.shape[:2]
    beyond = (max(0, -top), max(0, bottom - height), max(0, -left), max(0, right - width))
    return cv2.copyMakeBorder(plane[max(0, top) : bottom, max(0, left) : right], *beyond, cv2.BORDER_REFLECT)


class Overlay:
    """Something painted over every frame. Only the rectangle that it covers costs time."""

    def __init__(self, paint: Image, opacity: Array, cell: int) -> None:
        """`paint` is RGB that has been multiplied by `opacity`, which is uint8. Both are the size of the luma."""
        x, y, width, height = cv2.boundingRect(shrink(opacity, cell))
        self._small = np.s_[y : y + height, x : x + width]
        self._large = np.s_[y * cell : (y + height) * cell, x * cell : (x + width) * cell]
        self._empty = not width
        if not self._empty:
            self._keep = 255 - opacity[self._large]
            self._paint = cv2.cvtColor(paint[self._large], cv2.COLOR_RGB2GRAY)
            self._small_keep = cv2.merge([shrink(self._keep, cell)] * 3)
            small = cv2.cvtColor(shrink(paint[self._large], cell), cv2.COLOR_RGB2YCrCb)
            self._small_paint = cv2.subtract(
                small, cv2.multiply(self._small_keep, np.full_like(small, BLACK), scale=1 / 255)
            )

    def apply(self, planes: Planes) -> None:
        if self._empty:
            return
        for part, keep, paint in (
            (planes.luma[self._large], self._keep, self._paint),
            (planes.colour[self._small], self._small_keep, self._small_paint),
        ):
            cv2.add(cv2.multiply(part, keep, scale=1 / 255), paint, dst=part)
