"""The frozen ViT backbone, which runs quantised in training, in the evaluation and in a bundle alike."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from padflow.core.environment import cache_folder
from padflow.core.errors import PadflowError
from padflow.core.files import write_if_changed
from padflow.core.keys import key_of
from padflow.core.versions import ALGORITHMS
from padflow.models import WEIGHTS, Network
from padflow.models.learning.backbone import Backbone
from padflow.models.serving.runtime import onnx_network
from padflow.models.vit.adapter import Adapter

_building = threading.RLock()


@dataclass(frozen=True)
class Transformer(Backbone):
    seconds_per_picture: float = 0.06
    offered: Adapter | None = None
    """an adapter that is used if it was trained for this backbone"""

    @cached_property
    def adapter(self) -> Adapter | None:
        if self.offered is None:
            return None
        facts = self.offered.facts
        fits = self.weights_digest == facts.backbone_sha256 if self.is_local else self.source == facts.backbone
        return self.offered if fits else None

    @property
    def identity(self) -> list[str]:
        return [*super().identity, f"robust {ALGORITHMS['robust']}", self.adapter.digest if self.adapter else ""]

    def load(self) -> Network:
        with _building:
            return _embedder(self.build())

    def build(self) -> Path:
        """Its quantised graph, in the user's cache. Only the first call on a machine needs torch."""
        path = cache_folder("backbones") / f"{key_of(self.identity)}.onnx"
        with _building:
            if not path.is_file():
                from padflow.models.vit.network import Pooled
                from padflow.models.vit.quantisation import quantised

                self._require_matching_weights()
                write_if_changed(path, quantised(Pooled(self.folder(), self.adapter.folder if self.adapter else None)))
        return path

    def _require_matching_weights(self) -> None:
        if self.adapter and self.weights_digest != self.adapter.facts.backbone_sha256:
            raise PadflowError(
                f'The weights of "{self.source}" in {self.folder()} are not those that {self.adapter.folder / WEIGHTS} '
                "was trained for. Delete that folder to download them again, or upgrade padflow."
            )


@lru_cache(maxsize=2)  # with the adapter, and without it for the audit
def _embedder(path: Path) -> Network:
    from padflow.models.vit.head_graph import EMBEDDINGS

    try:
        network = onnx_network(path.read_bytes(), EMBEDDINGS)
    except PadflowError as error:
        raise PadflowError(f"{error}\nDelete {path}, and padflow makes it again.") from None
    return lambda pictures: network(pictures[None])[0]
