"""Lets long work in the library move a progress bar that it knows nothing about."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda _: None)


def report_progress(fraction: float) -> None:
    """Say how much of the current job is done, from 0 to 1."""
    listener.get()(fraction)
