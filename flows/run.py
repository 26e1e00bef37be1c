"""Bringing a project up to date. Heavy imports wait until there is work, so that a run with none is quick."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from os import PathLike

from padflow.core.errors import PadflowError, clear_when_disk_is_full, first_lines, suggest
from padflow.core.files import write_if_changed
from padflow.core.project import FOLDERS, STAGES, Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED
from padflow.flows import dvc_files
from padflow.flows.display import say
from padflow.flows.freshness import inputs_mark, outputs_mark
from padflow.flows.locking import exclusive
from padflow.settings import Settings
from padflow.settings.file import load_settings

RETRY_NOTE = "The last run left something to try again. This file makes DVC run the stage.\n"


@dataclass(frozen=True)
class Outcome:
    jobs: dict[str, int]
    """how many jobs each stage ran"""
    problems: dict[str, list[str]]
    """`path: reason` of the videos that are failed, truncated or no_face, by status"""


def run(
    project: str | PathLike[str] = ".",
    *,
    until: str = STAGES[-1],
    workers: int | None = None,
    wait_for_copies: bool = False,
) -> Outcome:
    """What `padflow run` does: every stage up to `until`, recorded in `dvc.lock`."""
    if until not in STAGES:
        raise PadflowError(f'"{until}" is not a stage. {suggest(until, STAGES)}')
    place = Project.at(project)
    stamp = place.scratch / "last-run.json"
    with clear_when_disk_is_full(), exclusive(place):
        settings = _prepare(place, until)
        stages = settings.stages[: settings.stages.index(until) + 1]
        inputs = inputs_mark(place, settings)
        with suppress(OSError, ValueError):
            marks, done, problems = json.loads(stamp.read_bytes())
            if until in done and marks == [inputs, outputs_mark(place)]:
                say("Everything is up to date.")
                return _told(Outcome(dict.fromkeys(stages, 0), problems))

        outcome, stale = _run_stages(place, settings, stages, workers, wait_for_copies)
        if inputs != inputs_mark(place, settings):  # they changed meanwhile, and DVC would record them as they are now
            stale = stages
        if (place / ".dvc").is_dir():
            from padflow.flows import versioning

            versioning.commit(place, stages, stale=stale)
        if not stale:
            write_if_changed(stamp, json.dumps([[inputs, outputs_mark(place)], stages, outcome.problems]).encode())
        return _told(outcome)


def run_stage(project: str | PathLike[str], stage: str, *, workers: int | None = None) -> Outcome:
    """One stage, as `dvc.yaml` calls it. DVC does the recording."""
    place = Project.at(project)
    with clear_when_disk_is_full(), exclusive(place):
        outcome, unsettled = _run_stages(place, _prepare(place, stage), [stage], workers)
        _keep_stale(place, stage, unsettled=bool(unsettled))
    return outcome if stage in ("train", "evaluate") else _told(outcome)


def default_workers() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def problems_of(project: Project) -> dict[str, list[str]]:
    """`path: reason` by status. A variant is named only if its parent is sound."""
    from padflow.store.parquet import DamagedFileError
    from padflow.store.tables import current_videos

    columns = ["video_id", "parent_id", "dataset", "path", "variant", "status", "reason"]
    rows = {}
    with suppress(DamagedFileError):  # the table of a stage that has yet to run
        rows = {row["video_id"]: row for row in current_videos(project).select(columns).to_pylist()}
    several = len({row["dataset"] for row in rows.values()}) > 1
    problems: dict[str, list[str]] = {}
    for video_id, row in rows.items():
        if row["status"] not in (FAILED, TRUNCATED, NO_FACE):
            continue
        if row["variant"] == RAW or rows[row["parent_id"]]["status"] != row["status"]:
            raw_id, _, tag = video_id.partition("-")
            name = f"{row['dataset']}/" * several + rows[raw_id]["path"] + f" ({tag})" * bool(tag)
            problems.setdefault(row["status"], []).append(f"{name}: {row['reason']}")
    return problems


def describe_problems(problems: dict[str, list[str]]) -> list[str]:
    return [line for status, named in problems.items() for line in first_lines(f"{len(named)} {status}:", named)]


def _prepare(project: Project, stage: str) -> Settings:
    settings = load_settings(project.params)
    if stage not in settings.stages:
        raise PadflowError(f"This project starts from a package's features, so it has no {stage} stage.")
    dvc_files.sync(project, settings)
    return settings


def _run_stages(
    project: Project, settings: Settings, stages: Sequence[str], workers: int | None, wait_for_copies: bool = False
) -> tuple[Outcome, Sequence[str]]:
    """Also returns the stages that left something for the next run."""
    from padflow.flows.checks import check_names
    from padflow.flows.server import prefect_server
    from padflow.flows.stepping import Tally, advance
    from padflow.sharing import received
    from padflow.tasks.workers import WORKERS

    check_names(project, settings)
    if settings.received:
        received.require_as_sent(settings, received.sent_settings(project))
    workers, tally = workers or default_workers(), Tally()
    rounds = advance(project, settings, stages, tally, workers=workers, wait_for_copies=wait_for_copies)
    try:
        if first := next(rounds, None):
            if not settings.execution.cluster:
                WORKERS.warm_up(min(workers, sum(job.per_video for job in first.jobs)))
            with prefect_server():
                from padflow.flows.pipeline import run_flow

                run_flow(project, chain([first], rounds), settings.execution, workers)
    except PadflowError:
        if tally.jobs:  # what stopped a later stage is often explained by the videos that failed
            _told(Outcome(tally.jobs, problems_of(project)))
        raise
    finally:
        WORKERS.close()
    return Outcome(tally.jobs, problems_of(project)), tally.unsettled


def _keep_stale(project: Project, stage: str, *, unsettled: bool) -> None:
    """DVC records a stage as done when its command ends. So the next stage has to mark it for another try."""
    notes = project.scratch / "unsettled"
    (notes / stage).unlink(missing_ok=True)
    if unsettled:
        write_if_changed(notes / stage, b"")
    for earlier in STAGES[: STAGES.index(stage)]:
        if (notes / earlier).exists():
            write_if_changed(project / FOLDERS[earlier][0] / "RETRY", RETRY_NOTE.encode())
            (notes / earlier).unlink()


def _told(outcome: Outcome) -> Outcome:
    for line in describe_problems(outcome.problems):
        say(line)
    return outcome
