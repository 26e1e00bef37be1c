"""A pretrained timm network without its classifier."""

import copy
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
    """uint8 RGB (..., width, 3) to the values that a timm network was trained on."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        config = timm.data.resolve_model_data_config(network)
        self.register_buffer("mean", torch.tensor(config["mean"]) * 255, persistent=False)
        self.register_buffer("deviation", torch.tensor(config["std"]) * 255, persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        width = pictures.shape[-2]  # ONNX Runtime is much quicker over whole rows than over three values at a time
        rows = (pictures.flatten(-2).float() - self.mean.repeat(width)) / self.deviation.repeat(width)
        return rows.unflatten(-1, (width, 3))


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
    """For export, a backbone in front of a classifier: one window (1, pictures, height, width, 3) to its logits."""

    def __init__(self, backbone: Frozen, classifier: nn.Module) -> None:
        super().__init__()
        self.backbone = copy.deepcopy(backbone)  # exporting moves it to the CPU, and others share the original
        self.classifier = classifier

    def forward(self, windows: Tensor) -> Tensor:
        return self.classifier(self.backbone(windows[0])[None])


@lru_cache(maxsize=2)
def load_frozen(folder: Path, identity: tuple[str, ...], device: str) -> Frozen:
    """`identity` only tells the cache when the folder's content has changed."""
    network = Frozen(folder)
    place(network, pick_device(device))
    return network
