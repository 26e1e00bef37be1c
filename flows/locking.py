"""One writer per project."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from filelock import FileLock, Timeout

from padflow.core.errors import PadflowError
from padflow.core.project import Project


class BusyError(PadflowError):
    """Another process holds the project."""


@contextmanager
def exclusive(project: Project) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed run never blocks the next."""
    lock, holder = FileLock(project.scratch / "run.lock", blocking=False), project.scratch / "run.txt"
    try:
        lock.acquire()
    except Timeout:
        who = holder.read_text() if holder.exists() else "just started"
        raise BusyError(f"Another padflow run is working on this project ({who}). Wait for it, or stop it.") from None
    try:
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()}, since {datetime.now():%Y-%m-%d %H:%M:%S}")
        yield
    finally:
        lock.release()
