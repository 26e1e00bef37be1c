"""The fused summary of Muhammad, Oussalah and Laaksonen, as their released code computes it.

Per colour channel, in 0..1, with a the first frame and b the mean frame:

    S(x) = (L(x) - W(x + noise))^2          L: Laplacian    W: 15x15 adaptive Wiener filter
    w(x) = S(x) / (S(a) + S(b) + 1e-6)
    F    = (L(a) + L(b)) / 2 + w(a) (a - L(a)) + w(b) (b - L(b))
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from padflow.core.records import Image
from padflow.features.fusion.filters import Plane, filtered_strips

EPSILON = 1e-6 * 255**2  # the planes here run to 255, which saves scaling them


class _Strip(NamedTuple):
    """Some rows of one channel."""

    where: tuple[slice, slice, int]
    saliency: tuple[Plane, Plane]
    """for the first frame and for the mean frame"""
    total: Plane
    """the denominator of the weights"""
    fused: Plane


def fuse(
    first: Image, mean: Image, *, noise_sigma: float, seed: int, log_sigma: float = 0.0, out: Image | None = None
) -> Image:
    """The summary at full size. A `log_sigma` above 0 makes L the Laplacian of a Gaussian that wide.

    `out` may be one of the sources: each channel is copied before it is overwritten.
    """
    fused = np.empty_like(first) if out is None else out
    for strip in _strips(first, mean, noise_sigma, seed, log_sigma):
        fused[strip.where] = _levels(strip.fused)
    return fused


def fusion_steps(
    first: Image, mean: Image, *, noise_sigma: float, seed: int, log_sigma: float = 0.0
) -> dict[str, Image]:
    """Titled pictures of the sources, their saliency (as its square root), their weights and the result."""
    titles = [f"{step} of the {source} frame" for step in ("Saliency", "Weight") for source in ("first", "mean")]
    steps = {title: np.empty_like(first) for title in (*titles, "Fused summary")}
    for strip in _strips(first, mean, noise_sigma, seed, log_sigma):
        planes = (*map(np.sqrt, strip.saliency), *(255 * each / strip.total for each in strip.saliency), strip.fused)
        for picture, plane in zip(steps.values(), planes, strict=True):
            picture[strip.where] = _levels(plane)
    return {"First frame": first, "Mean frame": mean, **steps}


def _strips(first: Image, mean: Image, noise_sigma: float, seed: int, log_sigma: float) -> Iterator[_Strip]:
    rng = np.random.default_rng(seed)
    for channel in range(3):
        sources = [filtered_strips(cv2.extractChannel(x, channel), noise_sigma, log_sigma, rng) for x in (first, mean)]
        for a, b in zip(*sources, strict=True):
            saliency = np.square(a.laplacian - a.wiener), np.square(b.laplacian - b.wiener)
            total = cv2.addWeighted(saliency[0], 1, saliency[1], 1, EPSILON)
            fused = a.source - a.laplacian
            fused *= saliency[0]
            cv2.accumulateProduct(saliency[1], b.source - b.laplacian, fused)
            fused /= total
            cv2.scaleAdd(a.laplacian + b.laplacian, 0.5, fused, fused)
            yield _Strip((a.rows, slice(None), channel), saliency, total, fused)


def _levels(plane: Plane) -> Plane:
    """Rounded and clipped to uint8."""
    return cv2.addWeighted(plane, 1, plane, 0, 0, dtype=cv2.CV_8U)
