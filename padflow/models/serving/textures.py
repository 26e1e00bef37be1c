"""Histograms of binary patterns with P = 8 and R = 1, for whole stacks of slices at once.

A stack is (slices, rows, columns). Only pixels with all eight neighbours inside their slice are counted.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

LBP_BINS = 59
SBP_BINS = 400
DIAGONAL = 0.70711  # sin 45°, rounded as scikit-image rounds it


def grey(rgb: NDArray[Any]) -> NDArray[Any]:
    """BT.601 luma in integers, so that every machine gets the same."""
    red, green, blue = (rgb[..., channel].astype(np.uint16) for channel in range(3))
    return ((77 * red + 150 * green + 29 * blue + 128) >> 8).astype(np.uint8)


def orthogonal_planes(volume: NDArray[Any]) -> list[NDArray[Any]]:
    """The XY, XT and YT slices of a volume (time, y, x), as three stacks."""
    return [volume, volume.transpose(1, 0, 2), volume.transpose(2, 0, 1)]


def lbp_histogram(stack: NDArray[Any]) -> NDArray[Any]:
    """The shares of the 58 uniform patterns and of all others, numbered as scikit-image's `nri_uniform`."""
    counts = np.bincount(_patterns(_slices_last(stack)).ravel(), minlength=256)
    return np.bincount(_UNIFORM, counts, LBP_BINS) / counts.sum()


def sbp_histogram(stack: NDArray[Any]) -> NDArray[Any]:
    """The joint shares of (pattern, above average) in the local mean image and in the local variance image."""
    values = _slices_last(stack).astype(np.int32)
    mean = _sum_3x3(values)  # 9 and 81 times too large, which keeps them integers and changes no comparison
    variance = 9 * _sum_3x3(values * values) - mean * mean
    joint = _moment_code(mean).astype(np.uint16) * 20 + _moment_code(variance)
    return np.bincount(joint.ravel(), minlength=SBP_BINS) / joint.size


def _slices_last(stack: NDArray[Any]) -> NDArray[Any]:
    """With the slices innermost, a shifted row is one run of memory."""
    return np.ascontiguousarray(stack.transpose(1, 2, 0))


def _sum_3x3(values: NDArray[Any]) -> NDArray[Any]:
    rows = values[:-2] + values[1:-1] + values[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def _moment_code(moment: NDArray[Any]) -> NDArray[Any]:
    above = moment[1:-1, 1:-1] > moment.mean(axis=(0, 1))
    return _ROTATION_INVARIANT.take(_patterns(moment)) * 2 + above


def _patterns(values: NDArray[Any]) -> NDArray[Any]:
    """For (rows, columns, slices): bit k is set where the neighbour at k x 45° from east is at least the centre."""
    centre = values[1:-1, 1:-1]
    sides = {0: values[1:-1, 2:], 2: values[:-2, 1:-1], 4: values[1:-1, :-2], 6: values[2:, 1:-1]}
    patterns = np.zeros(centre.shape, np.uint8)
    for bit, reaches in chain(((bit, side >= centre) for bit, side in sides.items()), _diagonals(values)):
        patterns |= reaches.view(np.uint8).reshape(centre.shape) * np.uint8(1 << bit)
    return patterns


def _diagonals(values: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    """Each diagonal's bit, and where its interpolated neighbour is at least the centre.

    In a flat patch, rounding decides that. These are scikit-image's operations in its order and precision, so that the
    outcome is its outcome.
    """
    rows, columns, slices = values.shape
    flat = values.reshape(rows, -1)
    # One allocation for all the steps: fresh memory for each would cost more than the arithmetic.
    centre, across, neighbour, term = np.empty((4, rows, (columns - 2) * slices))
    centre[:] = flat[:, slices:-slices]
    for east, bits in ((True, (1, 7)), (False, (3, 5))):
        share = np.repeat(_shares(columns, east), slices)
        across[:] = flat[:, 2 * slices :] if east else flat[:, : -2 * slices]
        across *= share if east else 1 - share
        across += np.multiply(centre, 1 - share if east else share, out=term)
        for south, bit in zip((False, True), bits, strict=True):
            share, top = _shares(rows, south)[:, None], across[south:][: rows - 1]
            np.multiply(top[:-1], 1 - share, out=neighbour[1:-1])
            neighbour[1:-1] += np.multiply(top[1:], share, out=term[1:-1])
            yield bit, neighbour[1:-1] >= centre[1:-1]


def _shares(length: int, forward: bool) -> NDArray[Any]:
    """For each inner position, how far its diagonal neighbour lies past the pixel before that neighbour."""
    positions = np.arange(1, length - 1) + (DIAGONAL if forward else -DIAGONAL)
    return positions - np.floor(positions)


def _pattern_tables() -> tuple[NDArray[Any], NDArray[Any]]:
    uniform, invariant = np.full(256, LBP_BINS - 1), np.full(256, 9, np.uint8)
    uniform[[0, 255]], invariant[[0, 255]] = (0, LBP_BINS - 2), (0, 8)
    for ones in range(1, 8):
        for turn in range(8):
            pattern = sum(1 << (bit - turn) % 8 for bit in range(ones))
            uniform[pattern], invariant[pattern] = 1 + (ones - 1) * 8 + turn, ones
    return uniform, invariant


_UNIFORM, _ROTATION_INVARIANT = _pattern_tables()
