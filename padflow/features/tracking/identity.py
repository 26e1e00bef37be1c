"""Which of the faces in a frame is the one that a track follows.

The strongest evidence needs no face recognition: whoever was seen beside the person is somebody else.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from padflow.features.tracking.appearance import Look, likeness, look_of
from padflow.features.tracking.geometry import distance, same_face, size_ratio
from padflow.features.tracking.scan import SURE, Scan
from padflow.media.faces import Face

BRIEF_FRAMES = 30
"""For this long after a sighting, a face in the same place is taken for the same person."""
RECOGNISED = 0.9
"""The likeness that is enough anywhere, at any time. Different people in one studio have reached 0.89."""
RESEMBLES = 0.4
"""The likeness that is enough in the same place, after a moment."""
KNOWN_LOOK = 0.95
PLACE_WEIGHT = 0.3
SURVEY_EVERY = 15
BYSTANDERS = 32
LOOKS = 64


@dataclass(eq=False)
class _Sighting:
    face: Face
    look: Look

    def fit(self, new: _Sighting) -> float:
        """Higher where the new one looks the same and stands in the same place."""
        return likeness(self.look, new.look) - PLACE_WEIGHT * min(distance(self.face, new.face), 1)


class Identity:
    def __init__(self, scan: Scan, face: Face) -> None:
        self._last = _Sighting(face, look_of(scan.frame, face))
        self._looks = deque([self._last.look], LOOKS)
        self._bystanders: deque[_Sighting] = deque(maxlen=BYSTANDERS)
        self._unsurveyed: Scan | None = scan
        self._surveyed_at = -SURVEY_EVERY

    def pick(self, scan: Scan, faces: Sequence[Face], expected: Face, missing: int, now: int) -> Face | None:
        """The person among `faces`, who was at `expected` before `missing` frames without a trace."""
        seen = [_Sighting(face, look_of(scan.frame, face)) for face in faces]
        own = _Sighting(expected, self._last.look)
        if not any(self._is_near(s.face, expected, missing) and likeness(own.look, s.look) >= RECOGNISED for s in seen):
            self._survey(now, wanted=bool(seen))
        free = [sighting for sighting in seen if not self._is_bystander(sighting, own)]
        mine = max((s for s in free if self._could_be(s, own, missing)), key=own.fit, default=None)
        if mine is None:
            return None
        self._last, self._unsurveyed = mine, scan
        if max(likeness(look, mine.look) for look in self._looks) < KNOWN_LOOK:
            self._looks.append(mine.look)
        self._note_bystanders(seen)
        return mine.face

    def resembles(self, scan: Scan, face: Face) -> bool:
        """Whether enough of the person shows there, though the detector finds no face."""
        return likeness(self._last.look, look_of(scan.frame, face)) >= RESEMBLES

    def _could_be(self, new: _Sighting, own: _Sighting, missing: int) -> bool:
        best = max(likeness(look, new.look) for look in (own.look, *self._looks))
        return best >= (RESEMBLES if self._is_near(new.face, own.face, missing) else RECOGNISED)

    @staticmethod
    def _is_near(face: Face, expected: Face, missing: int) -> bool:
        reach = min(0.75 + 0.1 * missing, 1.5)
        return missing <= BRIEF_FRAMES and distance(face, expected) < reach and size_ratio(face, expected) < 2

    def _is_bystander(self, new: _Sighting, own: _Sighting) -> bool:
        """If so, that bystander is now known to be there."""
        rival = max(self._bystanders, key=lambda bystander: bystander.fit(new), default=None)
        if rival is None or rival.fit(new) <= own.fit(new):
            return False
        if same_face(rival.face, new.face, within=1):
            rival.face, rival.look = new.face, new.look
        return True

    def _survey(self, now: int, *, wanted: bool) -> None:
        """Search the frame of the last sighting for everybody else. Most tracks never need to."""
        scan = self._unsurveyed
        if wanted and scan and now - self._surveyed_at >= SURVEY_EVERY:
            self._unsurveyed, self._surveyed_at = None, now
            self._note_bystanders([_Sighting(face, look_of(scan.frame, face)) for face in scan.peers(self._last.face)])

    def _note_bystanders(self, beside: Sequence[_Sighting]) -> None:
        for new in beside:
            if not (new.face.confidence < SURE or same_face(new.face, self._last.face)):
                for old in [old for old in self._bystanders if same_face(old.face, new.face)]:
                    self._bystanders.remove(old)
                self._bystanders.append(new)
