"""A video's summaries, through a frozen DenseNet-201 and a GRU.

A sequence is the segments of one video. The authors' script runs a whole class-sorted split as one sequence, which lets
a score draw on its neighbours' label.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from padflow.models import Model, Network
from padflow.models.learning.backbone import Backbone
from padflow.models.serving.decisions import WholeVideo

if TYPE_CHECKING:
    from torch import nn

    from padflow.models.learning.examples import Examples
    from padflow.models.learning.records import Fitted, Training
    from padflow.models.networks.loop import Batch
    from padflow.settings import Settings

CHECK_EVERY = 30
SMALLEST_EPOCH = 128
DEV_BATCH = 256


class SummaryGru(Model):
    options = ("first", "mean", "blend", "log", "segments")
    picture_shape = (224, 224, 3)
    scheme = WholeVideo()
    backbone: Backbone
    seconds_per_video = 0.05

    def __init__(self, settings: Settings, option: str) -> None:
        self.shared, self.settings = settings.training, settings.training.summary_gru
        self.feature = f"summary@{option}" if option else "summary"
        self.backbone = Backbone(self.settings.backbone, self.settings.augmented_views, self.shared.device)

    def recipe(self) -> Mapping[str, Any]:
        return {**self.settings.recipe(), "backbone": self.backbone.identity, "max_steps": self.shared.max_steps}

    def fit(self, training: Training) -> Fitted:
        import torch

        from padflow.models.networks.gru import Gru
        from padflow.models.networks.loop import TrainConfig, train_network

        train, dev, settings = training.train, training.dev, self.settings

        def build() -> nn.Module:
            mean, deviation = _scaling(train)
            network = Gru(len(mean), settings.hidden)
            network.mean[:], network.deviation[:] = torch.from_numpy(mean), torch.from_numpy(deviation)
            return network

        def draw(rng: np.random.Generator) -> Batch:
            videos = train.draw(rng, settings.batch_size)
            return _padded([train[video][:, rng.integers(settings.augmented_views + 1)] for video in videos]), videos

        def dev_batches() -> Iterator[Batch]:
            by_length = np.argsort(dev.lengths, kind="stable")  # so that one long video pads few others
            for videos in np.array_split(by_length, math.ceil(len(dev) / DEV_BATCH)):
                yield _padded([dev[video][:, 0] for video in videos]), videos

        steps_per_epoch = max(len(train), SMALLEST_EPOCH) / settings.batch_size
        config = TrainConfig(
            draw=draw,
            dev_batches=dev_batches,
            steps=min(math.ceil(settings.epochs * steps_per_epoch), self.shared.max_steps),
            check_every=CHECK_EVERY,
            patience=settings.patience * math.ceil(steps_per_epoch / CHECK_EVERY),
            learning_rate=settings.learning_rate,
            device=self.shared.device,
        )
        return train_network(build, config, training)

    def load(self, folder: Path) -> Network:
        from padflow.models.networks.weights import serve

        return serve(self.trained(folder), self.shared.device)

    def export_onnx(self, folder: Path, path: Path) -> None:
        import torch

        from padflow.models.networks.frozen import Chain
        from padflow.models.networks.weights import export

        network = Chain(self.backbone.network(), self.trained(folder))
        export(network, torch.zeros((1, 2, *self.picture_shape), dtype=torch.uint8), 1, path)

    def trained(self, folder: Path) -> nn.Module:
        from padflow.models.networks.gru import Gru
        from padflow.models.networks.weights import read_weights

        weights = read_weights(folder)
        network = Gru(len(weights["mean"]), self.settings.hidden)
        network.load_state_dict(weights)
        return network


def create(settings: Settings, option: str) -> SummaryGru:
    return SummaryGru(settings, option)


def _scaling(train: Examples) -> tuple[NDArray[Any], NDArray[Any]]:
    """The mean and deviation of each feature. The floor keeps one that is nearly constant in train from exploding."""
    mean = sum((video.mean(axis=(0, 1), dtype=np.float64) for video in train), np.zeros(1)) / len(train)
    variance = sum((np.square(video - mean).mean(axis=(0, 1)) for video in train), np.zeros(1)) / len(train)
    return mean, np.sqrt(variance + 0.1 * np.median(variance) + 0.001 * variance.mean() + 1e-12)


def _padded(sequences: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    lengths = np.array([len(sequence) for sequence in sequences])
    batch = np.zeros((len(sequences), lengths.max(), sequences[0].shape[1]), np.float32)
    for row, sequence in zip(batch, sequences, strict=True):
        row[: len(sequence)] = sequence
    return [batch, lengths]
