"""A video's preview for the inventory: a thumbnail, and whether a face was found."""

from typing import NamedTuple

from padflow.core.records import Box, Image, Source
from padflow.media.decode import sample_frames
from padflow.media.faces import Detector
from padflow.media.frames import Frame

THUMBNAIL_PX = 160
# A small copy of the first frame usually shows a face. If not, more frames are searched at a larger size.
FIRST_LOOKS_PX = (128, 256)
SECOND_LOOK_PX, SECOND_LOOK_FRAMES = 768, 5


class Preview(NamedTuple):
    thumbnail: Image
    has_face: bool


def preview(source: Source, first: Frame, detector: Detector) -> Preview:
    if not any(detector.detect(_within(first, side_px)) for side_px in FIRST_LOOKS_PX):
        for frame in map(Frame.from_rgb, sample_frames(source, SECOND_LOOK_FRAMES)):
            if detector.detect(_within(frame, SECOND_LOOK_PX)):
                return Preview(_within(frame, THUMBNAIL_PX), has_face=True)
        return Preview(_within(first, THUMBNAIL_PX), has_face=False)
    return Preview(_within(first, THUMBNAIL_PX), has_face=True)


def _within(frame: Frame, side_px: int) -> Image:
    scale = min(1.0, side_px / max(frame.width, frame.height))
    size = (max(1, round(frame.width * scale)), max(1, round(frame.height * scale)))
    return frame.region(Box(0, 0, frame.width, frame.height), size)
