"""The Prefect tasks that run a stage's jobs. Prefect's cache is off: the store decides what is recomputed."""

from collections.abc import Sequence
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from padflow.store.ledger import Result
from padflow.tasks.stage import Job
from padflow.tasks.workers import WORKERS, WorkerDiedError, failure

RETRIES = 1
OPTIONS: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "task_run_name": "{batch.title}"}


class Batch:
    """Jobs that share one task. Not a dataclass, so that Prefect does not search all of it for futures."""

    def __init__(self, stage: str, jobs: Sequence[Job], timeout_seconds: float) -> None:
        self.jobs, self.timeout_seconds = jobs, timeout_seconds
        self.title = f"{stage}: {jobs[0].name}" + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else "")


def _worker_died(_task: Any, _run: Any, state: Any) -> bool:
    return isinstance(state.data, WorkerDiedError)


def _process_videos(batch: Batch) -> list[Sequence[Result]]:
    """Hand each job to a worker process. If one dies, Prefect tries again; the second time, its video has failed."""
    results = []
    for job in batch.jobs:
        try:
            results.append(WORKERS.run(job, batch.timeout_seconds))
        except WorkerDiedError as error:
            if task_run.run_count <= RETRIES:
                raise
            results.append(failure(job, str(error)))
    return results


def _compute(batch: Batch) -> list[Sequence[Result]]:
    """Run jobs that need the whole machine, in this process."""
    return [job.call() for job in batch.jobs]


# Not decorators: Dask can then pickle the functions by name, and does not try to take the worker pools along.
process_videos = task(name="process-videos", retries=RETRIES, retry_condition_fn=_worker_died, **OPTIONS)(
    _process_videos
)
compute = task(name="compute", **OPTIONS)(_compute)
