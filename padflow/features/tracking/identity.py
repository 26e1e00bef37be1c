"""Which of the faces in a frame is the one that a track follows.

The strongest evidence needs no face recognition: whoever was seen beside the person is somebody else.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from padflow.features.tracking.appearance import Descriptor, descriptor_of, similarity
from padflow.features.tracking.geometry import distance, same_face, size_ratio
from padflow.features.tracking.search import MIN_NEW_FACE_CONFIDENCE, FaceSearch
from padflow.media.faces import Face

BRIEF_FRAMES = 30
"""For this long after a sighting, a face in the same place is taken for the same person."""
RECOGNISED = 0.9
"""The similarity that identifies the person anywhere, at any time. Two people in one studio have reached 0.89."""
RESEMBLES = 0.4
"""The similarity that identifies the person in the same place, after a short gap."""
KNOWN_DESCRIPTOR = 0.95
CROWDED = 1.3
"""Faces closer than this, in face sizes, appear in each other's descriptors."""
PLACE_WEIGHT = 0.3
SURVEY_EVERY = 15
BYSTANDERS = 32
DESCRIPTORS = 64


@dataclass(eq=False)
class _Sighting:
    face: Face
    descriptor: Descriptor
    at: int

    def fit(self, new: _Sighting) -> float:
        """Higher where the new one looks the same and stands in the same place."""
        return similarity(self.descriptor, new.descriptor) - PLACE_WEIGHT * min(distance(self.face, new.face), 1)

    def is_beside(self, face: Face, now: int) -> bool:
        return now - self.at <= BRIEF_FRAMES and distance(self.face, face) < CROWDED

    def nearest(self, seen: Sequence[_Sighting]) -> _Sighting:
        return min(seen, key=lambda new: distance(self.face, new.face))


class Identity:
    """Times (`now`, `at`) count the track's frames."""

    def __init__(self, search: FaceSearch, face: Face) -> None:
        self._last = _Sighting(face, descriptor_of(search.frame, face), 0)
        self._descriptors = deque([self._last.descriptor], DESCRIPTORS)
        self._bystanders: deque[_Sighting] = deque(maxlen=BYSTANDERS)
        self._unsurveyed: tuple[FaceSearch, Face, int] | None = search, face, 0
        self._surveyed_at = -SURVEY_EVERY

    def pick(self, search: FaceSearch, faces: Sequence[Face], expected: Face, missing: int, now: int) -> Face | None:
        """Find the person among `faces`. They were last at `expected`, and have been lost for `missing` frames."""
        seen = [_Sighting(face, descriptor_of(search.frame, face), now) for face in faces]
        own = _Sighting(expected, self._last.descriptor, now)
        if seen and not any(_is_near(s.face, expected, missing) and own.fit(s) >= RECOGNISED for s in seen):
            self._survey(now)
        mine = max((s for s in seen if self._could_be(s, own, missing, seen)), key=own.fit, default=None)
        others = [sighting for sighting in seen if sighting is not mine]
        self._move_bystanders(others, (mine or own).face)
        if mine is None:
            return None
        self._last, self._unsurveyed = _Sighting(mine.face, own.descriptor, now), (search, mine.face, now)
        self._add_bystanders(others)
        # Updating the descriptor from overlapping faces would make it drift towards the other person.
        if not self.is_crowded(mine.face, now):
            self._last.descriptor = mine.descriptor
            if max(similarity(descriptor, mine.descriptor) for descriptor in self._descriptors) < KNOWN_DESCRIPTOR:
                self._descriptors.append(mine.descriptor)
        return mine.face

    def tracked(self, search: FaceSearch, face: Face, now: int) -> None:
        """Template matching moved the person to `face`. Others may have entered since the last detection."""
        self._unsurveyed = search, face, now

    def resembles(self, search: FaceSearch, face: Face) -> bool:
        """Whether enough of the person shows there, though the detector finds no face."""
        return similarity(self._last.descriptor, descriptor_of(search.frame, face)) >= RESEMBLES

    def is_crowded(self, face: Face, now: int) -> bool:
        return any(bystander.is_beside(face, now) for bystander in self._bystanders)

    def _could_be(self, new: _Sighting, own: _Sighting, missing: int, seen: list[_Sighting]) -> bool:
        if any(bystander.fit(new) > own.fit(new) for bystander in self._bystanders):
            return False
        # If this face could also be a bystander who has moved, its position is not evidence.
        contested = any(b.is_beside(new.face, new.at) and b.nearest(seen) is new for b in self._bystanders)
        needed = RESEMBLES if _is_near(new.face, own.face, missing) and not contested else RECOGNISED
        return max(similarity(known, new.descriptor) for known in (own.descriptor, *self._descriptors)) >= needed

    def _survey(self, now: int) -> None:
        """Find the bystanders in the last frame that showed the person. This runs only when a match is in doubt."""
        if self._unsurveyed and now - self._surveyed_at >= SURVEY_EVERY:
            search, own, at = self._unsurveyed
            self._unsurveyed, self._surveyed_at = None, now
            faces = [face for face in search.peers(own) if not same_face(face, own)]
            beside = [_Sighting(face, descriptor_of(search.frame, face), at) for face in faces]
            self._move_bystanders(beside, own)
            self._add_bystanders(beside)

    def _move_bystanders(self, others: Sequence[_Sighting], own: Face) -> None:
        for bystander in self._bystanders if others else ():
            new = bystander.nearest(others)
            if new.at >= bystander.at and same_face(bystander.face, new.face, within=0.75):
                bystander.face, bystander.at = new.face, new.at
                if distance(new.face, own) >= CROWDED:
                    bystander.descriptor = new.descriptor

    def _add_bystanders(self, beside: Sequence[_Sighting]) -> None:
        for new in beside:
            known = any(same_face(new.face, old.face) for old in self._bystanders)
            if not known and not new.face.confidence < MIN_NEW_FACE_CONFIDENCE:  # a supplied box may have no confidence
                self._bystanders.append(new)


def _is_near(face: Face, expected: Face, missing: int) -> bool:
    reach = min(0.75 + 0.1 * missing, 1.5)
    return missing <= BRIEF_FRAMES and distance(face, expected) < reach and size_ratio(face, expected) < 2
