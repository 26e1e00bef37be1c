"""Models that are a torch network on sliding windows of pictures."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from padflow.models import Model, Network
from padflow.models.learning.augment import relight
from padflow.models.learning.cores import threads
from padflow.models.serving.decisions import Sliding

if TYPE_CHECKING:
    from torch import nn

    from padflow.models.learning.records import Fitted, Training
    from padflow.models.networks.loop import Batch
    from padflow.settings import Settings

# The fewest and most crops that a video adds to an epoch: neighbouring frames are redundant, and a still has only one.
CROPS_COUNTED = (50, 150)
CHECKS = 20
STEPS_BETWEEN_CHECKS = (10, 2000)
DEV_VIDEOS_PER_BATCH = 4


class CropNetwork(Model):
    """A subclass gives `build`, and `scheme` if a window is more than one picture."""

    scheme: Sliding = Sliding()
    seconds_per_video = 1.2

    def __init__(self, settings: Settings) -> None:
        self.shared = settings.training
        self.settings = settings.training.crop_networks

    @abstractmethod
    def build(self) -> nn.Module:
        """An untrained network from inputs to logits (batch, 2) or (batch, members, 2). Class 1 is bona fide."""

    def augment(self, window: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
        return relight(window, rng) if self.settings.augment else window

    def recipe(self) -> Mapping[str, Any]:
        return {**self.settings.recipe(), "max_steps": self.shared.max_steps, "precision": self.shared.precision}

    def fit(self, training: Training) -> Fitted:
        from padflow.models.networks.loop import TrainConfig, train_network

        train, dev, settings = training.train, training.dev, self.settings

        def draw(rng: np.random.Generator) -> Batch:
            videos = train.draw(rng, settings.batch_size)
            windows = [self.augment(train.random_window(video, self.scheme, rng), rng) for video in videos]
            return [self.prepare(np.stack(windows))], videos

        def dev_batches() -> Iterator[Batch]:
            for windows, videos in dev.spread_batches(self.scheme, DEV_VIDEOS_PER_BATCH):
                yield [self.prepare(windows)], videos

        inputs = settings.epochs * train.lengths.clip(*CROPS_COUNTED).sum()
        steps = min(math.ceil(inputs / settings.batch_size), self.shared.max_steps)
        config = TrainConfig(
            draw=draw,
            dev_batches=dev_batches,
            steps=steps,
            check_every=int(np.clip(math.ceil(steps / CHECKS), *STEPS_BETWEEN_CHECKS)),
            patience=settings.patience,
            learning_rate=settings.learning_rate,
            device=self.shared.device,
            threads=threads(),
            allow_bfloat16=self.shared.precision == "auto",
        )
        return train_network(self.build, config, training)

    def load(self, folder: Path) -> Network:
        from padflow.models.networks.weights import serve

        return serve(self.trained(folder), self.shared.device)

    def export_onnx(self, folder: Path, path: Path) -> None:
        import torch

        from padflow.models.networks.weights import export

        example = self.prepare(np.zeros((2, len(self.scheme.offsets), *self.picture_shape), np.uint8))
        export(self.trained(folder), torch.from_numpy(example), 0, path)

    def trained(self, folder: Path) -> nn.Module:
        """The network with the weights in `folder`, on the CPU."""
        from padflow.models.networks.weights import read_weights

        network = self.build()
        network.load_state_dict(read_weights(folder))
        return network
