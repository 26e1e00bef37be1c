"""The training loop of every network: AdamW on cross-entropy, checks on dev, early stopping, and resuming."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from padflow.core.errors import PadflowError
from padflow.core.keys import seed_of
from padflow.core.progress import report_detail, report_progress
from padflow.models.learning.checks import check
from padflow.models.learning.records import Fitted, Training
from padflow.models.networks.checkpoint import State
from padflow.models.networks.hardware import has_bfloat16, laid_out_as, pick_device, place
from padflow.models.networks.passes import Passes, summed
from padflow.models.networks.weights import snapshot, write_weights

SECONDS_BETWEEN_SAVES = 10.0

Batch = tuple[Sequence[NDArray[Any]], NDArray[Any]]
"""The network's arguments, and the index of the video that each input comes from."""


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    draw: Callable[[np.random.Generator], Batch]
    dev_batches: Callable[[], Iterable[Batch]]
    steps: int
    check_every: int
    patience: int
    learning_rate: float
    device: str
    weight_decay: float = 0.0
    """of the matrices and filters; with none, AdamW is Adam"""
    schedule: Callable[[int], float] = lambda step: 1.0
    """the share of the learning rate at each step"""
    threads: int = 1
    allow_bfloat16: bool = False


def train_network(build: Callable[[], nn.Module], config: TrainConfig, training: Training) -> Fitted:
    """Write the weights of the best check into the run's folder."""
    device = pick_device(config.device)
    torch.manual_seed(training.seed)
    network = build().train()
    place(network, device)
    example, _ = config.draw(np.random.default_rng(0))
    passes = Passes(network, example, threads=config.threads, bfloat16=config.allow_bfloat16 and has_bfloat16(device))
    groups = [
        {
            "params": [own for own in passes.learned if (own.ndim > 1) == decays],
            "weight_decay": config.weight_decay * decays,
        }
        for decays in (True, False)
    ]
    state = State(network, torch.optim.AdamW(groups, config.learning_rate, fused=True))
    state.restore(training.checkpoint)
    saved = time.monotonic()
    with closing(passes):
        while state.step < config.steps and state.checks_since_best < config.patience:
            steps = range(state.step, min(state.step + config.check_every, config.steps))
            loss = _learn(state, passes, steps, config, training)
            network.eval()
            state.history.append(check(steps.stop, loss, _dev_scores(passes, config), training.dev.labels))
            report_detail(state.history[-1].describe())
            if not state.checks_since_best:
                state.best = snapshot(network.state_dict())
            if time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                state.save(training.checkpoint)
                saved = time.monotonic()
    write_weights(training.folder, state.best)
    return Fitted(sum(parameter.numel() for parameter in passes.learned), state.history)


def _learn(state: State, passes: Passes, steps: range, config: TrainConfig, training: Training) -> float:
    """The mean loss. Each stretch between checks has its own seed, so a checkpoint holds no generator's state."""
    seed = seed_of(training.seed, steps.start)
    draw = partial(config.draw, np.random.default_rng(seed))
    torch.manual_seed(seed)
    state.network.train()
    losses = []
    batch = draw()
    for step in steps:
        arguments, videos = batch
        upcoming = None if passes.on_cpu else passes.in_background(draw)
        parts = passes.backward(arguments, training.train.labels[videos])
        upcoming = upcoming or passes.in_background(draw)  # on the CPU, only adding up and AdamW leave a core free
        loss, *gradients = summed(parts)
        for parameter, gradient in zip(passes.learned, gradients, strict=True):
            parameter.grad = laid_out_as(parameter, gradient)
        for group in state.optimizer.param_groups:
            group["lr"] = config.learning_rate * config.schedule(step)
        state.optimizer.step()
        losses.append(loss)
        report_progress((step + 1) / config.steps)
        batch = upcoming.result()
    mean = torch.stack(losses).mean().item()
    if not math.isfinite(mean):
        raise PadflowError(
            f"The training loss is {mean} by step {steps.stop}. Lower the learning_rate from {config.learning_rate}."
        )
    return mean


def _dev_scores(passes: Passes, config: TrainConfig) -> NDArray[Any]:
    """Each video's mean probability."""
    batches = [(passes.probabilities(arguments), videos) for arguments, videos in config.dev_batches()]
    scores, videos = (np.concatenate(part) for part in zip(*batches, strict=True))
    return np.bincount(videos, scores) / np.bincount(videos)
