"""Ensemble: three base networks vote, on the whole head crop, its lower half and its centre."""

from __future__ import annotations

from typing import TYPE_CHECKING

from padflow.models.families.crop_network import CropNetwork

if TYPE_CHECKING:
    from torch import nn

    from padflow.settings import Settings

LOWER_HALF = (slice(32, 64), slice(0, 64))
CENTRE = (slice(16, 48), slice(16, 48))


class MultiStream(CropNetwork):
    seconds_per_video = 2.0

    def build(self) -> nn.Module:
        from padflow.models.networks.vgg import WHOLE, Ensemble, Vgg

        return Ensemble(Vgg(self.settings, region=region) for region in (WHOLE, LOWER_HALF, CENTRE))


def create(settings: Settings, option: str) -> MultiStream:
    return MultiStream(settings)
