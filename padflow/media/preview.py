"""A first look at a video: whether it shows a face, and the turn that makes that face upright.

YuNet also finds faces that lie on their side or stand on their head, but it is less confident of them.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from padflow.core.records import Box, Image, Source
from padflow.media.decode import Decoding, sample_frames
from padflow.media.faces import FaceDetector
from padflow.media.frames import Frame
from padflow.media.geometry import Orientation

# A small copy of the first frame usually shows a face. If not, more frames are searched at a larger size.
FIRST_LOOKS_PX = (128, 256)
SECOND_LOOK_PX, SECOND_LOOK_FRAMES = 768, 5
TURNS = (90, 180, 270)
SURELY_UPRIGHT = 0.9
"""No turned face among the open portraits has had more confidence than this."""
CLEAR, MARGIN = 0.85, 0.03
"""A picture is turned only for a face with this confidence, which exceeds the unturned picture's by the margin."""


class Preview(NamedTuple):
    has_face: bool
    turn: int = 0
    """degrees clockwise"""


def preview(source: Source, first: Frame, detector: FaceDetector, *, may_turn: bool = True) -> Preview:
    """A source with a rotation of its own, given or in a tag, is never turned."""
    may_turn, has_face = may_turn and source.rotation is None, False
    for picture in _looks(source, first):
        upright = _confidence(picture, detector)
        has_face |= upright > 0
        if upright >= SURELY_UPRIGHT or (has_face and not may_turn):
            break
        if not may_turn:
            continue
        best, turn = max((_confidence(Orientation.clockwise(turn).apply(picture), detector), turn) for turn in TURNS)
        if best >= max(CLEAR, upright + MARGIN):
            next(iter(decoding := Decoding(source)))
            if not decoding.is_tagged:
                return Preview(has_face=True, turn=turn)
            may_turn = False
        elif upright > best and (upright >= CLEAR or max(picture.shape) > FIRST_LOOKS_PX[0]):
            break
    return Preview(has_face)


def upright(source: Source, detector: FaceDetector) -> Decoding:
    """Decode with the rotation that ingest would choose. Raises VideoError if no frame decodes."""
    turn = preview(source, (decoding := Decoding(source)).peek(), detector).turn
    return Decoding(replace(source, rotation=turn)) if turn else decoding


def turn_remark(degrees: int) -> str:
    return f"turned by {degrees} degrees clockwise, which makes its face upright"


def shrunk(frame: Frame, width: int, height: int) -> Image:
    """The whole frame, within this size."""
    scale = min(1.0, width / frame.width, height / frame.height)
    size = (max(1, round(frame.width * scale)), max(1, round(frame.height * scale)))
    return frame.region(Box(0, 0, frame.width, frame.height), size)


def _looks(source: Source, first: Frame) -> Iterator[Image]:
    yield from (shrunk(first, side, side) for side in FIRST_LOOKS_PX)
    for picture in sample_frames(source, SECOND_LOOK_FRAMES):
        yield shrunk(Frame.from_rgb(picture), SECOND_LOOK_PX, SECOND_LOOK_PX)


def _confidence(picture: Image, detector: FaceDetector) -> float:
    return max((face.confidence for face in detector.detect(picture)), default=0.0)
