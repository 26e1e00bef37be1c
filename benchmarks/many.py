"""How time and memory grow with the number and length of videos, and what a large project costs from day to day."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.pipeline import ours
from benchmarks.projects import (
    FEATURES_ONLY,
    FULL_HD,
    INTERFACES,
    PADFLOW,
    TINY,
    Clips,
    bring_up_to_date,
    call,
    make_clips,
    new_project,
)
from benchmarks.timing import Comparison, timed

COUNTS = (500, 5000)
LENGTHS = (750, 7500)
PER_SUBJECT = 50


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        content = next(make_clips(Path(scratch, "seed"), TINY).rglob("*.mp4")).read_bytes()
        folders = [_add_clips(Path(scratch, str(count), "data"), content, range(count)) for count in COUNTS]
        projects = [new_project(data, *FEATURES_ONLY) for data in folders]
        few, many = (bring_up_to_date(project, "report") for project in projects)
        memory = f"main process {many.main_mb:.0f} MB against {few.main_mb:.0f} MB"
        title = f"a first run on {COUNTS[1]} tiny clips"
        return [
            Comparison(title, f"{COUNTS[0]} clips", many.timing, few.timing, "0.1x", memory),
            *_day_to_day(projects[1], folders[1], content),
            _ten_times_as_long(Path(scratch)),
        ]


def _day_to_day(project: Path, data: Path, content: bytes) -> Iterator[Comparison]:
    size, package = f"{COUNTS[1]} clips", project.with_name("package")
    for interface in INTERFACES:
        idle = timed(partial(bring_up_to_date, project, "report", interface), repeats=2)
        yield Comparison(f"nothing to do, {size}, {interface}", "", idle, None, "3 s")
    for number, interface in enumerate(INTERFACES, COUNTS[1]):
        _add_clips(data, content, range(number, number + 1))
        update = bring_up_to_date(project, "report", interface).timing
        yield Comparison(f"one new video, {size}, {interface}", "", update, None)
    for command in (
        ["status"],
        ["handoff", package, "--with", "features"],
        ["verify", package],
        ["forget", "s0", "--yes"],
    ):
        timing = timed(partial(call, *PADFLOW, *command, cwd=project))
        yield Comparison(f"`padflow {command[0]}`, {size}", "", timing, None)


def _ten_times_as_long(scratch: Path) -> Comparison:
    sets = (Clips("", FULL_HD[:1], "null", 1000, 2, frames) for frames in LENGTHS)
    short, long = (ours(make_clips(scratch / f"{clips.frames} frames", clips)) for clips in sets)
    memory = f"largest worker {long.worker_mb:.0f} MB against {short.worker_mb:.0f} MB"
    title = f"two 1080p clips of {LENGTHS[1]} frames"
    return Comparison(title, f"{LENGTHS[0]} frames", long.timing, short.timing, "0.1x", memory)


def _add_clips(data: Path, content: bytes, numbers: range) -> Path:
    for number in numbers:
        clip = data / "bona_fide" / f"s{number // PER_SUBJECT}" / f"{number}.mp4"
        clip.parent.mkdir(parents=True, exist_ok=True)
        clip.write_bytes(content + b"\0\0\0\x0cfree" + number.to_bytes(4))  # padding that makes each one new
    return data
