"""What a run would do, and why. Nothing in the store is changed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from padflow.core.errors import PadflowError, some
from padflow.core.project import Project
from padflow.core.records import Video
from padflow.project import estimate
from padflow.project.activity import current_activity
from padflow.project.checks import check_plugins
from padflow.project.dependencies import make_links
from padflow.project.dvc_lock import changed_settings
from padflow.project.problems import describe_problems, problems_of
from padflow.settings.file import load_settings
from padflow.stages import ingest
from padflow.stages.context import Job, StageContext
from padflow.stages.planning import pending_jobs
from padflow.stages.table import stages_of
from padflow.store.digests import Digests


def status(project: Project, workers: int) -> Iterator[str]:
    if running := current_activity(project):
        yield f"A run is in progress ({running.holder}){f': {running.doing}' if running.doing else ''}."
        if running.is_here:
            return
        yield "It is on another machine. If it was killed there, what follows is where it stopped."
    settings, digests = load_settings(project.params), Digests(project)
    check_plugins(project, settings)
    with suppress(OSError):  # a project may be read-only
        make_links(project, settings)  # so that `dvc status` looks at the same code
    first_stale, cost, changes = "", None, changed_settings(project, settings)
    for stage in stages_of(settings):
        name, context = stage.name, StageContext(project, settings, stage, digests)
        if first_stale:
            yield "; ".join([f"{name:<9} waits for {first_stale}", *_pop_changes(changes, name)])
            continue
        try:
            jobs = pending_jobs(context)
        except PadflowError as error:
            first_stale = name
            yield f"{name:<9} cannot run: {error}"
            continue
        if jobs is None:
            yield f"{name:<9} up to date"
            continue
        first_stale, cost = name, estimate.from_stage(context, jobs)
        reasons = _pop_changes(changes, name)
        reasons += _changed_videos(context) if name == "ingest" else _counted("to compute", jobs)
        yield f"{name:<9} stale: {'; '.join(reasons) or 'its tables need writing again'}"
    with suppress(OSError):  # as above
        digests.save()
    if cost and cost.core_seconds:
        yield f"A run would take {estimate.describe(project, cost, workers)}."
    yield from describe_problems(problems_of(project))


def _pop_changes(changes: dict[str, set[str]], stage: str) -> list[str]:
    """Remove and return this stage's changes, so that each is reported only at the first stage that it affects."""
    own = [change for change, stages in changes.items() if stage in stages]
    for change in own:
        del changes[change]
    return own


def _changed_videos(context: StageContext) -> Iterator[str]:
    known = {video.video_id: video for video in ingest.last_ingested(context)}
    listed = {video.video_id: video for video in ingest.listing(context).videos}
    yield from _counted("new", [video for key, video in listed.items() if key not in known])
    yield from _counted("changed", [v for key, v in listed.items() if key in known and known[key].digest != v.digest])
    yield from _counted("removed", [video for key, video in known.items() if key not in listed])


def _counted(what: str, items: Sequence[Video | Job]) -> Iterator[str]:
    if names := [item.name if isinstance(item, Job) else item.path for item in items]:
        yield f"{len(names)} {what} ({some(names)})"
