"""One writer per project, also on a file system without locks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.project.activity import announced, current_activity


class BusyError(PadflowError):
    """Another process holds the project."""


@contextmanager
def exclusive(project: Project) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed run never blocks the next.

    Without system locks, the lock is a file that names its holder, and only the same machine can tell that it died.
    """
    project.state_dir.mkdir(exist_ok=True)
    is_soft = not supports_locks(project.state_dir)
    path = project.state_dir / ("run.softlock" if is_soft else "run.lock")
    lock = (SoftFileLock if is_soft else FileLock)(path)
    try:
        lock.acquire(timeout=0.2 if is_soft else 0)  # the first try only removes a dead holder's file
    except Timeout:
        who = found.holder if (found := current_activity(project)) else "just started"
        advice = "Wait for it, or stop it." + (f" If it has ended, delete {path}." if is_soft else "")
        raise BusyError(f"Another padflow run is working on this project ({who}). {advice}") from None
    try:
        with announced(project):
            project.remove_temporary_folders()
            yield
    finally:
        lock.release()


def supports_locks(folder: Path) -> bool:
    """Lustre and NFS can be mounted without `flock`, which DVC uses, or without `lockf`, which SQLite uses."""
    if os.name != "posix":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder) as file:
        try:
            for lock in (fcntl.flock, fcntl.lockf):
                lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock(file, fcntl.LOCK_UN)
        except OSError:
            return False
    return True
