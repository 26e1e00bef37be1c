"""16-bit samples as 8-bit RGB. Infrared cameras save 10 or 12 bits in a 16-bit file, and do not say so."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Image

SENSOR_BITS = (8, 10, 12, 14, 16)


class BitDepth:
    """Guesses a clip's bit depth from its brightest sample so far, so that a dark frame is not brightened."""

    def __init__(self) -> None:
        self._brightest = 0

    def see(self, samples: NDArray[Any]) -> None:
        if samples.dtype != np.uint8:
            self._brightest = max(self._brightest, int(samples.max()))

    def to_rgb(self, samples: NDArray[Any]) -> Image:
        """From grey or RGB samples. Those of 8 bits keep their values."""
        self.see(samples)
        if samples.dtype != np.uint8:
            white = next(2**bits - 1 for bits in SENSOR_BITS if self._brightest < 2**bits)
            samples = cv2.convertScaleAbs(samples, alpha=255 / white)
        return cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB) if samples.ndim == 2 else samples
