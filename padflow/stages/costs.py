"""Rough costs of work, for progress bars, time-outs and estimates. docs/scale.md says how well they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from padflow.core.project import Project
from padflow.core.real_attacks import has_enough_real_attacks
from padflow.core.records import ATTACK, SPLIT_NAMES, Video
from padflow.models import load_model
from padflow.settings import Settings
from padflow.variants.bitrate import rates_below
from padflow.variants.simulator.excerpt import as_simulated


@dataclass(frozen=True)
class Cost:
    """Seconds on one core."""

    per_video: float
    per_frame: float
    per_gigapixel: float

    def seconds(self, video: Video) -> float:
        return self.per_video + self.per_frame * video.frames + self.per_gigapixel * _pixels(video) / 1e9


SIMULATE = Cost(0.1, 0.002, 20.0)
COMPRESS = Cost(0.05, 0.001, 6.0)
EXTRACT = Cost(0.05, 0.001, 4.0)
STILL_SECONDS = 0.008
EXTRACT_STILL = Cost(STILL_SECONDS, 0.0, 10.0)
READ_BYTES_PER_SECOND = 500e6
TRAIN_SHARE = 0.64  # of the videos, with the default split
EMBED_SECONDS = 0.5  # per video, for a model with a pretrained backbone

SIMULATED_BYTES_PER_PIXEL = 0.012
FEATURE_BYTES_PER_VIDEO = 110_000
FEATURE_BYTES_PER_FRAME = 7_000
FEATURE_BYTES_PER_STILL = 13_000
DVC_COPIES = 2  # the workspace and DVC's cache

TIME_UNITS = ((86400, "days"), (3600, "h"), (60, "min"))


@dataclass(frozen=True)
class WorkEstimate:
    core_seconds: float = 0.0
    disk_bytes: float = 0.0

    def __add__(self, other: "WorkEstimate") -> "WorkEstimate":
        return WorkEstimate(self.core_seconds + other.core_seconds, self.disk_bytes + other.disk_bytes)

    def __mul__(self, times: float) -> "WorkEstimate":
        return WorkEstimate(self.core_seconds * times, self.disk_bytes * times)

    def describe(self, workers: int) -> str:
        seconds = self.core_seconds / workers
        unit, name = next((pair for pair in TIME_UNITS if seconds >= 2 * pair[0]), (1, "s"))
        time = f"{max(1, round(seconds / unit))} {name}"
        disk = f" and {size_in_words(self.disk_bytes)} of disk" if self.disk_bytes >= 1e6 else ""
        return f"about {time} on {workers} core{'s' * (workers > 1)}{disk}"


def size_in_words(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"


def of_probing(paths: Sequence[Path]) -> float:
    """Seconds. Ingest reads every packet."""
    size_bytes = sum(path.stat().st_size for path in paths if path.is_file())
    return 0.05 + STILL_SECONDS * (len(paths) - 1) + size_bytes / READ_BYTES_PER_SECOND


def of_extracting(video: Video) -> float:
    return (EXTRACT_STILL if video.is_still else EXTRACT).seconds(video)


def of_features(video: Video) -> WorkEstimate:
    size = (
        FEATURE_BYTES_PER_STILL if video.is_still else FEATURE_BYTES_PER_VIDEO + FEATURE_BYTES_PER_FRAME * video.frames
    )
    return WorkEstimate(of_extracting(video), DVC_COPIES * size)


def of_raw_videos(videos: Iterable[Video], settings: Settings) -> WorkEstimate:
    """The variants and features of raw videos that have none yet."""
    videos = [video for video in videos if video.usable]
    variants = settings.variants
    real = {name for name in SPLIT_NAMES if has_enough_real_attacks(name, (v for v in videos if v.split == name))}
    total = WorkEstimate()
    for video in videos:
        is_wanted = video.label != ATTACK and (variants.simulate == "all" or video.split not in real)
        simulated, clip = is_wanted * _simulated_per_video(settings), as_simulated(video, variants)
        rendering = WorkEstimate(SIMULATE.seconds(clip), DVC_COPIES * SIMULATED_BYTES_PER_PIXEL * _pixels(clip))
        total += of_features(video) + (rendering + of_features(clip)) * simulated
        if video.split in variants.bitrate.splits:
            in_its_place = 0 if video.split in real else simulated
            total += _of_copies(clip, variants.bitrate.kbps) * in_its_place
            if not in_its_place or variants.bitrate.videos == "all":
                total += _of_copies(video, variants.bitrate.kbps)
    return total


def of_training(videos: Iterable[Video], project: Project, settings: Settings, folds: int) -> WorkEstimate:
    """Every model, from scratch and without a GPU, on these raw videos."""
    labels = [video.label for video in videos if video.usable]
    rows = len(labels) * (1 if ATTACK in labels else _simulated_per_video(settings))
    models = [load_model(name, settings, project.root) for name in settings.models]
    runs = sum(model.seconds_per_video for model in models) * settings.training.seeds * folds
    embedded = rows * EMBED_SECONDS * sum(bool(model.backbone) for model in models)
    fixed = sum(model.seconds_per_run for model in models) * settings.training.seeds * bool(rows)
    return WorkEstimate(rows * TRAIN_SHARE * runs + embedded + fixed)


def _of_copies(video: Video, rates: Sequence[int]) -> WorkEstimate:
    sizes = (DVC_COPIES * kbps * 125 * video.seconds for kbps in rates_below(video, rates))
    return sum((WorkEstimate(COMPRESS.seconds(video), size) + of_features(video) for size in sizes), WorkEstimate())


def _simulated_per_video(settings: Settings) -> int:
    variants = settings.variants
    return 2 * (variants.replay.per_video + variants.print.per_video + variants.mask.per_video)


def _pixels(video: Video) -> int:
    return video.width * video.height * video.frames
