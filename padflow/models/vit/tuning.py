"""Training the adapter and the head together, on simulated pairs."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from padflow.core.progress import report_progress
from padflow.models.networks.hardware import has_bfloat16
from padflow.models.networks.weights import snapshot
from padflow.models.vit.lora import add_lora
from padflow.models.vit.network import Head, Pooled, cue_losses


@dataclass(frozen=True)
class TuningConfig:
    rank: int = 8
    pairs_per_batch: int = 8
    learning_rate: float = 3e-4
    head_learning_rate: float = 1e-3
    weight_decay: float = 0.05
    label_smoothing: float = 0.02


def tune(
    network: Pooled,
    batches: Collection[Any] | DataLoader[Any],
    config: TuningConfig,
    device: torch.device,
) -> dict[str, Tensor]:
    """Change `network`, and return what was learned. A batch starts with a collated `LabelledPair`."""
    adapter, head = add_lora(network.network, config.rank), Head.untrained(network.size)
    network.to(device)
    head.to(device)
    groups = [list(adapter.values()), list(head.parameters())]
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=config.weight_decay, fused=True)
    rates = [config.learning_rate, config.head_learning_rate]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, total_steps=max(len(batches), 20), pct_start=0.1)
    for step, (pictures, targets, *_) in enumerate(batches, 1):
        logits = head.cues(_embed(network, pictures, device))
        loss = cue_losses(logits, targets.to(device).flatten(0, 1), config.label_smoothing).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_([parameter for group in groups for parameter in group], 1)
        optimiser.step()
        schedule.step()
        report_progress(step / len(batches))
    return snapshot(adapter | head.state_dict())


def _embed(network: Pooled, pairs: Tensor, device: torch.device) -> Tensor:
    """A row for each still of a batch of pairs, in bfloat16 where that is fast."""
    with torch.autocast(device.type, torch.bfloat16, has_bfloat16(device)):
        return network(pairs.to(device).flatten(0, 1))
