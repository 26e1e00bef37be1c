"""Who holds a project and what they are doing, for `padflow status` and for a second run that has to wait."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime

import psutil
from pydantic import BaseModel, ValidationError

from padflow.core.files import remove_file, write_if_changed
from padflow.core.project import Project

FILE = "run.json"

tell: ContextVar[Callable[[str], None]] = ContextVar("tell", default=lambda _: None)
"""records a line that describes the current work"""


class Activity(BaseModel):
    process: int
    host: str
    since: datetime
    doing: str = ""

    @property
    def holder(self) -> str:
        return f"process {self.process} on {self.host}, since {self.since:%Y-%m-%d %H:%M:%S}"

    @property
    def is_here(self) -> bool:
        return self.host == socket.gethostname()


@contextmanager
def announced(project: Project) -> Iterator[None]:
    """Keep `run.json` up to date during this block. Only the holder of the project's lock may call this."""
    own, path = Activity(process=os.getpid(), host=socket.gethostname(), since=datetime.now()), project.state_dir / FILE

    def write(doing: str) -> None:
        write_if_changed(path, own.model_copy(update={"doing": doing}).model_dump_json().encode())

    write("")
    token = tell.set(write)
    try:
        yield
    finally:
        tell.reset(token)
        remove_file(path)


def current_activity(project: Project) -> Activity | None:
    """The run in progress, if any. Trying the lock instead could turn away a run that is just starting."""
    with suppress(OSError, ValidationError, psutil.Error):
        found = Activity.model_validate_json((project.state_dir / FILE).read_bytes())
        if not found.is_here:
            return found
        process = psutil.Process(found.process)  # a killed run leaves its file, and its process id may be reused
        if process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= found.since.timestamp() + 2:
            return found
    return None
