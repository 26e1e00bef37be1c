"""Estimates a head's roll from its mirror symmetry. YuNet's landmarks cannot: it puts the eyes level regardless."""

import math

import cv2
import numpy as np

from padflow.core.records import Image
from padflow.features.tracking.geometry import CROP_PX

LIMIT_DEGREES = 40
SYMMETRIC = 0.3
"""Below this correlation with its mirror image, a face is taken to be in profile or covered."""

# Polar samples, shape (centre, ring, angle). Five centres are tried, since a turned face's axis is off-centre.
_ANGLES = 128
_RADII = np.arange(2, 24, 2.0)[:, None]
_POINTS = np.arange(-4, 5, 2)[:, None, None] + _RADII * np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
_X, _Y = [(part + (CROP_PX - 1) / 2).reshape(-1, _ANGLES).astype(np.float32) for part in (_POINTS.real, _POINTS.imag)]
_REACH = round(LIMIT_DEGREES / 180 * _ANGLES)


def roll_degrees(crop: Image) -> float:
    """The roll, clockwise as displayed, or NaN if the face is not symmetric enough."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (5, 5), 1) - cv2.blur(grey, (13, 13))  # light from one side is not symmetric
    rings = cv2.remap(detail, _X, _Y, cv2.INTER_LINEAR).reshape(_POINTS.shape) * np.sqrt(_RADII)
    rings -= rings.mean(axis=2, keepdims=True)
    # A mirror at angle a takes t to 2a - t, so a ring's convolution with itself, at 2a, is its symmetry about a.
    symmetry = np.fft.irfft(np.square(np.fft.rfft(rings)).sum(axis=1))
    symmetry /= np.square(rings).sum(axis=(1, 2))[:, None] + 1e-6
    upright = symmetry[:, _ANGLES // 2 - _REACH : _ANGLES // 2 + _REACH + 1].max(axis=0)
    return (int(upright.argmax()) - _REACH) * 180 / _ANGLES if upright.max() >= SYMMETRIC else math.nan
