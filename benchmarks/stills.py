"""A large set of photos through ingest and features, beside the released version: time, memory, files and disk."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.projects import bring_up_to_date, new_project, released_code
from benchmarks.timing import SHARED, Comparison, Timing
from padflow.core.records import LABELS, Source
from padflow.media.decode import sample_frames
from padflow.media.geometry import resized
from padflow.media.pictures import jpeg_bytes

STILLS = int(os.environ.get("PADFLOW_BENCHMARK_STILLS", 100_000))
RELEASED_STILLS = STILLS // 25
"""The released version would need 27 GB for them all."""
PER_SUBJECT = 10
SIZE = (450, 600)
VIEWS_PER_PORTRAIT = 6
SETTINGS = ["models=[lbp]", "variants.replay.per_video=0", "variants.bitrate.kbps=[]"]
"""The released version would otherwise make variants of every still, which this one leaves out."""


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        pictures = make_pictures()
        few = add_stills(Path(scratch, "released", "data"), pictures, range(RELEASED_STILLS))
        with released_code(Path(scratch, "code")):
            then = bring_up_to_date(project := new_project(few, *SETTINGS), "features").timing
        print(f"released: {_footprint(project, RELEASED_STILLS)}", file=sys.stderr)
        shutil.rmtree(few.parent)

        data = add_stills(Path(scratch, "now", "data"), pictures, range(STILLS))
        first = bring_up_to_date(project := new_project(data, *SETTINGS), "features")
        remark = f"{_footprint(project, STILLS)}; main process {first.main_mb:.0f} MB, worker {first.worker_mb:.0f} MB"
        idle = bring_up_to_date(project, "features")
        add_stills(data, pictures, range(STILLS, STILLS + 1))
        update = bring_up_to_date(project, "features")
    scaled = Timing(*(seconds * STILLS / RELEASED_STILLS for seconds in (then.wall_seconds, then.cpu_seconds)))
    against = f"0.1.0 on {RELEASED_STILLS:,}, scaled"
    return [
        Comparison(f"{STILLS:,} stills through features", against, first.timing, scaled, "2x", remark),
        Comparison("nothing to do", "", idle.timing, None),
        Comparison("one more still", "", update.timing, None, "15 s", f"main process {update.main_mb:.0f} MB"),
    ]


def make_pictures() -> list[bytes]:
    """Upright JPEGs of a phone's shape, cut at random from the open portraits."""
    rng, pictures = np.random.default_rng(0), []
    for path in sorted((SHARED / "data/open/portraits").glob("*.jpg")):
        (portrait,) = sample_frames(Source(path), 1)
        height, width = portrait.shape[:2]
        for _ in range(VIEWS_PER_PORTRAIT):
            across = round(min(width, height * SIZE[0] / SIZE[1]) * rng.uniform(0.9, 1))
            down = min(height, round(across * SIZE[1] / SIZE[0]))
            left, top = (width - across) // 2, rng.integers((height - down) // 2 + 1)
            pictures.append(jpeg_bytes(resized(portrait[top : top + down, left : left + across], SIZE), 90))
    return pictures


def add_stills(data: Path, pictures: Sequence[bytes], numbers: range) -> Path:
    """Each file differs from all others by a trailer, so that padflow cannot reuse one for another."""
    for number in numbers:
        subject = number // PER_SUBJECT % (STILLS // PER_SUBJECT)
        still = data / LABELS[number % 2] / f"s{subject}" / f"{number}.jpg"
        still.parent.mkdir(parents=True, exist_ok=True)
        still.write_bytes(pictures[np.random.default_rng(number).integers(len(pictures))] + number.to_bytes(4))
    return data


def _footprint(project: Path, stills: int) -> str:
    """Of the whole project, with DVC's cache."""
    blocks = [Path(folder, name).lstat().st_blocks for folder, _, names in os.walk(project) for name in names]
    return f"{len(blocks):,} files, {sum(blocks) * 512 / stills / 1000:.0f} kB a still"
