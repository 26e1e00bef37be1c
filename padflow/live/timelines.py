"""When each person was in view in a file, and the decisions on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from padflow.core.records import Box
from padflow.live.watcher import MAIN, TrackDecision, Watcher
from padflow.media.frames import Frame
from padflow.models.serving.decisions import video_score


class ScoredSpan(NamedTuple):
    """The part of the video since a person's previous decision, with the score that it got."""

    score: float
    start: float
    end: float
    seconds_in_view: float


@dataclass
class Timeline:
    first_face: Box
    first_seconds: float
    """where and when the person was first seen"""
    spans: list[ScoredSpan] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)
    """the face's size, sampled once per span"""
    start: float | None = None
    end: float = 0.0
    seconds_in_view: float = 0.0
    """these three describe the span that has no decision yet"""

    @property
    def score(self) -> float:
        return video_score([span.score for span in self.spans])


class Timelines:
    """Each person's decisions under one watcher. The main person is `MAIN`, whatever their track."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self.people: dict[int, Timeline] = {}

    def add(self, frame: Frame, frame_seconds: float) -> None:
        decided = self._watcher.push_frame(frame)
        self._record(decision for decision in decided if decision.frame <= frame.index)  # on a clip that has just ended
        for track, face in self._watcher.faces.items():
            if (key := MAIN if track == self._watcher.main_track else track) not in self.people:
                self.people[key] = Timeline(face, frame.time_seconds)
            own = self.people[key]
            own.start = frame.time_seconds if own.start is None else own.start
            own.end, own.seconds_in_view = frame.time_seconds + frame_seconds, own.seconds_in_view + frame_seconds
            if len(own.sizes) <= len(own.spans):
                own.sizes.append(max(face.width, face.height))
        self._record(decision for decision in decided if decision.frame > frame.index)

    def finish(self) -> None:
        self._record(self._watcher.finish())
        for own in (own for own in self.people.values() if own.spans):  # the last decision stands to the end
            last = own.spans[-1]
            own.spans[-1] = last._replace(end=own.end, seconds_in_view=last.seconds_in_view + own.seconds_in_view)

    def _record(self, decided: Iterable[TrackDecision]) -> None:
        for decision in decided:
            own = self.people[MAIN if decision.main else decision.track]
            start = own.end if own.start is None else own.start
            own.spans.append(ScoredSpan(decision.score, start, own.end, own.seconds_in_view))
            own.start, own.seconds_in_view = None, 0.0
