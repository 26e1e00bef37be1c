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

FRAMES = 150
SEEDS = range(5)
"""a draw's scene, blur and noise decide its cost, so the figure is a mean over draws"""


def run() -> list[Comparison]:
    load_detector("auto")
    with tempfile.TemporaryDirectory() as scratch:
        clip, out = Path(scratch) / "camera.mp4", Path(scratch) / "out.mp4"
        # A real 1080p clip, as a phone would store it: BT.709 H.264 at 12 Mbit/s.
        _ffmpeg(
            SHARED / "data/faces/latentsync_demo3.mp4",
            clip,
            {"frames:v": str(FRAMES), "preset": "veryfast", "b:v": "12M", "colorspace": "bt709"},
        )
        takes = [draw(ReplaySettings(), seed) for seed in SEEDS]
        ours = [timed(partial(film, Source(clip), [(take, out)], "auto")) for take in takes]
        theirs = [timed(partial(_ffmpeg, clip, out, encoder_options(take))) for take in takes]
    ratios = ", ".join(f"{a.cpu_seconds / b.cpu_seconds:.2f}" for a, b in zip(ours, theirs, strict=True))
    work = f"a simulated replay of {FRAMES} frames of 1080p, mean of {len(takes)} draws"
    against = "an ffmpeg transcode with the same encoder settings"
    return [Comparison(work, against, _mean(ours), _mean(theirs), "at most 1.5x", f"CPU time ratio by draw: {ratios}")]


def _ffmpeg(source: Path, out: Path, options: dict[str, str]) -> None:
    encoder = [part for name, value in options.items() for part in (f"-{name}", value)]
    reading = ["ffmpeg", "-v", "error", "-y", "-threads", "1", "-i", str(source), "-an"]
    subprocess.run([*reading, "-c:v", "libx264", "-threads", "1", *encoder, str(out)], check=True)


def _mean(timings: list[Timing]) -> Timing:
    count = len(timings)
    return Timing(sum(t.wall_seconds for t in timings) / count, sum(t.cpu_seconds for t in timings) / count)


if __name__ == "__main__":
    print(*run(), sep="\n")
