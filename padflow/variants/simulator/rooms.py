"""Generated rooms, for the background of a device and for the reflection in its glass. They show no other person."""

import cv2
import numpy as np

from padflow.variants.simulator.canvas import ellipse
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.planes import Array, Size, corners, project, soften
from padflow.variants.simulator.sampler import Sampler

DRAWN_PX = 512
"""the longer side at which a room is drawn, at most"""


def smooth_noise(rand: Sampler, size: Size, cells: float) -> Array:
    """Smooth noise of unit variance, with about that many cells along the longer side."""
    shape = [int(cells * side / max(size)) + 2 for side in size[::-1]]
    return cv2.resize(rand.rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)


def indoor_colour(rand: Sampler, low: float = 0.05, high: float = 0.9) -> Array:
    """Gamma-encoded RGB in 0..1. Most things indoors are grey, beige or wood; a few are vivid."""
    if rand.chance(0.15):
        hue = np.exp(rand.rng.normal(0, 0.5, 3))
        return rand.uniform(low, high) * hue / hue.max()
    return np.minimum(rand.uniform(low, high) * cast(rand.uniform(-0.12, 0.45), rand.symmetric(0.02)), 1)


class _Sketch:
    """A wall seen at an angle. Coordinates run from 0 to 1 across the view; the fourth channel is light given off."""

    def __init__(self, rand: Sampler, size: Size, roll_degrees: float) -> None:
        factor = min(2.0, DRAWN_PX / max(size))
        self.size = (round(size[0] * factor) + 1, round(size[1] * factor) + 1)
        self.pixels: Array = np.zeros((*self.size[::-1], 4), np.uint8)
        seen = (corners(0, 0, 1, 1) + rand.rng.uniform(-1, 1, (4, 2)) * (0.03, 0.13)) * self.size
        turn = np.vstack([cv2.getRotationMatrix2D(np.divide(self.size, 2).tolist(), -roll_degrees, 1), np.eye(3)[2]])
        self._view = turn @ cv2.getPerspectiveTransform(corners(0, 0, 1, 1).astype(np.float32), seen.astype(np.float32))

    def shape(self, points: Array, colour: Array, glow: float = 0.0) -> None:
        fixed = (project(self._view, points) * 16).astype(np.int32)
        cv2.fillConvexPoly(self.pixels, fixed, (*(255 * colour), 255 * glow**0.5), cv2.LINE_AA, 4)

    def box(self, x: float, y: float, width: float, height: float, colour: Array, glow: float = 0.0) -> None:
        self.shape(corners(x, y, x + width, y + height), colour, glow)

    def blob(self, x: float, y: float, width: float, height: float, colour: Array, glow: float = 0.0) -> None:
        self.shape(ellipse(x, y, width, height, 14), colour, glow)


def room(rand: Sampler, size: Size, *, roll_degrees: float, blur: float, desk: bool = False) -> Array:
    """Linear RGB, in which a white wall is near 1. `blur` is a share of the longer side."""
    return _lit(_furnished(rand, size, roll_degrees, desk=desk), rand, size, blur=blur, lamps=3.0)


def mirrored_room(rand: Sampler, size: Size, *, blur: float) -> Array:
    """What a screen faces: a room, its ceiling lights and whoever holds the camera. Its walls average 1."""
    sketch = _furnished(rand, size, rand.symmetric(25), desk=False)
    x, y, across = rand.uniform(0.1, 0.7), rand.uniform(0.05, 0.5), rand.uniform(0.12, 0.3)
    length, thickness = rand.log_uniform(0.03, 0.3), rand.uniform(0.015, 0.05)
    for column in range(rand.integer(1, 3)):
        for row in range(rand.integer(1, 2)):
            sketch.box(x + column * (length + across / 2), y + row * across, length, thickness, np.ones(3), 1)
    if rand.chance(0.6):
        x, y = rand.uniform(0.2, 0.8), rand.uniform(0.35, 0.7)
        sketch.blob(x, y + 0.55, 0.3, 0.45, indoor_colour(rand, 0.1, 0.6))
        sketch.box(x - 0.06, y - 0.12, 0.12, 0.26, np.full(3, 0.1))
    walls = float(np.mean(np.square(cv2.mean(sketch.pixels)[:3]))) / 255**2
    return _lit(sketch, rand, size, blur=blur, lamps=walls * rand.log_uniform(3, 12)) / np.float32(walls)


def _furnished(rand: Sampler, size: Size, roll_degrees: float, *, desk: bool) -> _Sketch:
    sketch = _Sketch(rand, size, roll_degrees)
    wall = indoor_colour(rand, 0.6, 0.95)
    sketch.pixels = cv2.add(sketch.pixels, (*(255 * wall), 0))
    sketch.box(rand.uniform(0.1, 1), -0.6, 1.5, 2.2, wall * rand.uniform(0.7, 0.95))
    ceiling = rand.uniform(-0.1, 0.3)
    for _ in range(rand.integer(4, 8)):
        _FURNITURE[rand.integer(0, len(_FURNITURE) - 1)](sketch, rand, rand.uniform(-0.15, 0.95))
    sketch.box(-0.6, -0.7, 2.2, 0.7 + ceiling, indoor_colour(rand, 0.6, 0.9))
    for _ in range(rand.integer(1, 3)):
        lamp, width = sketch.box if rand.chance(0.6) else sketch.blob, rand.log_uniform(0.03, 0.15)
        lamp(rand.uniform(0, 0.9), ceiling + rand.symmetric(0.1), width, rand.uniform(0.015, 0.04), np.ones(3), 1)
    surface = rand.uniform(0.7, 0.95)
    if desk or rand.chance(0.5):
        sketch.box(-0.6, surface, 2.2, 0.9, indoor_colour(rand, 0.3, 0.8))
    for _ in range(rand.integer(6, 24)):
        height = rand.log_uniform(0.02, 0.18)
        x, y = rand.uniform(0, 1), surface - height + rand.symmetric(0.1)
        sketch.box(x, y, rand.log_uniform(0.01, 0.1), height, indoor_colour(rand))
    return sketch


