"""A trained network: its file, its probabilities and its ONNX form."""

import logging
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from padflow.core.files import atomic, write_if_changed
from padflow.core.logs import logs_silenced
from padflow.models import ONNX_INPUT, ONNX_OPSET, ONNX_OUTPUT, WEIGHTS, Network
from padflow.models.networks.hardware import infer, pick_device, place


def probability(logits: Tensor) -> Tensor:
    """The probability of bona fide, from logits (batch, 2) or (batch, members, 2).

    The median of the members' probabilities is also their majority vote, at any threshold.
    """
    probabilities = logits.float().softmax(-1)[..., 1]
    return probabilities if logits.ndim == 2 else probabilities.sort(dim=1).values[:, logits.shape[1] // 2]


class Probability(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, inputs: Tensor) -> Tensor:
        return probability(self.network(inputs))


def snapshot(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Copies that safetensors can write."""
    return {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}


def write_weights(folder: Path, weights: Mapping[str, Tensor]) -> None:
    write_if_changed(folder / WEIGHTS, save(dict(weights)))


def read_weights(folder: Path) -> dict[str, Tensor]:
    return load_file(folder / WEIGHTS)


def serve(network: nn.Module, device: str) -> Network:
    place(network, pick_device(device))
    return partial(infer, Probability(network))


def export(network: nn.Module, example: Tensor, free_axis: int, path: Path) -> None:
    """`free_axis` of the input may have any length. In `example` it is at least 2, or torch would fix it."""
    write_onnx(Probability(network), example, path, ONNX_OUTPUT, free_axis)


def write_onnx(network: nn.Module, example: Tensor, path: Path, output: str, free_axis: int | None = None) -> None:
    # The exporter swaps in a GRU of free length, but a second export in one process would find the fixed one cached.
    torch.ops.aten.gru.input._dispatch_cache.clear()
    # The exporter's remarks are about torch's own internals.
    with logs_silenced(logging.WARNING), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu(),
            (example,),
            input_names=[ONNX_INPUT],
            output_names=[output],
            dynamic_shapes=None if free_axis is None else ({free_axis: "count"},),
            opset_version=ONNX_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    with atomic(path) as draft:
        program.save(draft, external_data=False)
