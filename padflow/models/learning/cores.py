"""Thread counts and a thread pool that ignore `--workers`, so that this option cannot change a result."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from padflow.core.progress import report_progress

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 8  # these networks and batches are too small to keep more busy

_one_thread = threading.Event()


@cache
def threads() -> int:
    """The physical cores that this process may use, or OMP_NUM_THREADS where the user has set it."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (int(asked) if asked.isdigit() else 0) or min(cpu_count(only_physical_cores=True), MAX_THREADS)


def stay_on_one_thread() -> None:
    """Make `side_by_side` work on its caller's thread from now on. MPS can abort a process if two threads use it."""
    _one_thread.set()


def side_by_side(call: Callable[[T], R], items: Sequence[T], progress: tuple[float, float] = (0, 1)) -> list[R]:
    """Map `call` over the items with one thread per core. The job's progress moves across the range `progress`."""
    results: list[R] = []
    with ThreadPoolExecutor(threads()) as pool:
        try:
            for result in map(call, items) if _one_thread.is_set() else pool.map(call, items):
                results.append(result)
                report_progress(progress[0] + (progress[1] - progress[0]) * len(results) / len(items))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
