"""The time and disk that the rest of a run will take."""

import shutil
from collections.abc import Sequence
from contextlib import suppress

from padflow.core.project import Project
from padflow.core.records import Video
from padflow.settings import Settings
from padflow.store import tables
from padflow.store.parquet import DamagedFileError, read_table
from padflow.tasks import costs


def outlook(project: Project, settings: Settings, workers: int) -> str:
    """For a project whose manifest is up to date."""
    videos = tables.read_videos(project / tables.RAW_VIDEOS)
    estimate = costs.of_raw_videos(_not_yet_decoded(project, videos), settings)
    return describe(project, estimate + training(project, settings, videos), workers)


def _not_yet_decoded(project: Project, videos: Sequence[Video]) -> list[Video]:
    decoded: set[str] = set()
    with suppress(DamagedFileError):
        decoded = set(read_table(project / tables.FEATURE_FILES, ["video_digest"])[0].to_pylist())
    return [video for video in videos if video.usable and video.digest not in decoded]


def training(project: Project, settings: Settings, videos: Sequence[Video]) -> costs.Estimate:
    folds = len(settings.protocols)
    with suppress(DamagedFileError):
        folds = len(tables.read_folds(project / tables.FOLDS))
    return costs.of_training(videos, project, settings, folds)


def describe(project: Project, estimate: costs.Estimate, workers: int) -> str:
    free = shutil.disk_usage(project.root).free
    return estimate.describe(workers) + (
        f", but only {costs.size_in_words(free)} is free" if free < estimate.disk_bytes else ""
    )
