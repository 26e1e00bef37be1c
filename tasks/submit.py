"""Running one step's jobs as Prefect tasks, and recording what each gave."""

import logging
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from prefect.futures import as_completed
from prefect.task_runners import ThreadPoolTaskRunner

from padflow.core.progress import part_of_progress, report_progress, titled_details
from padflow.core.workers import JobError, UnusableVideoError, Workers
from padflow.stages.context import Job, StageContext
from padflow.store.result_cache import Result
from padflow.tasks.cluster import dask_runner
from padflow.tasks.jobs import Batch, compute, current_workers, process_videos

BATCH_SECONDS = 2.0  # a task costs about 10 ms, so short jobs share one
CLUSTER_BATCH_SECONDS = 10.0  # and about 120 ms on Dask
BATCHES_PER_WORKER = 4

log = logging.getLogger(__name__)


def run_alone(context: StageContext, task_name: str, jobs: Sequence[Job]) -> None:
    """Run the jobs one after another in this process. A job that fails stops the flow."""
    task, total, done = compute.with_options(name=task_name), sum(job.seconds for job in jobs), 0.0
    for job in jobs:
        with part_of_progress(done / total, job.seconds / total), titled_details(job.name):
            context.record(job, task(Batch(task_name, [job], 0))[0])
        report_progress((done := done + job.seconds) / total)
    if hardware := sys.modules.get("padflow.models.networks.hardware"):  # only if a job has loaded torch
        hardware.use_threads()


def run_side_by_side(context: StageContext, task_name: str, jobs: Sequence[Job], pool: Workers, workers: int) -> None:
    """Run the jobs in worker processes. A video that fails gets a failed task run and a `failed` row."""
    execution, task = context.settings.execution, process_videos.with_options(name=task_name)
    total, done = sum(job.seconds for job in jobs), 0.0
    most = CLUSTER_BATCH_SECONDS if execution.cluster else BATCH_SECONDS
    batches = list(_batches(jobs, min(most, total / (workers * BATCHES_PER_WORKER))))
    runner: Any = dask_runner(execution.cluster, workers) if execution.cluster else ThreadPoolTaskRunner(workers)
    current_workers.set(pool)
    with runner:
        try:
            while batches:
                pending = {
                    runner.submit(task, {"batch": Batch(task_name, b, execution.timeout_seconds)}): b for b in batches
                }
                batches = []
                for future in as_completed(list(pending)):
                    for job, results in zip(pending[future], _results_of(future, pending[future][0]), strict=True):
                        if results is None:
                            batches.append([job])
                        else:
                            context.record(job, results)
                            report_progress((done := done + job.seconds) / total)
        except BaseException:
            pool.interrupt()  # or Prefect would wait for the videos that are under way
            raise


def _results_of(future: Any, job: Job) -> Sequence[Sequence[Result] | None]:
    try:
        return future.result()
    except JobError as error:
        log.debug("\n".join([f"{job.name}: {error}", *getattr(error, "__notes__", ())]))
        return [[Result(error=str(error), retry=not isinstance(error, UnusableVideoError))] * len(job.keys)]


def _batches(jobs: Sequence[Job], seconds: float) -> Iterator[list[Job]]:
    """The longest jobs come first, so that no worker is left with a long one at the end."""
    batch: list[Job] = []
    for job in sorted(jobs, key=lambda job: -job.seconds):
        batch.append(job)
        if sum(member.seconds for member in batch) >= seconds:
            yield batch
            batch = []
    if batch:
        yield batch
