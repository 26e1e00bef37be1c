"""Drawing shapes and text, in the source's pixels, onto a layer with an opacity."""

from collections.abc import Sequence
from string import ascii_lowercase

import cv2
import numpy as np

from padflow.variants.simulator.planes import Array, Size, Window, corners, project, scale, shift, warp
from padflow.variants.simulator.sampler import Sampler

WHITE, DARK = np.ones(3), np.zeros(3)
LINE_PX = 24
"""the height at which a line of text is drawn before it is put in place"""


class Canvas:
    """Gamma-encoded RGB, multiplied by its opacity. `from_source` is the homography to its own pixels."""

    def __init__(self, size: Size, from_source: Array) -> None:
        self.size, self.from_source = size, from_source
        self.pixels: Array = np.zeros((*size[::-1], 4), np.uint8)

    @staticmethod
    def over(window: Window, factor: float = 1.0) -> "Canvas":
        size = (max(1, round(window.size[0] * factor)), max(1, round(window.size[1] * factor)))
        return Canvas(size, scale(factor) @ shift(-window.left, -window.top))

    def blank(self) -> "Canvas":
        return Canvas(self.size, self.from_source)

    def shape(self, points: Array, colour: Array, opacity: float = 1.0) -> None:
        sixteenths = (16 * (project(self.from_source, points) - 0.5)).astype(np.int32)
        cv2.fillPoly(self.pixels, [sixteenths], _ink(colour, opacity), cv2.LINE_AA, 4)

    def box(self, bounds: Sequence[float], colour: Array, radius: float = 0.0, opacity: float = 1.0) -> None:
        self.shape(rounded(bounds, radius), colour, opacity)

    def disc(self, x: float, y: float, radius: float, colour: Array) -> None:
        self.box((x - radius, y - radius, x + radius, y + radius), colour, radius)

    def limb(self, start: Array, end: Array, radius: float, skin: Array) -> None:
        """A finger or an arm: a rod with round ends, lit from above."""
        ring = ellipse(0, 0, 1, 1, 16)
        for inner in np.linspace(0, 0.85, 7):
            reach = radius * ((1 - inner) * ring - (0, 0.3 * inner))
            outline = cv2.convexHull(np.vstack([start + 1.12 * reach, end + 0.92 * reach], dtype=np.float32))[:, 0]
            self.shape(outline, skin * (0.6 + 0.45 * np.sqrt(inner)))

    def paste(self, image: Array, cover: Array) -> None:
        """Lay an RGB picture of the canvas's size over it. `cover` is its uint8 opacity."""
        weight = cover.astype(np.float32)
        self.pixels = cv2.blendLinear(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), self.pixels, weight, 255 - weight)

    def text(self, rand: Sampler, x: float, y: float, width: float, height: float, colour: Array) -> None:
        """A line of random words in the box whose top left is (x, y)."""
        line = np.zeros((LINE_PX, int(LINE_PX * np.clip(width / height, 1, 60))), np.uint8)
        words = "".join(rand.rng.choice(list(ascii_lowercase + "aeiou     "), line.shape[1] // 8))
        words = words.upper() if rand.chance(0.4) else words.capitalize()
        cv2.putText(line, words, (0, LINE_PX - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2, cv2.LINE_AA)
        placed = self.from_source @ shift(x, y) @ scale(height / LINE_PX)
        left, top, across, down = cv2.boundingRect(project(placed, corners(0, 0, *line.shape[::-1])).astype(np.float32))
        part = self.pixels[max(top, 0) : max(top + down, 0), max(left, 0) : max(left + across, 0)]
        if part.size:
            cover = warp(line, shift(-max(left, 0), -max(top, 0)) @ placed, part.shape[1::-1])[..., None] / 255
            part[:] = part + cover * (np.array(_ink(colour, 1)) - part)


def _ink(colour: Array, opacity: float) -> tuple[float, ...]:
    return (*(255 * opacity * np.minimum(colour, 1)), 255 * opacity)


def ellipse(x: float, y: float, half_width: float, half_height: float, points: int = 24) -> Array:
    turn = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return np.column_stack([x + half_width * np.cos(turn), y + half_height * np.sin(turn)])


def rounded(bounds: Sequence[float], radius: float) -> Array:
    left, top, right, bottom = bounds
    turn = np.pi * (1 + (np.arange(4)[:, None] + np.linspace(0, 1, 7)) / 2)
    arcs = radius * np.stack([np.cos(turn), np.sin(turn)], axis=-1)
    return (corners(left + radius, top + radius, right - radius, bottom - radius)[:, None] + arcs).reshape(-1, 2)


def grown(bounds: Array, by: float) -> tuple[float, float, float, float]:
    (left, top), (right, bottom) = bounds
    return left - by, top - by, right + by, bottom + by
