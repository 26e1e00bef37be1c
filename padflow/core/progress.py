"""Lets long work in the library move a progress bar that it knows nothing about."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda _: None)
detail_listener: ContextVar[Callable[[str], None]] = ContextVar("detail_listener", default=lambda _: None)


def report_detail(text: str) -> None:
    """Say how the current job is going, such as its loss."""
    detail_listener.get()(text)


@contextmanager
def titled_details(title: str) -> Iterator[None]:
    """Show `title` now, and before each detail of this block."""
    (outer := detail_listener.get())(title)
    token = detail_listener.set(lambda text: outer(f"{title}: {text}"))
    try:
        yield
    finally:
        detail_listener.reset(token)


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
