"""Frames in, decisions out: for `padflow watch` and for host applications."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from os import PathLike
from pathlib import Path

import numpy as np

from padflow.core.records import ATTACK, BONA_FIDE, Box, Image
from padflow.features.tracking import FORGET_AFTER, HEAD_SCALE, TrackedHead, Tracker
from padflow.features.tracking.geometry import square
from padflow.live.loading import open_model
from padflow.live.scorer import ClipScorer, HeadFeature, Scorer
from padflow.media.faces import Face, load_detector
from padflow.media.frames import Frame
from padflow.media.kinds import STILL, kind_of
from padflow.media.still_files import FPS
from padflow.media.timeline import time_limit
from padflow.models.serving import decisions
from padflow.models.serving.decisions import Decider, WholeVideo

CLEAR_AFTER = 3
"""An alarm ends after this many bona fide decisions in a row. A single attack decision starts one."""
LIVE_CLIP_SECONDS = 5.0
MAIN = -1


@dataclass(frozen=True, slots=True)
class TrackDecision:
    frame: int
    """frames seen so far"""
    track: int
    score: float
    verdict: str
    """the verdict for this score alone"""
    state: str
    """the track's verdict after debouncing"""
    alert: bool
    """whether `state` has just turned to attack"""
    main: bool
    """whether this is the person whom `padflow score` would judge"""
    box: Box
    """the head's square when it was last seen"""


@dataclass
class _Person:
    track: int
    main: bool
    head: TrackedHead
    """when last seen"""
    decider: Decider
    frames: int = 0
    """how many frames had the head"""
    absent: int = 0
    bona_fide_streak: int = CLEAR_AFTER
    """bona fide decisions since the last attack"""
    last: TrackDecision | None = None


@dataclass
class _Segment:
    """A part of the video that is scored as a separate clip, for features that use whole frames."""

    clip_scorer: ClipScorer
    first: Frame
    decided: list[decisions.Decision]
    has_face: bool = False


