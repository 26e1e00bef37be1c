"""Where the person is in the source, so that the camera can keep them in view."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from padflow.core.records import Box, Image
from padflow.media.faces import Detector
from padflow.variants.simulator.planes import Array

DETECT_PX = 480


@dataclass(frozen=True)
class Subject:
    portrait: Image
    """a frame that shows the face: the one that gets printed"""
    face: Box
    """in that frame"""
    extent: Box
    """all the places that the main face takes in the clip"""
    faces: Sequence[Box]
    """everyone's, in every frame that was searched"""

    @staticmethod
    def at(portrait: Image, face: Box | None = None) -> "Subject":
        """With no face given, the middle of the picture stands in."""
        height, width = portrait.shape[:2]
        side = min(width, height) / 3
        face = face or Box((width - side) / 2, (height - side) / 2, side, side)
        return Subject(portrait, face, face, [face])

    @property
    def size(self) -> tuple[int, int]:
        return self.portrait.shape[1], self.portrait.shape[0]

    def skin(self) -> Array:
        """The RGB of the middle of the face, in 0..1."""
        patch = cv2.getRectSubPix(self.portrait, (int(self.face.width / 2) + 1,) * 2, centre(self.face))
        return np.median(patch.reshape(-1, 3), axis=0) / 255


def centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def union(boxes: Sequence[Box]) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    return Box(left, top, max(b.x + b.width for b in boxes) - left, max(b.y + b.height for b in boxes) - top)


def silhouette(boxes: Iterable[Box], to_mask: Array, size: tuple[int, int]) -> Array:
    """A generous uint8 mask of the head and body that go with each face. `to_mask` is a homography."""
    turn = np.linspace(0.75 * np.pi, 2.25 * np.pi, 16)
    head = np.column_stack([0.85 * np.cos(turn), 0.9 * np.sin(turn) - 0.05])
    outline = np.vstack([head, [[1.6, 0.85], [2.1, 2], [2.1, 9], [-2.1, 9], [-2.1, 2], [-1.6, 0.85]]])
    mask = np.zeros(size[::-1], np.uint8)
    for box in boxes:
        points = outline * (box.width, box.height) + centre(box)
        cv2.fillPoly(mask, [np.int32(cv2.perspectiveTransform(points[None], to_mask))], 255)
    return mask


def find_subject(frames: Sequence[Image], detector: Detector) -> Subject:
    """The main person is the largest face of the first frame that has one, and then the face nearest to it."""
    found = [(frame, boxes) for frame in frames if (boxes := _faces(frame, detector))]
    if not found:
        return Subject.at(frames[0])
    face = max(found[0][1], key=lambda box: box.width * box.height)
    places = [min(boxes, key=lambda box: np.hypot(*np.subtract(centre(box), centre(face)))) for _, boxes in found]
    return Subject(found[0][0], face, union(places), [box for _, boxes in found for box in boxes])


def _faces(frame: Image, detector: Detector) -> list[Box]:
    factor = min(1.0, DETECT_PX / max(frame.shape[:2]))
    size = [max(1, round(side * factor)) for side in frame.shape[1::-1]]
    faces = detector.detect(cv2.resize(frame, size, interpolation=cv2.INTER_AREA))
    # A faint detection beside a clear one is usually a pattern on the wall.
    return [face.mapped(1 / factor, 0, 0).box for face in faces if face.confidence >= faces[0].confidence - 0.2]
