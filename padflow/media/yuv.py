"""Upright 8-bit Y'CbCr planes, as encoders take them."""

from dataclasses import dataclass

import cv2

from padflow.core.records import Image
from padflow.media.colour import Colour
from padflow.media.frames import Frame, Planes
from padflow.media.geometry import resized


@dataclass(frozen=True)
class YuvFormat:
    width: int
    height: int
    colour: Colour

    @classmethod
    def nearest_to(cls, frame: Frame) -> "YuvFormat":
        """The frame's own matrix and range where it is 8-bit SDR, so that a copy changes no sample; else BT.709."""
        colour = frame.layout.colour
        return cls(frame.width, frame.height, colour if colour and colour.bits == 8 and not colour.hdr else Colour())

    @property
    def subsampled(self) -> bool:
        """H.264 has no 4:2:0 at odd sizes."""
        return self.width % 2 == 0 and self.height % 2 == 0

    @property
    def name(self) -> str:
        return "yuv420p" if self.subsampled else "yuv444p"

    def from_rgb(self, rgb: Image) -> Planes:
        if rgb.shape != (self.height, self.width, 3) or rgb.dtype != "uint8":
            raise ValueError(f"expected uint8 ({self.height}, {self.width}, 3); got {rgb.dtype} {rgb.shape}")
        samples = self.colour.from_rgb(rgb)
        chroma = resized(samples, (self.width // 2, self.height // 2)) if self.subsampled else samples
        return [cv2.extractChannel(samples, 0), cv2.extractChannel(chroma, 1), cv2.extractChannel(chroma, 2)]

    def from_frame(self, frame: Frame) -> Planes:
        layout = frame.layout
        square_pixels = layout.orientation.size(*frame.planes[0].shape[1::-1]) == (self.width, self.height)
        if layout.colour == self.colour and layout.chroma_cell == (2, 2) and self.subsampled and square_pixels:
            return [layout.orientation.apply(plane) for plane in frame.planes]
        return self.from_rgb(frame.rgb())
