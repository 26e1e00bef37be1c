"""The most memory that a worker holds while it simulates, compresses and extracts 4K video."""

import tempfile
from pathlib import Path

from benchmarks.pipeline import ULTRA_HD
from benchmarks.projects import FEATURES_ONLY, bring_up_to_date, make_clips, new_project
from benchmarks.timing import Comparison

WORK = {
    "features": [],
    "replays and features": ["variants.replay.per_video=2"],
    "bitrate copies and features": ["variants.bitrate.kbps=[600, 1500]"],
}


def run() -> list[Comparison]:
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        data = make_clips(Path(scratch, "clips"), ULTRA_HD._replace(number=2, frames=40))
        for work, settings in WORK.items():
            project = new_project(data, *FEATURES_ONLY, "protocols.main.kind=test-only", *settings)
            timing, _, worker_mb = bring_up_to_date(project, "features")
            found.append(Comparison(f"{work} of 4K", "", timing, None, "500 MB", f"largest worker {worker_mb:.0f} MB"))
    return found
