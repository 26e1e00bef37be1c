"""The backbone as padflow runs it: an ONNX graph whose linear layers compute in 8 bits (dynamic quantisation)."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from padflow.core.logs import logs_silenced
from padflow.features.views import VIEW_PX
from padflow.models.networks.weights import write_onnx
from padflow.models.serving.runtime import import_onnxruntime
from padflow.models.vit.cues import VIEWS
from padflow.models.vit.head_graph import EMBEDDINGS
from padflow.models.vit.network import Pooled


class _OneWindow(nn.Module):
    """The activations of a batch would share one scale, and a picture's score would then depend on its neighbours."""

    def __init__(self, network: Pooled) -> None:
        super().__init__()
        self.network = network

    def forward(self, window: Tensor) -> Tensor:
        return self.network(window[0])[None]


def quantised(network: Pooled) -> bytes:
    """From uint8 (1, 1, side, VIEWS x side, 3) to embeddings (1, 1, size)."""
    import_onnxruntime()
    from onnxruntime.quantization import quantize_dynamic

    with TemporaryDirectory(prefix="padflow-") as folder, logs_silenced(logging.WARNING):
        exact, small = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        window = torch.zeros((1, 1, VIEW_PX, VIEWS * VIEW_PX, 3), dtype=torch.uint8)
        write_onnx(_OneWindow(network).eval(), window, exact, EMBEDDINGS)
        # With weights of 7 bits, processors without VNNI do not overflow, and so give the same sums as the others.
        quantize_dynamic(exact, small, ["MatMul"], per_channel=True, reduce_range=True)
        return small.read_bytes()
