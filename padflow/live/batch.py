"""Scoring many files, where a bad one costs only its own row."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from padflow.core.errors import VideoError
from padflow.core.records import ERROR
from padflow.core.workers import JobError
from padflow.live.addresses import is_url
from padflow.live.pool import Opener, ScoringPool
from padflow.live.result import Scored
from padflow.live.scorer import Scorer
from padflow.live.verdict import judge


def score_files(opener: Opener, names: Sequence[str], workers: int | None, *, whole: bool) -> Generator[Scored]:
    """Yield results in the order of `names`. A bad file gives an `error` row, and a faulty model raises."""
    with closing(ScoringPool(opener, workers)) as pool:
        waiting = deque(pool.submit(partial(_score, name, whole)) for name in names)
        while waiting:
            try:
                yield waiting.popleft().result()
            except JobError as error:
                yield Scored(None, ERROR, remark=str(error))


def _score(name: str, whole: bool, scorer: Scorer) -> Scored:
    if is_url(name):
        raise VideoError("is a stream, not a file. Use `padflow watch`.")
    return judge(scorer, Path(name), whole=whole)
