"""A 1080p replay against a plain ffmpeg transcode with the same encoder settings, on one thread each."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import SHARED, Comparison, Timing, timed
from padflow.core.records import Source
from padflow.media.faces import load_detector
from padflow.settings.simulator import ReplaySettings
from padflow.variants.simulator.clips import encoder_options, film
from padflow.variants.simulator.draws import draw

FRAMES = 120
SEEDS = (0, 2, 4)
"""the first seeds that give the three scenes: filling the view, on a desk and in a hand"""
PHONE = {"frames:v": str(FRAMES), "preset": "veryfast", "b:v": "12M", "colorspace": "bt709"}
# The shared clip was compressed so hard that no sensor noise is left, which makes a transcode of it very cheap.
SOURCES = {"noise-free": PHONE, "grainy": PHONE | {"vf": "noise=c0s=5:c0f=t"}}


def run() -> list[Comparison]:
    load_detector("auto")
    return [_compare(name, options) for name, options in SOURCES.items()]


def _compare(name: str, options: dict[str, str]) -> Comparison:
    with tempfile.TemporaryDirectory() as scratch:
        clip, out = Path(scratch) / "camera.mp4", Path(scratch) / "out.mp4"
        _ffmpeg(SHARED / "data/faces/latentsync_demo3.mp4", clip, options)
        takes = [draw(ReplaySettings(), seed) for seed in SEEDS]
        ours = [timed(partial(film, Source(clip), [(take, out)], "auto")) for take in takes]
        theirs = [timed(partial(_ffmpeg, clip, out, encoder_options(take))) for take in takes]
    ratios = (f"{t.scene} {a.cpu_seconds / b.cpu_seconds:.2f}" for t, a, b in zip(takes, ours, theirs, strict=True))
    work = f"a simulated replay of {FRAMES} frames of {name} 1080p at 12 Mbit/s, mean of three scenes"
    against = "an ffmpeg transcode with the same encoder settings"
    return Comparison(work, against, _mean(ours), _mean(theirs), "at most 1.5x", f"CPU ratio: {', '.join(ratios)}")


def _ffmpeg(source: Path, out: Path, options: dict[str, str]) -> None:
    encoder = [part for name, value in options.items() for part in (f"-{name}", value)]
    reading = ["ffmpeg", "-v", "error", "-y", "-threads", "1", "-i", str(source), "-an"]
    subprocess.run([*reading, "-c:v", "libx264", "-threads", "1", *encoder, str(out)], check=True)


def _mean(timings: list[Timing]) -> Timing:
    count = len(timings)
    return Timing(sum(t.wall_seconds for t in timings) / count, sum(t.cpu_seconds for t in timings) / count)


if __name__ == "__main__":
    print(*run(), sep="\n")
