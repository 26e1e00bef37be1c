"""A batch's forward and backward passes, shared out among the cores.

torch's own threads wait for each other by spinning, in every layer, which makes a small network several times slower as
soon as another process wants a core. So each core takes a part of the batch through the whole network by itself.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from padflow.models.networks.hardware import use_threads
from padflow.models.networks.weights import probability, snapshot

T = TypeVar("T")
Arguments = Sequence[NDArray[Any]]

SMALLEST_PART = 3
LARGE_BLOCK_BYTES = 30 << 20  # just under the most that glibc's mmap threshold adapts to


class Passes:
    def __init__(self, network: nn.Module, example: Arguments, *, threads: int, bfloat16: bool) -> None:
        self._network, self._bfloat16 = network, bfloat16
        self.learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._device = self.learned[0].device
        self.on_cpu = self._device.type == "cpu"
        # glibc hands freed memory back to the system until it has seen a large block go, so every step would fault its
        # activations in again, at up to half the cost of the arithmetic. This block is never touched.
        np.empty(LARGE_BLOCK_BYTES, np.uint8)
        use_threads(1)
        self._parts = threads if self.on_cpu else 1
        if self._parts > 1 and not self._is_pure(example):
            self._parts = 1
            use_threads(threads)
        self._pool = ThreadPoolExecutor(max(1, threads - 1), initializer=use_threads, initargs=(1,))

    def close(self) -> None:
        self._pool.shutdown()

    def in_background(self, call: Callable[[], T]) -> Future[T]:
        """Run `call` on one of the pool's threads, which are idle between passes."""
        return self._pool.submit(call)

    def backward(self, arguments: Arguments, labels: NDArray[Any]) -> list[Sequence[Tensor]]:
        """Each part's share of the mean cross-entropy, followed by its gradient for each of `learned`. See `summed`."""

        def of_part(part: slice) -> Sequence[Tensor]:
            logits = self._forward(arguments, part).reshape(len(labels[part]), -1, 2)
            targets = self._moved(labels[part].repeat(logits.shape[1]))
            loss = nn.functional.cross_entropy(logits.flatten(0, 1), targets) * (len(logits) / len(labels))
            return [loss.detach(), *torch.autograd.grad(loss, self.learned, materialize_grads=True)]

        return self._share_out(of_part, len(labels))

    def probabilities(self, arguments: Arguments) -> NDArray[Any]:
        @torch.no_grad()
        def of_part(part: slice) -> NDArray[Any]:
            return probability(self._forward(arguments, part)).cpu().numpy()

        return np.concatenate(self._share_out(of_part, len(arguments[0])))

    def _share_out(self, call: Callable[[slice], T], size: int) -> list[T]:
        count = max(1, min(self._parts, size // SMALLEST_PART))
        first, *others = (slice(size * n // count, size * (n + 1) // count) for n in range(count))
        futures = [self._pool.submit(call, part) for part in others]
        return [call(first), *(future.result() for future in futures)]

    def _forward(self, arguments: Arguments, part: slice) -> Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            return self._network(*(self._moved(argument[part]) for argument in arguments)).float()

    def _moved(self, array: NDArray[Any]) -> Tensor:
        """From pinned memory, a copy to a GPU does not wait for the work that is queued there."""
        tensor = torch.from_numpy(array)
        if self._device.type == "cuda":
            return tensor.pin_memory().to(self._device, non_blocking=True)
        return tensor.to(self._device)

    def _is_pure(self, example: Arguments) -> bool:
        """False with dropout or batch normalisation, whose random numbers and statistics the parts would race for."""
        before, generator = snapshot(self._network.state_dict()), torch.get_rng_state()
        with torch.no_grad():
            self._forward(example, slice(SMALLEST_PART))
        unchanged = all(torch.equal(before[name], tensor) for name, tensor in self._network.state_dict().items())
        self._network.load_state_dict(before)
        return unchanged and torch.equal(generator, torch.get_rng_state())


def summed(parts: Sequence[Sequence[Tensor]]) -> list[Tensor]:
    """Add the parts in a fixed order, so that the sums never depend on the threads' timing."""
    return [sum(others, first) for first, *others in zip(*parts, strict=True)]
