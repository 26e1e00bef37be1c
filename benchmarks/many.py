"""How time and memory grow with the number of videos, and what a run with nothing to do costs."""

import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.pipeline import FEATURES_ONLY, PADFLOW, call, make_clips, new_project
from benchmarks.timing import Comparison, Timing, timed

COUNTS = (500, 5000)
PER_SUBJECT = 50


def run() -> list[Comparison]:
    (few, _, few_mb), (many, idle, many_mb) = map(_measure, COUNTS)
    growth = f"largest process {many_mb:.0f} MB against {few_mb:.0f} MB"
    return [
        Comparison(f"a first run on {COUNTS[1]} tiny clips", f"{COUNTS[0]} clips", many, few, "0.1x", growth),
        Comparison(f"a run with nothing to do, {COUNTS[1]} clips", "", idle, None, "3 s"),
    ]


def _measure(count: int) -> tuple[Timing, Timing, float]:
    with tempfile.TemporaryDirectory() as scratch:
        seed = make_clips(Path(scratch, "seed"), ["grid_bbaf2n.mpg"], "scale=96:76", kbps=100, count=1, frames=3)
        content, data = next(seed.rglob("*.mp4")).read_bytes(), Path(scratch, "data")
        for number in range(count):
            clip = data / "bona_fide" / f"s{number // PER_SUBJECT}" / f"{number}.mp4"
            clip.parent.mkdir(parents=True, exist_ok=True)
            clip.write_bytes(content + b"\0\0\0\x0cfree" + number.to_bytes(4))  # padding that makes each one new
        command = [*PADFLOW, "run", "--project", new_project(data, *FEATURES_ONLY)]
        first = timed(lambda: call(*command))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return first, timed(lambda: call(*command), repeats=3), peak