def _lit(sketch: _Sketch, rand: Sampler, size: Size, *, blur: float, lamps: float) -> Array:
    drawn = cv2.GaussianBlur(sketch.pixels, (3, 3), 0)
    *channels, glow = cv2.split(light_of(cv2.resize(drawn, size)))
    shade = np.exp(
        0.25 * smooth_noise(rand, size, 3) + 0.06 * smooth_noise(rand, size, 14) + 0.04 * smooth_noise(rand, size, 70)
    )
    daylight = (lamps * cast(rand.uniform(-0.4, 0.1))).tolist()
    lit = cv2.merge([channel * shade + glow * gain for channel, gain in zip(channels, daylight, strict=True)])
    return soften(lit, blur * max(size))


def _door(sketch: _Sketch, rand: Sampler, x: float) -> None:
    width, top, leaf = rand.uniform(0.15, 0.3), rand.uniform(0, 0.3), indoor_colour(rand, 0.15)
    sketch.box(x, top, width, 1.5, indoor_colour(rand, 0.15))
    sketch.box(x + 0.014, top + 0.02, width - 0.028, 1.5, leaf * 0.5)
    sketch.box(x + 0.018, top + 0.026, width - 0.036, 1.5, leaf)
    sketch.box(x + 0.03, top + 0.45, 0.03, 0.012, indoor_colour(rand))


def _window(sketch: _Sketch, rand: Sampler, x: float) -> None:
    width, top, height = rand.uniform(0.07, 0.14), rand.uniform(0.05, 0.35), rand.uniform(0.12, 0.25)
    columns, glow = rand.integer(1, 3), rand.uniform(0.15, 0.7)
    sketch.box(x - 0.012, top - 0.015, columns * width + 0.014, 2 * height + 0.018, indoor_colour(rand))
    for column in range(columns):
        for row in range(2):
            sketch.box(
                x + column * width, top + row * height, width - 0.01, height - 0.012, indoor_colour(rand, 0.6), glow
            )


def _shelves(sketch: _Sketch, rand: Sampler, x: float) -> None:
    width, top, step = rand.uniform(0.15, 0.35), rand.uniform(0.1, 0.5), rand.uniform(0.11, 0.2)
    wood, rows = indoor_colour(rand, 0.2), rand.integer(2, 4)
    sketch.box(x, top, width, rows * step, wood * 0.45)
    for y in top + step * np.arange(1, rows + 1):
        for left in np.sort(rand.rng.uniform(x, x + width - 0.02, 7)):
            height = step * rand.uniform(0.3, 0.85)
            sketch.box(left, y - height, rand.uniform(0.008, 0.03), height, indoor_colour(rand))
        sketch.box(x - 0.005, y, width + 0.01, 0.014, wood)


def _picture(sketch: _Sketch, rand: Sampler, x: float) -> None:
    y, width, height = rand.uniform(0.1, 0.5), rand.uniform(0.07, 0.2), rand.uniform(0.1, 0.25)
    sketch.box(x, y, width, height, indoor_colour(rand, 0.05, 0.5))
    sketch.box(x + 0.008, y + 0.012, width - 0.016, height - 0.024, indoor_colour(rand, 0.4))
    for _ in range(4):
        sketch.blob(
            x + width * rand.uniform(0.3, 0.7),
            y + height * rand.uniform(0.3, 0.7),
            width / 6,
            height / 7,
            indoor_colour(rand),
        )


def _curtain(sketch: _Sketch, rand: Sampler, x: float) -> None:
    cloth = indoor_colour(rand, 0.3)
    for fold in range(rand.integer(6, 14)):
        sketch.box(x + 0.016 * fold + rand.symmetric(0.005), -0.5, 0.024, 2, cloth * rand.uniform(0.7, 1))


def _plant(sketch: _Sketch, rand: Sampler, x: float) -> None:
    y = rand.uniform(0.4, 0.8)
    sketch.box(x - 0.03, y + 0.1, 0.06, 0.15, indoor_colour(rand))
    for dx, dy in rand.rng.normal(0, (0.035, 0.07), (18, 2)):
        green = np.array([0.3, 0.45, 0.22]) * rand.uniform(0.4, 1.2)
        sketch.blob(x + dx, y + dy, rand.uniform(0.006, 0.025), rand.uniform(0.01, 0.035), green)


_FURNITURE = (_door, _window, _shelves, _shelves, _picture, _curtain, _plant)
