"""One verdict on a whole file, from the decisions on everyone in it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple

from padflow.core.records import ATTACK, BONA_FIDE, NO_FACE, Source
from padflow.live.scorer import Scorer
from padflow.live.watcher import MAIN, TrackDecision, Watcher
from padflow.media.decode import Decoding
from padflow.media.faces import load_detector
from padflow.media.frames import Frame
from padflow.media.preview import upright
from padflow.models.serving.decisions import WholeVideo, video_score

ATTACK_SECONDS = 2.0
"""So long a run of attack decisions makes a person an attack, whatever their mean."""
SMALLEST_OTHER = 0.5
"""Other faces count from this share of the main person's size."""

LOW_SCORE, PART_OF_VIDEO, OTHER_FACE = "low_score", "part_of_video", "other_face"


class Scored(NamedTuple):
    score: float
    """the main person's mean; NaN if there is none"""
    verdict: str
    remark: str = ""
    """why there is no score, or what is wrong with a file that has one"""
    reason: str = ""
    """why the verdict is `attack`"""
    from_seconds: float = math.nan
    to_seconds: float = math.nan
    """the part of the video that the reason is about"""
    rotation: int = 0
    """degrees clockwise by which the file was turned, to make its face upright"""


class Span(NamedTuple):
    """The part of the video since a person's previous decision, with the score that it got."""

    score: float
    start: float
    end: float
    seconds_in_view: float


@dataclass
class _Timeline:
    spans: list[Span] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)
    start: float | None = None
    end: float = 0.0
    seconds_in_view: float = 0.0


class _Timelines:
    """Each person's decisions under one watcher. The main person is `MAIN`, whatever their track."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self.people: dict[int, _Timeline] = defaultdict(_Timeline)

    def add(self, frame: Frame, frame_seconds: float) -> None:
        decided = self._watcher.push_frame(frame)
        self._record(decision for decision in decided if decision.frame <= frame.index)  # on a clip that has just ended
        for track, box, _ in self._watcher.people:
            own = self.people[MAIN if track == self._watcher.main_track else track]
            own.start = frame.time_seconds if own.start is None else own.start
            own.end, own.seconds_in_view = frame.time_seconds + frame_seconds, own.seconds_in_view + frame_seconds
            own.sizes += [box.width] * (len(own.sizes) <= len(own.spans))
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
            own.spans.append(Span(decision.score, start, own.end, own.seconds_in_view))
            own.start, own.seconds_in_view = None, 0.0


def judge(scorer: Scorer, path: Path, *, whole: bool = True) -> Scored:
    """A video, a still or a folder of frames. Raises VideoError if nothing decodes.

    Without `whole`, it reads only as much as the evaluation did.
    """
    source = upright(Source(path, None if whole else scorer.max_seconds), load_detector(scorer.detector))
    return _judged(scorer, source)._replace(rotation=source.rotation or 0)


def _judged(scorer: Scorer, source: Source) -> Scored:
    people, damage = _watched(scorer, source)
    if not (main := people[MAIN]).spans:
        return Scored(math.nan, NO_FACE, damage)
    score = video_score([span.score for span in main.spans])
    for reason, spans in _evidence(scorer, source, people):
        if spans:
            return Scored(score, ATTACK, damage, reason, spans[0].start, spans[-1].end)
    return Scored(score, BONA_FIDE, damage)


def _watched(scorer: Scorer, source: Source, clip_seconds: float | None = None) -> tuple[dict[int, _Timeline], str]:
    """Everyone's decisions, and what is wrong with the file."""
    decoding, timelines = Decoding(source), _Timelines(Watcher(scorer, file=source.path, clip_seconds=clip_seconds))
    for frame in decoding:
        timelines.add(frame, 1 / decoding.fps)
    timelines.finish()
    return timelines.people, decoding.damage


def _evidence(scorer: Scorer, source: Source, people: dict[int, _Timeline]) -> Iterator[tuple[str, Sequence[Span]]]:
    """Each reason in turn, with the spans that show it, if any."""
    main = timed = people[MAIN]
    yield LOW_SCORE, _on_average(main.spans, scorer)
    if isinstance(scorer.scheme, WholeVideo) and not scorer.max_seconds and main.end > ATTACK_SECONDS:
        timed = _watched(scorer, source, ATTACK_SECONDS)[0][MAIN]  # its one decision cannot say when
    yield PART_OF_VIDEO, _for_long(timed.spans, scorer)
    for key, own in people.items():
        if key != MAIN and own.spans and median(own.sizes) >= SMALLEST_OTHER * median(main.sizes):
            yield OTHER_FACE, _on_average(own.spans, scorer) or _for_long(own.spans, scorer)


def _on_average(spans: Sequence[Span], scorer: Scorer) -> Sequence[Span]:
    return spans if scorer.verdict(video_score([span.score for span in spans])) == ATTACK else []


def _for_long(spans: Sequence[Span], scorer: Scorer) -> Sequence[Span]:
    """The first run of attack decisions that lasts `ATTACK_SECONDS`."""
    runs = (list(run) for verdict, run in groupby(spans, lambda span: scorer.verdict(span.score)) if verdict == ATTACK)
    return next((run for run in runs if round(sum(span.seconds_in_view for span in run), 3) >= ATTACK_SECONDS), [])
