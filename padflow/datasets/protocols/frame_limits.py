"""Official protocols that use only the first frames of some videos."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from padflow.core.errors import PadflowError
from padflow.core.records import Fold, Video
from padflow.datasets.listing.plugin import WithFrameLimits, load_dataset
from padflow.settings import Settings


def frame_limits(
    videos: Mapping[str, Video], folds: Sequence[Fold], settings: Settings, project_root: Path | None
) -> dict[str, int]:
    """By video id. A video has one set of features, so all the protocols that have it must agree."""
    datasets = {name: load_dataset(own, project_root) for name, own in settings.datasets.items()}
    limiting = {name: dataset for name, dataset in datasets.items() if isinstance(dataset, WithFrameLimits)}
    limits: dict[str, tuple[int | None, str]] = {}
    for fold in folds if limiting else ():
        official = settings.protocols[fold.protocol].official
        for video in (video for video in map(videos.__getitem__, fold.splits) if video.dataset in limiting):
            limit = limiting[video.dataset].frame_limit(video, official) if official else None
            earlier, other = limits.setdefault(video.video_id, (limit, fold.protocol))
            if earlier != limit:
                raise PadflowError(
                    f'Protocols "{other}" and "{fold.protocol}" use different parts of {video.path}: one takes only '
                    f'its first {earlier or limit} frames. Under datasets, list the folder of "{video.dataset}" a '
                    "second time with another name, and give each protocol its own dataset."
                )
    return {video_id: limit for video_id, (limit, _) in limits.items() if limit}


def shortened(video: Video, frames: int) -> Video:
    if not video.usable or video.frames <= frames:
        return video
    limit = round((frames - 0.5) / video.fps, 6)
    return replace(video, frames=frames, seconds=round(frames / video.fps, 6), limit_seconds=limit)
