"""The summary paper's recurrent classifier."""

import torch
from torch import Tensor, nn


class Gru(nn.Module):
    """Embeddings (videos, segments, size) to logits (videos, 2). Each video starts from a blank state."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))
        self.gru = nn.GRU(size, hidden, batch_first=True)
        self.output = nn.Linear(hidden, 2)
        for parameter in self.parameters():
            nn.init.kaiming_normal_(parameter) if parameter.ndim == 2 else nn.init.zeros_(parameter)
        # From zero, the first checkpoints hold what was learned and not a random projection that dev might favour.
        nn.init.zeros_(self.output.weight)

    def forward(self, embeddings: Tensor, lengths: Tensor | None = None) -> Tensor:
        """With `lengths`, what follows a video's own segments is padding, which comes too late to affect it."""
        states = self.gru((embeddings - self.mean) / self.deviation)[0]
        return self.output(states[:, -1] if lengths is None else states[torch.arange(len(lengths)), lengths - 1])
