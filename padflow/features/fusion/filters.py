"""The Laplacian and the Wiener filter of one channel, computed in strips that fit the processor's cache."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Plane: TypeAlias = NDArray[Any]

WIENER_PX = 15
WINDOW = (WIENER_PX, WIENER_PX)
STRIP_ROWS = 48


class Filtered(NamedTuple):
    """float32, where white is 255."""

    rows: slice
    source: Plane
    laplacian: Plane
    wiener: Plane


def filtered_strips(
    channel: Plane, noise_sigma: float, log_sigma: float, rng: np.random.Generator
) -> Iterator[Filtered]:
    """Filter a uint8 channel. Borders match SciPy's: zeros for `signal.wiener`, a mirror for `ndimage.convolve`."""
    height, width = channel.shape
    radius = math.ceil(3 * log_sigma)
    margin = max(WIENER_PX // 2, radius + 1)
    # Drawing noise for every pixel would cost more than all the filters, so each strip reuses the same noise. The
    # Wiener window is shorter than a strip, so it never sees a value twice.
    drawn = rng.standard_normal((STRIP_ROWS, width), np.float32) * np.float32(255 * noise_sigma)
    noise = np.pad(drawn, ((margin, margin), (0, 0)), "wrap")
    noise_mean = _local_mean(noise)[margin:-margin]
    # Integer window sums are exact, and twice as fast. 225 x 255 fits in 16 bits.
    sums = cv2.boxFilter(channel, cv2.CV_16U, WINDOW, normalize=False, borderType=cv2.BORDER_CONSTANT)
    # The noise power is estimated as the mean local variance. It is 0 in a black frame, which must not give 0/0.
    power = _mean_variance(channel, sums) + (255 * noise_sigma) ** 2 * (1 - WIENER_PX**-2)
    power = max(power, 1e-9)
    floor = np.full_like(drawn, power)

    for top in range(0, height, STRIP_ROWS):
        rows, above = slice(top, min(top + STRIP_ROWS, height)), min(top, margin)
        inner = slice(above, above + rows.stop - top)
        source = channel[top - above : rows.stop + margin].astype(np.float32)
        noisy = source + noise[margin - above :][: len(source)]
        mean = cv2.scaleAdd(sums[rows].astype(np.float32), WIENER_PX**-2, noise_mean[: rows.stop - top])
        variance = _local_mean(np.square(noisy))[inner]
        variance -= np.square(mean)
        # W(x) = x - (x - mean) * power / max(variance, power)
        excess = cv2.divide(noisy[inner] - mean, cv2.max(variance, floor[: len(mean)]), scale=power)
        smooth: Plane = source
        if radius:
            smooth = cv2.GaussianBlur(source, (2 * radius + 1,) * 2, log_sigma, borderType=cv2.BORDER_REFLECT)
        laplacian = cv2.Laplacian(smooth, -1, borderType=cv2.BORDER_REFLECT)
        yield Filtered(rows, source[inner], laplacian[inner], noisy[inner] - excess)


def _local_mean(plane: Plane) -> Plane:
    return cv2.blur(plane, WINDOW, borderType=cv2.BORDER_CONSTANT)


def _mean_variance(channel: Plane, sums: Plane) -> float:
    """mean(box(x^2) - box(x)^2). The first term needs no filter: it weighs each x^2 by the windows that hold it."""
    down, across = (_local_mean(np.ones((side, 1)))[:, 0] * WIENER_PX for side in channel.shape)
    rows, columns = down < 1 - 1e-9, across < 1 - 1e-9  # the weight is 1 except near the edges
    squares = cv2.norm(channel, cv2.NORM_L2SQR)
    squares -= (np.square(channel[:, columns], dtype=float) @ (1 - across[columns])).sum()
    squares -= (1 - down[rows]) @ np.square(channel[rows], dtype=float) @ across
    return float(squares - cv2.norm(sums, cv2.NORM_L2SQR) / WIENER_PX**4) / channel.size
