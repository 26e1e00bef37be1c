"""A frame that converts to RGB only the pixels that are requested, and the mean of many frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Box, Image
from padflow.media.colour import Colour
from padflow.media.geometry import Orientation, Resampler, Shape, resized
from padflow.media.limits import MAX_FRAMES

Planes = Sequence[NDArray[Any]]

_STRIP_ROWS = 32  # converted at a time, so that the steps between stay small and in the cache


@dataclass(frozen=True)
class FrameLayout:
    """How stored planes become the displayed picture."""

    width: int
    height: int
    """width and height are as displayed"""
    orientation: Orientation = field(default_factory=Orientation)
    colour: Colour | None = None
    """the colour space of three Y'CbCr planes; None for one plane of packed RGB"""
    chroma_cell: tuple[int, int] = (1, 1)
    """the pixels, across and down, that share a chroma sample"""

    def display(self, planes: Planes) -> Image:
        if self.colour is None:
            rgb = planes[0] if planes[0].dtype == np.uint8 else cv2.convertScaleAbs(planes[0])
        else:
            rgb = self._convert(planes, self.colour)
        return self.orientation.apply(resized(rgb, self.orientation.size(self.width, self.height)))

    def _convert(self, planes: Planes, colour: Colour) -> Image:
        """Each chroma sample is repeated over its cell, as in FFmpeg's and OpenCV's conversion."""
        (height, width), (across, down) = planes[0].shape, self.chroma_cell
        rgb = np.empty((height, width, 3), np.uint8)
        for top in range(0, height, _STRIP_ROWS):
            luma = planes[0][top : top + _STRIP_ROWS]
            chroma = [plane[top // down : (top + _STRIP_ROWS) // down] for plane in planes[1:]]
            chroma = [cv2.merge([part] * across).reshape(len(part), -1).repeat(down, axis=0) for part in chroma]
            samples = cv2.merge([luma, *(part[: len(luma), :width] for part in chroma)])
            rgb[top : top + _STRIP_ROWS] = colour.to_rgb(samples)
        return rgb


class Frame:
    """One picture of a clip. It holds the decoder's own planes, and stays valid while later frames are decoded."""

    def __init__(self, planes: Planes, layout: FrameLayout, index: int = 0, time_seconds: float = 0.0) -> None:
        self.planes = planes
        self.layout = layout
        self.index = index
        self.time_seconds = time_seconds
        self.width = layout.width
        self.height = layout.height
        self._rgb: Image | None = None

    @staticmethod
    def from_rgb(image: Image, index: int = 0, time_seconds: float = 0.0) -> "Frame":
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            raise ValueError(f"a frame is uint8 RGB, (height, width, 3); got {image.dtype} {image.shape}")
        return Frame([image], FrameLayout(image.shape[1], image.shape[0]), index, time_seconds)

    def rgb(self) -> Image:
        """The whole picture as displayed. It is cached, so do not modify it."""
        if self._rgb is None:
            self._rgb = np.ascontiguousarray(self.layout.display(self.planes))
        return self._rgb

    def region(self, box: Box, size: tuple[int, int]) -> Image:
        """That part of the displayed picture, area-resized to (width, height). Edges repeat outside the frame."""
        layout, planes = self.layout, self.planes
        first, chroma = _resamplers(layout, planes[0].shape, planes[-1].shape, box, size)
        part = first.apply(planes[0])
        if layout.colour is not None:
            part = layout.colour.to_rgb(cv2.merge([part, chroma.apply(planes[1]), chroma.apply(planes[2])]))
        return layout.orientation.apply(part)


@lru_cache(64)  # a head's square rarely moves, and planning a small crop costs as much as making it
def _resamplers(
    layout: FrameLayout, shape: Shape, chroma_shape: Shape, box: Box, size: tuple[int, int]
) -> tuple[Resampler, Resampler]:
    """The resamplers that take a displayed box from the first stored plane and from a chroma plane."""
    if min(box.width, box.height, *size) <= 0:
        raise ValueError(f"cannot cut {box} to {size}: both must have an area")
    x, y, width, height = layout.orientation.undo(box, layout.width, layout.height)
    stretch = shape[1] / layout.orientation.size(layout.width, layout.height)[0]
    box, size = Box(x * stretch, y, width * stretch, height), layout.orientation.size(*size)
    return Resampler(shape, box, size), Resampler(chroma_shape, box, size, layout.chroma_cell)


class FrameMean:
    """The mean of frames of one displayed size, summed as integers on their own planes and converted once."""

    def __init__(self) -> None:
        self.count = 0
        self._sums: dict[tuple[FrameLayout, tuple[int, ...]], _PlaneSums] = {}  # one, unless the colour tags change

    def add(self, frame: Frame) -> None:
        kind = (frame.layout, frame.planes[0].shape)
        if (sums := self._sums.get(kind)) is None:
            sums = self._sums[kind] = _PlaneSums(frame)
        sums.add(frame.planes)
        self.count += 1

    def result(self) -> Image:
        if not self.count:
            raise ValueError("the mean of no frames")
        means = [(layout.display(sums.mean()), sums.count) for (layout, _), sums in self._sums.items()]
        if len(means) == 1:
            return means[0][0]
        return cv2.convertScaleAbs(np.sum([mean * np.float32(count / self.count) for mean, count in means], axis=0))


class _PlaneSums:
    """Running sums in 16 bits, to halve the memory traffic. They move to wider integers before they overflow."""

    def __init__(self, frame: Frame) -> None:
        bits = frame.layout.colour.bits if frame.layout.colour else 8
        self.count = 0
        self._capacity = 0xFFFF // (2**bits - 1)
        self._recent = [np.zeros(plane.shape, np.uint16) for plane in frame.planes]
        self._carried: list[NDArray[Any]] = []
        self._carried_type = np.uint32 if (2**bits - 1) * MAX_FRAMES < 2**32 else np.uint64

    def add(self, planes: Planes) -> None:
        if self.count and self.count % self._capacity == 0:
            self._carried = self._carried or [np.zeros(recent.shape, self._carried_type) for recent in self._recent]
            for carried, recent in zip(self._carried, self._recent, strict=True):
                carried += recent
                recent.fill(0)
        for recent, plane in zip(self._recent, planes, strict=True):
            np.add(recent, plane, out=recent)
        self.count += 1

    def mean(self) -> Planes:
        means = [recent.astype(np.float32) for recent in self._recent]
        for mean, carried in zip(means, self._carried, strict=False):
            mean += carried
        return [np.divide(mean, self.count, out=mean) for mean in means]
