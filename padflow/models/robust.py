"""A detector that needs no real attack: linear heads on a frozen DINOv2, taught by many simulated stills."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.records import BITRATE, BONA_FIDE, RAW, USABLE
from padflow.core.versions import ALGORITHMS
from padflow.models import Model, Network
from padflow.models.linear_probe.backbone import Transformer
from padflow.models.linear_probe.parts import VIEW_PX, VIEWS
from padflow.models.serving.decisions import Sliding

if TYPE_CHECKING:
    import pandas as pd

    from padflow.models.learning.records import Fitted, Training
    from padflow.settings import Settings
    from padflow.store.split import Split

SECONDS_PER_PAIR = 0.25


class Robust(Model):
    feature = "views"
    scheme = Sliding(stride=1, votes=2)
    options = ("real", "simulated")
    backbone: Transformer
    seconds_per_video = 0.1

    def __init__(self, settings: Settings, option: str) -> None:
        shared = settings.training
        self.settings, self.option = shared.robust, option
        self.backbone = Transformer(
            self.settings.backbone, device=shared.device, allow_bfloat16=shared.precision == "auto"
        )
        self._pairs = 0 if option == "real" else self.settings.pairs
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
            "backbone": [self.backbone.identity, self.backbone.allow_bfloat16],
            "versions": [ALGORITHMS["simulator"], ALGORITHMS["staging"]],
        }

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
                    f'"{split.fold}") has none. Add some, or take it out of `models`.'
                )
            return rows[raw]
        rows = rows[rows["variant"] != BITRATE]
        return rows[(rows["variant"] != RAW) | (rows["label"] == BONA_FIDE)] if self.option == "simulated" else rows

    def fit(self, training: Training) -> Fitted:
        import torch

        from padflow.models.learning.checks import balanced_loss, check
        from padflow.models.learning.records import Fitted
        from padflow.models.linear_probe.head import fit_branches
        from padflow.models.linear_probe.still_pairs import simulated_stills
        from padflow.models.networks.weights import write_weights
        from padflow.variants.synthetic_stills import PairGenerator

        generator, pairs = (
            PairGenerator(self._variants.replay, self._variants.print),
            0 if training.labels_only else self._pairs,
        )
        stills = simulated_stills(training, pairs, generator, self.backbone, self._stills_recipe())
        weight, bias = fit_branches(training.train, stills, self.settings)
        write_weights(training.folder, {"weight": torch.tensor(weight).float(), "bias": torch.tensor(bias).float()})
        network = self.load(training.folder)
        train, dev = (np.array([network(video).mean() for video in part]) for part in (training.train, training.dev))
        loss = balanced_loss(train, training.train.labels)
        return Fitted(weight.size + bias.size, [check(1, loss, dev, training.dev.labels)])

    def load(self, folder: Path) -> Network:
        from padflow.models.linear_probe.network import Head
        from padflow.models.networks.weights import read_weights, serve

        return serve(Head(read_weights(folder)), "cpu")

    def export_onnx(self, folder: Path, path: Path) -> None:
        import torch

        from padflow.models.linear_probe.network import Head
        from padflow.models.networks.frozen import Chain
        from padflow.models.networks.weights import export, read_weights

        network = Chain(self.backbone.network(), Head(read_weights(folder)), single_axis=1)
        export(network, torch.zeros((2, 1, VIEW_PX, VIEWS * VIEW_PX, 3), dtype=torch.uint8), 0, path)


def create(settings: Settings, option: str) -> Robust:
    return Robust(settings, option)
