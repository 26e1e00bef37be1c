"""`pretrained`, or a folder that `padflow pretrain` wrote, for use without a project."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from padflow.core.records import Image
from padflow.features import with_detector
from padflow.features.views import VIEW_PX
from padflow.live.servable import Servable
from padflow.media.faces import anchor_detector
from padflow.media.geometry import resized
from padflow.models.pretrained import Pretrained
from padflow.models.serving.evidence import PRETRAINED, on_real_attacks
from padflow.models.vit.adapter import CARD, Adapter, is_adapter
from padflow.models.vit.cues import VIEWS
from padflow.settings import Settings
from padflow.settings.training import PretrainedSettings

if TYPE_CHECKING:
    from padflow.live.bundle import Manifest


@dataclass(frozen=True, kw_only=True)
class PretrainedModel(Servable):
    @property
    def simulated(self) -> bool:
        return True

    @property
    def caveat(self) -> str:
        return on_real_attacks(PRETRAINED, self.settings)

    def build(self) -> None:
        Pretrained(self.settings).backbone.build()

    def pictures(self, most: int) -> list[Image]:
        from padflow.media.samples import sample_photos

        return [resized(photo, (VIEWS * VIEW_PX, VIEW_PX)) for photo in sample_photos()][:most]

    def card(self, manifest: Manifest, *, coreml: bool) -> str:
        return (self.folder / CARD).read_text(encoding="utf-8")


def is_pretrained(model: str | PathLike[str]) -> bool:
    """Whether MODEL is the name `pretrained`, or a folder of such weights."""
    return _is_the_name(model) or is_adapter(Path(model))


def own_weights(model: str | PathLike[str]) -> Path | None:
    """The folder of weights of a MODEL that `is_pretrained`, or None for the weights that come with padflow."""
    return None if _is_the_name(model) else Path(model)


def _is_the_name(model: str | PathLike[str]) -> bool:
    return isinstance(model, str) and model.lower() == PRETRAINED


def find_pretrained(
    *,
    weights: Path | None = None,
    backbone: str | None = None,
    detector: str | None = None,
    project: tuple[Path, Settings] | None = None,
) -> PretrainedModel:
    """What is not given comes from the project's settings, or else from the defaults."""
    root, settings = project or (None, Settings())
    adapter = Adapter.at(str(weights.absolute()) if weights else settings.training.pretrained.weights)
    backbone = backbone or (settings.training.pretrained.backbone if project else adapter.facts.backbone)
    own = PretrainedSettings(backbone=backbone, weights=str(adapter.folder))
    settings = settings.model_copy(update={"training": settings.training.model_copy(update={"pretrained": own})})
    return PretrainedModel(
        root=root,
        settings=with_detector(settings, anchor_detector(detector, None)) if detector else settings,
        name=PRETRAINED,
        folder=adapter.folder,
        threshold=adapter.facts.threshold,
    )
