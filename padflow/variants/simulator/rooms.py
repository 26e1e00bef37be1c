"""Generated rooms: one to stand behind a device, and one for its glass to mirror. They show no other person."""

import cv2
import numpy as np

from padflow.variants.simulator.dice import Dice
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.planes import Array, Size, corners, project, soften

DRAWN_PX = 512
"""the longer side at which a room is drawn, at most"""


def mottle(dice: Dice, size: Size, cells: float) -> Array:
    """Smooth noise of unit variance, with about that many cells along the longer side."""
    shape = [int(cells * side / max(size)) + 2 for side in size[::-1]]
    return cv2.resize(dice.rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)


def paint(dice: Dice, low: float = 0.05, high: float = 0.9) -> Array:
    """Gamma-encoded RGB in 0..1. Most things indoors are grey, beige or wood; a few are vivid."""
    if dice.chance(0.15):
        hue = np.exp(dice.rng.normal(0, 0.5, 3))
        return dice.between(low, high) * hue / hue.max()
    return np.minimum(dice.between(low, high) * cast(dice.between(-0.12, 0.45), dice.around(0.02)), 1)


class _Sketch:
    """A wall seen at an angle. Coordinates run from 0 to 1 across the view; the fourth channel is light given off."""

    def __init__(self, dice: Dice, size: Size, roll_degrees: float) -> None:
        factor = min(2.0, DRAWN_PX / max(size))
        self.size = (round(size[0] * factor) + 1, round(size[1] * factor) + 1)
        self.pixels: Array = np.zeros((*self.size[::-1], 4), np.uint8)
        seen = (corners(0, 0, 1, 1) + dice.rng.uniform(-1, 1, (4, 2)) * (0.03, 0.13)) * self.size
        turn = np.vstack([cv2.getRotationMatrix2D(np.divide(self.size, 2).tolist(), -roll_degrees, 1), np.eye(3)[2]])
        self._view = turn @ cv2.getPerspectiveTransform(corners(0, 0, 1, 1).astype(np.float32), seen.astype(np.float32))

    def shape(self, points: Array, colour: Array, glow: float = 0.0) -> None:
        fixed = (project(self._view, points) * 16).astype(np.int32)
        cv2.fillConvexPoly(self.pixels, fixed, (*(255 * colour), 255 * glow**0.5), cv2.LINE_AA, 4)

    def box(self, x: float, y: float, width: float, height: float, colour: Array, glow: float = 0.0) -> None:
        self.shape(corners(x, y, x + width, y + height), colour, glow)

    def blob(self, x: float, y: float, width: float, height: float, colour: Array, glow: float = 0.0) -> None:
        turn = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        self.shape(np.column_stack([x + width * np.cos(turn), y + height * np.sin(turn)]), colour, glow)


def room(dice: Dice, size: Size, *, roll_degrees: float, blur: float, desk: bool = False) -> Array:
    """Linear RGB, in which a white wall is near 1. `blur` is a share of the longer side."""
    return _lit(_furnished(dice, size, roll_degrees, desk=desk), dice, size, blur=blur, lamps=3.0)


def mirrored_room(dice: Dice, size: Size, *, blur: float) -> Array:
    """What a screen faces: a room, its ceiling lights and whoever holds the camera. Its walls average 1."""
    sketch = _furnished(dice, size, dice.around(25), desk=False)
    x, y, across = dice.between(0.1, 0.7), dice.between(0.05, 0.5), dice.between(0.12, 0.3)
    length, thickness = dice.ratio(0.03, 0.3), dice.between(0.015, 0.05)
    for column in range(dice.count(1, 3)):
        for row in range(dice.count(1, 2)):
            sketch.box(x + column * (length + across / 2), y + row * across, length, thickness, np.ones(3), 1)
    if dice.chance(0.6):
        x, y = dice.between(0.2, 0.8), dice.between(0.35, 0.7)
        sketch.blob(x, y + 0.55, 0.3, 0.45, paint(dice, 0.1, 0.6))
        sketch.box(x - 0.06, y - 0.12, 0.12, 0.26, np.full(3, 0.1))
    walls = float(np.mean(np.square(cv2.mean(sketch.pixels)[:3]))) / 255**2
    return _lit(sketch, dice, size, blur=blur, lamps=walls * dice.ratio(3, 12)) / np.float32(walls)


