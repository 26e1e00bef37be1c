"""The two Prefect tasks that run jobs. Each step of a stage runs one of them under its own name, such as `probe_video`.

Prefect's cache is off, because the store decides what is recomputed.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.workers import JobError, WorkerDiedError, Workers
from padflow.stages.context import Job
from padflow.store.result_cache import Result

TIMEOUT_FACTOR = 30  # how many times its estimate a job may take

current_workers = ContextVar("workers", default=Workers())  # noqa: B039  a Dask worker uses this one for all its tasks


class Batch:
    """Jobs that share one task run. Not a dataclass, so that Prefect does not search all of it for futures."""

    def __init__(self, task_name: str, jobs: Sequence[Job], timeout_seconds: float) -> None:
        self.jobs, self.timeout_seconds, self.code = jobs, timeout_seconds, plugins.loaded_code()
        self.title = f"{task_name}: {jobs[0].name}" + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else "")


def _process_videos(batch: Batch) -> list[Sequence[Result] | None]:
    """Hand each video to a worker process. A task run of one video fails if that video does.

    In a batch of several, a video that fails gives None, and is retried in a task run of its own.
    """
    results: list[Sequence[Result] | None] = [None] * len(batch.jobs)
    for number, job in enumerate(batch.jobs):
        limit = batch.timeout_seconds + TIMEOUT_FACTOR * job.seconds
        try:
            results[number] = current_workers.get().run(partial(_call_with, batch.code, job.call), limit)
        except JobError:
            if len(batch.jobs) == 1:
                raise
    return results


def _compute(batch: Batch) -> list[Sequence[Result]]:
    """Run jobs that need the whole machine, in this process."""
    return [_call_with(batch.code, job.call) for job in batch.jobs]


def _call_with(code: Sequence[plugins.Code], call: Callable[[], Sequence[Result]]) -> Sequence[Result]:
    """Run `call`, making sure that the plug-ins are still the `code` from which the cache keys were computed."""
    if any(own not in code for own in plugins.loaded_code()):  # a worker on a cluster outlives a run
        plugins.reload_changed()
    results = call()
    if edited := [own.plugin for own in code if own.has_changed()]:
        raise PadflowError(f"The plug-in {edited[0]} was edited during the run. What was finished is kept; run again.")
    return results


def _worker_died(_task: Any, _run: Any, state: Any) -> bool:
    return isinstance(state.data, WorkerDiedError)


# Not decorators: Dask can then pickle the functions by name, and does not try to take the worker processes along.
_OPTIONS: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "task_run_name": "{batch.title}"}
process_videos = task(retries=1, retry_condition_fn=_worker_died, **_OPTIONS)(_process_videos)
compute = task(**_OPTIONS)(_compute)