class Watcher:
    """Follows everyone in a video, and judges each on the model's schedule. Push to it from one thread at a time.

    `model` is "pretrained" or a bundle's folder. Give `file` when the frames are all those of one file: the main
    person's decisions then match the evaluation's exactly. `clip_seconds` is how much video a summary model uses for
    each decision.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Scorer,
        *,
        file: str | PathLike[str] | bytes | None = None,
        clip_seconds: float | None = None,
        detector: str | None = None,
    ) -> None:
        if not isinstance(model, Scorer):
            model = open_model(model, detector=detector)
        self._scorer, self._file = model, (file if isinstance(file, bytes) else Path(file)) if file else None
        whole = isinstance(model.scheme, WholeVideo)
        self._head_feature = model.feature if isinstance(model.feature, HeadFeature) and not whole else None
        clip_seconds = clip_seconds or model.max_seconds or (None if file else LIVE_CLIP_SECONDS)
        self._clip_limit = time_limit(clip_seconds if whole else None)
        self._numbers = count()
        self._frames = 0
        self._size: tuple[int, int] | None = None
        self._begin()

    @property
    def threshold(self) -> float:
        return self._scorer.threshold

    @property
    def people(self) -> list[tuple[int, Box, TrackDecision | None]]:
        """The track, the head's square and the latest decision of everyone in the last frame."""
        return [(one.track, one.head.square, one.last) for one in self._people.values() if not one.absent]

    @property
    def faces(self) -> dict[int, Box]:
        """The tight face box of everyone in the last frame, by track."""
        return {person.track: person.head.face.box for person in self._people.values() if not person.absent}

    @property
    def main_track(self) -> int | None:
        """The track of the person whom `padflow score` judges first."""
        return self._people[MAIN].track if MAIN in self._people else None

    def push(
        self,
        rgb: Image,
        heads: Iterable[Sequence[float]] | None = None,
        *,
        faces: Iterable[Sequence[float]] | None = None,
        time_seconds: float | None = None,
    ) -> list[TrackDecision]:
        """The decisions that are due with this frame, usually none. The frame is copied, so its buffer may be reused.

        `rgb` is upright uint8 (height, width, 3). Boxes are (x, y, width, height) in its pixels: `heads` take in the
        hair and some background, and `faces` are tight. Without `time_seconds`, frames count as 25 a second.
        """
        boxes = [_box(box) for box in (() if faces is None else faces)]
        for head in (Face(_box(box)) for box in (() if heads is None else heads)):
            boxes.append(square(head.centre, head.size / HEAD_SCALE))
        seconds = self._frames / FPS if time_seconds is None else time_seconds
        return self.push_frame(Frame.from_rgb(np.array(rgb, order="C"), self._frames, seconds), boxes)

    def push_frame(self, frame: Frame, faces: Sequence[Box] = ()) -> list[TrackDecision]:
        """`push` for a decoder's frame, whose `index` also counts the frames that were dropped."""
        made = self.finish() if self._size not in (None, (frame.width, frame.height)) else []
        self._frames, self._size = frame.index + 1, (frame.width, frame.height)
        heads = {MAIN if head.main else head.track: head for head in self._tracker.update(frame, faces)}
        self._update_people(heads)
        if self._head_feature is None:
            return made + self._read_whole(frame, MAIN in heads)
        for key, head in heads.items():
            person = self._people[key]
            if person.frames % self._head_feature.every == 0:
                made += self._record(person, person.decider.push(self._head_feature.picture(frame, head), self._frames))
            person.frames += 1
        return made

    def finish(self) -> list[TrackDecision]:
        """End the video, and decide on those who were seen too briefly for the schedule. Later frames start afresh."""
        made = self._end_segment()
        for person in self._people.values():
            made += self._record(person, person.decider.finish())
        self._begin()
        return sorted(made, key=lambda decision: decision.frame)

    def _begin(self) -> None:
        everyone, still = self._head_feature is not None, self._file is not None and kind_of(self._file) == STILL
        self._tracker = Tracker(load_detector(self._scorer.detector), everyone=everyone, still=still)
        # The main person keeps one key even when their track changes, because the stored crops also continue.
        self._people: dict[int, _Person] = {}
        self._segment: _Segment | None = None
        self._size = None

    def _update_people(self, heads: dict[int, TrackedHead]) -> None:
        alive = {MAIN, *self._tracker.tracks}
        self._people = {key: person for key, person in self._people.items() if key in alive}
        for person in self._people.values():
            person.absent += 1
        for key, head in heads.items():
            known = self._people.get(key)
            # In live video, start afresh after a long absence, since someone else may have come back.
            if known is None or (known.absent > FORGET_AFTER and not self._file):
                decider = self._scorer.scheme.start(self._scorer.checked)
                known = self._people[key] = _Person(next(self._numbers), head.main, head, decider)
            known.head, known.absent = head, 0

    def _read_whole(self, frame: Frame, has_face: bool) -> list[TrackDecision]:
        made = []
        if self._segment and frame.time_seconds - self._segment.first.time_seconds >= self._clip_limit:
            made = self._end_segment()
            if not has_face:  # otherwise a main person who has left would block everyone else
                self._begin()
        if self._segment is None:
            decided: list[decisions.Decision] = []
            clip = self._scorer.clip(self._file if frame.index == 0 else None)
            self._segment = _Segment(ClipScorer(self._scorer, clip, decided.append), frame, decided)
        segment, first = self._segment, self._segment.first
        segment.has_face |= has_face
        seconds = frame.time_seconds - first.time_seconds
        segment.clip_scorer.add(Frame(frame.planes, frame.layout, frame.index - first.index, seconds))
        return made + self._drained(segment)

    def _end_segment(self) -> list[TrackDecision]:
        segment, self._segment = self._segment, None
        if segment is None or not segment.has_face:
            return []
        segment.clip_scorer.finish()
        return self._drained(segment)

    def _drained(self, segment: _Segment) -> list[TrackDecision]:
        made, person = [], self._people.get(MAIN)
        # A whole-frame feature also produces decisions when nobody is there. Those are dropped.
        if person and segment.has_face and (self._segment is None or person.absent <= FORGET_AFTER):
            for seen, score in segment.decided:
                made += self._record(person, decisions.Decision(segment.first.index + seen, score))
        segment.decided.clear()
        return made

    def _record(self, person: _Person, decision: decisions.Decision | None) -> list[TrackDecision]:
        if decision is None:
            return []
        verdict = self._scorer.verdict(decision.score)
        alert = verdict == ATTACK and person.bona_fide_streak >= CLEAR_AFTER
        person.bona_fide_streak = 0 if verdict == ATTACK else person.bona_fide_streak + 1
        state = BONA_FIDE if person.bona_fide_streak >= CLEAR_AFTER else ATTACK
        frame, score = decision
        person.last = TrackDecision(frame, person.track, score, verdict, state, alert, person.main, person.head.square)
        return [person.last]


def _box(values: Sequence[float]) -> Box:
    if np.shape(values) != (4,):
        raise ValueError(f"boxes are a list of (x, y, width, height); got {values!r} as one of them")
    return Box(*map(float, values))
