"""The record of the files that padflow has written into a project. It deletes and replaces no others.

A file is recorded before it exists, so the record also covers what a killed run left behind. Each process appends to a
log of its own, because appending to one file from several machines is not safe on a network file system.
"""

import json
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath

from padflow.core.errors import PadflowError
from padflow.core.files import atomic, holds, remove_file, write_if_changed
from padflow.core.project import Project

LOG_FOLDER = "written"
MERGED_LOG = "merged.written"


@contextmanager
def recorded(project: Project, name: str) -> Iterator[Path]:
    """Record a file and write it atomically. It must be named after its key, which makes replacing it safe."""
    with atomic(project / name) as draft:
        folder = name.rpartition("/")[0]
        real = _real_folder(project, folder)
        _append(project, {name: real, f"{folder}/{draft.name}": real})
        yield draft


def write_recorded(project: Project, name: str, content: bytes) -> None:
    with recorded(project, name) as draft:
        draft.write_bytes(content)


class WrittenFiles:
    """`name in written` says whether that path, relative to the project, is padflow's to replace or delete.

    Each name is recorded with its folder's real path. When a link is pointed elsewhere, a file of the same
    name there is somebody else's.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._real_folder = cache(lambda folder: _real_folder(project, folder))
        self._logs = sorted((project.state_dir / LOG_FOLDER).glob("*.written"))
        self._entries: set[tuple[str, str]] = set()
        for line in (line for log in self._logs for line in log.read_bytes().splitlines()):
            with suppress(ValueError):  # a line that a kill cut short
                self._entries.update(json.loads(line).items())

    def __contains__(self, name: str) -> bool:
        return self._entry(name) in self._entries

    def __iter__(self) -> Iterator[str]:
        return (name for name, folder in sorted(self._entries) if self._entry(name)[1] == folder)

    def add(self, names: Iterable[str]) -> None:
        """Take over files that another record, such as a receipt, shows to be padflow's."""
        if new := set(map(self._entry, names)) - self._entries:
            _append(self._project, dict(new))
            self._entries |= new

    def write(self, name: str, content: bytes) -> None:
        """Write a file whose name a user could have chosen too. An equal file is left alone."""
        path = self._project / name
        if not holds(path, content):
            if name not in self and os.path.lexists(path):
                raise PadflowError(
                    f"{path} is in the way: padflow has no record of writing it, and will not replace it. "
                    "Move or rename it, and run again."
                )
            write_recorded(self._project, name, content)
        self.add([name])

    def delete(self, names: Iterable[str]) -> None:
        """Delete these recorded files and the subfolders that they leave empty, and merge the logs."""
        folders: set[PurePosixPath] = set()
        for name in (name for name in names if name in self):
            if (path := self._project / name).is_symlink() or not path.is_dir():
                remove_file(path)
            self._entries.remove(self._entry(name))
            folders.update(PurePosixPath(name).parents[:-3])  # not store/, nor a stage's own folder in it
        for folder in sorted(folders, reverse=True):
            if not (path := self._project.root / folder).is_symlink():
                with suppress(OSError):
                    path.rmdir()
        merged = self._project.state_dir / LOG_FOLDER / MERGED_LOG
        write_if_changed(merged, "\n".join(json.dumps({name: real}) for name, real in sorted(self._entries)).encode())
        for log in {*self._logs, _own_log(self._project)} - {merged}:
            remove_file(log)

    def _entry(self, name: str) -> tuple[str, str]:
        return name, self._real_folder(name.rpartition("/")[0])


def _real_folder(project: Project, folder: str) -> str:
    """Empty where no link leads elsewhere, so that the record holds when the project is moved."""
    real = os.path.realpath(project / folder)
    return "" if real == str(project / folder) else real


def _own_log(project: Project) -> Path:
    return project.state_dir / LOG_FOLDER / f"{socket.gethostname()}-{os.getpid()}.written"


def _append(project: Project, entries: dict[str, str]) -> None:
    log = _own_log(project)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab", buffering=0) as stream:  # one write, so that the lines of two threads do not mix
        stream.write(f"\n{json.dumps(entries)}".encode())
