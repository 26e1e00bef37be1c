"""A pretrained timm network without its classifier."""

import copy
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import timm
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from padflow.core.errors import PadflowError
from padflow.models.networks.hardware import pick_device, place


def timm_network(folder: Path, *, pretrained: bool, num_classes: int) -> nn.Module:
    try:
        return timm.create_model(f"local-dir:{folder}", pretrained=pretrained, num_classes=num_classes)
    except (SafetensorError, RuntimeError, ValueError, KeyError) as error:
        raise PadflowError(f"{folder} does not hold a timm model ({error}). Fetch its files again.") from None


class Normalise(nn.Module):
    """uint8 RGB (..., 3) to the values that a timm network was trained on."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        config = timm.data.resolve_model_data_config(network)
        self.register_buffer("mean", torch.tensor(config["mean"]) * 255, persistent=False)
        self.register_buffer("deviation", torch.tensor(config["std"]) * 255, persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures.float() - self.mean) / self.deviation


class Frozen(nn.Module):
    """uint8 RGB (batch, height, width, 3) to pooled features (batch, size)."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        network = timm_network(folder, pretrained=True, num_classes=0)
        self.size: int = vars(network).get("head_hidden_size") or vars(network)["num_features"]
        self.network, self.normalise = network, Normalise(network)
        self.requires_grad_(False).eval()

    def forward(self, pictures: Tensor) -> Tensor:
        return self.network(self.normalise(pictures).permute(0, 3, 1, 2))


class Chain(nn.Module):
    """A backbone in front of a classifier: windows (batch, pictures, height, width, 3) to its logits.

    It is for export, where only one of the first two axes is free. The other, `single_axis`, has length 1.
    """

    def __init__(self, backbone: Frozen, classifier: nn.Module, *, single_axis: int) -> None:
        super().__init__()
        self.backbone = copy.deepcopy(backbone)  # exporting moves it to the CPU, and others share the original
        self.classifier, self.single_axis = classifier, single_axis

    def forward(self, windows: Tensor) -> Tensor:
        return self.classifier(self.backbone(windows.select(self.single_axis, 0)).unsqueeze(self.single_axis))


@lru_cache(maxsize=2)  # summary-gru's and robust's
def load_frozen(kind: Callable[[Path], Frozen], folder: Path, identity: tuple[str, ...], device: str) -> Frozen:
    """`identity` only tells the cache when the folder's content has changed."""
    network = kind(folder)
    place(network, pick_device(device))
    return network
