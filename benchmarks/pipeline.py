"""Ingest plus features through each interface, against the plain script and against decoding alone."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.projects import (
    CLI,
    FEATURES_ONLY,
    FULL_HD,
    INTERFACES,
    PADFLOW,
    TINY,
    WORKERS,
    Clips,
    Measured,
    bring_up_to_date,
    call,
    make_clips,
    new_project,
)
from benchmarks.timing import SHARED, Comparison, Timing, timed

SCRIPT = SHARED / "baseline" / "usual_script.py"
SMALL = ("clmtrackr_cap13.mp4", "fer_woman2.mp4")
GRAIN, QVGA = "noise=alls=6:allf=t", "scale=-2:240,crop=320:240"

HEADLINE = Clips("1080p at 12 Mbit/s", FULL_HD, GRAIN, 12000, 24, 150)
LIGHT = Clips("1080p at 1 Mbit/s", FULL_HD, "null", 1000, 24, 150)
ULTRA_HD = Clips("4K at 40 Mbit/s", FULL_HD[:1], f"scale=2160:3840,{GRAIN}", 40000, 4, 75)
SETS = (
    HEADLINE,
    LIGHT,
    Clips("320x240", SMALL, QVGA, 300, 120, 150),
    Clips("320x240", SMALL, QVGA, 300, 10, 75),
    ULTRA_HD,
)


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        tiny = make_clips(Path(scratch, "tiny"), TINY)
        start_up = min((ours(tiny).timing for _ in range(3)), key=lambda timing: timing.wall_seconds)
        found = [Comparison("a run on two clips of three frames: start-up alone", "", start_up, None)]
        for index, clips in enumerate(SETS):
            found += compare(clips, make_clips(Path(scratch, str(index)), clips))
    return [*found, Comparison("`padflow --help`", "", timed(lambda: call(*PADFLOW, "--help"), 5), None, "0.3 s")]


def compare(clips: Clips, data: Path) -> Iterator[Comparison]:
    title = f"ingest + features, {clips.number} clips of {clips.frames} frames, {clips.name}"
    script, runs = theirs(data), {interface: ours(data, interface) for interface in INTERFACES}
    for interface, (timing, _, worker_mb) in runs.items():
        memory = f"largest worker {worker_mb:.0f} MB"
        yield Comparison(f"{title}, {interface}", "the plain script", timing, script, remark=memory)


def ours(data: Path, interface: str = CLI, workers: int = WORKERS) -> Measured:
    return bring_up_to_date(new_project(data, *FEATURES_ONLY), "features", interface, workers)


def theirs(data: Path, *options: str, workers: int = WORKERS) -> Timing:
    out, clips = data.with_name("out"), sorted(data.rglob("*.mp4"))
    return timed(lambda: call(sys.executable, SCRIPT, out, *clips, "--workers", workers, *options))
