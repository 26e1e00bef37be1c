"""Compositing in linear light: float32, the square of the pixel value, with white at 1 and nothing clipped."""

import cv2
import numpy as np

from padflow.core.records import Image
from padflow.variants.simulator.canvas import Canvas
from padflow.variants.simulator.light import light_of
from padflow.variants.simulator.planes import Array, Size, corners, shift
from padflow.variants.simulator.rooms import smooth_noise
from padflow.variants.simulator.sampler import Sampler


def image_of(light: Array) -> Image:
    return cv2.convertScaleAbs(cv2.sqrt(cv2.threshold(light, 0, 0, cv2.THRESH_TOZERO)[1]), alpha=255)


def over(front: Array, behind: Array, cover: Array) -> Array:
    """`cover` is uint8."""
    weight = cover.astype(np.float32)
    return cv2.blendLinear(front, behind, weight, 255 - weight)


def drawn_light(canvas: Canvas) -> Array:
    return light_of(cv2.cvtColor(canvas.pixels, cv2.COLOR_RGBA2RGB))


def painted(canvas: Canvas, behind: Array, gains: Array | float = 1.0) -> Array:
    """The canvas over a picture of its size, lit by `gains`."""
    return over(tinted(drawn_light(canvas), gains * np.ones(3)), behind, cv2.extractChannel(canvas.pixels, 3))


def tinted(light: Array, gains: Array) -> Array:
    return cv2.transform(light, np.diag(gains))


def shaded(light: Array, gains: Array) -> Array:
    """`gains` is a float32 map of any size, which is stretched over the picture."""
    return cv2.multiply(light, cv2.resize(cv2.merge([gains] * 3), light.shape[1::-1]))


def patches(rand: Sampler, cells: float, strength: float) -> Array:
    """Gains for `shaded` that vary smoothly around 1."""
    return np.exp(np.float32(strength) * smooth_noise(rand, (int(4 * cells) + 16,) * 2, cells))


def size_of(light: Array) -> Size:
    return light.shape[1], light.shape[0]


def random_perspective(rand: Sampler, half_px: float, amount: float) -> Array:
    """A random homography that moves each corner of a square around the origin by up to `amount` of `half_px`."""
    square = corners(-half_px, -half_px, half_px, half_px)
    moved = square + half_px * amount * rand.rng.uniform(-1, 1, (4, 2))
    homography = cv2.getPerspectiveTransform(square.astype(np.float32), moved.astype(np.float32))
    return shift(*-homography[:2, 2] / homography[2, 2]) @ homography
