"""Where stored pixels land on the display, and how to cut a part out of them."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Box

Shape = tuple[int, ...]

SAME_SHAPE = 0.015  # encoders round sizes, so aspect ratios that differ by this share count as one


@dataclass(frozen=True)
class Orientation:
    """One of the eight rotations and reflections: first flip the stored picture, then swap its axes."""

    flip_x: bool = False
    flip_y: bool = False
    swap: bool = False

    @classmethod
    def clockwise(cls, degrees: int) -> "Orientation":
        if degrees % 90:
            raise ValueError(f"rotation is {degrees}, not a multiple of 90")
        quarters = degrees // 90 % 4
        return cls(flip_x=quarters in (2, 3), flip_y=quarters in (1, 2), swap=quarters in (1, 3))

    @classmethod
    def from_display_matrix(cls, matrix: NDArray[np.int32]) -> "Orientation":
        """FFmpeg's matrix shows the stored point (x, y) at (a x + c y, b x + d y). Other angles take the nearest."""
        a, b, _, c, d = matrix[:5].tolist()
        if abs(b) > abs(a):
            return cls(flip_x=b < 0, flip_y=c < 0, swap=True)
        return cls(flip_x=a < 0, flip_y=d < 0)

    @classmethod
    def from_exif(cls, tag: object) -> "Orientation":
        """EXIF numbers the eight from 1. Any other value means no turn."""
        if tag not in range(1, 9):
            return cls()
        return cls(flip_x=tag in (2, 3, 7, 8), flip_y=tag in (3, 4, 6, 7), swap=tag in (5, 6, 7, 8))

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.swap else (width, height)

    def apply(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if self.flip_x or self.flip_y:
            pixels = cv2.flip(pixels, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return cv2.transpose(pixels) if self.swap else pixels

    def undo(self, box: Box, width: int, height: int) -> Box:
        """Map a box in the displayed picture, which is `width` by `height`, back to the stored picture."""
        x, y, box_width, box_height = (box.y, box.x, box.height, box.width) if self.swap else box
        width, height = self.size(width, height)
        return Box(
            width - x - box_width if self.flip_x else x,
            height - y - box_height if self.flip_y else y,
            box_width,
            box_height,
        )


def resized(pixels: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """The whole picture at (width, height): averaged if it shrinks, interpolated if it grows."""
    if pixels.shape[1::-1] == size:
        return pixels
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def bars(own: tuple[int, int], size: tuple[int, int]) -> tuple[int, int]:
    """The width and the height that a picture of the size `own` leaves empty when it is scaled to fit `size`."""
    scale = min(size[0] / own[0], size[1] / own[1])
    across, down = size[0] - max(1, round(own[0] * scale)), size[1] - max(1, round(own[1] * scale))
    return (0, 0) if across <= size[0] * SAME_SHAPE and down <= size[1] * SAME_SHAPE else (across, down)


def fitted(pixels: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """The whole picture at (width, height) with its aspect ratio, between black bars if that is another."""
    across, down = bars((pixels.shape[1], pixels.shape[0]), size)
    if not (across or down):
        return resized(pixels, size)
    inner = resized(pixels, (size[0] - across, size[1] - down))
    return cv2.copyMakeBorder(
        inner, down // 2, down - down // 2, across // 2, across - across // 2, cv2.BORDER_CONSTANT
    )


class Resampler:
    """Takes the part under `box` out of a plane of this shape, averaged down to `size`, with edges repeated outside.

    Each sample covers `cell` units of the box's coordinates, as a chroma sample covers 2x2 pixels.

    OpenCV's area filter is fast only when it halves. So this halves until at most 4 samples are left to an output
    pixel on each axis, places the box to a fraction of a pixel with a bilinear warp, and halves once more.
    """

    def __init__(self, shape: Shape, box: Box, size: tuple[int, int], cell: tuple[int, int] = (1, 1)) -> None:
        across = self._across = _Axis(box.x, box.width, size[0], shape[1], cell[0])
        down = self._down = _Axis(box.y, box.height, size[1], shape[0], cell[1])
        self._size = size
        self._matrix = np.array([[across.pitch, 0, across.first], [0, down.pitch, down.first]])

    def apply(self, pixels: NDArray[Any]) -> NDArray[Any]:
        across, down = self._across, self._down
        part = pixels[down.start : down.stop, across.start : across.stop]
        if down.padding or across.padding:
            part = cv2.copyMakeBorder(part, 0, down.padding, 0, across.padding, cv2.BORDER_REPLICATE)
        if across.repeat > 1 or down.repeat > 1:
            part = cv2.resize(part, None, fx=across.repeat, fy=down.repeat, interpolation=cv2.INTER_NEAREST)
        for step in range(max(across.halvings, down.halvings)):
            smaller = (part.shape[1] >> (step < across.halvings), part.shape[0] >> (step < down.halvings))
            part = cv2.resize(part, smaller, interpolation=cv2.INTER_AREA)
        warped = (across.count, down.count)
        part = cv2.warpAffine(
            part, self._matrix, warped, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
        )
        return part if warped == self._size else cv2.resize(part, self._size, interpolation=cv2.INTER_AREA)


class _Axis:
    """The plan of a `Resampler` along one axis."""

    def __init__(self, origin: float, length: float, outputs: int, samples: int, cell: int) -> None:
        origin, length = origin / cell, length / cell
        shrink = length / outputs
        self.halvings = math.ceil(math.log2(shrink / 4)) if shrink > 4 else 0
        self.halvings = min(self.halvings, samples.bit_length())  # a box far larger than the picture
        self.repeat = cell if shrink < 1 else 1  # enlarged chroma stays blocky, as in a whole converted frame
        step = 1 << self.halvings
        self.start = min(max(math.floor(origin) - step, 0), samples - 1)
        wanted = min(max(math.ceil(origin + length) + step, self.start + 1), samples) - self.start
        end = self.start + wanted + -wanted % step
        self.stop = min(end, samples)
        self.padding = end - self.stop
        self.count = outputs * 2 if shrink > (1.25 if cell == 1 else 2) else outputs  # chroma has little to alias
        zoom = self.repeat / step
        self.pitch = length / self.count * zoom
        self.first = (origin - self.start) * zoom + self.pitch / 2 - 0.5
