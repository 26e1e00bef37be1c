"""`pretrained`, with its head fitted to a project's own people, cameras and attacks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.records import BITRATE, BONA_FIDE, RAW, USABLE
from padflow.core.versions import ALGORITHMS
from padflow.models.vit.adapter import Adapter
from padflow.models.vit.backbone import Transformer
from padflow.models.vit.model import VitModel

if TYPE_CHECKING:
    import pandas as pd

    from padflow.models.learning.records import Fitted, Training
    from padflow.settings import Settings
    from padflow.store.split import Split

SECONDS_PER_PAIR = 0.25


class Robust(VitModel):
    options = ("real", "simulated")
    seconds_per_video = 0.1

    def __init__(self, settings: Settings, option: str) -> None:
        shared = settings.training
        self.settings, self.option = shared.robust, option
        self.backbone = Transformer(
            self.settings.backbone,
            owner="robust",
            offered=None if option == "real" else Adapter.at(shared.pretrained.weights),  # it learned from simulations
        )
        self._pairs = 0 if option == "real" else self.settings.pairs
        self.makes_own_attacks = self._pairs > 0
        self.seconds_per_run = SECONDS_PER_PAIR * self._pairs
        self._variants = settings.variants

    def recipe(self) -> Mapping[str, Any]:
        return {
            **self.settings.recipe(),
            "backbone": self.backbone.identity,
            "stills": self._pairs and self._stills_recipe(),
        }

    def _stills_recipe(self) -> Mapping[str, Any]:
        media = (self._variants.replay, self._variants.print)
        return {
            "media": [medium.model_dump(mode="json", exclude={"per_video"}) for medium in media],
            "worn": self._variants.mask.worn_share,
            "backbone": self.backbone.identity,
            "versions": [ALGORITHMS["simulator"], ALGORITHMS["staging"]],
        }

    def own_threshold(self, split: Split) -> float | None:
        """Simulated dev attacks are too easy, and would set a threshold that lets real attacks through."""
        adapter = self.backbone.adapter
        return adapter.facts.threshold if adapter and split.is_simulated("dev") else None

    def learns_from(self, split: Split, name: str) -> pd.DataFrame:
        rows = split.counted(name) if name == "dev" else self._of_train(split)
        usable = rows["status"].isin(USABLE)
        kinds = [rows["label"], rows["variant"] == RAW]
        return rows[~usable | (rows["digest"].where(usable).groupby(kinds).rank() <= self.settings.max_videos)]

    def _of_train(self, split: Split) -> pd.DataFrame:
        rows = split.rows("train")
        raw = rows["variant"] == RAW
        if self.option == "real":
            if split.is_simulated("train"):
                raise PadflowError(
                    f'robust@real learns from real attacks, and the train split of protocol "{split.protocol}" (fold '
                    f'"{split.fold}") has too few. Add some, or take it out of `models`.'
                )
            return rows[raw]
        unwanted = raw & (rows["label"] != BONA_FIDE) & (self.option == "simulated" or split.is_simulated("train"))
        return rows[(rows["variant"] != BITRATE) & ~unwanted]

    def fit(self, training: Training) -> Fitted:
        from padflow.models.learning.checks import balanced_loss, check
        from padflow.models.learning.records import Fitted
        from padflow.models.networks.weights import snapshot, write_weights
        from padflow.models.vit.head import fit_head
        from padflow.models.vit.network import Head
        from padflow.models.vit.still_pairs import simulated_stills
        from padflow.variants.synthetic_stills import PairGenerator

        pairs, adapter = (0, None) if training.labels_only else (self._pairs, self.backbone.adapter)
        stills = simulated_stills(training, pairs, PairGenerator(self._variants), self.backbone, self._stills_recipe())
        start = Head.read(adapter.folder) if adapter else Head.untrained(training.train[0].shape[-1])
        simulated_only = not training.train.has_real_attacks
        penalty = self.settings.simulated_penalty if adapter and simulated_only else self.settings.penalty
        weights = snapshot(fit_head(start, training.train, stills, penalty).state_dict())
        write_weights(training.folder, weights)
        network = self.load(training.folder)
        train, dev = (np.array([network(video).mean() for video in part]) for part in (training.train, training.dev))
        loss = balanced_loss(train, training.train.labels)
        return Fitted(sum(part.numel() for part in weights.values()), [check(1, loss, dev, training.dev.labels)])


def create(settings: Settings, option: str) -> Robust:
    return Robust(settings, option)
