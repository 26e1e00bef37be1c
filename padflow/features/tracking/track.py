"""Tracks one person: periodic detection, template matching in between, and a stabilised crop square."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from padflow.core.records import Box, Image
from padflow.features.tracking.appearance import Template
from padflow.features.tracking.geometry import CROP_PX, HEAD_SCALE, square
from padflow.features.tracking.identity import BRIEF_FRAMES, Identity
from padflow.features.tracking.light import LightMeter
from padflow.features.tracking.roll import roll_degrees
from padflow.features.tracking.search import WIDE, FaceSearch, search_effort
from padflow.media.faces import Face

BoxSource = Literal["detector", "tracked", "bridged", "supplied"]

DETECT_EVERY = 12
BRIDGE_FRAMES = 12
ESTABLISHED_FRAMES = 5
PLACE_SLACK, SIZE_SLACK = 0.025, 0.05
"""The square ignores a change of up to this share of its side, which is about the detector's jitter."""
LAG = 0.04
"""The share of its side by which a crop may trail the face before it is cut again."""


@dataclass(frozen=True, slots=True)
class TrackedHead:
    track: int
    main: bool
    square: Box
    """what `pixels` shows; it may reach outside the frame"""
    face: Face
    """with the confidence and eyes that the detector last gave"""
    roll_degrees: float
    box_source: BoxSource
    pixels: Image
    is_lit: bool

    @property
    def in_view(self) -> bool:
        return self.box_source != "bridged"


class Track:
    def __init__(self, number: int, search: FaceSearch, face: Face, supplied: Sequence[Face], *, main: bool) -> None:
        self.number, self._main = number, main
        self.missing = 0
        """frames since the face was last in view"""
        self._frames, self._frames_in_view = 0, 1
        self._identity, self._light = Identity(search, face), LightMeter()
        self._face, self._square = face, square(face.centre, HEAD_SCALE * face.size)
        self.head = self._sighted(search, face, "supplied" if supplied else "detector")
        """the head at the last detection, from which the template was cut"""

    @property
    def doubtful(self) -> bool:
        """Whether the face was seen too briefly to establish the track, and has been missing since."""
        return self._frames_in_view < ESTABLISHED_FRAMES <= self.missing

    def follow(self, search: FaceSearch, supplied: Sequence[Face]) -> TrackedHead | None:
        self._frames += 1
        if face := self._pick(search, supplied):
            head = self.head = self._sighted(search, face, "supplied")
        elif matched := self._matched(search):
            head = matched
            self._identity.tracked(search, head.face, self._frames)
        elif face := self._detected(search):
            head = self.head = self._sighted(search, face, "detector")
        else:
            self.missing += 1
            return self._bridged(search)
        self.missing = 0
        self._frames_in_view += head.face.eyes is not None  # a supplied box counts once the detector has agreed
        return head

    def _pick(self, search: FaceSearch, faces: Sequence[Face]) -> Face | None:
        return self._identity.pick(search, faces, self._face, self.missing, self._frames) if faces else None

    def _detected(self, search: FaceSearch) -> Face | None:
        effort = search_effort(self.missing)
        if (self.missing <= BRIEF_FRAMES or effort) and (face := self._pick(search, search.around(self._face))):
            return face
        if self.missing <= BRIDGE_FRAMES and (face := self._pick(search, search.around(self._face, WIDE))):
            return face
        if not self.missing:  # most misses last a frame or two, which does not justify a finer search
            effort = 1
        return self._pick(search, [seen for face in search.everywhere(effort) if (seen := search.confirmed(face))])

    def _sighted(self, search: FaceSearch, face: Face, source: BoxSource) -> TrackedHead:
        if face.eyes is None:  # a supplied box, between two checks
            face = _moved_to(self._face, face.box)
        self._face, self._sighted_at = face, self._frames
        side = _dragged(self._square.width, HEAD_SCALE * face.size, SIZE_SLACK * self._square.width)
        self._square = self._square_on(face, side)
        pixels = self._crop(search)
        self._template = Template(pixels)
        return self._head(self._square, face, roll_degrees(pixels), source, pixels)

    def _matched(self, search: FaceSearch) -> TrackedHead | None:
        """Follow the face by template matching in its crop, so that most frames need one crop and no detection."""
        due = self.missing or self._frames - self._sighted_at >= DETECT_EVERY
        if due or self._identity.is_crowded(self._face, self._frames):
            return None
        shown, pixels, anchor = self._square, self._crop(search), self.head
        if (shift := self._template.shift_in(pixels)) is None:
            return None
        x, y, side, _ = shown
        dx, dy = x - anchor.square.x + shift[0] * side / CROP_PX, y - anchor.square.y + shift[1] * side / CROP_PX
        self._face = anchor.face.mapped(1, dx, dy)
        self._square = self._square_on(self._face, side)
        if math.dist(self._square[:2], (x, y)) > LAG * side:
            shown, pixels = self._square, self._crop(search)
        return self._head(shown, self._face, anchor.roll_degrees, "tracked", pixels)

    def _bridged(self, search: FaceSearch) -> TrackedHead | None:
        if self.missing > BRIDGE_FRAMES or not self._identity.resembles(search, self._face):
            return None
        face = Face(self._face.box)
        return self._head(self._square, face, math.nan, "bridged", self._crop(search))

    def _head(self, shown: Box, face: Face, roll: float, source: BoxSource, pixels: Image) -> TrackedHead:
        return TrackedHead(self.number, self._main, shown, face, roll, source, pixels, self._light.is_lit(pixels))

    def _square_on(self, face: Face, side: float) -> Box:
        (x, y), (to_x, to_y) = Face(self._square).centre, face.centre
        return square((_dragged(x, to_x, PLACE_SLACK * side), _dragged(y, to_y, PLACE_SLACK * side)), side)

    def _crop(self, search: FaceSearch) -> Image:
        return search.frame.region(self._square, (CROP_PX, CROP_PX))


def _moved_to(face: Face, box: Box) -> Face:
    """The face in a new box, with its confidence, and its eyes carried along."""
    new = Face(box)
    scale = new.size / face.size
    dx, dy = (to - scale * at for to, at in zip(new.centre, face.centre, strict=True))
    return replace(face.mapped(scale, dx, dy), box=box)


def _dragged(value: float, target: float, slack: float) -> float:
    """`value`, moved no further than it takes to be within `slack` of `target`."""
    return min(max(value, target - slack), target + slack)
