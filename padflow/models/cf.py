"""Concatenated frames: five consecutive head crops, stacked as channels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from padflow.models.families.crop_network import CropNetwork
from padflow.models.serving.decisions import Sliding

if TYPE_CHECKING:
    from torch import nn

    from padflow.settings import Settings


class ConcatenatedFrames(CropNetwork):
    scheme = Sliding(offsets=(0, 1, 2, 3, 4))

    def build(self) -> nn.Module:
        from padflow.models.networks.vgg import Vgg

        return Vgg(self.settings, crops=5)


def create(settings: Settings, option: str) -> ConcatenatedFrames:
    return ConcatenatedFrames(settings)
