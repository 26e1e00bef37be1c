"""Configuration and cache key of the frozen ViT backbone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of
from padflow.core.versions import ALGORITHMS
from padflow.models import WEIGHTS
from padflow.models.learning.backbone import Backbone
from padflow.models.vit.adapter import Adapter

if TYPE_CHECKING:
    from padflow.models.vit.network import Pooled


@dataclass(frozen=True)
class Transformer(Backbone):
    seconds_per_picture: float = 0.2
    allow_bfloat16: bool = True
    offered: Adapter | None = None
    """an adapter that is used if it was trained for this backbone"""

    @cached_property
    def adapter(self) -> Adapter | None:
        if self.offered is None:
            return None
        facts = self.offered.facts
        fits = self.weights_digest == facts.backbone_sha256 if self.is_local else self.source == facts.backbone
        return self.offered if fits else None

    @cached_property
    def weights_digest(self) -> str:
        return digest_of(self.folder() / "model.safetensors")

    @cached_property
    def identity(self) -> list[str]:
        return [*super().identity, f"robust {ALGORITHMS['robust']}", self.adapter.digest if self.adapter else ""]

    def embed_many(self, pictures: NDArray[Any]) -> NDArray[Any]:
        from padflow.models.vit.network import embed_batch

        rows = embed_batch(self.network(), pictures.reshape(-1, *pictures.shape[-3:]), self.allow_bfloat16)
        return rows.reshape(*pictures.shape[:-3], -1)

    def _network_class(self) -> Callable[[Path], Pooled]:
        if self.adapter and self.weights_digest != self.adapter.facts.backbone_sha256:
            raise PadflowError(
                f'The weights of "{self.source}" in {self.folder()} are not those that {self.adapter.folder / WEIGHTS} '
                "was trained for. Delete that folder to download them again, or upgrade padflow."
            )
        return _pooled_with(self.adapter and self.adapter.folder)


@cache  # loaded networks are cached by this function's result
def _pooled_with(adapter: Path | None) -> Callable[[Path], Pooled]:
    from padflow.models.vit.network import Pooled

    return partial(Pooled, adapter=adapter)
