"""Tracks heads through frames, for both the store and live video. It is causal: no later frame is used."""

from collections.abc import Sequence
from itertools import count

from padflow.core.records import Box
from padflow.features.tracking.geometry import CROP_PX, HEAD_SCALE, same_face
from padflow.features.tracking.search import FaceSearch, search_effort
from padflow.features.tracking.supplied import BoxValidator
from padflow.features.tracking.track import Track, TrackedHead
from padflow.media.faces import Face, FaceDetector
from padflow.media.frames import Frame

__all__ = ["CROP_PX", "HEAD_SCALE", "TrackedHead", "Tracker"]

EAGER_FRAMES = 15
"""While there is no main person, this many frames are all searched. After that, only some are."""
NEWCOMERS_EVERY = 15
EFFORT_WHEN_MISSED = {3: 2, 13: 3}
"""The search effort after the main person has been missing for so many frames: a screen may have replaced them."""
CLOSE_UP = 0.1
"""The finest search level is skipped when the main face is at least this share of the frame's longer side."""
SMALLEST_OTHER = 0.5
"""Another face affects the verdict if it is at least this share of the main person's size."""
FORGET_AFTER = 60
"""A track ends after this many frames without its face. An established main track never ends."""


class Tracker:
    """Follows the main person, who is the largest face in the first frame with any, and optionally everyone else.

    Each track depends only on the frames and its own past, so `everyone` does not change the main person's heads.
    Time is counted in calls to `update`. A `still` has no later frames over which the cost of a fine search could be
    spread, so it is searched only as finely as `SMALLEST_OTHER` needs.
    """

    def __init__(self, detector: FaceDetector, *, everyone: bool = False, still: bool = False) -> None:
        self._detector, self._everyone, self._still = detector, everyone, still
        self._validator = BoxValidator()
        self._numbers = count()
        self._main: Track | None = None
        self._others: list[Track] = []
        self._frames = 0
        self._frames_without_main = 0

    @property
    def tracks(self) -> list[int]:
        """The numbers of the tracks that have not ended, in view or not. No number is used twice."""
        return [track.number for track in (self._main, *self._others) if track]

    def update(self, frame: Frame, boxes: Sequence[Box] = ()) -> list[TrackedHead]:
        """The heads in the next frame, the main person's first. `boxes` are face boxes that the caller already has.

        A track looks back at the frame in which it was last seen, so do not reuse a frame's pixels for another.
        """
        search = FaceSearch(frame, self._detector)
        supplied = self._validator.passed(search, boxes)
        heads = [head] if (head := self._follow_main(search, supplied)) else []
        if self._everyone:
            self._follow_others(search, supplied, heads)
        self._frames += 1
        return [head for head in heads if head.is_lit]

    def _follow_main(self, search: FaceSearch, supplied: list[Face]) -> TrackedHead | None:
        if self._main and not self._main.doubtful:
            return self._main.follow(search, supplied)
        # A face that was seen only briefly may be a false detection, and must not block a real one.
        self._main = None
        waited = self._frames_without_main
        faces = supplied or search.largest(max(search_effort(waited), waited < EAGER_FRAMES))
        self._frames_without_main = 0 if faces else self._frames_without_main + 1
        if not faces:
            return None
        self._main = Track(next(self._numbers), search, max(faces, key=lambda face: face.size), supplied, main=True)
        return self._main.head

    def _follow_others(self, search: FaceSearch, supplied: list[Face], heads: list[TrackedHead]) -> None:
        kept = []
        for track in self._others:
            head = track.follow(search, supplied)
            twice = head and head.in_view and any(h.in_view and same_face(h.face, head.face, 0.25) for h in heads)
            if not twice and not track.doubtful and track.missing < FORGET_AFTER:  # of duplicate tracks, keep the older
                kept.append(track)
                heads += [head] if head else []
        self._others = kept
        main_px = heads[0].face.size if heads and heads[0].main else 0
        for face in sorted(supplied or self._newcomers(search, main_px), key=lambda face: -face.size):
            if any(same_face(head.face, face) for head in heads):
                continue
            if confirmed := face if supplied else search.confirmed(face):
                self._others.append(Track(next(self._numbers), search, confirmed, supplied, main=False))
                heads.append(self._others[-1].head)

    def _newcomers(self, search: FaceSearch, main_px: float) -> list[Face]:
        """The faces of this frame's search, if one is due. `main_px` is 0 while the main person is not in view."""
        if self._still and main_px:
            return search.down_to(SMALLEST_OTHER * main_px)
        effort = search_effort(self._frames, NEWCOMERS_EVERY)
        if main_px >= CLOSE_UP * max(search.frame.width, search.frame.height):
            effort = min(effort, 2)
        return search.everywhere(max(effort, EFFORT_WHEN_MISSED.get(self._main.missing if self._main else 0, 0)))
