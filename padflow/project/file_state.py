"""Telling from metadata alone whether any of a set of files has changed."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR


def state_of(paths: Iterable[Path]) -> str:
    """A hash over every file at or under these paths. Links are followed, and each folder is visited once."""
    seen: set[tuple[int, int]] = set()
    lines = [line for path in paths for line in _describe(str(path), seen)]
    return hashlib.sha256(os.fsencode("\n".join(sorted(lines)))).hexdigest()


def _describe(path: str, seen: set[tuple[int, int]]) -> Iterator[str]:
    with suppress(OSError):
        stat = os.stat(path)  # noqa: PTH116  pathlib would triple the time
        if not S_ISDIR(stat.st_mode):
            yield f"{path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        elif (stat.st_dev, stat.st_ino) not in seen:
            seen.add((stat.st_dev, stat.st_ino))
            for name in os.listdir(path):  # noqa: PTH208
                if name != "__pycache__":
                    yield from _describe(f"{path}/{name}", seen)