def _furnished(dice: Dice, size: Size, roll_degrees: float, *, desk: bool) -> _Sketch:
    sketch = _Sketch(dice, size, roll_degrees)
    wall = paint(dice, 0.6, 0.95)
    sketch.pixels = cv2.add(sketch.pixels, (*(255 * wall), 0))
    sketch.box(dice.between(0.1, 1), -0.6, 1.5, 2.2, wall * dice.between(0.7, 0.95))
    ceiling = dice.between(-0.1, 0.3)
    for _ in range(dice.count(4, 8)):
        _FURNITURE[dice.count(0, len(_FURNITURE) - 1)](sketch, dice, dice.between(-0.15, 0.95))
    sketch.box(-0.6, -0.7, 2.2, 0.7 + ceiling, paint(dice, 0.6, 0.9))
    for _ in range(dice.count(1, 3)):
        lamp, width = sketch.box if dice.chance(0.6) else sketch.blob, dice.ratio(0.03, 0.15)
        lamp(dice.between(0, 0.9), ceiling + dice.around(0.1), width, dice.between(0.015, 0.04), np.ones(3), 1)
    surface = dice.between(0.7, 0.95)
    if desk or dice.chance(0.5):
        sketch.box(-0.6, surface, 2.2, 0.9, paint(dice, 0.3, 0.8))
    for _ in range(dice.count(6, 24)):
        height = dice.ratio(0.02, 0.18)
        sketch.box(dice.between(0, 1), surface - height + dice.around(0.1), dice.ratio(0.01, 0.1), height, paint(dice))
    return sketch


def _lit(sketch: _Sketch, dice: Dice, size: Size, *, blur: float, lamps: float) -> Array:
    drawn = cv2.GaussianBlur(sketch.pixels, (3, 3), 0)
    *channels, glow = cv2.split(light_of(cv2.resize(drawn, size)))
    shade = np.exp(0.25 * mottle(dice, size, 3) + 0.06 * mottle(dice, size, 14) + 0.04 * mottle(dice, size, 70))
    daylight = (lamps * cast(dice.between(-0.4, 0.1))).tolist()
    lit = cv2.merge([channel * shade + glow * gain for channel, gain in zip(channels, daylight, strict=True)])
    return soften(lit, blur * max(size))


def _door(sketch: _Sketch, dice: Dice, x: float) -> None:
    width, top, leaf = dice.between(0.15, 0.3), dice.between(0, 0.3), paint(dice, 0.15)
    sketch.box(x, top, width, 1.5, paint(dice, 0.15))
    sketch.box(x + 0.014, top + 0.02, width - 0.028, 1.5, leaf * 0.5)
    sketch.box(x + 0.018, top + 0.026, width - 0.036, 1.5, leaf)
    sketch.box(x + 0.03, top + 0.45, 0.03, 0.012, paint(dice))


def _window(sketch: _Sketch, dice: Dice, x: float) -> None:
    width, top, height = dice.between(0.07, 0.14), dice.between(0.05, 0.35), dice.between(0.12, 0.25)
    columns, glow = dice.count(1, 3), dice.between(0.15, 0.7)
    sketch.box(x - 0.012, top - 0.015, columns * width + 0.014, 2 * height + 0.018, paint(dice))
    for column in range(columns):
        for row in range(2):
            sketch.box(x + column * width, top + row * height, width - 0.01, height - 0.012, paint(dice, 0.6), glow)


def _shelves(sketch: _Sketch, dice: Dice, x: float) -> None:
    width, top, step, wood = dice.between(0.15, 0.35), dice.between(0.1, 0.5), dice.between(0.11, 0.2), paint(dice, 0.2)
    rows = dice.count(2, 4)
    sketch.box(x, top, width, rows * step, wood * 0.45)
    for y in top + step * np.arange(1, rows + 1):
        for left in np.sort(dice.rng.uniform(x, x + width - 0.02, 7)):
            height = step * dice.between(0.3, 0.85)
            sketch.box(left, y - height, dice.between(0.008, 0.03), height, paint(dice))
        sketch.box(x - 0.005, y, width + 0.01, 0.014, wood)


def _picture(sketch: _Sketch, dice: Dice, x: float) -> None:
    y, width, height = dice.between(0.1, 0.5), dice.between(0.07, 0.2), dice.between(0.1, 0.25)
    sketch.box(x, y, width, height, paint(dice, 0.05, 0.5))
    sketch.box(x + 0.008, y + 0.012, width - 0.016, height - 0.024, paint(dice, 0.4))
    for _ in range(4):
        sketch.blob(
            x + width * dice.between(0.3, 0.7), y + height * dice.between(0.3, 0.7), width / 6, height / 7, paint(dice)
        )


def _curtain(sketch: _Sketch, dice: Dice, x: float) -> None:
    cloth = paint(dice, 0.3)
    for fold in range(dice.count(6, 14)):
        sketch.box(x + 0.016 * fold + dice.around(0.005), -0.5, 0.024, 2, cloth * dice.between(0.7, 1))


def _plant(sketch: _Sketch, dice: Dice, x: float) -> None:
    y = dice.between(0.4, 0.8)
    sketch.box(x - 0.03, y + 0.1, 0.06, 0.15, paint(dice))
    for dx, dy in dice.rng.normal(0, (0.035, 0.07), (18, 2)):
        green = np.array([0.3, 0.45, 0.22]) * dice.between(0.4, 1.2)
        sketch.blob(x + dx, y + dy, dice.between(0.006, 0.025), dice.between(0.01, 0.035), green)


_FURNITURE = (_door, _window, _shelves, _shelves, _picture, _curtain, _plant)
