"""One run of a project's model, with its threshold. `padflow.project.find_model` finds it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from padflow.core.records import Image
from padflow.core.templates import render_template
from padflow.live.bundle import Manifest
from padflow.live.servable import Servable
from padflow.models.serving.decisions import Sliding
from padflow.models.serving.evidence import learns_from_simulation, on_real_attacks, trained_elsewhere
from padflow.store.feature_files import FeatureFile


@dataclass(frozen=True)
class SplitCounts:
    """The subjects and usable videos of one split."""

    subjects: int
    bona_fide: int
    attack: int
    simulated: bool


@dataclass(frozen=True, kw_only=True)
class Trained(Servable):
    protocol: str
    fold: str
    seed: int
    own_threshold: bool
    """whether the model brought its threshold, so that dev did not set it"""
    parameters: int
    splits: Mapping[str, SplitCounts]
    metrics: Mapping[str, Mapping[str, float | None]]
    """of dev and of test, at the threshold"""
    sample_clips: bool
    example: FeatureFile
    """the feature file of a dev video"""

    @property
    def simulated(self) -> bool:
        return self.splits["train"].simulated or self.splits["dev"].simulated

    @property
    def caveat(self) -> str:
        if self.name in self.settings.external:
            return trained_elsewhere(self.name)
        simulated_only = learns_from_simulation(self.name, self.splits["train"].simulated)
        return on_real_attacks(self.name, self.settings) if simulated_only else ""

    def pictures(self, most: int) -> list[Image]:
        return [np.array(picture) for picture in islice(self.example.stream_images(), most)]

    def card(self, manifest: Manifest, *, coreml: bool) -> str:
        model, (picture,) = self.model(), self.pictures(1)
        sliding = model.scheme if isinstance(model.scheme, Sliding) else None
        inputs = model.prepare((sliding.window([picture], 0) if sliding else picture[None])[None])
        values = {
            "trained": self,
            "manifest": manifest,
            "sliding": sliding,
            "picture": picture.shape,
            "inputs": inputs,
            "coreml": coreml,
        }
        return render_template("padflow.live", "card.md.jinja", values)
