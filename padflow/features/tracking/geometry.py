"""Squares around faces, and distances between them."""

import math

from padflow.core.records import Box
from padflow.media.faces import Face, Point

CROP_PX = 64
HEAD_SCALE = 1.6
"""The side of the head's square, in face sizes. A face's size is the longer side of its box."""


def square(centre: Point, side: float) -> Box:
    return Box(centre[0] - side / 2, centre[1] - side / 2, side, side)


def distance(a: Face, b: Face) -> float:
    """The distance between the centres, in face sizes."""
    return 2 * math.dist(a.centre, b.centre) / (a.size + b.size)


def size_ratio(a: Face, b: Face) -> float:
    return max(a.size / b.size, b.size / a.size)


def same_face(a: Face, b: Face, within: float = 0.4) -> bool:
    """Whether two boxes in one frame mark one face, however tightly each is drawn."""
    return distance(a, b) < within and size_ratio(a, b) < 2
