"""The one answer to "is this stage stale?". `run`, `status`, `handoff` and `export` all ask `pending_jobs`."""

from collections.abc import Iterable

from padflow.core import plugins
from padflow.core.project import Project
from padflow.settings import Settings
from padflow.stages.context import Job, StageContext
from padflow.stages.table import Stage, Step
from padflow.store.digests import Digests


def pending_jobs(context: StageContext) -> list[Job] | None:
    """None if the stage is up to date. Otherwise the first jobs that it would run, or none if it lacks only tables."""
    code = context.stage.code()
    for step in code.steps:
        if jobs := plan_step(context, step):
            return jobs
    output = code.output(context)
    has_pages = all((context.project / path).exists() for path in output.pages)
    return None if has_pages and not output.needs_retry and context.cache.is_published(output.tables) else []


def first_stale(project: Project, settings: Settings, stages: Iterable[Stage]) -> Stage | None:
    """For commands that take results as they are. A video that always crashes its worker counts as failed."""
    plugins.reload_changed()
    digests = Digests(project)
    contexts = (StageContext(project, settings, stage, digests, retry=False) for stage in stages)
    return next((context.stage for context in contexts if pending_jobs(context) is not None), None)


def plan_step(context: StageContext, step: Step) -> list[Job]:
    """Equal videos under two names share one job."""
    return list({tuple(job.keys): job for job in step.plan(context)}.values())
