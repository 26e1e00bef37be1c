"""A watchdog timer, which ends a worker process whose decoder hangs. A long file is safe while it makes progress.

faulthandler's timer runs without Python's interpreter lock, so it also ends a hang that holds that lock.
"""

import faulthandler
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO


@dataclass
class _Timer:
    seconds: float
    traceback_to: IO[str]
    started_at: float = -math.inf


_timers: list[_Timer] = []


@contextmanager
def watching(seconds: float) -> Iterator[None]:
    """Exit the process if this block goes so long without a call of `kick`."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        _timers.append(_Timer(seconds, nowhere))
        try:
            kick()
            yield
        finally:
            pause()
            _timers.pop()


def kick() -> None:
    """Report progress. This does nothing outside `watching`."""
    for timer in _timers:
        if (now := time.monotonic()) - timer.started_at > timer.seconds / 20:  # each start costs a thread
            timer.started_at = now
            faulthandler.dump_traceback_later(timer.seconds, file=timer.traceback_to, exit=True)


def pause() -> None:
    """Stop the timer until the next `kick`, for work that is long and cannot report progress."""
    for timer in _timers:
        timer.started_at = -math.inf
        faulthandler.cancel_dump_traceback_later()
