"""Tiny synthetic clips for tests."""

import cv2
import numpy as np

from padflow.media.encode import Encoder


def scene(width=96, height=64, seed=0):
    """A smooth, colourful picture with no symmetry."""
    coarse = np.random.default_rng(seed).integers(40, 216, (height // 16 + 2, width // 16 + 2, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def moving(frames=10, width=96, height=64, seed=0):
    """A scene that drifts one pixel a frame."""
    wide = scene(width + frames, height, seed)
    return [np.ascontiguousarray(wide[:, index : index + width]) for index in range(frames)]


def write_clip(path, images=None, *, fps=25, times=None, crf=18, **shape):
    """Encode `images`, or else `moving(**shape)`, and return `path`. `times` are seconds, for a variable rate."""
    images = moving(**shape) if images is None else list(images)
    height, width = images[0].shape[:2]
    path.parent.mkdir(parents=True, exist_ok=True)
    with Encoder(path, width=width, height=height, fps=fps, crf=crf) as encoder:
        for index, image in enumerate(images):
            encoder.write(image, index / fps if times is None else times[index])
    return path


def psnr(first, second):
    """In dB, between two pictures or two stacks of them."""
    error = np.mean((np.asarray(first, np.float32) - np.asarray(second, np.float32)) ** 2)
    return 10 * np.log10(255**2 / max(float(error), 1e-10))
