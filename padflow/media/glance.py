"""A quick look at a video for the inventory: a thumbnail, and whether a face shows."""

from typing import NamedTuple

import cv2

from padflow.core.records import Image, Source
from padflow.media.decode import sample_frames
from padflow.media.faces import Detector

THUMBNAIL_PX = 160
# (frames, longer side): most videos are settled by the first, cheap look.
LOOKS = ((1, 256), (5, 768))


class Glance(NamedTuple):
    thumbnail: Image
    has_face: bool


def glance(source: Source, detector: Detector) -> Glance:
    for count, side_px in LOOKS:
        for frame in sample_frames(source, count):
            picture = _within(frame, side_px)
            if detector.detect(picture):
                return Glance(_within(picture, THUMBNAIL_PX), has_face=True)
    return Glance(_within(picture, THUMBNAIL_PX), has_face=False)


def _within(image: Image, side_px: int) -> Image:
    scale = min(1.0, side_px / max(image.shape[:2]))
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
