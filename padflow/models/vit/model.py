"""How both models read a video, and how they are served."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from padflow.features.views import VIEW_PX
from padflow.models import Model, Network
from padflow.models.serving.decisions import Sliding
from padflow.models.vit import cues
from padflow.models.vit.backbone import Transformer

if TYPE_CHECKING:
    from padflow.models.vit.network import Head


class VitModel(Model):
    feature = "views"
    scheme = Sliding(stride=1, votes=2)
    backbone: Transformer

    def pooling(self) -> str:
        return "the mean of its decisions. It scores every 30th frame, and a decision is the mean of the last 2 scores"

    def head(self, folder: Path) -> Head:
        from padflow.models.vit.network import Head

        return Head.read(folder)

    def load(self, folder: Path) -> Network:
        from padflow.models.networks.weights import serve

        return serve(self.head(folder), "cpu")

    def export_onnx(self, folder: Path, path: Path) -> None:
        import torch

        from padflow.models.networks.frozen import Chain
        from padflow.models.networks.weights import export

        network = Chain(self.backbone.network(), self.head(folder), single_axis=1)
        export(network, torch.zeros((2, 1, VIEW_PX, cues.VIEWS * VIEW_PX, 3), dtype=torch.uint8), 0, path)
