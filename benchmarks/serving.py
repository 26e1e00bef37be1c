"""`pretrained`'s bundle on photos: `score` and `Detector` beside the judge, and `serve` under load beside `score`.

PADFLOW_BENCHMARK_PHOTOS names a folder of JPEGs to use in place of frames of the shared clips.
PADFLOW_BENCHMARK_COMMAND names another `padflow`, such as that of a small install.
"""

import csv
import io
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import cycle, islice
from json import loads
from pathlib import Path

import cv2
import psutil

import padflow
from benchmarks.projects import PADFLOW, call
from benchmarks.timing import SHARED, Comparison, Timing, timed
from padflow.core.records import Source
from padflow.media.decode import sample_frames
from padflow.media.pictures import jpeg_bytes
from tests.live.servers import serving

JUDGE = SHARED / "baseline" / "judge.py"
COMMAND = os.environ.get("PADFLOW_BENCHMARK_COMMAND", Path(sys.executable).with_name("padflow"))
FRAMES_PER_CLIP = 16
CLIENTS, LOAD_SECONDS = 16, 300


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        call(*PADFLOW, "export", "pretrained", bundle := Path(name, "bundle"))
        given = os.environ.get("PADFLOW_BENCHMARK_PHOTOS")
        photos = sorted(Path(given).glob("*.jpg")) if given else write_photos(Path(name))
        commands = [by_command(bundle, photos[:1]), by_command(bundle, photos)]
        return [*commands, in_python(bundle, photos), under_load(bundle, photos, commands[-1].ours)]


def write_photos(folder: Path) -> list[Path]:
    for clip in (SHARED / "data/faces").glob("*.mp*"):
        for number, picture in enumerate(sample_frames(Source(clip), FRAMES_PER_CLIP)):
            (folder / f"{clip.stem}-{number}.jpg").write_bytes(jpeg_bytes(picture, 90))
    return sorted(folder.glob("*.jpg"))


def by_command(bundle: Path, photos: Sequence[Path]) -> Comparison:
    """Whole processes, each with its default threads and workers."""
    ours, theirs = (
        timed(lambda: call(COMMAND, "score", bundle, *photos), 2),
        timed(lambda: call(sys.executable, JUDGE, *photos), 2),
    )
    remark = f"CPU {ours.cpu_seconds:.3g} s against {theirs.cpu_seconds:.3g} s"
    return Comparison(f"`padflow score`, {len(photos)} photos", "judge.py", ours, theirs, "within 3x", remark)


def in_python(bundle: Path, photos: Sequence[Path]) -> Comparison:
    cv2.setNumThreads(1)
    detector, judge = padflow.Detector(bundle), runpy.run_path(str(JUDGE))["Judge"]()
    ours = timed(lambda: [detector.score(photo) for photo in photos])
    theirs = timed(lambda: [judge.score_file(photo) for photo in photos])
    return Comparison(f"`Detector` on one thread, {len(photos)} photos", "the judge's class", ours, theirs, "within 3x")


def under_load(bundle: Path, photos: Sequence[Path], command: Timing) -> Comparison:
    """The clients share the machine with the server. Any answer but the command's own stops the benchmark."""
    table = subprocess.check_output([COMMAND, "score", bundle, *photos], text=True, stderr=subprocess.DEVNULL)
    cases = [(Path(row["path"]).read_bytes(), row) for row in csv.DictReader(io.StringIO(table))]

    def client(number: int) -> int:
        connection, answered = HTTPConnection("127.0.0.1", server.base_url.port), 0
        for body, row in islice(cycle(cases), number * len(cases) // CLIENTS, None):
            if time.monotonic() > start + LOAD_SECONDS:
                break
            connection.request("POST", "/score", body)
            answer = loads(connection.getresponse().read())
            assert (str(answer["score"] or ""), answer["verdict"]) == (row["score"], row["verdict"]), answer
            answered += 1
        return answered

    with serving(bundle, padflow=COMMAND) as server, ThreadPoolExecutor(CLIENTS) as threads:
        start, process, megabytes = time.monotonic(), psutil.Process(server.process.pid), []
        counts = threads.map(client, range(CLIENTS))
        for _ in range(5):
            time.sleep(LOAD_SECONDS / 5)
            megabytes.append(round(sum(own.memory_info().rss for own in (process, *process.children())) / 1e6))
        answered, seconds = sum(counts), time.monotonic() - start
    ours = Timing(seconds * len(photos) / answered, float("nan"))
    remark = f"{answered:,} requests in {seconds:.0f} s; MB after each fifth: {megabytes}"
    return Comparison(
        f"`padflow serve`, {CLIENTS} clients, per {len(photos)}", "`score`", ours, command, "0.8x", remark
    )
