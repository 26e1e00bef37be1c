"""Scoring many files, where a bad one costs only its own row."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from padflow.core.cores import core_count
from padflow.core.errors import PadflowError, VideoError
from padflow.core.plugins import describe_error
from padflow.core.records import ERROR
from padflow.core.workers import JobError, Workers
from padflow.live.addresses import is_url
from padflow.live.scorer import Scorer
from padflow.live.verdict import Scored, judge

WORKER_BYTES = 2**30  # torch, a backbone and a few 4K frames

Opener = Callable[[], Scorer]
"""Loads a model. A `partial` or a record's method, so that it can go to another process."""


def score_files(opener: Opener, names: Sequence[str], workers: int | None, *, whole: bool) -> Generator[Scored]:
    """In the order of `names`. Several files go to worker processes, so that one may even crash the decoder."""
    if len(names) == 1:
        yield _score(opener(), names[0], whole)
        return
    pool = Workers()

    def in_a_worker(name: str) -> Scored:
        try:
            return pool.run(partial(_score_in_worker, opener, name, whole))
        except JobError as error:
            return Scored(math.nan, ERROR, str(error))

    with ThreadPoolExecutor(workers or _default_workers()) as threads, closing(pool):
        yield from threads.map(in_a_worker, names)


def _score(scorer: Scorer, name: str, whole: bool) -> Scored:
    """What is wrong with the file becomes its row. What is wrong with the model or the detector is raised."""
    if is_url(name):
        return Scored(math.nan, ERROR, "is a stream, not a file. Use `padflow watch`.")
    try:
        return judge(scorer, Path(name), whole=whole)
    except VideoError as error:
        return Scored(math.nan, ERROR, str(error))
    except PadflowError:
        raise
    except Exception as error:
        return Scored(math.nan, ERROR, describe_error(error))


def _default_workers() -> int:
    return max(1, min(core_count(), psutil.virtual_memory().available // WORKER_BYTES))


_loaded: list[Scorer] = []
"""In a worker, its model. The first job loads it, since through a job an error can reach the user."""


def _score_in_worker(opener: Opener, name: str, whole: bool) -> Scored:
    if not _loaded:
        _loaded.append(opener())
    return _score(_loaded[0], name, whole)
