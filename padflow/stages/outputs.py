"""Jobs whose whole result is a few files, made from tables in the main process."""

from collections.abc import Callable, Mapping
from functools import partial

from padflow.core.project import Project
from padflow.stages.context import Job, StageContext
from padflow.store.result_cache import Result
from padflow.store.written import WrittenFiles

Files = Mapping[str, bytes]
"""content by path relative to the project"""


def files_job(context: StageContext, name: str, key: str, make: Callable[[], Files], seconds: float) -> list[Job]:
    """No job if the cache has these files. Either way they are kept."""
    context.cache.keep([key])
    call = partial(_write, context.project, make)
    return [] if key in context.cache else [Job(name=name, keys=[key], call=call, seconds=seconds)]


def _write(project: Project, make: Callable[[], Files]) -> list[Result]:
    files, written = make(), WrittenFiles(project)
    for path, content in files.items():
        written.write(path, content)
    return [Result(files=list(files))]
