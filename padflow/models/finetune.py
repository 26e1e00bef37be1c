"""Any timm backbone, trained end to end on aligned faces."""

from __future__ import annotations

import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS
from padflow.features.faces import face_box
from padflow.models import Model, Network
from padflow.models.learning.augment import crop_flip_and_jitter
from padflow.models.learning.backbone import CONFIG, Backbone
from padflow.models.learning.checks import DEV_WINDOWS_PER_VIDEO
from padflow.models.learning.cores import threads
from padflow.models.serving.decisions import Sliding

if TYPE_CHECKING:
    from torch import nn

    from padflow.models.learning.records import Fitted, Training
    from padflow.models.networks.loop import Batch
    from padflow.settings import Settings

MOST_FACES_COUNTED = 10
"""the most faces that one video adds to the length of an epoch"""
FEWEST_STEPS = 30
MOST_STEPS_BETWEEN_CHECKS = 2000
WARMUP_SHARE = 0.1


class Finetune(Model):
    feature = "faces"
    scheme: Sliding = Sliding(stride=1, votes=3)
    seconds_per_video = 5.0

    def __init__(self, settings: Settings) -> None:
        self.shared, self.settings = settings.training, settings.training.finetune
        self._faces, self._variants = settings.features.faces, settings.variants
        self._start = Backbone(self.settings.backbone, owner="finetune")
        self.picture_shape = (self._faces.size, self._faces.size, 3)

    def backbones(self) -> Sequence[Backbone]:
        return [self._start]

    def recipe(self) -> Mapping[str, Any]:
        media = [self._variants.replay, self._variants.print, self._variants.mask] if self.settings.simulate else []
        return {
            **self.settings.recipe(),
            **self.shared.model_dump(include={"max_steps", "precision"}),
            "backbone": self._start.identity,
            "simulator": media and [ALGORITHMS["simulator"], *(m.model_dump(exclude={"per_video"}) for m in media)],
        }

    def pooling(self) -> str:
        return (
            f"the mean of its decisions. It scores one frame in {self._faces.every}, and a decision is the mean of the "
            f"last {self.scheme.votes} scores"
        )

    def fit(self, training: Training) -> Fitted:
        from padflow.models.networks.classifier import Classifier
        from padflow.models.networks.loop import TrainConfig, train_network

        settings = self.settings
        per_epoch = training.train.lengths.clip(max=MOST_FACES_COUNTED).sum() / settings.batch_size
        steps = min(max(math.ceil(settings.epochs * per_epoch), FEWEST_STEPS), self.shared.max_steps)
        shutil.copyfile(self._start.folder() / CONFIG, training.folder / CONFIG)  # so that scoring needs no download
        with ThreadPoolExecutor(threads()) as pool:
            config = TrainConfig(
                draw=partial(self._draw, training, pool),
                dev_batches=partial(self._dev_batches, training),
                steps=steps,
                check_every=min(math.ceil(steps / settings.epochs), MOST_STEPS_BETWEEN_CHECKS),
                patience=settings.patience,
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay,
                schedule=lambda step: warmup_and_cosine((step + 0.5) / steps),
                device=self.shared.device,
                threads=threads(),
                allow_bfloat16=self.shared.precision == "auto",
            )
            build = partial(Classifier, self._start.folder(), self._faces.size, pretrained=True)
            return train_network(build, config, training)

    def load(self, folder: Path) -> Network:
        from padflow.models.networks.weights import serve

        return serve(self._trained(folder), self.shared.device)

    def export_onnx(self, folder: Path, path: Path) -> None:
        import torch

        from padflow.models.networks.weights import export

        export(self._trained(folder), torch.zeros((2, 1, *self.picture_shape), dtype=torch.uint8), 0, path)

    def _trained(self, folder: Path) -> nn.Module:
        from padflow.models.networks.classifier import Classifier
        from padflow.models.networks.weights import read_weights

        network = Classifier(folder, self._faces.size, pretrained=False)
        network.load_state_dict(read_weights(folder))
        return network

    def _draw(self, training: Training, pool: ThreadPoolExecutor, rng: np.random.Generator) -> Batch:
        """Each picture has a generator of its own, so the threads' timing changes nothing."""
        videos = training.train.draw_by_dataset(rng, self.settings.batch_size)
        pictures = pool.map(partial(self._picture, training), videos.tolist(), rng.spawn(len(videos)))
        return [np.stack(list(pictures))[:, None]], videos

    def _picture(self, training: Training, video: int, rng: np.random.Generator) -> Image:
        """A picture of this video's class: one of its own, or a simulated attack or a sham in its place."""
        train = training.train
        if not training.labels_only and rng.random() < self.settings.simulate:
            from padflow.variants.augmentation import simulated

            live = video if train.labels[video] else train.draw_like(video, 1, rng)
            source, face = train.random_window(live, self.scheme, rng)[0], face_box(self._faces)
            picture = simulated(source, face, self._variants, rng, sham=bool(train.labels[video]))
        else:
            picture = train[video][rng.integers(train.lengths[video])]
        return crop_flip_and_jitter(picture, rng) if self.settings.augment else picture

    def _dev_batches(self, training: Training) -> Iterator[Batch]:
        dev = training.dev
        at_once = max(1, self.settings.batch_size // min(DEV_WINDOWS_PER_VIDEO, dev.lengths.max()))
        return (([windows], videos) for windows, videos in dev.spread_batches(self.scheme, at_once))


def warmup_and_cosine(done: float) -> float:
    """The share of the learning rate, once this share of the steps is done."""
    return min(done / WARMUP_SHARE, (1 + math.cos(math.pi * max(0, done - WARMUP_SHARE) / (1 - WARMUP_SHARE))) / 2)


def create(settings: Settings, option: str) -> Finetune:
    return Finetune(settings)
