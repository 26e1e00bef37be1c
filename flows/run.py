"""Bringing a project up to date. Heavy imports wait until there is work, so that a run with none is quick."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike

from padflow.core.errors import PadflowError, clear_when_disk_is_full, suggest
from padflow.core.files import write_if_changed
from padflow.core.project import STAGES, Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED
from padflow.flows import dvc_files
from padflow.flows.display import say
from padflow.flows.freshness import inputs_mark, outputs_mark
from padflow.flows.locking import exclusive
from padflow.settings import Settings
from padflow.settings.file import load_settings

MOST_NAMED = 30


@dataclass(frozen=True)
class Outcome:
    jobs: dict[str, int]
    """how many jobs each stage ran"""
    problems: dict[str, list[str]] = field(default_factory=dict)
    """`path: reason` of the videos that are failed, truncated or no_face, by status"""
    settled: bool = True
    """False if the next run has something to try again"""


def run(project: str | PathLike[str] = ".", *, until: str = STAGES[-1], workers: int | None = None) -> Outcome:
    """What `padflow run` does: every stage up to `until`, recorded in `dvc.lock`."""
    if until not in STAGES:
        raise PadflowError(f'"{until}" is not a stage. {suggest(until, STAGES)}')
    place, stages = Project.at(project), STAGES[: STAGES.index(until) + 1]
    stamp = place.scratch / "last-run.json"
    with clear_when_disk_is_full(), exclusive(place):
        settings = _prepare(place)
        inputs = inputs_mark(place, settings)
        with suppress(OSError, ValueError):
            marks, done, problems = json.loads(stamp.read_bytes())
            if until in done and marks == [inputs, outputs_mark(place)]:
                say("Everything is up to date.")
                return _told(Outcome(dict.fromkeys(stages, 0), problems))

        outcome = _run_stages(place, settings, stages, workers)
        # Inputs that changed meanwhile must stay stale for DVC, and so must a video that deserves another try.
        if outcome.settled and inputs == inputs_mark(place, settings):
            _commit(place, stages)
            write_if_changed(stamp, json.dumps([[inputs, outputs_mark(place)], stages, outcome.problems]).encode())
        else:
            say("dvc.lock is left as it was, because the next run has more to do.")
        return _told(outcome)


def run_stage(project: str | PathLike[str], stage: str, *, workers: int | None = None) -> Outcome:
    """One stage, as `dvc.yaml` calls it. DVC does the recording."""
    place = Project.at(project)
    with clear_when_disk_is_full(), exclusive(place):
        outcome = _run_stages(place, _prepare(place), [stage], workers)
    return _told(outcome) if stage in ("ingest", "features", "report") else outcome


def default_workers() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def problems_of(project: Project) -> dict[str, list[str]]:
    """`path: reason` by status. A variant is named only if its parent is sound."""
    from padflow.store.tables import current_videos

    columns = ["video_id", "parent_id", "dataset", "path", "variant", "status", "reason"]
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
    lines = []
    for status, named in problems.items():
        lines += [f"{len(named)} {status}:", *(f"  {line}" for line in named[:MOST_NAMED])]
        if len(named) > MOST_NAMED:
            lines.append(f"  and {len(named) - MOST_NAMED} more; padflow.open().videos lists them all")
    return lines


def _prepare(project: Project) -> Settings:
    settings = load_settings(project.params)
    dvc_files.sync(project, settings)
    return settings


def _run_stages(project: Project, settings: Settings, stages: Sequence[str], workers: int | None) -> Outcome:
    from padflow.flows.checks import check_names
    from padflow.flows.server import prefect_server
    from padflow.flows.stepping import Tally, advance
    from padflow.tasks.workers import WORKERS

    check_names(project, settings)
    workers, tally = workers or default_workers(), Tally()
    rounds = advance(project, settings, stages, tally, workers)
    try:
        if first := next(rounds, None):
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
    return Outcome(tally.jobs, problems_of(project), settled=not tally.unsettled)


def _commit(project: Project, stages: Sequence[str]) -> None:
    if (project / ".dvc").is_dir():
        from padflow.flows import versioning

        versioning.commit(project, stages)


def _told(outcome: Outcome) -> Outcome:
    for line in describe_problems(outcome.problems):
        say(line)
    return outcome
