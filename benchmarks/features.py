"""The parts of the features stage beside the usual script's: the fusion alone, and head crops with each detector."""

import runpy
import tempfile
from functools import partial
from pathlib import Path

import cv2

from benchmarks.timing import SHARED, Comparison, timed
from padflow.core.project import Project
from padflow.core.records import Source
from padflow.features import Clip
from padflow.features.fusion import fuse
from padflow.media.decode import sample_frames
from padflow.media.faces import HUB_FILE, YUFACE, resolve_detector
from padflow.settings import Settings
from padflow.tasks.features import extract

FACES = SHARED / "data" / "faces"
CLIPS = {"360x288": "grid_bbaf2n.mpg", "1280x720": "nvidia_sample.mp4"}


def run() -> list[Comparison]:
    cv2.setNumThreads(1)
    script = runpy.run_path(str(SHARED / "baseline" / "usual_script.py"))
    first, later = sample_frames(Source(FACES / "latentsync_demo1.mp4"), 2)
    comparisons = [
        Comparison(
            "fusing two 1080p frames",
            "the usual script",
            timed(lambda: fuse(first, later, noise_sigma=0.005, seed=0), repeats=3),
            timed(lambda: [script["fuse"](first[..., c] / 255, later[..., c] / 255, 0.005) for c in range(3)]),
        )
    ]
    detectors = {"the ONNX file": str(SHARED / "models" / HUB_FILE)}
    if resolve_detector("auto") == YUFACE:
        detectors[YUFACE] = YUFACE
    with tempfile.TemporaryDirectory() as folder:
        for size, name in CLIPS.items():
            theirs = timed(partial(script["write_crops"], FACES / name, Path(folder)))
            for title, detector in detectors.items():
                settings = Settings(features={"detector": detector})
                call = partial(
                    extract, settings, Project(Path(folder)), Source(FACES / name), Clip(0), {"crops": "key"}
                )
                work = f"decoding and head crops, {size}, with {title}"
                comparisons.append(Comparison(work, "the usual script", timed(call, repeats=3), theirs))
    return comparisons
