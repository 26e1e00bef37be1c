"""The detector that comes with padflow. It needs no training, and brings its own threshold."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from padflow.core.errors import PadflowError
from padflow.models.vit.adapter import Adapter
from padflow.models.vit.backbone import Transformer
from padflow.models.vit.model import VitModel

if TYPE_CHECKING:
    from padflow.models.learning.records import Fitted, Training
    from padflow.settings import Settings
    from padflow.store.split import Split


class Pretrained(VitModel):
    needs_training = False
    seconds_per_video = 0.0

    def __init__(self, settings: Settings) -> None:
        own = settings.training.pretrained
        self.adapter = Adapter.at(own.weights)
        self.backbone = Transformer(own.backbone, owner="pretrained", offered=self.adapter)
        if not self.backbone.adapter:
            raise PadflowError(
                f'pretrained was trained on the backbone "{self.adapter.facts.backbone}", and "{own.backbone}" is '
                "another. Give that name, or a folder with its files, as --backbone or training.pretrained.backbone."
            )

    def own_threshold(self, split: Split) -> float:
        return self.adapter.facts.threshold

    def fit(self, training: Training) -> Fitted:
        raise PadflowError("pretrained is not trained in a project. Use robust, or `padflow pretrain`.")

    def head_folder(self, folder: Path) -> Path:
        return self.adapter.folder


def create(settings: Settings, option: str) -> Pretrained:
    return Pretrained(settings)
