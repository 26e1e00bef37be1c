"""Ingest plus features through the `padflow` command, against the plain script and against decoding alone."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.timing import SHARED, Comparison, Timing, timed

WORKERS = 2
LOOP_FRAMES = 150  # a longer clip repeats its first ones
SCRIPT = SHARED / "baseline" / "usual_script.py"
PADFLOW = [sys.executable, "-m", "padflow"]
FEATURES_ONLY = ["variants.replay.per_video=0", "variants.bitrate.kbps=[]", "models=[]"]

FULL_HD = ("latentsync_demo1.mp4", "latentsync_demo3.mp4")
SMALL = ("clmtrackr_cap13.mp4", "fer_woman2.mp4")
GRAIN, QVGA = "noise=alls=6:allf=t", "scale=-2:240,crop=320:240"


class Clips(NamedTuple):
    name: str
    sources: tuple[str, ...]
    picture: str
    """an ffmpeg filter"""
    kbps: int
    number: int
    frames: int
    target: str = ""


HEADLINE = Clips("1080p at 12 Mbit/s", FULL_HD, GRAIN, 12000, 24, 150, "4x")
SETS = (
    HEADLINE,
    Clips("1080p at 1 Mbit/s", FULL_HD, "null", 1000, 24, 150, "7x"),
    Clips("320x240", SMALL, QVGA, 300, 120, 150, "3x"),
    Clips("320x240", SMALL, QVGA, 300, 10, 75),
    Clips("320x240", SMALL, QVGA, 300, 2, 7500),
    Clips("4K at 40 Mbit/s", FULL_HD[:1], f"scale=2160:3840,{GRAIN}", 40000, 4, 75),
)
TINY = Clips("tiny", ("grid_bbaf2n.mpg",), "scale=96:76", 100, WORKERS, 3)


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        tiny = make_clips(Path(scratch, "tiny"), TINY)
        start_up = min((ours(tiny)[0] for _ in range(3)), key=lambda timing: timing.wall_seconds)
        found = [Comparison("start-up of a run: Python, Prefect, workers, DVC", "", start_up, None)]
        for index, clips in enumerate(SETS):
            data = make_clips(Path(scratch, str(index)), clips)
            (whole, peak_mb), script = ours(data), theirs(data)
            work = Timing(whole.wall_seconds - start_up.wall_seconds, whole.cpu_seconds - start_up.cpu_seconds)
            title = f"ingest + features, {clips.number} clips of {clips.frames} frames, {clips.name}"
            remark = f"largest worker {peak_mb:.0f} MB"
            if work.wall_seconds > start_up.wall_seconds / 2:  # or the difference is mostly noise
                remark += f"; {script.wall_seconds / work.wall_seconds:.1f}x less start-up"
            found.append(Comparison(title, "the plain script", whole, script, clips.target, remark))
            if clips is HEADLINE:
                floor, alone = theirs(data, "--only", "decode"), ours(data, workers=1)[0]
                scaling = f"{(alone.wall_seconds - start_up.wall_seconds) / work.wall_seconds:.2f}x less start-up"
                found += [
                    Comparison("the same, less start-up", "decoding alone", work, floor, "0.77x"),
                    Comparison("the same with two workers", "one worker", whole, alone, "1.8x", scaling),
                    *_other_interfaces(data, script),
                ]
    return [*found, Comparison("`padflow --help`", "", timed(lambda: call(*PADFLOW, "--help"), 5), None, "0.3 s")]


def _other_interfaces(data: Path, script: Timing) -> Iterator[Comparison]:
    commands = {
        "from Python": [sys.executable, "-c", "from padflow.flows.run import run; run(until='features')"],
        "through `dvc repro`": [sys.executable, "-m", "dvc", "repro", "features"],
    }
    for name, command in commands.items():
        timing = timed(partial(call, *command, cwd=new_project(data, *FEATURES_ONLY)))
        yield Comparison(f"the same {name}", "the plain script", timing, script)


def make_clips(folder: Path, clips: Clips) -> Path:
    """H.264 clips in a `folder` dataset. They differ in a tag, so that padflow cannot reuse one for another."""
    folder.mkdir()
    for source in clips.sources:
        reading = ["-i", SHARED / "data/faces" / source, "-vf", clips.picture, "-an"]
        encoding = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", f"{clips.kbps}k", "-pix_fmt", "yuv420p"]
        call("ffmpeg", *reading, "-frames:v", min(clips.frames, LOOP_FRAMES), *encoding, folder / f"{source}.mp4")
    for number in range(clips.number):
        clip = folder / "data" / "bona_fide" / f"s{number}" / f"{number}.mp4"
        clip.parent.mkdir(parents=True)
        source = folder / f"{clips.sources[number % len(clips.sources)]}.mp4"
        loops = ["-stream_loop", (clips.frames - 1) // LOOP_FRAMES]
        call("ffmpeg", *loops, "-i", source, "-c", "copy", "-metadata", f"title={number}", clip)
    return folder / "data"


def new_project(data: Path, *assignments: str) -> Path:
    project = data.with_name("project")
    shutil.rmtree(project, ignore_errors=True)
    call(*PADFLOW, "init", project, "--data", data, *(word for value in assignments for word in ("--set", value)))
    return project


def ours(data: Path, workers: int = WORKERS) -> tuple[Timing, float]:
    """The time of a first run, and the most memory that a worker held, in MB."""
    project, peaks = new_project(data, *FEATURES_ONLY), [0]

    def watched() -> None:
        command = [*PADFLOW, "run", "--until", "features", "--workers", str(workers)]
        with psutil.Popen(command, cwd=project, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peaks.extend(_peak_bytes(process))
                time.sleep(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)

    return timed(watched), max(peaks) / 1e6


def theirs(data: Path, *options: str) -> Timing:
    out, clips = data.with_name("out"), sorted(data.rglob("*.mp4"))
    return timed(lambda: call(sys.executable, SCRIPT, out, *clips, "--workers", WORKERS, *options))


def _peak_bytes(process: psutil.Process) -> list[int]:
    """Linux's high-water mark of each worker's resident memory."""
    try:
        workers = [child for child in process.children() if "--multiprocessing-fork" in child.cmdline()]
        statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
    except (OSError, psutil.Error):  # one of them has just ended
        return []
    return [1024 * int(status.split("VmHWM:")[1].split()[0]) for status in statuses if "VmHWM:" in status]


def call(*command: object, cwd: Path | None = None) -> None:
    subprocess.run([str(word) for word in command], cwd=cwd, check=True, capture_output=True, stdin=subprocess.DEVNULL)
