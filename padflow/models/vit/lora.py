"""Low-rank adaptation (LoRA; Hu and others, 2021) of a transformer's linear layers."""

import math
from collections.abc import Mapping

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn

LAYERS = ("attn.qkv", "attn.proj", "mlp.fc1", "mlp.fc2")


class LoraLinear(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / math.sqrt(frozen.in_features))
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, tokens: Tensor) -> Tensor:
        change = nn.functional.linear(tokens, self.down).flatten(0, -2)
        return self.frozen(tokens).flatten(0, -2).addmm(change, self.up.T).unflatten(0, tokens.shape[:-1])


def add_lora(network: VisionTransformer, rank: int) -> dict[str, nn.Parameter]:
    """Wrap the layers of every block, and return the new parameters under the names that `merge_lora` reads."""
    parameters: dict[str, nn.Parameter] = {}
    for name in (f"blocks.{block}.{layer}" for block in range(len(network.blocks)) for layer in LAYERS):
        frozen = network.get_submodule(name)
        assert isinstance(frozen, nn.Linear)
        network.set_submodule(name, layer := LoraLinear(frozen, rank))
        parameters |= {f"{name}.down": layer.down, f"{name}.up": layer.up}
    return parameters


def merge_lora(network: VisionTransformer, weights: Mapping[str, Tensor]) -> None:
    """Add the adapter to the layers' own weights, so that it costs nothing to run."""
    for name in (key.removesuffix(".up") for key in weights if key.endswith(".up")):
        change = weights[f"{name}.up"].double() @ weights[f"{name}.down"].double()
        network.get_parameter(f"{name}.weight").data += change.float()
