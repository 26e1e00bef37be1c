"""Worker processes that each hold the model, so that a file that crashes or hangs a decoder costs only that file."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

import psutil

from padflow.core import watchdog
from padflow.core.cores import core_count
from padflow.core.errors import explain_missing_package
from padflow.core.workers import WorkerDiedError, Workers
from padflow.live.scorer import Scorer
from padflow.media.faces import load_detector

T = TypeVar("T")

WORKER_BYTES = 2**30  # torch, a backbone and a few 4K frames
HANG_SECONDS = 20.0
"""A worker that reads no packet or picture for this long is ended."""

Opener = Callable[[], Scorer]
"""Loads a model. A `partial` or a record's method, so that it can go to another process."""


class ScoringPool:
    def __init__(self, opener: Opener, size: int | None = None) -> None:
        self.size = size or max(1, min(core_count(), psutil.virtual_memory().available // WORKER_BYTES))
        self._opener, self._workers, self._threads = opener, Workers(), ThreadPoolExecutor(self.size)

    def submit(self, job: Callable[[Scorer], T], timeout_seconds: float | None = None) -> Future[T]:
        """The future raises JobError if only this job failed, and PadflowError if the model is faulty."""
        return self._threads.submit(self._run, partial(_in_worker, self._opener, job, HANG_SECONDS), timeout_seconds)

    def warm_up(self) -> float:
        """Load the model in every worker, and return its threshold."""
        return max(loading.result() for loading in [self.submit(_warm_up) for _ in range(self.size)])

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)

    def _run(self, call: Callable[[], T], timeout_seconds: float | None) -> T:
        with suppress(WorkerDiedError):  # retry once, since the system may have killed or suspended the worker
            return self._workers.run(call, timeout_seconds)
        try:
            return self._workers.run(call, timeout_seconds)
        except WorkerDiedError:
            raise WorkerDiedError(f"twice crashed its worker, or hung it for {HANG_SECONDS:g} s") from None


_loaded: list[Scorer] = []
"""In a worker, its model. The first job loads it, since an initializer's error would not reach the user."""


def _in_worker(opener: Opener, job: Callable[[Scorer], T], hang_seconds: float) -> T:
    if not _loaded:
        with explain_missing_package():
            scorer = opener()
            load_detector(scorer.detector)
        _loaded.append(scorer)
    with watchdog.watching(hang_seconds):
        return job(_loaded[0])


def _warm_up(scorer: Scorer) -> float:
    return scorer.threshold
