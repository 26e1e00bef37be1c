"""Stepping through the stages, without Prefect: whoever iterates runs the jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module

from padflow.core.project import INVENTORY_PAGE, Project
from padflow.flows.display import listening, progress_bar, say
from padflow.flows.outlook import outlook
from padflow.settings import Settings
from padflow.store.digests import Digests
from padflow.store.ledger import Result
from padflow.tasks.stage import Job, Publication, Steps, Workbench
from padflow.tasks.workers import failure


@dataclass(frozen=True)
class Round:
    """Jobs that a stage waits for."""

    work: Workbench
    jobs: Sequence[Job]

    @property
    def per_video(self) -> list[Job]:
        """The longest first, so that no worker is left with a long one at the end."""
        return sorted((job for job in self.jobs if job.per_video), key=lambda job: -job.seconds)

    def record(self, job: Job, results: Sequence[Result]) -> None:
        # To a decoder, a disk that fails looks like a corrupt file. So before a file is blamed, it is read once more.
        blamed = any(result.error and result.final for result in results)
        if job.video and not self.work.is_as_ingested(job.video, read_again=blamed):
            results = failure(
                job, "the file changed or could not be read after ingest. `padflow run` takes it up again"
            )
        for key, result in zip(job.keys, results, strict=True):
            self.work.ledger.record(key, result)


@dataclass
class Tally:
    """What a run has done so far."""

    jobs: dict[str, int] = field(default_factory=dict)
    """how many each finished stage ran"""
    unsettled: list[str] = field(default_factory=list)
    """the stages that left something for the next run"""


def rounds_of(work: Workbench) -> Steps[Publication]:
    """A stage's non-empty lists of jobs. Equal videos under two names share one job."""
    steps = getattr(import_module(f"padflow.tasks.{work.stage}"), work.stage)(work)
    while True:
        try:
            jobs = next(steps)
        except StopIteration as end:
            return end.value
        if jobs:
            yield list({tuple(job.keys): job for job in jobs}.values())


def pending(work: Workbench) -> Sequence[Job] | None:
    """The first jobs that a stage would run, perhaps none; or None if it is up to date. Nothing is written."""
    try:
        return next(rounds_of(work))
    except StopIteration as end:
        # The inventory only advises, and its estimate follows the settings of later stages.
        tables = {path: content for path, content in end.value.tables.items() if path != INVENTORY_PAGE}
        return None if work.ledger.is_published(tables) else []


def advance(
    project: Project,
    settings: Settings,
    stages: Sequence[str],
    tally: Tally,
    *,
    workers: int,
    wait_for_copies: bool = False,
    accept_removals: bool = False,
) -> Iterator[Round]:
    """Yield each round of jobs, and publish each stage once its jobs are recorded."""
    digests = Digests(project)
    for stage in stages:
        work = Workbench(project, settings, stage, digests, wait_for_copies, accept_removals)
        steps, count = rounds_of(work), 0
        work.ledger.adopt_files()
        try:
            while True:
                with progress_bar(f"{stage}: checking") as move, listening(move):
                    jobs = next(steps)
                digests.save()
                count += len(jobs)
                yield Round(work, jobs)
        except StopIteration as end:
            publication: Publication = end.value
        work.ledger.publish(publication.tables)
        digests.save()
        tally.jobs[stage] = count
        if work.ledger.to_retry or not publication.final:
            tally.unsettled.append(stage)
        say(f"{stage}: " + (f"{count} job{'s' * (count > 1)} done" if count else "nothing to compute"))
        for notice in publication.notices:
            say(f"  {notice}")
        if stage == "ingest" and count:
            say(f"  The rest of a run will take {outlook(project, settings, workers)}.")
