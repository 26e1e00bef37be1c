"""Lets long work in the library move a progress bar that it knows nothing about."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda _: None)


def report_progress(fraction: float) -> None:
    """Say how much of the current job is done, from 0 to 1."""
    listener.get()(fraction)


@contextmanager
def part_of_progress(start: float, share: float) -> Iterator[None]:
    """What is reported in this block counts as that share of the whole, from `start` on."""
    outer = listener.get()
    token = listener.set(lambda fraction: outer(start + share * fraction))
    try:
        yield
    finally:
        listener.reset(token)
