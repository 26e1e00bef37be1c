"""A picture as video stores it: luma at full size, and colour at a fraction of it.

Lighting is computed on the small plane. Only the warp, the blur, the lattice and the noise use the large one, which
keeps the cost of a replay near that of a transcode.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Image
from padflow.media.colour import Colour
from padflow.media.frames import Frame
from padflow.media.geometry import resized
from padflow.media.yuv import YuvFormat

Array: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]
"""(width, height)"""

VIDEO = Colour()
"""BT.709 with limited range, as the encoder takes it"""
LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
BLACK_LEVEL, LUMA_RANGE = 16, 219
"""the luma of black, and the range from black to white"""
BLACK = (BLACK_LEVEL, 128, 128)


class Window(NamedTuple):
    """A rectangle on whole colour cells."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return self.right - self.left, self.bottom - self.top

    def slices(self, cell: int = 1) -> tuple[slice, slice]:
        return slice(self.top // cell, self.bottom // cell), slice(self.left // cell, self.right // cell)


def cell_of(size: Size) -> int:
    """Pixels along one side of a colour sample."""
    return 2 if min(size) < 1000 else 4


def padded(size: Size) -> Size:
    """The size in whole colour cells, and at least 16: OpenCV takes an array of a few numbers for a scalar."""
    cell = cell_of(size)
    return max(16, size[0] + -size[0] % cell), max(16, size[1] + -size[1] % cell)


def shrink(plane: Array, cell: int) -> Array:
    while cell > 1:  # OpenCV halves several times faster than it divides by four
        plane, cell = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), cell // 2
    return plane


def scaled(image: Array, factor: float) -> Array:
    """The picture made smaller by a factor of at most 1."""
    width, height = (max(1, round(side * factor)) for side in image.shape[1::-1])
    return resized(shrink(image, 2 ** int(math.log2(min(1 / factor, *image.shape[:2])))), (width, height))


def soften(plane: Array, sigma: float) -> Array:
    """A Gaussian blur whose cost does not grow with its width."""
    step = 2 ** int(math.log2(min(max(1, sigma / 1.5), *plane.shape[:2])))
    return resized(cv2.GaussianBlur(shrink(plane, step), (0, 0), sigma / step), plane.shape[1::-1])


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def scale(factor: float) -> Array:
    return np.diag([factor, factor, 1.0])


def rotation(radians: float) -> Array:
    """Clockwise in a picture, whose y runs down."""
    cos, sin = math.cos(radians), math.sin(radians)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def project(homography: Array, points: Any) -> Array:
    return cv2.perspectiveTransform(np.array([points], float), homography)[0]


def corners(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def warp(plane: Array, homography: Array, size: Size, outside: Any = 0) -> Array:
    """Warp by a homography that puts pixel corners at whole coordinates. OpenCV puts pixel centres there."""
    centred = shift(-0.5, -0.5) @ homography @ shift(0.5, 0.5)
    return cv2.warpPerspective(plane, centred, size, borderValue=outside)


@dataclass(frozen=True)
class Planes:
    luma: Array
    """uint8, (height, width)"""
    colour: Array
    """uint8 Y'CbCr, (height / cell, width / cell, 3)"""

    @property
    def cell(self) -> int:
        return len(self.luma) // len(self.colour)

    @staticmethod
    def of(image: Image) -> "Planes":
        height, width = image.shape[:2]
        whole = padded((width, height))
        if whole != (width, height):
            image = cv2.copyMakeBorder(image, 0, whole[1] - height, 0, whole[0] - width, cv2.BORDER_REPLICATE)
        samples = VIDEO.from_rgb(image)
        return Planes(cv2.extractChannel(samples, 0), shrink(samples, cell_of((width, height))))

    @staticmethod
    def of_frame(frame: Frame) -> "Planes":
        """Convert a decoded frame. Ordinary video is never converted to RGB at full size."""
        size, form = (frame.width, frame.height), YuvFormat.nearest_to(frame)
        if padded(size) != size:
            return Planes.of(frame.rgb())
        cell = cell_of(size)
        luma, *chroma = form.from_frame(frame)
        base = shrink(luma, cell)
        colour = cv2.merge([base, *(shrink(plane, cell // 2) for plane in chroma)])
        if form.colour != VIDEO:  # another matrix or range moves the luma by a smooth amount
            colour = VIDEO.from_rgb(form.colour.to_rgb(colour))
            gain = LUMA_RANGE / 255 if form.colour.full_range else 1
            change = cv2.addWeighted(cv2.extractChannel(colour, 0), 1, base, -gain, 128)
            luma = cv2.addWeighted(luma, gain, cv2.resize(change, size), 1, -128)
        return Planes(luma, colour)

    def rgb(self, size: Size) -> Image:
        whole = cv2.resize(self.colour, self.luma.shape[::-1])
        cv2.insertChannel(self.luma, whole, 0)
        return VIDEO.to_rgb(whole[: size[1], : size[0]])

    def encoded(self, form: YuvFormat) -> list[Array]:
        """The three planes of an encoder's frame."""
        cell = 2 if form.subsampled else 1
        whole = (self.luma.shape[1] // cell, len(self.luma) // cell)
        chroma = (resized(cv2.extractChannel(self.colour, channel), whole) for channel in (1, 2))
        visible = np.s_[: form.height // cell, : form.width // cell]
        return [self.luma[: form.height, : form.width], *(plane[visible] for plane in chroma)]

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

    def __init__(self, rgba: Array, cell: int) -> None:
        """`rgba` is uint8, the size of the luma, and its colours have been multiplied by its opacity."""
        x, y, width, height = cv2.boundingRect(cv2.extractChannel(shrink(rgba, cell), 3))
        self._layers = []
        if width:
            part = rgba[y * cell : (y + height) * cell, x * cell : (x + width) * cell]
            keep = cv2.merge([255 - cv2.extractChannel(part, 3)] * 3)
            kept_black = cv2.multiply(keep, BLACK, scale=1 / 255)
            paint = cv2.subtract(VIDEO.from_rgb(cv2.cvtColor(part, cv2.COLOR_RGBA2RGB)), kept_black)
            large = np.s_[y * cell : (y + height) * cell, x * cell : (x + width) * cell]
            self._layers = [
                (large, cv2.extractChannel(keep, 0), cv2.extractChannel(paint, 0)),
                (np.s_[y : y + height, x : x + width], shrink(keep, cell), shrink(paint, cell)),
            ]

    def apply(self, planes: Planes) -> None:
        for plane, (place, keep, paint) in zip((planes.luma, planes.colour), self._layers, strict=False):
            cv2.add(cv2.multiply(plane[place], keep, scale=1 / 255), paint, dst=plane[place])
