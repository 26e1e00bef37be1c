"""From one person's pictures, taken one at a time, to decisions. Evaluation and live detection both run this."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Predict: TypeAlias = Callable[[NDArray[Any]], float]
"""One window, (pictures, height, width, 3), to the probability that it is bona fide."""


class Decision(NamedTuple):
    frame: int
    """frames of the video seen so far"""
    score: float


class Decider(Protocol):
    """Follows one person."""

    def push(self, picture: NDArray[Any], frames_seen: int) -> Decision | None: ...

    def finish(self) -> Decision | None:
        """The decision that is still owed when the pictures end, if any."""


class Scheme(Protocol):
    def start(self, predict: Predict) -> Decider: ...


@dataclass(frozen=True)
class Sliding:
    """A window starts every `stride` pictures, and a decision is the mean prediction of the last `votes` windows.

    It counts pictures, so the schedule pauses while a track has no head.
    """

    offsets: tuple[int, ...] = (0,)
    """the pictures of a window, counted from its first"""
    stride: int = 15
    votes: int = 3

    @property
    def span(self) -> int:
        return self.offsets[-1] + 1

    def starts(self, length: int) -> int:
        """At how many of `length` pictures a window can start."""
        return max(1, length - self.span + 1)

    def window(self, pictures: Sequence[NDArray[Any]] | NDArray[Any], start: int) -> NDArray[Any]:
        """The last picture stands in for those past the end."""
        return np.stack([pictures[min(start + offset, len(pictures) - 1)] for offset in self.offsets])

    def start(self, predict: Predict) -> Decider:
        return _SlidingDecider(self, predict)


@dataclass(frozen=True)
class WholeVideo:
    """All the pictures are one window, with one decision at the end."""

    def start(self, predict: Predict) -> Decider:
        return _WholeVideoDecider(predict)


def decide(scheme: Scheme, predict: Predict, pictures: Iterable[tuple[NDArray[Any], int]]) -> list[Decision]:
    """Every decision on a video, given each picture with the number of frames seen by then."""
    decider = scheme.start(predict)
    decisions = [decision for picture, frames_seen in pictures if (decision := decider.push(picture, frames_seen))]
    return [*decisions, last] if (last := decider.finish()) else decisions


def frames_seen_by(row: Mapping[str, Any], number: int) -> int:
    """How many frames of the video have gone by once a feature's row is complete. `number` counts rows from 1."""
    if "frame" in row:
        return row["frame"] + 1
    return row["first_frame"] + row["frames"] if "first_frame" in row and "frames" in row else number


def video_score(scores: Sequence[float]) -> float:
    """The mean of a video's decisions; NaN with none."""
    return fmean(scores) if scores else float("nan")


class _SlidingDecider:
    def __init__(self, scheme: Sliding, predict: Predict) -> None:
        self._scheme, self._predict = scheme, predict
        self._recent: deque[NDArray[Any]] = deque(maxlen=scheme.span)
        self._votes: deque[float] = deque(maxlen=scheme.votes)
        self._pictures = self._frames_seen = 0

    def push(self, picture: NDArray[Any], frames_seen: int) -> Decision | None:
        self._recent.append(picture.copy())  # the caller may reuse its buffer
        self._pictures += 1
        self._frames_seen = frames_seen
        start = self._pictures - self._scheme.span
        if start < 0 or start % self._scheme.stride:
            return None
        self._vote()
        return self._decision() if len(self._votes) == self._scheme.votes else None

    def finish(self) -> Decision | None:
        if not self._pictures or len(self._votes) == self._scheme.votes:
            return None
        if not self._votes:
            self._vote()
        return self._decision()

    def _vote(self) -> None:
        self._votes.append(self._predict(self._scheme.window(self._recent, 0)))

    def _decision(self) -> Decision:
        return Decision(self._frames_seen, fmean(self._votes))


class _WholeVideoDecider:
    def __init__(self, predict: Predict) -> None:
        self._predict = predict
        self._pictures: list[NDArray[Any]] = []
        self._frames_seen = 0

    def push(self, picture: NDArray[Any], frames_seen: int) -> None:
        self._pictures.append(picture.copy())
        self._frames_seen = frames_seen

    def finish(self) -> Decision | None:
        return Decision(self._frames_seen, self._predict(np.stack(self._pictures))) if self._pictures else None
