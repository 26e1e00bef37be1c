"""A replay against a plain ffmpeg transcode at the same quality, on one thread each.

It is timed as the whole `padflow replay` command, and at 1080p also as a project's worker runs it, already started.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from benchmarks.projects import PADFLOW, call, ffmpeg
from benchmarks.timing import SHARED, Comparison, Timing, timed
from padflow.core.records import Source
from padflow.media.faces import load_detector
from padflow.settings.simulator import ReplaySettings
from padflow.variants.simulator.clips import encoder_options, simulate_clips
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.params import SimulationParams

DRAWS = [draw(ReplaySettings(), seed) for seed in (0, 2, 4)]
"""the first seeds that give the three scenes: filling the view, on a desk and in a hand"""


def as_command(clip: Path, params: SimulationParams, out: Path) -> None:
    out.unlink(missing_ok=True)  # the command replaces only its own output
    call(*PADFLOW, "replay", clip, out, "--seed", params.seed)


def as_worker(clip: Path, params: SimulationParams, out: Path) -> None:
    simulate_clips(Source(clip), [(params, out)], "auto")


Way = Callable[[Path, SimulationParams, Path], None]
WAYS: dict[Way, str] = {as_command: "`padflow replay`", as_worker: "a worker's replay"}


class Footage(NamedTuple):
    name: str
    frames: int
    mbit_per_second: int
    filters: str
    ways: tuple[Way, ...]
    target: str = ""


# The shared clip was compressed so hard that no sensor noise is left, which makes a transcode of it very cheap.
FOOTAGE = (
    Footage("320x240", 120, 1, "crop=1080:810:0:300,scale=320:240", (as_command,)),
    Footage("noise-free 1080p", 120, 12, "null", (as_command, as_worker), "at most 1.5x"),
    Footage("grainy 1080p", 120, 12, "noise=c0s=5:c0f=t", (as_worker,), "at most 1.5x"),
    Footage("noise-free 4K", 12, 40, "scale=2160:3840", (as_command,)),
)


def run() -> list[Comparison]:
    cv2.setNumThreads(1)  # as in a worker
    load_detector("auto")
    with tempfile.TemporaryDirectory() as scratch:
        return [comparison for footage in FOOTAGE for comparison in compare(footage, Path(scratch))]


def compare(footage: Footage, folder: Path) -> Iterator[Comparison]:
    clip, out = folder / "camera.mp4", folder / "out.mp4"
    camera = {"frames:v": str(footage.frames), "b:v": f"{footage.mbit_per_second}M", "vf": footage.filters}
    _transcode(SHARED / "data/faces/latentsync_demo3.mp4", clip, camera | {"preset": "veryfast", "colorspace": "bt709"})
    theirs = [timed(partial(_transcode, clip, out, {"crf": str(p.camera.crf), "preset": "veryfast"})) for p in DRAWS]
    alike = _mean([timed(partial(_transcode, clip, out, encoder_options(params))) for params in DRAWS])
    for way in footage.ways:
        ours = [timed(partial(way, clip, params, folder / "replay.mp4")) for params in DRAWS]
        yield Comparison(
            f"{WAYS[way]} of {footage.frames} frames of {footage.name} at {footage.mbit_per_second} Mbit/s, "
            "mean of three scenes",
            "an ffmpeg transcode at the preset veryfast",
            _mean(ours),
            _mean(theirs),
            footage.target,
            f"{_mean(ours).wall_seconds / alike.wall_seconds:.2f} times as long as one with the same encoder settings",
        )


def _transcode(source: Path, out: Path, options: dict[str, str]) -> None:
    encoder = [part for name, value in options.items() for part in (f"-{name}", value)]
    ffmpeg("-threads", 1, "-i", source, "-an", "-c:v", "libx264", "-threads", 1, *encoder, out)


def _mean(timings: list[Timing]) -> Timing:
    count = len(timings)
    return Timing(sum(t.wall_seconds for t in timings) / count, sum(t.cpu_seconds for t in timings) / count)
