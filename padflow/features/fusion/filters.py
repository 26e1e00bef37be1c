"""The Laplacian and the Wiener filter of one channel, strip by strip: in the processor's cache, at any frame size."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Plane: TypeAlias = NDArray[Any]

WIENER_PX = 15
STRIP_ROWS = 64


class Filtered(NamedTuple):
    """float32, where white is 1."""

    rows: slice
    source: Plane
    laplacian: Plane
    wiener: Plane


def filtered_strips(
    channel: Plane, noise_sigma: float, log_sigma: float, rng: np.random.Generator
) -> Iterator[Filtered]:
    """Borders are SciPy's: zeros for `signal.wiener`, a mirror for `ndimage.convolve`."""
    height, width = channel.shape
    radius = math.ceil(3 * log_sigma)
    margin = max(WIENER_PX // 2, radius + 1)
    # Noise for every pixel would cost more than all the filters. It repeats from strip to strip instead, and no
    # filter is tall enough to see the same value twice.
    drawn = rng.standard_normal((STRIP_ROWS, width), np.float32) * np.float32(noise_sigma)
    noise = np.pad(drawn, ((margin, margin), (0, 0)), "wrap")

    def strips() -> Iterator[tuple[slice, slice, Plane, Plane]]:
        """Rows of the frame, the same rows within a strip with margins, and that strip, clean and noisy."""
        for top in range(0, height, STRIP_ROWS):
            bottom, above = min(top + STRIP_ROWS, height), min(top, margin)
            source = channel[top - above : bottom + margin].astype(np.float32)
            source *= 1 / 255
            noisy = source + noise[margin - above :][: len(source)]
            yield slice(top, bottom), slice(above, above + bottom - top), source, noisy

    # The filter takes the mean local variance for the noise's power, so it needs a pass of its own. That mean is
    # mean(box(x^2)) - mean(box(x)^2), and the first term only weighs each x^2 by the windows that hold it.
    row_share, column_share = (_local_mean(np.ones((side, 1), np.float32))[:, 0] * WIENER_PX for side in channel.shape)
    power = 0.0
    for rows, inner, _, noisy in strips():
        power += float(np.square(noisy[inner]) @ column_share @ row_share[rows])
        power -= cv2.norm(_local_mean(noisy)[inner], cv2.NORM_L2SQR)
    power = max(power / channel.size, 1e-12)  # a black frame has none, and must not give 0/0

    for rows, inner, source, noisy in strips():
        mean = _local_mean(noisy)[inner]
        variance = _local_mean(np.square(noisy))[inner]
        variance -= np.square(mean)
        # W(x) = x - (x - mean) * power / max(variance, power)
        excess = noisy[inner] - mean
        excess *= power
        excess /= cv2.max(variance, power)
        smooth = source
        if radius:
            smooth = cv2.GaussianBlur(source, (2 * radius + 1,) * 2, log_sigma, borderType=cv2.BORDER_REFLECT)
        laplacian = cv2.Laplacian(smooth, -1, borderType=cv2.BORDER_REFLECT)
        yield Filtered(rows, source[inner], laplacian[inner], noisy[inner] - excess)


def _local_mean(plane: Plane) -> Plane:
    return cv2.blur(plane, (WIENER_PX, WIENER_PX), borderType=cv2.BORDER_CONSTANT)
