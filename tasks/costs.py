"""Rough costs of work, for progress bars, time-outs and estimates."""

from padflow.core.records import Video

# Seconds on one core per billion pixels of video.
SIMULATE = 40.0
COMPRESS = 15.0
EXTRACT = 6.0


def gigapixels(video: Video) -> float:
    return video.width * video.height * video.frames / 1e9
