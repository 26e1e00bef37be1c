"""How both models read a video, and how they are served."""

from __future__ import annotations

from pathlib import Path

from padflow.core.files import write_if_changed
from padflow.features.views import Views
from padflow.models import Model, Network
from padflow.models.serving.decisions import Sliding
from padflow.models.vit.backbone import Transformer


class VitModel(Model):
    feature = "views"
    scheme: Sliding = Sliding(stride=1, votes=2)
    backbone: Transformer

    def pooling(self) -> str:
        return (
            f"the mean of its decisions. It scores every {Views.every}th frame, and a decision is the mean of the last "
            f"{self.scheme.votes} scores"
        )

    def head_folder(self, folder: Path) -> Path:
        """Where the head's weights are, given a run's folder."""
        return folder

    def load(self, folder: Path) -> Network:
        from padflow.models.vit.head_graph import load_head

        return load_head(self.head_folder(folder))

    def export_onnx(self, folder: Path, path: Path) -> None:
        from padflow.models.vit.head_graph import with_head

        write_if_changed(path, with_head(self.backbone.build().read_bytes(), self.head_folder(folder)))
