"""Augmentations: those of the two papers, and the usual ones for a pretrained network."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Image

# (brightness, contrast, variance of the noise): the crop itself and the paper's six copies of it.
CROP_CHANGES = ((0, 1, 0), (50, 1, 0), (-50, 1, 0), (0, 2, 0), (0, 0.5, 0), (0, 1, 50), (0, 1, 100))
MAX_DEGREES = 20
MAX_SHIFT_PX = 3
SMALLEST_AREA, MOST_STRETCH, MOST_ROLL_DEGREES, JITTER = 0.64, 1.15, 10, 0.3
LUMA = np.array([0.299, 0.587, 0.114])


def relight(window: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """One of CROP_CHANGES, for all the crops of a window. Contrast is about the window's mean."""
    brightness, contrast, variance = CROP_CHANGES[rng.integers(len(CROP_CHANGES))]
    if variance:
        noisy = rng.standard_normal(window.shape, np.float32) * np.float32(variance**0.5) + window + np.float32(0.5)
        return noisy.clip(np.float32(0), np.float32(255)).astype(np.uint8)
    pivot = window.mean() if contrast != 1 else 0
    table = (np.arange(256) - pivot) * contrast + (pivot + brightness + 0.5)
    return table.clip(0, 255).astype(np.uint8).take(window)


def turn_and_shift(picture: Image, seed: int) -> Image:
    """Mirrored at the edges, because black corners would appear in training only."""
    import cv2

    rng = np.random.default_rng(seed)
    height, width, _ = picture.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), rng.uniform(-MAX_DEGREES, MAX_DEGREES), 1)
    matrix[:, 2] = matrix[:, 2] + rng.uniform(-MAX_SHIFT_PX, MAX_SHIFT_PX, 2)
    return cv2.warpAffine(picture, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT_101)


def crop_flip_and_jitter(picture: Image, rng: np.random.Generator) -> Image:
    """A random resized crop, roll and flip as one warp, then brightness, contrast and saturation as one matrix."""
    import cv2

    size = np.array(picture.shape[1::-1])
    stretch = MOST_STRETCH ** rng.uniform(-1, 1)
    shares = np.minimum(np.sqrt(rng.uniform(SMALLEST_AREA, 1) * np.array([stretch, 1 / stretch])), 1)
    centre = (size - 1) / 2 + rng.uniform(-0.5, 0.5, 2) * (1 - shares) * size
    roll = cv2.getRotationMatrix2D((0, 0), rng.uniform(-MOST_ROLL_DEGREES, MOST_ROLL_DEGREES), 1)[:, :2]
    linear = roll * shares * (rng.choice((-1, 1)), 1)
    matrix = np.column_stack([linear, centre - linear @ ((size - 1) / 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(picture, matrix, size.tolist(), flags=flags, borderMode=cv2.BORDER_REFLECT_101)
    brightness, contrast, saturation = rng.uniform(1 - JITTER, 1 + JITTER, 3)
    mix = brightness * contrast * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    grey = brightness * (1 - contrast) * (LUMA @ cv2.mean(picture)[:3])
    return cv2.transform(picture, np.column_stack([mix, [grey] * 3]))
