"""Clips and projects for the benchmarks that go through the pipeline, and the three ways to run one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil

from benchmarks.timing import SHARED, Timing, timed
from padflow.models.learning.examples import Examples
from padflow.models.learning.records import Training
from tests.test_released import unpack_release

WORKERS = 2
LOOP_FRAMES = 150  # a longer clip repeats its first ones
PADFLOW = [sys.executable, "-m", "padflow"]
FEATURES_ONLY = ["variants.replay.per_video=0", "variants.bitrate.kbps=[]", "models=[]"]
SHARED_FACES = ["datasets.main.table=index.csv", "datasets.main.default_label=bona_fide"]
CLI, PYTHON, DVC = INTERFACES = ("`padflow run`", "Python", "`dvc repro`")

FULL_HD = ("latentsync_demo1.mp4", "latentsync_demo3.mp4")


class Clips(NamedTuple):
    name: str
    sources: tuple[str, ...]
    picture: str
    """an ffmpeg filter"""
    kbps: int
    number: int
    frames: int


TINY = Clips("tiny", ("grid_bbaf2n.mpg",), "scale=96:76", 100, WORKERS, 3)


class Measured(NamedTuple):
    timing: Timing
    main_mb: float
    worker_mb: float
    """the most memory that any one held"""


def make_clips(folder: Path, clips: Clips) -> Path:
    """H.264 clips in a `folder` dataset. They differ in a tag, so that padflow cannot reuse one for another."""
    folder.mkdir()
    for source in clips.sources:
        reading = ["-i", SHARED / "data/faces" / source, "-vf", clips.picture, "-an"]
        encoding = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", f"{clips.kbps}k", "-pix_fmt", "yuv420p"]
        ffmpeg(*reading, "-frames:v", min(clips.frames, LOOP_FRAMES), *encoding, folder / f"{source}.mp4")
    for number in range(clips.number):
        clip = folder / "data" / "bona_fide" / f"s{number}" / f"{number}.mp4"
        clip.parent.mkdir(parents=True)
        source = folder / f"{clips.sources[number % len(clips.sources)]}.mp4"
        loops = ["-stream_loop", (clips.frames - 1) // LOOP_FRAMES]
        ffmpeg(*loops, "-i", source, "-c", "copy", "-metadata", f"title={number}", clip)
    return folder / "data"


def new_project(data: Path, *assignments: str) -> Path:
    project = data.with_name("project")
    shutil.rmtree(project, ignore_errors=True)
    call(*PADFLOW, "init", project, "--data", data, *(word for value in assignments for word in ("--set", value)))
    return project


def training_on(train: Examples, dev: Examples, folder: Path) -> Training:
    """What `fit` is given, without a project, for a model that makes no data of its own."""
    checkpoint = folder / "checkpoint"
    return Training(
        train=train, dev=dev, seed=0, folder=folder, checkpoint=checkpoint, feature_files={}, cached=None, data_seed=0
    )


def bring_up_to_date(project: Path, until: str, interface: str = CLI, workers: int = WORKERS) -> Measured:
    """The whole process, from its start. `dvc repro` always takes a worker per core."""
    command = {
        CLI: [*PADFLOW, "run", "--until", until, "--workers", str(workers)],
        PYTHON: [sys.executable, "-c", f"from padflow.flows.run import run; run(until={until!r}, workers={workers})"],
        DVC: [sys.executable, "-m", "dvc", "repro", until],
    }[interface]
    peaks = {False: 0.0, True: 0.0}

    def watched() -> None:
        with psutil.Popen(command, cwd=project, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.returncode is None:
                with suppress(psutil.TimeoutExpired):
                    process.wait(timeout=0.5)
                with suppress(OSError, IndexError, psutil.Error):  # one of them has just ended
                    for member in (process, *process.children(recursive=True)):
                        is_worker = "--multiprocessing-fork" in member.cmdline()
                        peaks[is_worker] = max(peaks[is_worker], _peak_mb(member))
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)

    return Measured(timed(watched), peaks[False], peaks[True])


def _peak_mb(process: psutil.Process) -> float:
    """Linux's high-water mark of resident memory."""
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def released_code(folder: Path) -> Iterator[None]:
    """The commands in this block run padflow 0.1.0."""
    unpack_release(folder)
    with patch.dict(os.environ, PYTHONPATH=str(folder)), chdir(folder):
        yield


def ffmpeg(*arguments: object) -> None:
    call("ffmpeg", "-y", "-loglevel", "error", *arguments)


def call(*command: object, cwd: Path | None = None) -> None:
    subprocess.run([str(word) for word in command], cwd=cwd, check=True, capture_output=True, stdin=subprocess.DEVNULL)
