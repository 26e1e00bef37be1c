"""How time and memory grow with the number and length of videos, and what a run with nothing to do costs."""

import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.pipeline import FEATURES_ONLY, FULL_HD, PADFLOW, TINY, Clips, call, make_clips, new_project, ours
from benchmarks.timing import Comparison, Timing, timed

COUNTS = (500, 5000)
LENGTHS = (750, 7500)
PER_SUBJECT = 50


def run() -> list[Comparison]:
    (few, _, few_mb), (many, idle, many_mb) = map(_measure, COUNTS)
    growth = f"largest process {many_mb:.0f} MB against {few_mb:.0f} MB"
    return [
        Comparison(f"a first run on {COUNTS[1]} tiny clips", f"{COUNTS[0]} clips", many, few, "0.1x", growth),
        Comparison(f"a run with nothing to do, {COUNTS[1]} clips", "", idle, None, "3 s"),
        _ten_times_as_long(),
    ]


def _ten_times_as_long() -> Comparison:
    with tempfile.TemporaryDirectory() as scratch:
        sets = (Clips("", FULL_HD[:1], "null", 1000, 2, frames) for frames in LENGTHS)
        (short, short_mb), (long, long_mb) = (ours(make_clips(Path(scratch, str(c.frames)), c)) for c in sets)
    memory = f"largest worker {long_mb:.0f} MB against {short_mb:.0f} MB"
    return Comparison(f"two 1080p clips of {LENGTHS[1]} frames", f"{LENGTHS[0]} frames", long, short, "0.1x", memory)


def _measure(count: int) -> tuple[Timing, Timing, float]:
    with tempfile.TemporaryDirectory() as scratch:
        seed = make_clips(Path(scratch, "seed"), TINY)
        content, data = next(seed.rglob("*.mp4")).read_bytes(), Path(scratch, "data")
        for number in range(count):
            clip = data / "bona_fide" / f"s{number // PER_SUBJECT}" / f"{number}.mp4"
            clip.parent.mkdir(parents=True, exist_ok=True)
            clip.write_bytes(content + b"\0\0\0\x0cfree" + number.to_bytes(4))  # padding that makes each one new
        command = [*PADFLOW, "run", "--project", new_project(data, *FEATURES_ONLY)]
        first = timed(lambda: call(*command))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return first, timed(lambda: call(*command), repeats=3), peak
