"""From a decoder's Y'CbCr samples to 8-bit SDR RGB."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Image

# Code points of ITU-T H.273, which FFmpeg uses for its tags.
BT709, FCC, BT601, SMPTE240, BT2020, BT2020_CONSTANT_LUMINANCE = 1, 4, 6, 7, 9, 10
PQ, HLG = 16, 18

LUMA_WEIGHTS = {  # matrix -> (red, blue)
    BT709: (0.2126, 0.0722),
    FCC: (0.30, 0.11),
    BT601: (0.299, 0.114),
    SMPTE240: (0.212, 0.087),
    BT2020: (0.2627, 0.0593),
}

_ROUND_DOWN = 0.49

_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_WHITE_NITS = 203  # HDR reference white
_PEAK_NITS = 1000
_KNEE = 0.5  # light below this share of reference white, which takes in skin, is not compressed
_HDR_LEVELS = 4095


@dataclass(frozen=True)
class Colour:
    """What Y'CbCr samples mean."""

    matrix: int = BT709
    full_range: bool = False
    bits: int = 8
    hdr: int | None = None
    """PQ or HLG"""

    @classmethod
    def from_tags(cls, *, matrix: int, transfer: int, full_range: bool, bits: int) -> "Colour":
        """Untagged SDR video is BT.601 at any size, as it is to FFmpeg and OpenCV."""
        hdr = transfer if transfer in (PQ, HLG) else None
        if matrix not in LUMA_WEIGHTS:
            matrix = BT2020 if hdr or matrix == BT2020_CONSTANT_LUMINANCE else BT601
        return cls(matrix, full_range, bits, hdr)

    def to_rgb(self, samples: NDArray[Any]) -> Image:
        """Convert (height, width, 3) samples. They may be fractions, as a mean's are."""
        if self.hdr:
            return _tone_map(cv2.transform(samples, _to_signal(self) * _HDR_LEVELS), self.hdr)
        rgb = cv2.transform(samples, _to_levels(self))
        if rgb.dtype == np.uint8:
            return rgb
        return cv2.convertScaleAbs(cv2.threshold(rgb, 0, 0, cv2.THRESH_TOZERO, rgb)[1])  # 10 times as fast as `clip`

    def from_rgb(self, rgb: Image) -> NDArray[np.uint8]:
        """The 8-bit SDR samples, (height, width, 3), that `to_rgb` takes back to these colours."""
        return np.asarray(cv2.transform(rgb, _from_levels(self)), np.uint8)


@cache
def _to_signal(colour: Colour) -> NDArray[np.float64]:
    """The 3x4 affine map from samples to R'G'B' in 0..1."""
    red, blue = LUMA_WEIGHTS[colour.matrix]
    green = 1 - red - blue
    mix = np.array(
        [
            [1, 0, 2 * (1 - red)],
            [1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green],
            [1, 2 * (1 - blue), 0],
        ]
    )
    step = 2 ** (colour.bits - 8)
    spans = np.full(3, 2**colour.bits - 1) if colour.full_range else np.array([219, 224, 224]) * step
    zeros = np.array([0 if colour.full_range else 16, 128, 128]) * step
    return np.column_stack([mix / spans, -(mix / spans) @ zeros])


@cache
def _to_levels(colour: Colour) -> NDArray[np.float64]:
    """The same map to 0..255, set to round down.

    FFmpeg's fast conversion, which OpenCV uses, drops the fraction of each term: it is about 1.2 levels dark, and up
    to 3. Rounding down once keeps every colour within 2 levels of the truth, and also close to the pixels that
    OpenCV gives everyone else.
    """
    gains = _to_signal(colour)[:, :3] * 255
    if colour.bits == 8:  # OpenCV multiplies bytes in 1024ths; rounding here keeps white white and grey grey
        gains = np.column_stack([np.ceil(gains[:, 0] * 1024 - 1e-6), np.rint(gains[:, 1:] * 1024)]) / 1024
    white = np.array([235, 128, 128]) << (colour.bits - 8)
    if colour.full_range:
        white[0] = 2**colour.bits - 1
    return np.column_stack([gains, 255 - _ROUND_DOWN - gains @ white])


@cache
def _from_levels(colour: Colour) -> NDArray[np.float64]:
    """The inverse, rounding included, so that a copy of a copy does not darken."""
    forward = _to_levels(colour)
    gains = np.linalg.inv(forward[:, :3])
    offsets = -gains @ forward[:, 3]
    rounded = np.rint(gains * 1024) / 1024
    return np.column_stack([rounded, offsets + (gains - rounded).sum(axis=1) * 128])


def _tone_map(signal: NDArray[Any], transfer: int) -> Image:
    """BT.2100 R'G'B' in 0.._HDR_LEVELS to BT.709 for a display of gamma 2.4."""
    light: NDArray[Any] = _light_table(transfer).take(signal.clip(0, _HDR_LEVELS).round().astype(np.uint16, copy=False))
    if transfer == HLG:  # HLG carries scene light; its display raises luminance to the power of 1.2
        red, blue = LUMA_WEIGHTS[BT2020]
        luminance = cv2.transform(light, np.array([[red, 1 - red - blue, blue]]))
        light = cv2.multiply(light, cv2.merge([luminance**0.2 * (_PEAK_NITS / _WHITE_NITS)] * 3))
    light = cv2.transform(light, _BT2020_TO_BT709).clip(0, None)
    # One gain for the three channels keeps the hue. Above the knee, the brightest of them approaches 1.
    brightest = np.maximum.reduce(cv2.split(light)).clip(_KNEE, None)
    excess = brightest - _KNEE
    gain = (_KNEE + excess / (1 + excess / (1 - _KNEE))) / brightest
    return cv2.convertScaleAbs(cv2.multiply(light, cv2.merge([gain] * 3)) ** (1 / 2.4), alpha=255)


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    """For each signal level: HLG's scene light in 0..1, or PQ's display light with reference white at 1."""
    signal = np.linspace(0, 1, _HDR_LEVELS + 1)
    if transfer == HLG:
        a, b, c = 0.17883277, 0.28466892, 0.55991073
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    else:
        m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
        root = signal ** (1 / m2)
        light = ((root - c1).clip(0) / (c2 - c3 * root)) ** (1 / m1) * 10_000 / _WHITE_NITS
    return light.astype(np.float32)
