"""Where and how torch computes, chosen so that equal inputs give equal bytes on one machine."""

import logging
import os
import re
import warnings
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from padflow.core.errors import PadflowError
from padflow.models.learning.cores import stay_on_one_thread

log = logging.getLogger(__name__)

HOST_THREADS = torch.get_num_threads()
_OTHER_BUILD = "install a build of torch that supports it (https://pytorch.org/get-started/locally/)"


def pick_device(choice: str) -> torch.device:
    if choice == "auto":
        choice = "cuda" if torch.cuda.is_available() else "cpu"
        if choice == "cuda" and (problem := _missing_kernels()):
            _warn_once(f"{problem}, so padflow uses the CPU. To use the GPU, {_OTHER_BUILD}.")
            choice = "cpu"
    if not torch.get_device_module(choice).is_available():
        raise PadflowError(f'training.device is "{choice}", but torch finds no such device here. Set it to auto.')
    if choice == "mps":
        stay_on_one_thread()
    if choice == "cuda":
        if problem := _missing_kernels():
            raise PadflowError(f'training.device is "cuda", but {problem}. Set it to auto or cpu, or {_OTHER_BUILD}.')
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.backends.cudnn.benchmark = False
        torch.backends.cudnn.allow_tf32 = False  # its 10 bits would put scores more than 1e-3 from the CPU's
    return torch.device(choice)


def _missing_kernels() -> str:
    """Why this build of torch cannot run on the GPU, if it cannot. `cuda.is_available()` is true even then."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)(a?)", " ".join(torch.cuda.get_arch_list()))
    if not built:  # a build for AMD's GPUs names them in another way
        return ""
    with warnings.catch_warnings(action="ignore"):  # torch warns of the same at length as it starts CUDA
        gpu = torch.cuda.get_device_capability()
    for kind, major, minor, exact in built:
        target = int(major), int(minor)
        # A binary (sm) runs on later GPUs of its own major version, and PTX (compute) on all later ones.
        if gpu == target or (not exact and gpu > target and (kind == "compute" or gpu[0] == target[0])):
            return ""
    return f"torch {torch.__version__} has no kernels for this GPU (compute capability {gpu[0]}.{gpu[1]})"


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def place(network: nn.Module, device: torch.device) -> None:
    """Move it to `device`, with its filters laid out as the pictures are: channels last."""
    network.to(device)
    for parameter in network.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)


def laid_out_as(parameter: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """Fused Adam walks through memory, so it needs each gradient and moment in the layout of its parameter."""
    return values if values.stride() == parameter.stride() else torch.empty_like(parameter).copy_(values)


def use_threads(count: int = HOST_THREADS) -> None:
    if torch.get_num_threads() != count:  # setting it empties oneDNN's cache of kernels
        torch.set_num_threads(count)


def infer(network: nn.Module, inputs: NDArray[Any]) -> NDArray[Any]:
    """In float32 on one thread, since a sum's last bits depend on how it is split. Callers run videos side by side."""
    use_threads(1)
    with torch.inference_mode():
        return network(torch.from_numpy(np.array(inputs)).to(next(network.parameters()).device)).cpu().numpy()
