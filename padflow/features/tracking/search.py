"""Runs the detector on parts of one frame. Its cost grows with the area, so each window is as small as possible."""

from collections.abc import Iterable

from padflow.core.records import Box
from padflow.features.tracking.geometry import same_face, square
from padflow.media.faces import Face, FaceDetector
from padflow.media.frames import Frame

FACE_PX = 48
"""A window around a face is scaled so that the face has this size."""
CLOSE, WIDE = 2.0, 10 / 3
"""The sides of the two windows, in face sizes: 96 and 160 px. YuNet pads its input to a multiple of 32."""
SEARCH_PX = (256, 512, 1024)
"""The frame's longer side at each level of a search."""
SMALLEST_PX = 24
"""the smallest face that YuNet finds reliably"""
SURE_PX = 32
"""the size at which it also finds one in the false colours of a poor screen"""
MIN_NEW_FACE_CONFIDENCE = 0.75
"""The confidence needed to start a track. A face that is already tracked needs only the detector's minimum."""
MIN_UNCONFIRMED_CONFIDENCE = 0.8
"""The confidence at which a whole-frame detection is accepted although no close-up confirms it."""


def search_effort(frames_waited: int, every: int = 5) -> int:
    """How many pyramid levels to search now. Each costs four times the last, so it is searched less often."""
    return sum(frames_waited % (every * rarity) == 0 for rarity in (1, 6, 24))


class FaceSearch:
    """Cached detections in one frame. Tracks share them, and the results do not depend on the order of the calls."""

    def __init__(self, frame: Frame, detector: FaceDetector) -> None:
        self.frame, self._detector = frame, detector
        self._answers: dict[tuple[Box, int, int], list[Face]] = {}

    def around(self, face: Face, span: float = CLOSE) -> list[Face]:
        side = round(span * FACE_PX)
        return self._detect(square(face.centre, span * face.size), side, side)

    def confirmed(self, face: Face) -> Face | None:
        """Detect the face again in a close-up window. Return None unless the detector is then confident."""
        for _ in range(2):  # a coarse box can be so far off that the first pass only corrects the window
            seen = next((seen for seen in self.around(face) if same_face(seen, face)), None)
            if seen is None or seen.confidence >= MIN_NEW_FACE_CONFIDENCE:
                return seen
            face = seen
        return None

    def everywhere(self, effort: int) -> list[Face]:
        """The faces of the first `effort` levels, each once."""
        return _each_once(map(self._level, range(effort)))

    def largest(self, effort: int) -> list[Face]:
        """The confirmed faces of the coarsest level that has any. Finer levels could add only smaller ones."""
        for level in range(effort):
            if faces := [seen for face in self._level(level) if (seen := self.confirmed(face))]:
                return faces
        if not effort:
            return []
        # The close-up can miss a clear face that fills the frame, because of the padding around it.
        return self._filling() or [face for face in self._level(0) if face.confidence >= MIN_UNCONFIRMED_CONFIDENCE]

    def down_to(self, face_px: float) -> list[Face]:
        """The faces of the coarsest level, and of one more that is just fine enough to show a face of this size."""
        side = min(SURE_PX * max(self.frame.width, self.frame.height) / face_px, SEARCH_PX[-1])
        return _each_once([self._level(0), self._whole(side) if side > SEARCH_PX[0] else []])

    def peers(self, face: Face) -> list[Face]:
        """The faces of the coarsest level that shows one of this size."""
        shrunk = face.size / max(self.frame.width, self.frame.height)
        return self._level(sum(shrunk * side < SMALLEST_PX for side in SEARCH_PX[:-1]))

    def _filling(self) -> list[Face]:
        """A face that the frame's edges cut is found only with a margin around the frame."""
        whole = Face(Box(0, 0, self.frame.width, self.frame.height))
        return [seen for face in self.around(whole) if (seen := self.confirmed(face))]

    def _level(self, level: int) -> list[Face]:
        if level and SEARCH_PX[level - 1] >= max(self.frame.width, self.frame.height):
            return self._level(level - 1)  # it already showed every pixel
        return self._whole(SEARCH_PX[level])

    def _whole(self, longer_side: float) -> list[Face]:
        width, height = self.frame.width, self.frame.height
        scale = min(longer_side / max(width, height), 2)
        across, down = max(round(width * scale), 1), max(round(height * scale), 1)
        return self._detect(Box(0, 0, across / scale, down / scale), across, down)

    def _detect(self, window: Box, across: int, down: int) -> list[Face]:
        if (window, across, down) not in self._answers:
            found = self._detector.detect(self.frame.region(window, (across, down)))
            faces = (face.mapped(window.width / across, window.x, window.y) for face in found)
            self._answers[window, across, down] = [face for face in faces if self.holds(face)]
        return self._answers[window, across, down]

    def holds(self, face: Face) -> bool:
        """Whether the box has an area, and its centre in the frame."""
        x, y = face.centre
        return min(face.box.width, face.box.height) >= 2 and 0 <= x < self.frame.width and 0 <= y < self.frame.height


def _each_once(searches: Iterable[list[Face]]) -> list[Face]:
    faces: list[Face] = []
    for found in searches:
        faces += [new for new in found if not any(same_face(new, known) for known in faces)]
    return faces
