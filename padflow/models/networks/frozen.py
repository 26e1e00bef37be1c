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


class Frozen(nn.Module):
    """uint8 RGB (batch, height, width, 3) to pooled features (batch, size)."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, folder: Path) -> None:
        super().__init__()
        network = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
        config = timm.data.resolve_model_data_config(network)
        self.size: int = vars(network).get("head_hidden_size") or vars(network)["num_features"]
        self.network = network
        self.register_buffer("mean", torch.tensor(config["mean"]) * 255)
        self.register_buffer("deviation", torch.tensor(config["std"]) * 255)
        self.requires_grad_(False).eval()

    def forward(self, pictures: Tensor) -> Tensor:
        return self.network(((pictures.float() - self.mean) / self.deviation).permute(0, 3, 1, 2))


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
    try:
        network = kind(folder)
    except (SafetensorError, RuntimeError, ValueError, KeyError) as error:
        raise PadflowError(f"{folder} does not hold a timm model ({error}). Fetch its files again.") from None
    place(network, pick_device(device))
    return network
