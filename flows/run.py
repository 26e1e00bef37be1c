"""Bringing a project up to date. Heavy imports wait until there is work, so that a run with none is quick."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from os import PathLike

from padflow.core.cores import core_count
from padflow.core.errors import PadflowError, clear_when_disk_is_full, suggest
from padflow.core.files import write_if_changed
from padflow.core.project import LAST_RUN, STAGES, Project
from padflow.flows import dvc_files
from padflow.flows.display import say
from padflow.flows.freshness import inputs_mark, outputs_mark
from padflow.flows.git import dvc_root
from padflow.flows.locking import exclusive
from padflow.flows.problems import describe_problems, problems_of
from padflow.settings import Settings
from padflow.settings.file import load_settings


@dataclass(frozen=True)
class Outcome:
    jobs: dict[str, int]
    """how many jobs each stage ran"""
    problems: dict[str, list[str]]
    """`path: reason` of the videos that are failed, truncated or no_face, by status"""
    unsettled: Sequence[str] = ()
    """the stages that left something for the next run"""


def run(
    project: str | PathLike[str] = ".",
    *,
    until: str = STAGES[-1],
    workers: int | None = None,
    wait_for_copies: bool = False,
    accept_removals: bool = False,
) -> Outcome:
    """What `padflow run` does: every stage up to `until`, recorded in `dvc.lock`."""
    if until not in STAGES:
        raise PadflowError(f'"{until}" is not a stage. {suggest(until, STAGES)}')
    place = Project.at(project)
    stamp = place / LAST_RUN
    with clear_when_disk_is_full(), exclusive(place), ExitStack() as stack:
        settings = _prepare(place, until)
        stages = settings.stages[: settings.stages.index(until) + 1]
        inputs = inputs_mark(place, settings)
        with suppress(OSError, ValueError):
            marks, done, problems = json.loads(stamp.read_bytes())
            if until in done and marks == [inputs, outputs_mark(place)]:
                say("Everything is up to date.")
                return _told(Outcome(dict.fromkeys(stages, 0), problems))

        outcome = _run_stages(place, settings, stages, workers, stack, wait_for_copies, accept_removals)
        overtaken = inputs != inputs_mark(place, settings)  # DVC would record them as they are now, not as they were
        if dvc_root(place.root):
            from padflow.flows import versioning

            versioning.commit(place, stages, stale=stages if overtaken else ())
        if not overtaken and not outcome.unsettled:
            write_if_changed(stamp, json.dumps([[inputs, outputs_mark(place)], stages, outcome.problems]).encode())
        return _told(outcome)


def run_stage(
    project: str | PathLike[str], stage: str, *, workers: int | None = None, accept_removals: bool = False
) -> Outcome:
    """One stage, as `dvc.yaml` calls it. DVC does the recording."""
    place = Project.at(project)
    with clear_when_disk_is_full(), exclusive(place), ExitStack() as stack:
        outcome = _run_stages(place, _prepare(place, stage), [stage], workers, stack, accept_removals=accept_removals)
    return outcome if stage in ("train", "evaluate") else _told(outcome)


def _prepare(project: Project, stage: str) -> Settings:
    settings = load_settings(project.params)
    if stage not in settings.stages:
        raise PadflowError(f"This project starts from a package's features, so it has no {stage} stage.")
    dvc_files.sync(project, settings)
    return settings


def _run_stages(
    project: Project,
    settings: Settings,
    stages: Sequence[str],
    workers: int | None,
    stack: ExitStack,
    wait_for_copies: bool = False,
    accept_removals: bool = False,
) -> Outcome:
    """Prefect's server, if one is needed, is left to `stack`: it takes as long to stop as DVC takes to record."""
    from padflow.flows.checks import check_backbones, check_names
    from padflow.flows.server import prefect_server
    from padflow.flows.stepping import Tally, advance
    from padflow.sharing import received
    from padflow.tasks.workers import WORKERS

    check_names(project, settings)
    if settings.received:
        received.require_as_sent(settings, received.sent_settings(project))
    workers, execution, tally = workers or core_count(), settings.execution, Tally()
    rounds = advance(
        project,
        settings,
        stages,
        tally,
        workers=workers,
        wait_for_copies=wait_for_copies,
        accept_removals=accept_removals,
    )
    try:
        if first := next(rounds, None):
            if "train" in stages or "DVC_STAGE" in os.environ:  # `dvc repro` goes on to train
                check_backbones(project, settings, first.work.stage)
            ahead = [] if execution.cluster else first.per_video
            with WORKERS.at_most(workers, first=ahead, timeout_seconds=execution.timeout_seconds):
                dismiss_server = stack.enter_context(prefect_server(project))
                from padflow.flows.pipeline import run_flow

                run_flow(project, chain([first], rounds), execution, workers)
                dismiss_server()
    except PadflowError:
        if tally.jobs:  # what stopped a later stage is often explained by the videos that failed
            _told(Outcome(tally.jobs, problems_of(project)))
        raise
    finally:
        dvc_files.mark_unsettled(project, {stage: stage in tally.unsettled for stage in tally.jobs})
    return Outcome(tally.jobs, problems_of(project), tally.unsettled)


def _told(outcome: Outcome) -> Outcome:
    for line in describe_problems(outcome.problems):
        say(line)
    return outcome
