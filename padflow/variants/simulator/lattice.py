"""Moiré without supersampling.

A lattice is the product of two periodic profiles, each a Fourier series in a phase that the pose gives to every pixel.
The lens and the pixel's aperture damp each harmonic by their transfer function. Sampling what is left at the pixel
centres aliases it as a sensor does: a frequency of f cycles per pixel appears at |f - round(f)|.

Phases are bytes, which wrap as angles do, and a profile is a table of 256 entries. So a frame costs no trigonometry.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from padflow.variants.simulator.planes import LUMA, Array, Window, project
from padflow.variants.simulator.sensor import SHARPENED_PX

HARMONICS = np.arange(1, 5)
APERTURE = 0.8
"""the side of a photosite's sensitive area, in pixels"""
STRIPE_WIDTH, ROW_HEIGHT = 0.28, 0.8
"""of the lit part of a screen pixel, whose side is 1"""
UNITY = 128
"""a gain of 1, as a byte"""
FAINTEST = 1 / UNITY

_WAVES = np.exp(2j * np.pi * np.outer(np.arange(256) / 256, HARMONICS))
# The photosites of red, green and blue in a Bayer cell, from its centre.
_SITES = np.array([[(-0.5, -0.5)] * 2, [(0.5, -0.5), (-0.5, 0.5)], [(0.5, 0.5)] * 2])


@dataclass(frozen=True)
class Ruling:
    degrees: float
    """the direction in which it repeats"""
    series: Array
    """complex, (harmonic, RGB), for a mean of 1"""


@dataclass(frozen=True)
class Optics:
    blur_px: float
    sharpening: float = 0.0
    strength: float = 1.0
    """the share of the ripple that survives demosaicing and denoising"""
    ceiling: float = math.inf
    """cameras suppress ripple above this share of a colour's light"""


def _bars(width: float, centres: Sequence[float]) -> Array:
    return np.sinc(HARMONICS * width)[:, None] * np.exp(-2j * np.pi * np.outer(HARMONICS, centres))


RGB_STRIPES = (Ruling(0, _bars(STRIPE_WIDTH, [1 / 6, 1 / 2, 5 / 6])), Ruling(90, _bars(ROW_HEIGHT, [0.5] * 3)))
HALFTONE = (Ruling(45, _bars(0.6, [0.4, 0.5, 0.6])), Ruling(135, _bars(0.6, [0.55, 0.5, 0.4])))


class Grating:
    """One ruling as a sensor sees it. `rest` and `pose` map the source's pixels to the view's."""

    def __init__(self, ruling: Ruling, optics: Optics, *, period: float, rest: Array, area: Window, cell: int) -> None:
        angle = np.radians(ruling.degrees)
        self._wave = np.array([np.cos(angle), np.sin(angle)]) / period
        self._rest, self._area, self._cell = rest, area, cell
        middle = np.add(area[:2], area[2:]) / 2
        here, right, below = project(np.linalg.inv(rest), middle + np.eye(3, 2, -1)) @ self._wave
        self._frequencies = np.outer(HARMONICS, [right - here, below - here])  # cycles per pixel, (harmonic, xy)
        lens = np.exp(-2 * (np.pi * optics.blur_px) ** 2 * (self._frequencies**2).sum(axis=1))
        aperture = np.sinc(APERTURE * self._frequencies).prod(axis=1)
        aliases = self._frequencies - np.rint(self._frequencies)  # sharpening comes after sampling, so it sees these
        sharpened = (1 - optics.sharpening * np.expm1(-2 * (np.pi * SHARPENED_PX * aliases) ** 2)).prod(axis=1)
        series = ruling.series * (optics.strength * lens * aperture * sharpened)[:, None]
        series /= max(1.0, 2 * np.abs(series).sum(axis=0).max() / optics.ceiling)
        self._luma_series = series @ LUMA
        # Each colour is sampled at its own photosites, two pixels apart, which aliases stripes into false colour.
        sampled = series * np.exp(2j * np.pi * np.einsum("hx,csx->hcs", self._frequencies, _SITES)).mean(axis=2)
        if cell == 4:  # the mean of four Bayer cells
            sampled *= np.cos(2 * np.pi * self._frequencies).prod(axis=1)[:, None]
        self._colour_series = sampled - (sampled @ LUMA)[:, None]
        self._phases: dict[int, Array] = {}

    def luma(self, pose: Array, smear: Array) -> Array | None:
        """Gains for gamma-encoded luma, or None if the lens leaves nothing. `smear` is the motion in one exposure."""
        table = self._table(self._luma_series[:, None], smear)
        return None if table is None else cv2.LUT(self._phase(pose, 1), table)

    def colour(self, pose: Array, smear: Array) -> Array | None:
        """Gains for gamma-encoded RGB at the colour plane's size, which leave the luma as it is."""
        table = self._table(self._colour_series, smear)
        return None if table is None else cv2.LUT(cv2.merge([self._phase(pose, self._cell)] * 3), table[:, None])

    def _table(self, series: Array, smear: Array) -> Array | None:
        ripple = 2 * (_WAVES @ (series * np.sinc(self._frequencies @ smear)[:, None])).real
        if np.abs(ripple).max() < 2.2 * FAINTEST:
            return None
        gains = np.maximum(1 + ripple, 0) ** (1 / 2.2)
        return np.clip(np.rint(UNITY * gains / gains.mean(axis=0)), 0, 255).astype(np.uint8)

    def _phase(self, pose: Array, cell: int) -> Array:
        y, x = (np.arange(span.start, span.stop, cell) + cell / 2 for span in self._area.slices())
        if cell not in self._phases:
            self._phases[cell] = _bytes(self._cycles(self._rest, x.astype(np.float32), y.astype(np.float32)[:, None]))
        # Shake changes the phase by nearly a plane, so one row and one column of the change give all of it.
        mid_x, mid_y = x[len(x) // 2], y[len(y) // 2]
        across = self._cycles(pose, x, mid_y) - self._cycles(self._rest, x, mid_y)
        down = self._cycles(pose, mid_x, y) - self._cycles(self._rest, mid_x, y)
        phase = self._phases[cell] + _bytes(across)
        phase += _bytes(down - down[len(y) // 2])[:, None]
        return phase

    def _cycles(self, pose: Array, x: Array, y: Array) -> Array:
        back = np.linalg.inv(pose)
        (a, b, c), (d, e, f) = (self._wave @ back[:2]).tolist(), back[2].tolist()
        return (a * x + (b * y + c)) / (d * x + (e * y + f))


def _bytes(cycles: Array) -> Array:
    return np.rint(cycles * 256).astype(np.int32).astype(np.uint8)
