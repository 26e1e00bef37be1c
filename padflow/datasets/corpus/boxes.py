"""The research sets' box files: a line of numbers per frame. A short, garbled or all-zero line gives no box."""

import math
from collections.abc import Callable

from padflow.core.records import Box, Video

# The face box's size in eye distances, and how far down the box the eyes are, as a share of its height.
FACE_WIDTH = 2.15
FACE_HEIGHT = 2.9
EYE_DEPTH = 0.39


def numbered(text: str, to_box: Callable[[float, float, float, float], Box] = Box) -> dict[int, Box]:
    """Parse lines that start with the frame's index. `to_box` takes the next four numbers."""
    return _plausible({int(row[0]): to_box(*row[1:5]) for row in _rows(text) if len(row) >= 5 and row[0] >= 0})


def numbered_or_not(text: str) -> dict[int, Box]:
    """Parse lines of `x y w h`. An index column is detected per file, so that a truncated line is never misread."""
    return numbered(text) if any(len(row) > 4 for row in _rows(text)) else by_line(text)


def by_line(text: str, to_box: Callable[[float, float, float, float], Box] = Box) -> dict[int, Box]:
    """Parse a line for each frame. `to_box` takes its first four numbers."""
    return _plausible({index: to_box(*row[:4]) for index, row in enumerate(_rows(text)) if len(row) >= 4})


def from_corners(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left, top, right - left, bottom - top)


def from_eyes(x1: float, y1: float, x2: float, y2: float) -> Box:
    distance = math.hypot(x2 - x1, y2 - y1) if (x1 or y1) and (x2 or y2) else 0.0
    width, height = FACE_WIDTH * distance, FACE_HEIGHT * distance
    return Box((x1 + x2 - width) / 2, (y1 + y2) / 2 - EYE_DEPTH * height, width, height)


def placed(box: Box, video: Video, grid: tuple[int, int] | None) -> Box:
    """In the video's upright pixels. `grid` is the size to which the picture was scaled when the box was drawn."""
    across, down = (video.width / grid[0], video.height / grid[1]) if grid else (1, 1)
    x, y, width, height = box.x * across, box.y * down, box.width * across, box.height * down
    x = video.width - x - width if "x" in video.boxes_flip else x
    return Box(x, video.height - y - height if "y" in video.boxes_flip else y, width, height)


def _plausible(boxes: dict[int, Box]) -> dict[int, Box]:
    return {index: box for index, box in boxes.items() if box.width > 0 and box.height > 0}


def _rows(text: str) -> list[list[float]]:
    rows = []
    for line in text.replace(",", " ").splitlines():
        try:
            row = list(map(float, line.split()))
        except ValueError:
            row = []
        rows.append(row if math.isfinite(sum(row)) else [])
    return rows
