"""The Prefect flow that runs the stages' jobs."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from prefect import flow
from prefect.futures import as_completed
from prefect.task_runners import ThreadPoolTaskRunner

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.flows.cluster import dask_runner
from padflow.flows.display import listening, progress_bar
from padflow.flows.stepping import Round
from padflow.settings.execution import ExecutionSettings
from padflow.tasks.jobs import Batch, compute, process_videos
from padflow.tasks.stage import Job
from padflow.tasks.workers import WORKERS

BATCH_SECONDS = 2.0  # a task costs about 10 ms, so short jobs share one
CLUSTER_BATCH_SECONDS = 10.0  # and about 120 ms on Dask
BATCHES_PER_WORKER = 4


def run_flow(project: Project, rounds: Iterable[Round], execution: ExecutionSettings, workers: int) -> None:
    runner: Any = dask_runner(execution.cluster, workers) if execution.cluster else ThreadPoolTaskRunner(workers)

    @flow(name="padflow", flow_run_name=project.root.name, task_runner=runner, persist_result=False)
    def update() -> None:
        for round_ in rounds:
            _run_round(round_, execution, workers)

    # Prefect's account of each task still goes to its server; the terminal has padflow's.
    for handler in logging.getLogger().handlers + logging.getLogger("prefect.flow_runs").handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)
    update()


def _run_round(round_: Round, execution: ExecutionSettings, workers: int) -> None:
    total, done = sum(job.seconds for job in round_.jobs), 0.0
    with progress_bar(f"{round_.stage} ({len(round_.jobs)})") as move:
        pending = {}
        for jobs in _batches([job for job in round_.jobs if job.per_video], execution, workers):
            named = process_videos.with_options(task_run_name=_title(round_.stage, jobs))
            pending[named.submit(Batch(jobs, execution.timeout_seconds))] = jobs
        try:
            for future in as_completed(list(pending)):
                for job, results in zip(pending.pop(future), future.result(), strict=True):
                    round_.record(job, results)
                    done += job.seconds
                    move(done / total)
        except (PadflowError, OSError, KeyboardInterrupt):
            WORKERS.close()
            raise
        for job in (job for job in round_.jobs if not job.per_video):
            with listening(lambda part, job=job, done=done: move((done + part * job.seconds) / total)):  # type: ignore[misc]
                named = compute.with_options(task_run_name=_title(round_.stage, [job]))
                round_.record(job, named(Batch([job], execution.timeout_seconds))[0])
            done += job.seconds
            move(done / total)


def _batches(jobs: Sequence[Job], execution: ExecutionSettings, workers: int) -> Iterator[list[Job]]:
    """The longest first, so that no worker is left with a long one at the end."""
    most = CLUSTER_BATCH_SECONDS if execution.cluster else BATCH_SECONDS
    enough = min(most, sum(job.seconds for job in jobs) / (workers * BATCHES_PER_WORKER))
    batch: list[Job] = []
    for job in sorted(jobs, key=lambda job: -job.seconds):
        batch.append(job)
        if sum(member.seconds for member in batch) >= enough:
            yield batch
            batch = []
    if batch:
        yield batch


def _title(stage: str, jobs: Sequence[Job]) -> str:
    title = f"{stage}: {jobs[0].name}" + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else "")
    return title.replace("{", "{{").replace("}", "}}")  # Prefect formats it
