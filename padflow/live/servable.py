"""A model with its weights and its threshold, which can be scored with and exported."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from padflow.core.records import Image
from padflow.features import load_feature
from padflow.live.scorer import Scorer
from padflow.media.faces import anchor_detector
from padflow.models import Model, load_model
from padflow.settings import Settings

if TYPE_CHECKING:
    from padflow.live.bundle import Manifest


@dataclass(frozen=True, kw_only=True)
class Servable(ABC):
    """Plain data, so that it can go to a worker process."""

    root: Path | None
    settings: Settings
    name: str
    folder: Path
    threshold: float

    @property
    @abstractmethod
    def simulated(self) -> bool:
        """Whether it learned from simulated attacks, or its threshold was set on them."""

    @property
    @abstractmethod
    def caveat(self) -> str:
        """How the model does on real attacks, if it was trained on none. Otherwise empty."""

    @abstractmethod
    def pictures(self, most: int) -> list[Image]:
        """Some inputs, on which an export is compared with the original."""

    @abstractmethod
    def card(self, manifest: Manifest, *, coreml: bool) -> str: ...

    @property
    def detector(self) -> str:
        return anchor_detector(self.settings.features.detector, self.root)

    def model(self) -> Model:
        """Load it on the CPU: one window at a time gains nothing from a GPU, and each worker would take GPU memory."""
        training = self.settings.training.model_copy(update={"device": "cpu"})
        return load_model(self.name, self.settings.model_copy(update={"training": training}), self.root)

    def build(self) -> None:  # noqa: B027  Most have nothing to build.
        """Build the model's cached files once, so that each worker does not build them for itself."""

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
