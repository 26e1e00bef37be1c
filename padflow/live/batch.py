"""Scoring many files, where a bad one costs only its own row."""

from __future__ import annotations

import math
import multiprocessing
import signal
from collections.abc import Callable, Generator, Sequence
from functools import cache
from pathlib import Path

from padflow.core.cores import core_count
from padflow.core.errors import PadflowError, VideoError
from padflow.core.processes import deaf_to_ctrl_c
from padflow.live.addresses import is_url
from padflow.live.scorer import Scored, Scorer

ERROR = "error"
WORKER_BYTES = 2**30  # torch, a backbone and a few 4K frames

Opener = Callable[[], Scorer]
"""Loads a model. A `partial` or a record's method, so that it can go to another process."""


def score_files(opener: Opener, names: Sequence[str], workers: int | None) -> Generator[Scored]:
    """In the order of `names`. Several files go to worker processes, so that one may even crash the decoder."""
    if len(names) == 1:
        yield _score(opener(), names[0])
        return
    from pebble import ProcessExpired, ProcessPool

    count, context = min(workers or _default_workers(), len(names)), multiprocessing.get_context("spawn")
    pool = ProcessPool(count, initializer=_prepare, initargs=(opener,), context=context)
    try:
        with deaf_to_ctrl_c():
            futures = [pool.schedule(_score_in_worker, [name]) for name in names]
        for future in futures:
            try:
                yield future.result()
            except ProcessExpired as error:
                yield Scored(math.nan, ERROR, f"its worker process died ({error})")
    finally:
        pool.stop()
        pool.join()


def _score(scorer: Scorer, name: str) -> Scored:
    """What is wrong with the file becomes its row. What is wrong with the model or the detector is raised."""
    if is_url(name):
        return Scored(math.nan, ERROR, "is a stream, not a file. Use `padflow watch`.")
    try:
        return scorer.score(Path(name))
    except VideoError as error:
        return Scored(math.nan, ERROR, str(error))
    except PadflowError:
        raise
    except Exception as error:
        return Scored(math.nan, ERROR, f"{type(error).__name__}: {error}")


def _default_workers() -> int:
    import psutil

    return max(1, min(core_count(), psutil.virtual_memory().available // WORKER_BYTES))


_worker_scorer: Opener


def _prepare(opener: Opener) -> None:
    global _worker_scorer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the workers
    _worker_scorer = cache(opener)  # loaded by the first job, through which an error can reach the user


def _score_in_worker(name: str) -> Scored:
    return _score(_worker_scorer(), name)
