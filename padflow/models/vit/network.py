"""The networks of `pretrained` and `robust`, in torch."""

from pathlib import Path
from typing import Any

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn

from padflow.core.errors import PadflowError
from padflow.features.views import VIEW_PX
from padflow.models.networks.frozen import Frozen
from padflow.models.networks.weights import read_weights
from padflow.models.vit.cues import CUES, VIEWS
from padflow.models.vit.lora import merge_lora

POOLED_BLOCKS = (-3, -1)
"""Earlier blocks see marks of the simulator that real screens lack."""


class Pooled(Frozen):
    """uint8 views side by side (batch, side, VIEWS x side, 3) to embeddings.

    For each view in turn, an embedding has the class token and the patches' mean after each of `POOLED_BLOCKS`.
    """

    network: VisionTransformer

    def __init__(self, folder: Path, adapter: Path | None = None) -> None:
        super().__init__(folder)
        network = self.network
        if not isinstance(network, VisionTransformer) or network.cls_token is None:
            raise PadflowError(f"{folder} holds no vision transformer with a class token, which this model needs.")
        if len(network.blocks) < -min(POOLED_BLOCKS):
            raise PadflowError(
                f"{folder} has {len(network.blocks)} blocks, and this model needs {-min(POOLED_BLOCKS)}."
            )
        if VIEW_PX % network.patch_embed.patch_size[0]:
            raise PadflowError(f"The patches of {folder} do not fit into views of {VIEW_PX} px. Use 14 px.")
        network.set_input_size((VIEW_PX, VIEW_PX))
        if adapter:
            merge_lora(network, read_weights(adapter))
        self.size = VIEWS * 2 * len(POOLED_BLOCKS) * network.embed_dim
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> Tensor:
        views = self.normalise(pictures).unflatten(2, (VIEWS, -1))
        outputs: Any = self.network.forward_intermediates(
            views.permute(0, 2, 4, 1, 3).flatten(0, 1),
            indices=list(POOLED_BLOCKS),
            return_prefix_tokens=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        pools = [pool for patches, prefix in outputs for pool in (_normed(prefix[:, 0]), _normed(patches).mean(1))]
        return torch.cat(pools, 1).unflatten(0, (-1, VIEWS)).flatten(1)


class Head(nn.Module):
    """The head while it is trained. Both views share its weights. `head_graph` makes scores from them."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight.float()), nn.Parameter(bias.float())

    @staticmethod
    def untrained(embedding_size: int) -> "Head":
        return Head(torch.zeros(CUES, embedding_size // VIEWS), torch.zeros(CUES))

    @staticmethod
    def read(folder: Path) -> "Head":
        weights = read_weights(folder)
        return Head(weights["weight"], weights["bias"])

    def cues(self, embeddings: Tensor) -> Tensor:
        """(..., size) to each cue's logit against a live person, (..., VIEWS, CUES)."""
        return nn.functional.linear(embeddings.unflatten(-1, (VIEWS, -1)), self.weight, self.bias)


def cue_losses(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    """Each view's cross-entropy, where all the classes that `targets` marks count as right."""
    log_probabilities = nn.functional.pad(logits, (1, 0)).log_softmax(-1)
    right = log_probabilities.masked_fill(~targets, -torch.inf).logsumexp(-1)
    return -(1 - smoothing) * right - smoothing * log_probabilities.mean(-1) * ~targets.all(-1)


def _normed(tokens: Tensor) -> Tensor:
    return nn.functional.layer_norm(tokens.float(), tokens.shape[-1:])
