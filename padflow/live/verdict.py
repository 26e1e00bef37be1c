"""One verdict on a whole file, from the decisions on everyone in it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from statistics import median

from padflow.core.records import ATTACK, BONA_FIDE, NO_FACE, Box, File, Source
from padflow.features.tracking import SMALLEST_OTHER
from padflow.live.result import Scored, ScoredFace
from padflow.live.scorer import Scorer
from padflow.live.timelines import ScoredSpan, Timeline, Timelines
from padflow.live.watcher import MAIN, Watcher
from padflow.media.decode import Decoding
from padflow.media.faces import load_detector
from padflow.media.geometry import Orientation
from padflow.media.preview import upright
from padflow.models.serving.decisions import WholeVideo

ATTACK_SECONDS = 2.0
"""A run of attack decisions that lasts this long makes a person an attack, whatever their mean score."""

LOW_SCORE, PART_OF_VIDEO, OTHER_FACE = "low_score", "part_of_video", "other_face"


def judge(scorer: Scorer, file: File, *, whole: bool = True) -> Scored:
    """A video, a still or a folder of frames. Raises VideoError if nothing decodes.

    Without `whole`, it reads only as much as the evaluation did.
    """
    return Evidence(scorer, Source.of(file, None if whole else scorer.max_seconds)).result()


class Evidence:
    """Everyone's decisions in one file, from which the verdict at any threshold follows."""

    def __init__(self, scorer: Scorer, source: Source) -> None:
        self._scorer, self._decoding = scorer, upright(source, load_detector(scorer.detector))
        self._people = self._watched(self._decoding)

    def result(self) -> Scored:
        rotation, damage = self._decoding.source.rotation or 0, self._decoding.damage
        if MAIN not in self._people:
            return Scored(None, NO_FACE, rotation=rotation, remark=damage)
        faces = tuple(map(self._face, sorted(self._people)))
        scored = Scored(faces[0].score, BONA_FIDE, faces, rotation=rotation, remark=damage)
        for reason, spans in self._attacks(self._scorer):
            start, end = round(spans[0].start, 2), round(spans[-1].end, 2)
            return replace(scored, verdict=ATTACK, reason=reason, from_seconds=start, to_seconds=end)
        return scored

    def critical_threshold(self) -> float | None:
        """The highest threshold at which the file is bona fide. None if it has no face."""
        if MAIN not in self._people:
            return None
        timelines = [*self._people.values(), self._main_in_parts]
        scores = sorted({score for own in timelines for score in (own.score, *(span.score for span in own.spans))})
        # Raising the threshold never turns an attack into bona fide, so a binary search finds where the verdict turns.
        first_attack = bisect_left(scores, True, key=lambda at: any(self._attacks(replace(self._scorer, threshold=at))))
        return scores[first_attack - 1]

    def _watched(self, decoding: Decoding, clip_seconds: float | None = None) -> dict[int, Timeline]:
        """Run a watcher over the file, and return the timeline of each person who got a decision."""
        timelines = Timelines(Watcher(self._scorer, file=decoding.source.file, clip_seconds=clip_seconds))
        for frame in decoding:
            self._size = frame.width, frame.height
            timelines.add(frame, 1 / decoding.fps)
        timelines.finish()
        return {key: own for key, own in timelines.people.items() if own.spans}

    @cached_property
    def _main_in_parts(self) -> Timeline:
        """The main person's timeline. A summary model decides only once, so it judges the file again in short clips."""
        main = self._people[MAIN]
        if isinstance(self._scorer.scheme, WholeVideo) and not self._scorer.max_seconds and main.end > ATTACK_SECONDS:
            return self._watched(Decoding(self._decoding.source), ATTACK_SECONDS).get(MAIN, main)
        return main

    def _attacks(self, scorer: Scorer) -> Iterator[tuple[str, Sequence[ScoredSpan]]]:
        """Each reason for the verdict `attack`, with the spans that show it."""
        least_size = SMALLEST_OTHER * median(self._people[MAIN].sizes)
        for key, own in sorted(self._people.items()):
            if median(own.sizes) >= least_size and (found := self._attack_by(key, scorer)):
                yield found

    def _attack_by(self, key: int, scorer: Scorer) -> tuple[str, Sequence[ScoredSpan]] | None:
        own, is_main = self._people[key], key == MAIN
        if scorer.verdict(own.score) == ATTACK:
            return LOW_SCORE if is_main else OTHER_FACE, own.spans
        if run := _long_attack((self._main_in_parts if is_main else own).spans, scorer):
            return PART_OF_VIDEO if is_main else OTHER_FACE, run
        return None

    def _face(self, key: int) -> ScoredFace:
        own, turn = self._people[key], Orientation.clockwise(self._decoding.source.rotation or 0)
        box = turn.undo(_within(own.first_face, *self._size), *self._size)
        verdict = ATTACK if self._attack_by(key, self._scorer) else BONA_FIDE
        return ScoredFace(box, own.score, verdict, key == MAIN, round(own.first_seconds, 2))


def _long_attack(spans: Sequence[ScoredSpan], scorer: Scorer) -> Sequence[ScoredSpan]:
    """The first run of attack decisions that lasts `ATTACK_SECONDS`."""
    runs = (list(run) for verdict, run in groupby(spans, lambda span: scorer.verdict(span.score)) if verdict == ATTACK)
    return next((run for run in runs if round(sum(span.seconds_in_view for span in run), 3) >= ATTACK_SECONDS), [])


def _within(box: Box, width: int, height: int) -> Box:
    """In whole pixels and inside the picture, so that it can index an array."""
    left, top = max(0, round(box.x)), max(0, round(box.y))
    return Box(left, top, min(width, round(box.x + box.width)) - left, min(height, round(box.y + box.height)) - top)
