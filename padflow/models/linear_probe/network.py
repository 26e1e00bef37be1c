"""The networks of `robust`."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from timm.models import VisionTransformer
from torch import Tensor, nn

from padflow.core.errors import PadflowError
from padflow.models.linear_probe.parts import FEWEST_BLOCKS, POOLED_DEPTHS, VIEW_PX, VIEWS, embedding_size
from padflow.models.networks.frozen import Frozen
from padflow.models.networks.hardware import has_bfloat16, use_threads

FACE_SPREAD = 0.17
"""the deviation of the weights that pool the middle of a view, as a share of its side"""
TEMPERATURE = 2.0
"""keeps scores apart where they would all round to 0 or 1"""
BATCH = 4
"""pictures at a time: more would leave a processor's cache"""


class Pooled(Frozen):
    """uint8 views side by side (batch, side, VIEWS x side, 3) to embeddings, laid out as `parts` says."""

    network: VisionTransformer
    middle: Tensor

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        network = self.network
        if not isinstance(network, VisionTransformer) or network.cls_token is None:
            raise PadflowError(f"{folder} holds no vision transformer with a class token, which robust needs.")
        if len(network.blocks) < FEWEST_BLOCKS:
            raise PadflowError(f"{folder} has {len(network.blocks)} blocks, and robust needs {FEWEST_BLOCKS}.")
        if VIEW_PX % network.patch_embed.patch_size[0]:
            raise PadflowError(f"The patches of {folder} do not fit into robust's views of {VIEW_PX} px. Use 14 px.")
        network.set_input_size((VIEW_PX, VIEW_PX))
        side = network.patch_embed.grid_size[0]
        along = (torch.arange(side) + 0.5) / side - 0.5
        self.register_buffer("middle", (-(along[:, None] ** 2 + along**2) / (2 * FACE_SPREAD**2)).flatten().softmax(0))
        self.size = embedding_size(network.embed_dim)
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> Tensor:
        network = self.network
        views = ((pictures.float() - self.mean) / self.deviation).unflatten(2, (VIEWS, -1))
        outputs: Any = network.forward_intermediates(
            views.permute(0, 2, 4, 1, 3).flatten(0, 1),
            return_prefix_tokens=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        pooled = {}
        for depth, (patches, prefix) in enumerate(outputs, 1):
            if any(depth in depths for depths in POOLED_DEPTHS.values()):
                pooled[depth] = self._pools(_normed(torch.cat([prefix, patches], 1)))
        last = _normed(outputs[-1][1][:, 0])
        parts = [torch.cat([pooled[depth] for depth in depths], 1) for depths in POOLED_DEPTHS.values()]
        return torch.cat([part.unflatten(0, (-1, VIEWS)).flatten(1) for part in (*parts, last)], 1)

    def _pools(self, tokens: Tensor) -> Tensor:
        patches = tokens[:, self.network.num_prefix_tokens :]
        mean = patches.mean(1)
        spread = (patches - mean[:, None]).square().mean(1).sqrt()
        return torch.cat([tokens[:, 0], mean, (patches * self.middle[:, None]).sum(1), spread], 1)


class Head(nn.Module):
    """Embeddings (batch, 1, size) to the logits of attack and bona fide."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.weight, self.bias = (nn.Parameter(weights[name], requires_grad=False) for name in ("weight", "bias"))

    def forward(self, embeddings: Tensor) -> Tensor:
        # A soft minimum: either branch can call an attack.
        logit = -(-(embeddings[:, 0] @ self.weight + self.bias)).logsumexp(1) / TEMPERATURE
        return torch.stack([torch.zeros_like(logit), logit], 1)


def embed_batch(network: Frozen, pictures: NDArray[Any], allow_bfloat16: bool) -> NDArray[Any]:
    """On one thread, in bfloat16 where that is allowed and fast."""
    use_threads(1)
    device = network.mean.device
    batches = torch.from_numpy(pictures).to(device).split(BATCH if device.type == "cpu" else len(pictures))
    # Not inference_mode, in which autocast converts the weights again for every batch.
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, allow_bfloat16 and has_bfloat16(device)):
        return np.concatenate([network(batch).cpu().numpy() for batch in batches])


def _normed(tokens: Tensor) -> Tensor:
    return nn.functional.layer_norm(tokens.float(), tokens.shape[-1:])
