"""Where the person is in the source, so that the camera can keep them in view."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from padflow.core.records import Box, Image, Source
from padflow.media.decode import Decoding, sample_frames
from padflow.media.faces import Face, FaceDetector, Point
from padflow.variants.simulator.planes import Array, project, scaled

DETECT_PX = 480
SAMPLED_FRAMES = 4
SCAN_STEP, SCAN_FRAMES = 15, 300


@dataclass(frozen=True)
class Subject:
    portrait: Image
    """a frame that shows the face: the one that gets printed"""
    face: Box
    """the main face in that frame"""
    extent: Box
    """the bounding box of the main face over the clip"""
    faces: Sequence[Box]
    """all the faces in every frame that was searched"""
    eyes: tuple[Point, Point] | None = None
    """of the main face in `portrait`"""

    @staticmethod
    def at(portrait: Image, face: Box | None = None) -> "Subject":
        """With no face given, one is taken to be anywhere in the middle half of the picture."""
        if face:
            return Subject(portrait, face, face, [face])
        height, width = portrait.shape[:2]
        side, middle = min(width, height) / 3, Box(width / 4, height / 4, width / 2, height / 2)
        return Subject(
            portrait, Box((width - side) / 2, (height - side) / 2, side, side), middle, [Box(0, 0, width, height)]
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.portrait.shape[1], self.portrait.shape[0]

    def skin(self) -> Array:
        return skin_of(self.portrait, self.face)


def skin_of(image: Image, face: Box) -> Array:
    """The RGB of the middle of the face, in 0..1."""
    patch = cv2.getRectSubPix(image, (int(face.width / 2) + 1,) * 2, centre(face))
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
        cv2.fillPoly(mask, [project(to_mask, points).astype(np.int32)], 255)
    return mask


def find_subject(source: Source, detector: FaceDetector, excerpt: range | None = None) -> Subject:
    """The main person has the largest face in the clearest frame, and the face nearest to it in each other one."""
    if excerpt:
        step = max(1, (len(excerpt) - 1) // (SAMPLED_FRAMES - 1))
        frames = [frame.rgb() for frame in islice(Decoding(source), excerpt.start, excerpt.stop, step)]
    else:
        frames = sample_frames(source, SAMPLED_FRAMES)
    found = [faces_in(frame, detector) for frame in frames]
    if not excerpt and not any(map(is_clear, found)):  # a hand may hide the face, or the person may come in later
        for frame in islice(Decoding(source), SCAN_STEP, SCAN_FRAMES, SCAN_STEP):
            if is_clear(faces := faces_in(frame.rgb(), detector)):
                frames, found = [*frames, frame.rgb()], [*found, faces]
                break
    if not any(found):
        return Subject.at(frames[0])
    clearest = max(range(len(frames)), key=lambda index: found[index][0].confidence if found[index] else 0)
    best = found[clearest][0].confidence
    # A faint detection beside a clear one is usually a hand, or a pattern on the wall.
    clear = [[face for face in faces if face.confidence >= best - 0.15] for faces in found]
    main = max(clear[clearest], key=lambda face: face.box.width * face.box.height)
    places = [min(faces, key=lambda face: math.dist(face.centre, main.centre)).box for faces in clear if faces]
    everyone = [face.box for faces in found for face in faces]
    return Subject(frames[clearest], main.box, union(places), everyone, main.eyes)


def is_clear(faces: Sequence[Face]) -> bool:
    return bool(faces) and faces[0].confidence >= 0.8


def faces_in(frame: Image, detector: FaceDetector) -> list[Face]:
    factor = min(1.0, DETECT_PX / max(frame.shape[:2]))
    return [face.mapped(1 / factor, 0, 0) for face in detector.detect(scaled(frame, factor))]
