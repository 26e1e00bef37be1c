"""Detects frames that fall between the pulses of an infrared lamp. The tracker ignores exposure, so it follows a
face through them, but their crops would be black.
"""

from collections import deque

import cv2

from padflow.core.records import Image

BLACK, DIM = 8, 40
"""mean levels of a crop, out of 255"""
DROP = 3
"""A dim crop counts as unlit if a recent one was this many times as bright."""
RECENT_CROPS = 8


class LightMeter:
    """Follows one head. A light that stays low counts as the new normal after a few frames."""

    def __init__(self) -> None:
        self._levels: deque[float] = deque(maxlen=RECENT_CROPS)

    def is_lit(self, crop: Image) -> bool:
        self._levels.append(level := max(cv2.mean(crop)))
        return level >= max(BLACK, min(DIM, max(self._levels) / DROP))
