"""The degradations of a poor camera in poor light, applied to live and attack pictures alike."""

import cv2
import numpy as np

from padflow.core.records import Image
from padflow.media.pictures import jpeg_bytes, picture_of
from padflow.variants.simulator.light import cast, saturate
from padflow.variants.simulator.planes import Array, soften
from padflow.variants.simulator.rooms import smooth_noise
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.scenes import image_of, tinted


def with_veiling_glare(light: Array, rand: Sampler) -> Array:
    """Bright things glow, and a smeared lens spreads their light over the dark ones."""
    height, width = light.shape[:2]
    small = cv2.resize(light, (48, 48), interpolation=cv2.INTER_AREA)
    glow = cv2.GaussianBlur(small, (0, 0), rand.log_uniform(1.5, 8)) * rand.log_uniform(0.02, 0.2)
    flare = np.exp(rand.uniform(0, 1) * smooth_noise(rand, (48, 48), rand.uniform(1, 4)))[..., None]
    haze = flare * np.float32(rand.log_uniform(0.004, 0.07) * cast(rand.uniform(-0.5, 0.3), rand.symmetric(0.1)))
    return light + cv2.resize(glow + haze, (width, height))


def photographed(light: Array, rand: Sampler) -> Image:
    exposure = rand.log_uniform(0.25, 2) if rand.chance(0.3) else rand.log_uniform(0.7, 1.15)
    colour = cast(rand.symmetric(0.6), rand.symmetric(0.15)) if rand.chance(0.3) else cast(rand.symmetric(0.12))
    image = image_of(tinted(light, exposure * colour))
    if rand.chance(0.5):
        levels = np.linspace(0, 1, 256) ** rand.log_uniform(0.7, 1.4)
        levels += rand.uniform(-0.4, 0.6) * (levels**2 * (3 - 2 * levels) - levels)
        image = cv2.LUT(image, np.rint(255 * levels).astype(np.uint8))
        image = cv2.transform(image, saturate(0 if rand.chance(0.04) else rand.uniform(0.5, 1.3)))
    image = _focused(image, rand)
    if rand.chance(0.6):
        size, coarse = image.shape[1::-1], rand.log_uniform(1, 2.5)
        white = rand.rng.standard_normal((int(size[1] / coarse) + 1, int(size[0] / coarse) + 1, 3), np.float32)
        grain = cv2.transform(white, saturate(rand.uniform(0.1, 0.7)) * rand.log_uniform(1, 9))
        image = cv2.add(image, cv2.resize(grain, size), dtype=cv2.CV_8U)
    if rand.chance(0.2):  # a phone's noise reduction, or its beauty filter
        image = cv2.bilateralFilter(image, 5, rand.uniform(15, 50), 3)
    if rand.chance(0.3):
        amount = rand.uniform(0.3, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), rand.uniform(0.8, 2)), -amount, 0)
    quality = rand.integer(25, 70) if rand.chance(0.25) else rand.integer(70, 97)
    return picture_of(jpeg_bytes(image, quality))


def _focused(image: Image, rand: Sampler) -> Image:
    if rand.chance(0.2):
        return soften(image, rand.log_uniform(0.6, 2.2))
    if rand.chance(0.1):
        streak = np.zeros((9, 9), np.float32)
        x, y = rand.integer(-4, 4), rand.integer(0, 4)
        cv2.line(streak, (4 - x, 4 - y), (4 + x, 4 + y), 1)
        return cv2.filter2D(image, -1, streak / streak.sum())
    return image
