"""From a row of the store to the file that it stands for."""

from collections.abc import Callable
from pathlib import Path

from padflow.core.keys import digest_of
from padflow.core.project import Project
from padflow.core.records import RAW, Source, Video
from padflow.settings import Settings


def source_of(project: Project, settings: Settings, video: Video) -> Source:
    size = (video.width, video.height) if video.width else None
    if video.variant != RAW:
        return Source(project / video.path, size=size)
    path = project.root.joinpath(settings.datasets[video.dataset].path, video.path)
    return Source(path, seconds_used(settings, video), video.rotation, size)


def seconds_used(settings: Settings, video: Video) -> float | None:
    """How much of the video is read. A protocol sets `limit_seconds` only if that is below `ingest.max_seconds`."""
    return video.limit_seconds or (settings.ingest.max_seconds if video.variant == RAW else None)


def has_bytes_of(source: Source, video: Video, digest: Callable[[Path], str] = digest_of) -> bool:
    """Whether the file is still as its row describes it."""
    try:
        return digest(source.path) == video.digest
    except OSError:
        return False
