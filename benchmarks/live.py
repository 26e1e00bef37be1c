"""Commands that need no project: `score` beside the judge, `watch` beside decoding, `summarize` beside the script."""

import runpy
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.pipeline import SCRIPT
from benchmarks.projects import PADFLOW, call
from benchmarks.timing import SHARED, Comparison, timed
from padflow.core.records import Source
from padflow.features.tracking import CROP_PX, Tracker
from padflow.live.bundle import open_bundle
from padflow.live.export import export
from padflow.live.scorer import Scorer
from padflow.live.watching import watch
from padflow.media.decode import Decoding
from padflow.media.encode import open_output
from padflow.media.faces import load_detector
from padflow.project.find_model import find_trained
from tests.live.projects import sample_project

FACES = SHARED / "data" / "faces"
PORTRAIT = FACES / "latentsync_demo1.mp4"
SMALL = sorted(FACES.glob("grid_*.mpg"))
JUDGE = SHARED / "baseline" / "judge.py"
REPEATS = 100
FRAMES = 150


def run() -> list[Comparison]:
    cv2.setNumThreads(1)  # as `padflow watch` does
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The network has its full size. How well it has learned does not change its cost.
        project = sample_project(folder / "project", "models=[em]", "training.max_steps=2", frames=8)
        export(find_trained(project, "em"), folder / "bundle")
        scorer, camera = open_bundle(folder / "bundle"), as_a_camera_would(folder / "camera.mp4")
        small, large = "75 frames of 360x288", f"{FRAMES} frames of 1080p at 12 Mbit/s"
        return [
            per_face(scorer),
            beside_decoding(scorer, camera, "H.264 at 12 Mbit/s"),
            beside_decoding(scorer, PORTRAIT, "HEVC at a low rate"),
            first_verdict(folder / "bundle"),
            scoring(folder / "bundle", SMALL[:1], small),
            scoring(folder / "bundle", SMALL, f"{len(SMALL)} clips of {small}"),
            scoring(folder / "bundle", [camera], large),
            summarizing(SMALL[0], folder, small),
            summarizing(camera, folder, large),
        ]


def per_face(scorer: Scorer) -> Comparison:
    """Each side is given a frame and a box, cuts its own crops and runs all its networks."""
    judge = runpy.run_path(str(JUDGE))["Judge"]()
    decoded = next(iter(Decoding(Source(PORTRAIT))))
    (head,) = Tracker(load_detector(scorer.detector)).update(decoded)
    bgr, box = cv2.cvtColor(decoded.rgb(), cv2.COLOR_RGB2BGR), np.array(head.face.box)
    return Comparison(
        f"em on {REPEATS} faces, from frame and box to score",
        "the judge's score_face",
        timed(lambda: [scorer.predict(decoded.region(head.square, (CROP_PX,) * 2)[None]) for _ in range(REPEATS)], 5),
        timed(lambda: [judge.score_face(bgr, box) for _ in range(REPEATS)], 5),
        target="2.5x",
    )


def as_a_camera_would(path: Path) -> Path:
    with av.open(PORTRAIT) as source, open_output(path) as target:
        stream = target.add_stream("libx264", 25, {"preset": "veryfast"}, width=1080, height=1920, bit_rate=12_000_000)
        for index, frame in zip(range(FRAMES), source.decode(video=0), strict=False):
            frame.pts, frame.time_base, frame.pict_type = index, 1 / stream.codec_context.framerate, 0
            target.mux(stream.encode(frame))
        target.mux(stream.encode(None))
    return path


def beside_decoding(scorer: Scorer, path: Path, kind: str) -> Comparison:
    def decode() -> None:
        with av.open(path) as container:
            container.streams.video[0].codec_context.thread_count = 1
            deque(container.decode(video=0), maxlen=0)

    lines: list[str] = []
    ours = timed(lambda: watch(scorer, str(path), write=lines.append, say=lambda sentence: None), 3)
    assert '"frame": 136' in "".join(lines)
    against = "decoding alone, with no conversion to RGB"
    return Comparison(f"watch on 1080p, {kind}", against, ours, timed(decode, 3), target="within 1.25x")


def first_verdict(bundle: Path) -> Comparison:
    command = [*PADFLOW, "watch", bundle, SMALL[0]]

    def wait_for_it() -> None:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert b'"frame": 31' in process.stdout.readline()
            process.kill()

    return Comparison("from starting `padflow watch` to its first verdict", "", timed(wait_for_it, 5), None, "1 s")


def scoring(bundle: Path, clips: list[Path], kind: str) -> Comparison:
    """Whole processes, each with its default threads and workers."""
    return Comparison(
        f"`padflow score` with em, {kind}",
        "judge.py",
        timed(lambda: call(*PADFLOW, "score", bundle, *clips, "--out", "-"), 3),
        timed(lambda: call(sys.executable, JUDGE, *clips), 3),
        remark="padflow follows the head in every frame; the judge looks at every 15th",
    )


def summarizing(clip: Path, folder: Path, kind: str) -> Comparison:
    return Comparison(
        f"`padflow summarize`, {kind}",
        "the plain script",
        timed(lambda: call(*PADFLOW, "summarize", clip, folder / "summary.png"), 2),
        timed(lambda: call(sys.executable, SCRIPT, folder, clip, "--only", "summary", "--workers", 1), 2),
    )
