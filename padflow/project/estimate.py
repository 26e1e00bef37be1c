"""The time and disk that the rest of a run will take."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from padflow.core.errors import VideoError
from padflow.core.project import Project
from padflow.core.records import Video
from padflow.media.video_info import probe
from padflow.settings import Settings
from padflow.stages import costs, ingest
from padflow.stages.context import Job, StageContext
from padflow.store import tables
from padflow.store.parquet import DamagedFileError, read_table

MOST_PROBED = 40  # the estimate for more new videos is scaled up from this many


def of_the_rest(project: Project, settings: Settings, workers: int) -> str:
    """The estimate, in words, for the stages after ingest. The manifest must be up to date."""
    videos, decoded = tables.read_videos(project / tables.RAW_VIDEOS), set[str]()
    with suppress(DamagedFileError):
        decoded = set(read_table(project / tables.FEATURE_FILES, ["video_digest"])[0].to_pylist())
    cost = costs.of_raw_videos([video for video in videos if video.digest not in decoded], settings)
    return describe(project, cost + _training(project, settings, videos), workers)


def from_stage(context: StageContext, jobs: Sequence[Job]) -> costs.WorkEstimate:
    """The cost of the first stale stage and of all later ones. `jobs` are that stage's first pending jobs."""
    project, settings, stage = context.project, context.settings, context.stage.name
    videos = list({video.video_id: video for job in jobs for video in job.videos}.values())
    if stage == "ingest":
        sample = videos[:: len(videos) // MOST_PROBED + 1]
        cost = costs.of_raw_videos(_probed(context, sample), settings) * (len(videos) / max(1, len(sample)))
        return cost + _training(project, settings, ingest.listing(context).videos)
    if stage == "variants":
        cost = costs.of_raw_videos(videos, settings)
    elif stage == "features":
        cost = sum(map(costs.of_features, videos), costs.WorkEstimate())
    else:
        return costs.WorkEstimate(sum(job.seconds for job in jobs))
    return cost + _training(project, settings, tables.read_videos(project / tables.RAW_VIDEOS))


def describe(project: Project, cost: costs.WorkEstimate, workers: int) -> str:
    free = shutil.disk_usage(project.root).free
    warning = f", but only {costs.size_in_words(free)} is free" if free < cost.disk_bytes else ""
    return cost.describe(workers) + warning


def _training(project: Project, settings: Settings, videos: Sequence[Video]) -> costs.WorkEstimate:
    folds = len(settings.protocols)
    with suppress(DamagedFileError):
        table = read_table(project / tables.FOLDS, ["protocol", "fold"])
        folds = len(table.group_by(["protocol", "fold"]).aggregate([]))
    return costs.of_training(videos, project, settings, folds)


def _probed(context: StageContext, videos: Sequence[Video]) -> Iterator[Video]:
    for number, video in enumerate(videos):
        with suppress(VideoError):
            split = video.split or ("test" if number % 5 == 0 else "train")  # one in five, until ingest decides
            yield replace(video, **asdict(probe(context.source(video))), split=split)
