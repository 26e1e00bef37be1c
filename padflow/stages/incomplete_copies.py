"""Telling which videos are still being copied into a dataset's folder."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from padflow.core.records import Video
from padflow.stages.context import StageContext
from padflow.store.digests import fingerprint


def still_being_written(context: StageContext, videos: Sequence[Video]) -> list[Video]:
    """The new or changed videos that change again within `settle_seconds`, or that a process has open for writing.

    It watches rather than trusting time stamps, which copies preserve and file servers set by their own clock.
    """
    new = {video.video_id: path for video in videos if not _is_known(context, path := context.source(video).path)}
    if not new:
        return []
    before = {video_id: _fingerprint_if_present(path) for video_id, path in new.items()}
    time.sleep(context.settings.execution.settle_seconds)
    writing = _open_for_writing()
    moving = {
        key
        for key, path in new.items()
        if _fingerprint_if_present(path) != before[key] or str(path.resolve()) in writing
    }
    return [video for video in videos if video.video_id in moving]


def _is_known(context: StageContext, path: Path) -> bool:
    with suppress(OSError):
        return context.digests.known(path) is not None
    return True  # missing, so there is nothing to wait for


def _fingerprint_if_present(path: Path) -> str:
    with suppress(OSError):
        return fingerprint(path)
    return ""


def _open_for_writing() -> set[str]:
    import psutil

    files = (file for process in psutil.process_iter(["open_files"]) for file in process.info["open_files"] or ())
    return {file.path for file in files if getattr(file, "mode", "r") != "r"}  # only Linux tells the mode
