"""Single frame: the base network on one head crop."""

from __future__ import annotations

from typing import TYPE_CHECKING

from padflow.models.families.crop_network import CropNetwork

if TYPE_CHECKING:
    from torch import nn

    from padflow.settings import Settings


class SingleFrame(CropNetwork):
    def build(self) -> nn.Module:
        from padflow.models.networks.vgg import Vgg

        return Vgg(self.settings)


def create(settings: Settings, option: str) -> SingleFrame:
    return SingleFrame(settings)
