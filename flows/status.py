"""What a run would do, and why. Nothing in the store is changed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from padflow.core.errors import PadflowError, VideoError
from padflow.core.project import Project
from padflow.core.records import Video
from padflow.datasets.listing.names import some
from padflow.flows import outlook
from padflow.flows.checks import check_names
from padflow.flows.problems import describe_problems, problems_of
from padflow.flows.stepping import pending
from padflow.media.video_info import probe
from padflow.settings import Settings
from padflow.settings.file import load_settings, parse_yaml
from padflow.store import tables
from padflow.store.digests import Digests
from padflow.store.parquet import DamagedFileError
from padflow.tasks import costs
from padflow.tasks.ingest import list_raw_videos
from padflow.tasks.stage import Job, Workbench

MOST_PROBED = 40  # the estimate for more new videos is scaled up from this many


def status(project: Project, workers: int) -> Iterator[str]:
    settings, digests = load_settings(project.params), Digests(project)
    check_names(project, settings)
    first_stale, estimate, changes = "", costs.Estimate(), _changed_settings(project, settings)
    for stage in settings.stages:
        if first_stale:
            yield "; ".join([f"{stage:<9} waits for {first_stale}", *_not_yet_told(changes, stage)])
            continue
        work = Workbench(project, settings, stage, digests)
        try:
            jobs = pending(work)
        except PadflowError as error:
            first_stale = stage
            yield f"{stage:<9} cannot run: {error}"
            continue
        if jobs is None:
            yield f"{stage:<9} up to date"
            continue
        raw = list_raw_videos(work).videos if stage == "ingest" else tables.read_videos(project / tables.RAW_VIDEOS)
        first_stale, estimate = stage, _estimate(work, jobs, raw)
        reasons = _not_yet_told(changes, stage)
        reasons += _changed_videos(work, raw) if stage == "ingest" else _counted("to compute", jobs)
        yield f"{stage:<9} stale: {'; '.join(reasons) or 'its tables need writing again'}"
    digests.save()
    if estimate.core_seconds:
        yield f"A run would take {outlook.describe(project, estimate, workers)}."
    yield from describe_problems(problems_of(project))


def _changed_settings(project: Project, settings: Settings) -> dict[str, set[str]]:
    """Each difference from the values in `dvc.lock`, with the stages that last ran on the old value."""
    changes: dict[str, set[str]] = {}
    now = dict(_flatten(settings.recipe()))
    with suppress(OSError, KeyError, TypeError):
        locked = parse_yaml((project / "dvc.lock").read_bytes(), "dvc.lock")["stages"]
        for stage in (stage for stage in settings.stages if stage in locked):
            for key, old in _flatten(locked[stage]["params"]["params.yaml"]):
                if now.get(key) != old:
                    changes.setdefault(f"{key} was {_as_typed(old)}, is {_as_typed(now.get(key))}", set()).add(stage)
    return changes


def _not_yet_told(changes: dict[str, set[str]], stage: str) -> list[str]:
    """Take this stage's changes out, so that each is told at the first stage that it makes stale."""
    own = [change for change, stages in changes.items() if stage in stages]
    for change in own:
        del changes[change]
    return own


def _as_typed(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def _changed_videos(work: Workbench, raw: Sequence[Video]) -> Iterator[str]:
    known: dict[str, Video] = {}
    with suppress(DamagedFileError):
        known = {video.video_id: video for video in tables.read_videos(work.project / tables.RAW_VIDEOS)}
    listed = {video.video_id: video for video in raw}
    kept = [video for video in known.values() if video.digest and video.video_id in listed]
    yield from _counted("new", [video for key, video in listed.items() if key not in known])
    yield from _counted("changed", [video for video in kept if not work.is_as_ingested(video)])
    yield from _counted("removed", [video for key, video in known.items() if key not in listed])


def _counted(what: str, items: Sequence[Video | Job]) -> Iterator[str]:
    if names := [item.name if isinstance(item, Job) else item.path for item in items]:
        yield f"{len(names)} {what} ({some(names)})"


def _estimate(work: Workbench, jobs: Sequence[Job], raw: Sequence[Video]) -> costs.Estimate:
    videos = list({job.video.video_id: job.video for job in jobs if job.video}.values())
    if work.stage == "ingest":
        sample = videos[:: len(videos) // MOST_PROBED + 1]
        own = costs.of_raw_videos(_probed(work, sample), work.settings) * (len(videos) / max(1, len(sample)))
    elif work.stage == "variants":
        own = costs.of_raw_videos(videos, work.settings)
    elif work.stage == "features":
        own = sum(map(costs.of_features, videos), costs.Estimate())
    else:
        return costs.Estimate(sum(job.seconds for job in jobs))
    return own + outlook.training(work.project, work.settings, raw)


def _probed(work: Workbench, videos: Sequence[Video]) -> Iterator[Video]:
    for number, video in enumerate(videos):
        with suppress(VideoError):
            split = video.split or ("test" if number % 5 == 0 else "train")  # one in five, until ingest decides
            yield replace(video, **asdict(probe(work.source(video))), split=split)
