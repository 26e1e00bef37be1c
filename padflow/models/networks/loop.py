"""The training loop of every network: Adam on cross-entropy, checks on dev, early stopping, and resuming."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from padflow.core.errors import PadflowError
from padflow.core.keys import seed_of
from padflow.core.progress import report_progress
from padflow.models.learning.checks import check
from padflow.models.learning.cores import threads
from padflow.models.learning.records import Fitted, Training
from padflow.models.networks.checkpoint import State
from padflow.models.networks.hardware import has_bfloat16, pick_device, place, use_threads
from padflow.models.networks.trained import probability, snapshot, write_weights

SECONDS_BETWEEN_SAVES = 10.0

Batch = tuple[Sequence[NDArray[Any]], NDArray[Any]]
"""The network's arguments, and the index of the video that each input comes from."""


@dataclass(frozen=True, kw_only=True)
class Course:
    draw: Callable[[np.random.Generator], Batch]
    dev_batches: Callable[[], Iterable[Batch]]
    steps: int
    check_every: int
    patience: int
    learning_rate: float
    device: str
    allow_bfloat16: bool = False


def train_network(build: Callable[[], nn.Module], course: Course, training: Training) -> Fitted:
    """Write the weights of the best check into the run's folder."""
    device = pick_device(course.device)
    use_threads(threads())
    torch.manual_seed(training.seed)
    network = build()
    place(network, device)
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    state = State(network, torch.optim.Adam(learned, course.learning_rate, fused=True))
    state.restore(training.checkpoint)
    bfloat16 = course.allow_bfloat16 and has_bfloat16(device)

    def forward(arguments: Sequence[NDArray[Any]]) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            return network(*(torch.from_numpy(argument).to(device) for argument in arguments)).float()

    saved = time.monotonic()
    while state.step < course.steps and state.checks_since_best < course.patience:
        steps = range(state.step, min(state.step + course.check_every, course.steps))
        loss = _learn(state, forward, steps, course, training)
        network.eval()
        state.history.append(check(steps.stop, loss, _dev_scores(forward, course), training.dev.labels))
        if not state.checks_since_best:
            state.best = snapshot(network.state_dict())
        if time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
            state.save(training.checkpoint)
            saved = time.monotonic()
    write_weights(training.folder, state.best)
    return Fitted(sum(parameter.numel() for parameter in learned), state.history)


def _learn(state: State, forward: Callable[..., Tensor], steps: range, course: Course, training: Training) -> float:
    """The mean loss. Each stretch between checks has its own seed, so a checkpoint holds no generator's state."""
    seed = seed_of(training.seed, steps.start)
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    state.network.train()
    losses = []
    for step in steps:
        arguments, videos = course.draw(rng)
        logits = forward(arguments).reshape(len(videos), -1, 2)
        labels = torch.from_numpy(training.train.labels[videos].repeat(logits.shape[1])).to(logits.device)
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), labels)
        state.optimizer.zero_grad()
        loss.backward()
        state.optimizer.step()
        losses.append(loss.detach())
        report_progress((step + 1) / course.steps)
    mean = torch.stack(losses).mean().item()
    if not math.isfinite(mean):
        raise PadflowError(
            f"The training loss is {mean} by step {steps.stop}. Lower the learning_rate from {course.learning_rate}."
        )
    return mean


def _dev_scores(forward: Callable[..., Tensor], course: Course) -> NDArray[Any]:
    """Each video's mean probability."""
    with torch.no_grad():
        batches = [(probability(forward(inputs)).cpu().numpy(), videos) for inputs, videos in course.dev_batches()]
    scores, videos = (np.concatenate(part) for part in zip(*batches, strict=True))
    return np.bincount(videos, scores) / np.bincount(videos)
