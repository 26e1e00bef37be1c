"""The pipeline flow, and a flow for each stage. They can be called, nested in another flow, or deployed."""

import logging
from pathlib import Path

from padflow.core.cores import core_count
from padflow.flows.project_flow import ProjectFlow, flow_session
from padflow.project import estimate
from padflow.project.checks import check_backbones
from padflow.project.earlier_results import restore_results
from padflow.project.progress_bar import progress_bar
from padflow.project.session import FlowResult, Session
from padflow.stages.planning import plan_step
from padflow.stages.table import STAGES, Stage
from padflow.tasks.submit import run_alone, run_side_by_side

log = logging.getLogger(__name__)


@ProjectFlow
def pipeline(
    project: str | Path = ".",
    until: str = "report",
    workers: int | None = None,
    accept_removals: bool = False,
    wait_for_copies: bool = False,
) -> FlowResult:
    """Bring a padflow project up to date, as far as the stage `until`."""
    with flow_session(project, accept_removals=accept_removals, wait_for_copies=wait_for_copies) as session:
        stages = session.stages(until)
        session.will_train |= not stages[-1].per_video
        for stage in stages:
            STAGE_FLOWS[stage.name](str(session.project.root), workers)
        return session.result()


def stage_flow(stage: Stage) -> ProjectFlow:
    def flow(project: str | Path = ".", workers: int | None = None, accept_removals: bool = False) -> FlowResult:
        with flow_session(project, accept_removals=accept_removals) as session:
            run_stage(session, session.stages(stage.name, only_last=True)[0], workers or core_count())
            return session.result()

    flow.__name__ = flow.__qualname__ = stage.name  # a deployment finds the flow in this module under that name
    return ProjectFlow(flow, description=stage.summary)


def run_stage(session: Session, stage: Stage, workers: int) -> None:
    """Run each step's jobs, except those whose results DVC's cache still has, and publish the stage's tables."""
    context, ran, restored = session.context(stage), 0, 0
    context.cache.adopt_files()
    for step in stage.code().steps:
        with progress_bar(f"{stage.name}: checking"):
            jobs = plan_step(context, step)
            context.digests.checkpoint()
            keys = [key for job in jobs for key in job.keys]
            if keys and session.dvc_cache and (found := restore_results(context, keys, session.dvc_cache)):
                jobs, restored = plan_step(context, step), restored + found
        with progress_bar(f"{step.task} ({len(jobs)})"):
            if videos := [job for job in jobs if job.videos]:
                if session.will_train:
                    check_backbones(session.project, session.settings)
                run_side_by_side(context, step.task, videos, session.workers, workers)
            run_alone(context, step.task, [job for job in jobs if not job.videos])
        ran += len(jobs)
    notices = session.publish(context, ran)
    log.info(f"{stage.name}: " + (f"{ran} job{'s' * (ran > 1)} done" if ran else "nothing to compute"))
    if restored:
        log.info(f"  Earlier results taken from DVC's cache: {restored}.")
    for notice in notices:
        log.info(f"  {notice}")
    if stage.name == "ingest" and ran:
        log.info(f"  The rest of a run will take {estimate.of_the_rest(session.project, session.settings, workers)}.")


STAGE_FLOWS = {name: stage_flow(stage) for name, stage in STAGES.items()}
globals().update(STAGE_FLOWS)  # each can be imported and deployed by its name

# For editors and type checkers.
ingest = STAGE_FLOWS["ingest"]
variants = STAGE_FLOWS["variants"]
features = STAGE_FLOWS["features"]
train = STAGE_FLOWS["train"]
evaluate = STAGE_FLOWS["evaluate"]
report = STAGE_FLOWS["report"]
