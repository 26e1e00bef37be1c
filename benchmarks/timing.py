"""What every benchmark shares: a stopwatch, and the record of one comparison."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Timing:
    wall_seconds: float
    cpu_seconds: float
    """of this process and the children that it waited for"""


@dataclass(frozen=True)
class Comparison:
    work: str
    against: str
    ours: Timing
    theirs: Timing | None
    """None for a cost that is given alone"""
    target: str = ""
    remark: str = ""


def timed(call: Callable[[], object], repeats: int = 1) -> Timing:
    """The fastest of `repeats` runs."""
    timings = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), _cpu_seconds()
        call()
        timings.append(Timing(time.perf_counter() - wall, _cpu_seconds() - cpu))
    return min(timings, key=lambda timing: timing.wall_seconds)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
