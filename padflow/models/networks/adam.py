"""torch's fused Adam without `torch.optim.Optimizer`, whose first use imports the compiler: a second of start-up."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, parameters: Sequence[Tensor], learning_rate: float) -> None:
        self._parameters, self._learning_rate = list(parameters), learning_rate
        self._means = [torch.zeros_like(parameter) for parameter in parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in parameters]
        self._steps = [torch.zeros((), device=parameter.device) for parameter in parameters]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        # The fused kernel walks through memory, so a gradient must be laid out as its parameter is.
        gradients = [
            gradient if gradient.stride() == parameter.stride() else torch.empty_like(parameter).copy_(gradient)
            for parameter, gradient in zip(self._parameters, gradients, strict=True)
        ]
        adam(
            self._parameters, gradients, self._means, self._squares, [], self._steps, fused=True,
            lr=self._learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
        )  # fmt: skip

    def state_dict(self) -> dict[str, Tensor]:
        kinds = {"mean": self._means, "square": self._squares, "steps": self._steps}
        return {f"{kind}.{number}": tensor for kind, own in kinds.items() for number, tensor in enumerate(own)}

    def load_state_dict(self, saved: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state_dict().items():
            tensor.copy_(saved[name])
