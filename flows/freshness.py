"""Telling from file metadata alone that nothing has changed since the last run.

Planning every stage and asking DVC costs time in proportion to the store; this costs one `stat` per file.
"""

import hashlib
import os
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from padflow.core import versions
from padflow.core.project import FORGOTTEN, RECEIVED, Project
from padflow.settings import Settings


def inputs_mark(project: Project, settings: Settings) -> str:
    """Changes with the settings, the raw videos, the plug-ins or the installed packages."""
    folders = [dataset.path for dataset in settings.datasets.values()]
    names = (*folders, "plugins", "params.yaml", RECEIVED, FORGOTTEN, *settings.model_files)
    paths = [project / name for name in names]
    installed = Path(sysconfig.get_path("purelib")).stat().st_mtime_ns
    return _mark([*paths, Path(versions.__file__)]) + str(installed)


def outputs_mark(project: Project) -> str:
    return _mark(project / name for name in ("store", "reports", "dvc.yaml", "dvc.lock", "data.dvc"))


def _mark(paths: Iterable[Path]) -> str:
    seen: set[tuple[int, int]] = set()
    lines = [line for path in paths for line in _describe(str(path), seen)]
    return hashlib.sha256(os.fsencode("\n".join(sorted(lines)))).hexdigest()


def _describe(path: str, seen: set[tuple[int, int]]) -> Iterator[str]:
    """A line for each file at or under `path`. Links are followed, each folder once."""
    with suppress(OSError):
        stat = os.stat(path)  # noqa: PTH116  pathlib would triple the time
        if not S_ISDIR(stat.st_mode):
            yield f"{path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        elif (stat.st_dev, stat.st_ino) in seen:
            yield path
        else:
            seen.add((stat.st_dev, stat.st_ino))
            for name in os.listdir(path):  # noqa: PTH208
                if name != "__pycache__":
                    yield from _describe(f"{path}/{name}", seen)
