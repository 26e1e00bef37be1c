"""The Prefect flow that runs the stages' jobs."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from prefect import flow
from prefect.futures import as_completed
from prefect.task_runners import ThreadPoolTaskRunner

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


# Dask's runner pickles the flow with its parameters, and the rounds are a generator that is under way.
_rounds: ContextVar[Iterable[Round]] = ContextVar("rounds")


def run_flow(project: Project, rounds: Iterable[Round], execution: ExecutionSettings, workers: int) -> None:
    # Prefect's account of each task still goes to its server; the terminal has padflow's.
    for handler in logging.getLogger().handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)
    runner: Any = dask_runner(execution.cluster, workers) if execution.cluster else ThreadPoolTaskRunner(workers)
    token = _rounds.set(rounds)
    try:
        update = flow(name="padflow", flow_run_name="{project}", task_runner=runner, persist_result=False)(_update)
        update(project.root.name, execution, workers)
    finally:
        _rounds.reset(token)


def _update(project: str, execution: ExecutionSettings, workers: int) -> None:
    """Run the jobs of each stage that is stale."""
    WORKERS.hand_over()
    for round_ in _rounds.get():
        with progress_bar(f"{round_.work.stage} ({len(round_.jobs)})") as move:
            _run_round(round_, execution, workers, move)


def _run_round(round_: Round, execution: ExecutionSettings, workers: int, move: Callable[[float], None]) -> None:
    total, done = sum(job.seconds for job in round_.jobs), 0.0
    pending = {
        process_videos.submit(Batch(round_.work.stage, jobs, execution.timeout_seconds)): jobs
        for jobs in _batches(round_.per_video, execution, workers)
    }
    try:
        for future in as_completed(list(pending)):
            for job, results in zip(pending.pop(future), future.result(), strict=True):
                round_.record(job, results)
                done += job.seconds
                move(done / total)
    except BaseException:
        WORKERS.interrupt()  # or Prefect would wait for the videos that are under way
        raise
    for job in (job for job in round_.jobs if not job.per_video):
        with listening(move, start=done / total, share=job.seconds / total):
            round_.record(job, compute(Batch(round_.work.stage, [job], execution.timeout_seconds))[0])
        done += job.seconds
        move(done / total)


def _batches(jobs: Sequence[Job], execution: ExecutionSettings, workers: int) -> Iterator[list[Job]]:
    most = CLUSTER_BATCH_SECONDS if execution.cluster else BATCH_SECONDS
    enough = min(most, sum(job.seconds for job in jobs) / (workers * BATCHES_PER_WORKER))
    batch: list[Job] = []
    for job in jobs:
        batch.append(job)
        if sum(member.seconds for member in batch) >= enough:
            yield batch
            batch = []
    if batch:
        yield batch
