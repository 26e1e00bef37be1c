"""Checking the face boxes of a dataset or a host application, which may be empty, stale or for another frame size."""

from collections.abc import Sequence
from typing import NamedTuple

from padflow.core.records import Box
from padflow.features.tracking.geometry import same_face
from padflow.features.tracking.search import FaceSearch
from padflow.media.faces import Face

CHECK_EVERY = 15


class _Verdict(NamedTuple):
    face: Face
    passed: bool
    age: int = 0


class BoxValidator:
    """A box is checked when it appears, when it jumps, and every few frames. In between it keeps its verdict."""

    def __init__(self) -> None:
        self._verdicts: list[_Verdict] = []

    def passed(self, search: FaceSearch, boxes: Sequence[Box]) -> list[Face]:
        """The boxes to use, with the detector's confidence and eyes in the frames where it looked."""
        limit = 2 * max(search.frame.width, search.frame.height)
        faces = [face for box in boxes if search.holds(face := Face(Box(*box))) and face.size <= limit]
        self._verdicts = [self._verdict(search, face, faces) for face in faces]
        return [verdict.face for verdict in self._verdicts if verdict.passed]

    def _verdict(self, search: FaceSearch, face: Face, faces: list[Face]) -> _Verdict:
        for earlier in self._verdicts:
            if earlier.age + 1 < CHECK_EVERY and same_face(earlier.face, face):
                return _Verdict(face, earlier.passed, earlier.age + 1)
        for seen in search.around(face):
            if same_face(seen, face):
                return _Verdict(Face(face.box, seen.confidence, seen.landmarks), True)
        # Supplied boxes exist for faces that the detector misses. Reject one only if a detected face has no box.
        missed = any(not any(same_face(seen, other) for other in faces) for seen in search.largest(effort=2))
        return _Verdict(face, not missed)
