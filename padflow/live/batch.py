"""Scoring many files into a table, where a bad one costs only its own row."""

from __future__ import annotations

import csv
import math
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TextIO

from padflow.core.errors import PadflowError, VideoError
from padflow.core.files import atomic
from padflow.core.keys import is_hidden
from padflow.core.spreadsheet import as_text
from padflow.live.addresses import is_url, row_name
from padflow.live.scorer import Scored, Scorer
from padflow.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES

ERROR = "error"
MEDIA_SUFFIXES = VIDEO_SUFFIXES | STILL_SUFFIXES
WORKER_BYTES = 2**30  # torch, a backbone and a few 4K frames

Opener = Callable[[], Scorer]
"""Loads a model. A `partial` or a record's method, so that it can go to another process."""


def listed(arguments: Iterable[str], *, frames: bool) -> list[str]:
    """Each folder gives the videos and stills below it. With `frames`, a folder's own stills are one video."""
    names = []
    for argument in arguments:
        names += list(_below(argument, frames, set())) or [argument] if os.path.isdir(argument) else [argument]  # noqa: PTH112
    return names


def score_files(opener: Opener, names: Sequence[str], workers: int | None) -> Generator[Scored]:
    """In the order of `names`. Several files go to worker processes, so that one may even crash the decoder."""
    if len(names) == 1:
        yield _score(opener(), names[0])
        return
    from pebble import ProcessExpired, ProcessPool

    count, context = min(workers or _default_workers(), len(names)), multiprocessing.get_context("spawn")
    pool = ProcessPool(count, initializer=_prepare, initargs=(opener,), context=context)
    try:
        for future in [pool.schedule(_score_in_worker, [name]) for name in names]:
            try:
                yield future.result()
            except ProcessExpired as error:
                yield Scored(math.nan, ERROR, f"its worker process died ({error})")
    finally:
        pool.stop()
        pool.join()


@contextmanager
def score_table(out: Path, inputs: Sequence[str]) -> Iterator[Callable[[str, Scored], None]]:
    """A function that adds a row. The file appears once it is complete; `-` is standard output."""
    with _opened(out, inputs) as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["path", "score", "verdict"])
        yield lambda name, scored: table.writerow(
            [
                as_text(row_name(name)),
                "" if math.isnan(scored.score) else scored.score,
                scored.verdict,
            ]
        )


@contextmanager
def _opened(out: Path, inputs: Sequence[str]) -> Iterator[TextIO]:
    if str(out) in ("-", "/dev/stdout"):
        yield sys.stdout
        return
    if out.exists() and not out.is_file():
        raise PadflowError(f"--out {out} is not a file. Give a name such as scores.csv, or - for standard output.")
    if out.suffix.lower() in MEDIA_SUFFIXES or (out.exists() and any(_is_same(out, name) for name in inputs)):
        raise PadflowError(f"--out {out} is an input, or is named like one. Give a name such as scores.csv.")
    with atomic(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        yield stream


def _is_same(path: Path, name: str) -> bool:
    try:
        return path.samefile(name)
    except OSError:
        return False


def _below(folder: str, frames: bool, above: set[Path]) -> Iterator[str]:
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError:
        yield folder  # which then gets its error row
        return
    above, stills = above | {Path(folder).resolve()}, False
    for child in (child for child in children if not is_hidden(child.name)):
        suffix = Path(child.name).suffix.lower()
        if os.path.isdir(child):  # noqa: PTH112  Path.is_dir raises where this is False
            if Path(child).resolve() not in above:
                yield from _below(child.path, frames, above)
        elif frames and suffix in STILL_SUFFIXES:
            stills = True
        elif suffix in MEDIA_SUFFIXES:
            yield child.path
    if stills:
        yield folder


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

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().available // WORKER_BYTES))


_worker_scorer: Opener


def _prepare(opener: Opener) -> None:
    global _worker_scorer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the workers
    _worker_scorer = cache(opener)  # loaded by the first job, through which an error can reach the user


def _score_in_worker(name: str) -> Scored:
    return _score(_worker_scorer(), name)
