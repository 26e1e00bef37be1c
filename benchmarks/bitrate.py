"""Five bitrates, against ffmpeg's two passes for each: the time, the rates achieved and the quality."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.projects import ffmpeg
from benchmarks.timing import SHARED, Comparison, timed
from padflow.core.records import BONA_FIDE, Source, Video
from padflow.media.decode import Decoding
from padflow.media.video_info import probe
from padflow.settings.bitrate import BitrateSettings
from padflow.variants.bitrate import BitrateLadder

SETTINGS = BitrateSettings()
CLIP = SHARED / "data/faces/latentsync_demo3.mp4"
FRAMES = 100


def run() -> list[Comparison]:
    if not (shutil.which("ffmpeg") and CLIP.exists()):
        return []
    with TemporaryDirectory() as folder:
        clip = Path(folder) / "source.mp4"
        ffmpeg("-i", CLIP, "-frames:v", FRAMES, "-an", "-preset", "veryfast", "-b:v", "12M", clip)
        return [compare(clip, Path(folder), f"five bitrates, {FRAMES} frames of 1080p at 12 Mbit/s")]


def compare(clip: Path, folder: Path, work: str) -> Comparison:
    cv2.setNumThreads(1)
    ladder = BitrateLadder(SETTINGS)
    plans = ladder.plan(Video(video_id="", path="", dataset="", subject="", label=BONA_FIDE))
    ours = {kbps: folder / f"ours-{kbps}.mp4" for kbps in SETTINGS.kbps}
    theirs = {kbps: folder / f"ffmpeg-{kbps}.mp4" for kbps in SETTINGS.kbps}
    our_time = timed(partial(ladder.render, Source(clip), list(zip(plans, ours.values(), strict=True))))
    their_time = timed(lambda: [ffmpeg_two_pass(clip, kbps, path) for kbps, path in theirs.items()])
    miss = max(abs(probe(Source(path)).bitrate_kbps / kbps - 1) for kbps, path in ours.items())
    loss = max(luma_psnr(clip, theirs[kbps]) - luma_psnr(clip, ours[kbps]) for kbps in SETTINGS.kbps)
    return Comparison(
        work=work,
        against="ffmpeg, two passes per rate, same preset, one thread",
        ours=our_time,
        theirs=their_time,
        target="2.5x; each rate within 5% and 0.5 dB",
        remark=f"worst rate {miss:.1%} from its target; worst luma PSNR {-loss:+.2f} dB against ffmpeg's",
    )


def ffmpeg_two_pass(clip: Path, kbps: int, path: Path) -> None:
    common = ["-threads", 1, "-i", clip, "-an", "-c:v", "libx264", "-threads", 1, "-preset", SETTINGS.preset]
    common += ["-b:v", f"{kbps}k", "-passlogfile", path.with_suffix("")]
    ffmpeg(*common, "-pass", 1, "-f", "null", "-")
    ffmpeg(*common, "-pass", 2, path)


def luma_psnr(clip: Path, copy: Path) -> float:
    pairs = zip(Decoding(Source(clip)), Decoding(Source(copy)), strict=True)
    errors = [cv2.norm(a.planes[0], b.planes[0], cv2.NORM_L2SQR) / a.planes[0].size for a, b in pairs]
    return float(10 * np.log10(255**2 / np.mean(errors)))
