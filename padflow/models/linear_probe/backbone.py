"""Configuration and cache key of the frozen ViT backbone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray

from padflow.core.versions import ALGORITHMS
from padflow.models.learning.backbone import Backbone

if TYPE_CHECKING:
    from padflow.models.linear_probe.network import Pooled


@dataclass(frozen=True)
class Transformer(Backbone):
    seconds_per_picture: float = 0.2
    allow_bfloat16: bool = True
    owner: ClassVar[str] = "robust"

    @cached_property
    def identity(self) -> list[str]:
        return [*super().identity, f"robust {ALGORITHMS['robust']}"]

    def embed_many(self, pictures: NDArray[Any]) -> NDArray[Any]:
        from padflow.models.linear_probe.network import embed_batch

        rows = embed_batch(self.network(), pictures.reshape(-1, *pictures.shape[-3:]), self.allow_bfloat16)
        return rows.reshape(*pictures.shape[:-3], -1)

    def _network_class(self) -> type[Pooled]:
        from padflow.models.linear_probe.network import Pooled

        return Pooled
