"""Delayed frames: two head crops 15 frames apart, in two towers that join after the second block."""

from __future__ import annotations

from typing import TYPE_CHECKING

from padflow.models.families.crop_network import CropNetwork
from padflow.models.serving.decisions import Sliding

if TYPE_CHECKING:
    from torch import nn

    from padflow.settings import Settings


class DelayedFrames(CropNetwork):
    scheme = Sliding(offsets=(0, 15))
    seconds_per_video = 2.4

    def build(self) -> nn.Module:
        from padflow.models.networks.vgg import Vgg

        return Vgg(self.settings, crops=2, towers=2)


def create(settings: Settings, option: str) -> DelayedFrames:
    return DelayedFrames(settings)
