"""Jobs whose whole result is a few files, made from tables in the main process."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from padflow.core.project import Project
from padflow.store.ledger import Result
from padflow.store.written import WrittenFiles
from padflow.tasks.stage import Job, Steps, Workbench

Files = Mapping[str, bytes]
"""content by path relative to the project"""


class Output(NamedTuple):
    name: str
    key: str
    make: Callable[[], Files]
    seconds: float


def ensure_files(work: Workbench, *outputs: Output) -> Steps[None]:
    """Make the outputs that the ledger lacks, and keep the files of all of them."""
    yield [
        Job(name=name, keys=[key], call=partial(_write, work.project, make), seconds=seconds, per_video=False)
        for name, key, make, seconds in outputs
        if key not in work.ledger
    ]
    work.ledger.keep(output.key for output in outputs)


def _write(project: Project, make: Callable[[], Files]) -> list[Result]:
    files, written = make(), WrittenFiles(project)
    for path, content in files.items():
        written.write(path, content)
    return [Result(files=list(files))]
