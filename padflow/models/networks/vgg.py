"""The activity-recognition paper's base network: two VGG blocks and two dense layers."""

import torch
from torch import Tensor, nn

from padflow.settings.training import CropNetworkSettings

WHOLE = (slice(0, 64), slice(0, 64))


class Vgg(nn.Module):
    """uint8 windows (batch, crops, 64, 64, 3) to logits (batch, 2).

    The crops are shared out among the towers, and stacked as channels within one. `region` is (rows, columns).
    """

    def __init__(
        self, settings: CropNetworkSettings, *, crops: int = 1, towers: int = 1, region: tuple[slice, slice] = WHOLE
    ) -> None:
        super().__init__()
        self.region = region
        first, second = settings.channels
        self.towers = nn.ModuleList(
            nn.Sequential(*_block(3 * crops // towers, first), *_block(first, second)) for _ in range(towers)
        )
        rows, columns = (((side.stop - side.start - 4) // 2 - 4) // 2 for side in region)
        output = nn.Linear(settings.hidden, 2)
        self.dense = nn.Sequential(nn.Linear(towers * rows * columns * second, settings.hidden), nn.ReLU(), output)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)  # as Keras, in which the paper's models were built
                nn.init.zeros_(layer.bias)

    def forward(self, windows: Tensor) -> Tensor:
        rows, columns = self.region
        scaled = (windows[:, :, rows, columns].float() - 127.5) / 32
        # Stacked with the channels innermost, then viewed as (batch, channels, rows, columns): channels-last for free.
        stacks = scaled.permute(0, 2, 3, 1, 4).flatten(3).permute(0, 3, 1, 2).chunk(len(self.towers), dim=1)
        maps = [tower(stack).permute(0, 2, 3, 1).flatten(1) for tower, stack in zip(self.towers, stacks, strict=True)]
        return self.dense(torch.cat(maps, dim=1))


class Ensemble(nn.ModuleList):
    """Logits (batch, members, 2). The members share no weight, so each learns as it would alone."""

    def forward(self, windows: Tensor) -> Tensor:
        return torch.stack([member(windows) for member in self], dim=1)


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    # Pooling before the ReLU gives the same result from a quarter of the values.
    convolutions = [nn.Conv2d(inputs, outputs, 3), nn.ReLU(inplace=True), nn.Conv2d(outputs, outputs, 3)]
    return [*convolutions, nn.MaxPool2d(2), nn.ReLU(inplace=True)]
