"""A trained model with all that it needs to judge a video, whether it comes from a project or from a bundle."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from padflow.core import watchdog
from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of, seed_of
from padflow.core.records import ATTACK, BONA_FIDE, NO_FACE, File, Image
from padflow.features import Clip, Feature
from padflow.features.tracking import TrackedHead
from padflow.media.frames import Frame
from padflow.models.serving.decisions import Decision, Predict, Scheme, frames_seen_by


@runtime_checkable
class HeadFeature(Protocol):
    """A feature that can be computed for any tracked head, so that each person gets their own decisions."""

    @property
    def every(self) -> int:
        """The stride between pictures, counted in frames that have the head. The first such frame gives one."""

    def picture(self, frame: Frame, head: TrackedHead) -> Image: ...


@dataclass(frozen=True, kw_only=True)
class Scorer:
    feature: Feature
    scheme: Scheme
    predict: Predict
    threshold: float
    detector: str
    """an argument for `load_detector` that does not depend on the working folder"""
    seed: int
    """the project's seed"""
    max_seconds: float | None

    def verdict(self, score: float) -> str:
        if math.isnan(score):
            return NO_FACE
        return BONA_FIDE if score >= self.threshold else ATTACK

    def checked(self, window: Image) -> float:
        """Call `predict`, and raise if the score is invalid. A NaN would otherwise be reported as "no face"."""
        watchdog.kick()
        if not 0 <= (score := self.predict(window)) <= 1:
            raise PadflowError(f"The model gave the score {score}, which is no probability. Train it again.")
        return score

    def clip(self, file: File | None) -> Clip:
        """Build the same `Clip` as the features stage. The file is hashed only if the feature uses the seed."""
        if not file or self.feature.recipe(Clip(0)) == self.feature.recipe(Clip(1)):
            return Clip(seed_of(self.seed, ""))
        watchdog.pause()
        return Clip(seed_of(self.seed, digest_of(file)))


class ClipScorer:
    """Passes one clip's frames through the feature's extractor and the model, and reports each decision."""

    def __init__(self, scorer: Scorer, clip: Clip, decided: Callable[[Decision], None]) -> None:
        decider = self._decider = scorer.scheme.start(scorer.checked)
        self._decided = decided
        rows = 0

        def emit(row: Mapping[str, Any]) -> None:  # a method would make a cycle that keeps the frames alive
            nonlocal rows
            rows += 1
            if decision := decider.push(row["pixels"], frames_seen_by(row, rows)):
                decided(decision)

        self._extractor = scorer.feature.start(clip, emit)

    def add(self, frame: Frame) -> None:
        self._extractor.add(frame)

    def finish(self) -> None:
        self._extractor.finish()
        if decision := self._decider.finish():
            self._decided(decision)
