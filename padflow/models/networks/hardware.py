"""Where and how torch computes, chosen so that equal inputs give equal bytes on one machine."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from padflow.core.errors import PadflowError


def pick_device(choice: str) -> torch.device:
    if choice == "auto":
        choice = "cuda" if torch.cuda.is_available() else "cpu"
    if not torch.get_device_module(choice).is_available():
        raise PadflowError(f'training.device is "{choice}", but torch finds no such device here. Set it to auto.')
    if choice == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.backends.cudnn.benchmark = False
        torch.backends.cudnn.allow_tf32 = False  # its 10 bits would put scores more than 1e-3 from the CPU's
    return torch.device(choice)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def place(network: nn.Module, device: torch.device) -> None:
    """Move it to `device`, with its filters laid out as the pictures are: channels last."""
    network.to(device)
    for parameter in network.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)


def use_threads(count: int) -> None:
    if torch.get_num_threads() != count:  # setting it empties oneDNN's cache of kernels
        torch.set_num_threads(count)


def infer(network: nn.Module, inputs: NDArray[Any]) -> NDArray[Any]:
    """In float32 on one thread, since a sum's last bits depend on how it is split. Callers run videos side by side."""
    use_threads(1)
    with torch.inference_mode():
        return network(torch.from_numpy(np.array(inputs)).to(next(network.parameters()).device)).cpu().numpy()
