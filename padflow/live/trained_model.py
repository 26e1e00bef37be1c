"""One run of a project's model, with its dev threshold. `padflow.project.find_model` finds it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from padflow.features import load_feature
from padflow.live.scorer import Scorer
from padflow.media.faces import anchor_detector
from padflow.models import Model, load_model
from padflow.settings import Settings


@dataclass(frozen=True)
class SplitCounts:
    """Of the rows that count in one split."""

    subjects: int
    bona_fide: int
    attack: int
    simulated: bool


@dataclass(frozen=True, kw_only=True)
class Trained:
    """Plain data, so that it can go to a worker process."""

    root: Path
    settings: Settings
    name: str
    protocol: str
    fold: str
    seed: int
    folder: Path
    threshold: float
    parameters: int
    splits: Mapping[str, SplitCounts]
    metrics: Mapping[str, Mapping[str, float | None]]
    """of dev and of test, at the threshold"""
    sample_clips: bool
    example: Path
    """the feature file of a dev video"""

    @property
    def simulated(self) -> bool:
        return self.splits["train"].simulated or self.splits["dev"].simulated

    @property
    def detector(self) -> str:
        return anchor_detector(self.settings.features.detector, self.root)

    def model(self) -> Model:
        """On the CPU: a window at a time gains nothing from a GPU, and each worker would take its memory."""
        training = self.settings.training.model_copy(update={"device": "cpu"})
        return load_model(self.name, self.settings.model_copy(update={"training": training}), self.root)

    def scorer(self) -> Scorer:
        model = self.model()
        return Scorer(
            feature=load_feature(model.feature, self.settings, self.root),
            scheme=model.scheme,
            predict=model.predictor(model.load_whole(self.folder)),
            threshold=self.threshold,
            detector=self.detector,
            seed=self.settings.seed,
            max_seconds=self.settings.ingest.max_seconds,
        )
