"""The degradations of a poor camera in poor light, applied to live and attack pictures alike."""

import cv2
import numpy as np

from padflow.core.records import Box, Image
from padflow.media.pictures import jpeg_bytes, picture_of
from padflow.variants.simulator.light import cast, saturate
from padflow.variants.simulator.planes import LUMA, Array, scaled, soften
from padflow.variants.simulator.rooms import smooth_noise
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import centre
from padflow.variants.synthetic_stills.compositing import image_of, shaded, tinted

GOOD_CAMERA_SHARE = 0.35
STREAMED_SHARE = 0.25
"""among the other cameras, the share whose picture looks like streamed video"""


def with_veiling_glare(light: Array, rand: Sampler) -> Array:
    """Bright things glow, and a smeared lens spreads their light over the dark ones."""
    height, width = light.shape[:2]
    small = cv2.resize(light, (48, 48), interpolation=cv2.INTER_AREA)
    glow = cv2.GaussianBlur(small, (0, 0), rand.log_uniform(1.5, 8)) * rand.log_uniform(0.02, 0.2)
    flare = np.exp(rand.uniform(0, 1) * smooth_noise(rand, (48, 48), rand.uniform(1, 4)))[..., None]
    haze = flare * np.float32(rand.log_uniform(0.003, 0.05) * cast(rand.uniform(-0.5, 0.3), rand.symmetric(0.1)))
    return light + cv2.resize(glow + haze, (width, height))


def with_highlights(light: Array, rand: Sampler) -> Array:
    """Give back the light that the first camera clipped, so that a lamp or a window stays white in a dark exposure."""
    clipped = np.clip(4 * cv2.transform(light, LUMA[None]) - 3, 0, 1)
    return shaded(light, 1 + np.float32(rand.uniform(0.3, 2)) * clipped**2)


def photographed(light: Array, face: Box, rand: Sampler) -> Image:
    exposure = _metered(light, face, rand)
    exposure *= rand.log_uniform(0.35, 1.6) if rand.chance(0.2) else rand.log_uniform(0.8, 1.15)
    colour = cast(rand.symmetric(0.55), rand.symmetric(0.15)) if rand.chance(0.25) else cast(rand.symmetric(0.12))
    light = tinted(light, exposure * colour)
    good = rand.chance(GOOD_CAMERA_SHARE)
    image = image_of(_with_lens_shading(light, rand) if not good and rand.chance(0.3) else light)
    if rand.chance(0.5):
        levels = np.linspace(0, 1, 256) ** rand.log_uniform(0.7, 1.4)
        levels += rand.uniform(-0.4, 0.6) * (levels**2 * (3 - 2 * levels) - levels)
        image = cv2.LUT(image, np.rint(255 * levels).astype(np.uint8))
        image = cv2.transform(image, saturate(rand.uniform(0, 0.5) if rand.chance(0.04) else rand.uniform(0.6, 1.25)))
    if good:
        return picture_of(jpeg_bytes(_sharpened(image, rand, rand.uniform(0, 0.8)), rand.integer(88, 98)))
    image = _focused(image, rand)
    if rand.chance(0.6):
        size, coarse = image.shape[1::-1], rand.log_uniform(1, 2.5)
        white = rand.rng.standard_normal((int(size[1] / coarse) + 1, int(size[0] / coarse) + 1, 3), np.float32)
        grain = cv2.transform(white, saturate(rand.uniform(0.1, 0.7)) * rand.log_uniform(1, 9))
        image = cv2.add(image, cv2.resize(grain, size), dtype=cv2.CV_8U)
    if rand.chance(0.2):  # a phone's noise reduction, or its beauty filter
        image = cv2.bilateralFilter(image, 5, rand.uniform(15, 50), 3)
    if rand.chance(0.3):
        image = _sharpened(image, rand, rand.uniform(0.3, 1.5))
    if rand.chance(STREAMED_SHARE):
        return _streamed(image, face, rand)
    quality = rand.integer(25, 70) if rand.chance(0.25) else rand.integer(70, 97)
    return picture_of(jpeg_bytes(image, quality))


def _metered(light: Array, face: Box, rand: Sampler) -> float:
    """The gain of an automatic exposure that weighs the face and the whole view alike, and goes part of the way."""
    levels = cv2.sqrt(np.abs(cv2.transform(light, LUMA[None])))
    middle = cv2.getRectSubPix(levels, (int(face.width / 2) + 1,) * 2, centre(face))
    found = (cv2.mean(cv2.min(levels, 1))[0] + cv2.mean(middle)[0]) / 2
    return float(np.clip((rand.uniform(0.45, 0.6) / (found + 0.01)) ** rand.uniform(0.7, 2), 0.7, 10))


def _with_lens_shading(light: Array, rand: Sampler) -> Array:
    """A webcam's corners are darker than its middle, and greener or pinker."""
    y, x = np.mgrid[-1:1:16j, -1:1:16j].astype(np.float32)
    falloff = np.float32(rand.uniform(0, 0.35) + np.log(cast(rand.symmetric(0.12), rand.symmetric(0.1))))
    return cv2.multiply(light, cv2.resize(np.exp(-(x**2 + y**2 - 0.4)[..., None] * falloff), light.shape[1::-1]))


def _streamed(image: Image, face: Box, rand: Sampler) -> Image:
    """A small video at a low bitrate, whose skin is smooth and blotchy. WebP is a video codec's key frame."""
    small = scaled(image, min(1.0, rand.log_uniform(45, 200) / face.height))
    coded = cv2.imencode(".webp", small[..., ::-1], [cv2.IMWRITE_WEBP_QUALITY, rand.integer(10, 75)])[1]
    return cv2.resize(picture_of(coded.tobytes()), image.shape[1::-1])


def _sharpened(image: Image, rand: Sampler, amount: float) -> Image:
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), rand.uniform(0.8, 2)), -amount, 0)


def _focused(image: Image, rand: Sampler) -> Image:
    if rand.chance(0.2):
        return soften(image, rand.log_uniform(0.6, 2.2))
    if rand.chance(0.1):
        streak = np.zeros((9, 9), np.float32)
        x, y = rand.integer(-4, 4), rand.integer(0, 4)
        cv2.line(streak, (4 - x, 4 - y), (4 + x, 4 + y), 1)
        return cv2.filter2D(image, -1, streak / streak.sum())
    return image
