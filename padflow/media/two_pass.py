"""Two-pass x264 at several bitrates, which share their decoding and their first pass."""

import errno
import math
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from padflow.core.errors import VideoError
from padflow.core.records import Source
from padflow.media.decode import Decoding
from padflow.media.encode import Writer, av_frame, open_output, x264_options
from padflow.media.yuv import YuvFormat

# First passes run at 700 kbps times a power of 6, whichever is nearest. So a copy never depends on the other rates
# asked for, and everything from 286 to 1714 kbps shares one.
_ANCHOR_KBPS = 700
_ANCHOR_STEP = 6
_ENCODER_PIXELS = 6_500_000  # encoders open at once, in pixels a frame: three at 1080p, which take 85 MB each
# x264 holds 30 MB for each 4K frame that it looks ahead at. Looking at one costs about 0.4 dB, and saves 350 MB.
_SHORT_LOOKAHEAD = ("bframes=1", "rc-lookahead=1")
_FULL_DISK_BYTES = 2**20


class Copy(NamedTuple):
    """One file to encode."""

    path: Path
    target_kbps: int
    request_kbps: int
    """what the encoder is told, which differs from the target when an earlier try missed"""


class _Pass(NamedTuple):
    path: Path | None
    kbps: int
    number: int
    statistics: Path


class TwoPass:
    """Encodes copies of one video. `scratch` is an empty folder for x264's statistics."""

    def __init__(self, source: Source, scratch: Path, preset: str) -> None:
        self._source = source
        self._scratch = scratch
        self._preset = preset
        self._at_once = 1

    def encode(self, copies: Sequence[Copy]) -> None:
        passes = [self._second_pass(copy) for copy in copies]
        for start in range(0, len(passes), self._at_once):
            self._run(passes[start : start + self._at_once])

    def _second_pass(self, copy: Copy) -> _Pass:
        steps = round(math.log(copy.target_kbps / _ANCHOR_KBPS, _ANCHOR_STEP))
        anchor = round(_ANCHOR_KBPS * _ANCHOR_STEP**steps)
        shared, own = self._scratch / f"first-{anchor}", self._scratch / f"second-{copy.target_kbps}"
        if not shared.exists():
            self._run([_Pass(None, anchor, 1, shared)])
        with shared.open() as lines, own.open("w") as shifted:
            shifted.writelines(_shifted(line, copy.request_kbps / anchor) for line in lines)
        if (tree := shared.with_suffix(".mbtree")).exists() and not own.with_suffix(".mbtree").exists():
            own.with_suffix(".mbtree").hardlink_to(tree)
        return _Pass(copy.path, copy.request_kbps, 2, own)

    def _run(self, passes: Sequence[_Pass]) -> None:
        decoding = Decoding(self._source)
        form = YuvFormat.nearest_to(decoding.peek())
        self._at_once = max(1, _ENCODER_PIXELS // (form.width * form.height))
        try:
            with ExitStack() as stack:
                writers = [stack.enter_context(self._open(each, form, decoding.fps)) for each in passes]
                for frame in decoding:
                    shared = av_frame(form.from_frame(frame), form)
                    for writer in writers:
                        writer.write_frame(shared, frame.time_seconds)
        finally:
            # x264 writes its statistics itself, and does not say when that fails for lack of space.
            if shutil.disk_usage(self._scratch).free < _FULL_DISK_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._scratch.parent))

    def _open(self, job: _Pass, form: YuvFormat, fps: float) -> Writer:
        parameters = list(_SHORT_LOOKAHEAD) if form.width * form.height > _ENCODER_PIXELS else []
        if job.number == 2:
            parameters.append("ratetol=0.1")  # makes it correct its course within a short clip
        options = x264_options(self._preset, *parameters) | {"b": f"{job.kbps}k"}
        passing = {"flags": f"+pass{job.number}", "stats": str(job.statistics)}
        try:
            return Writer(open_output(job.path), form, fps, "libx264", options | passing)
        except VideoError:
            if job.number == 1:
                raise
        # A second pass refuses a rate that the frames' headers alone exceed. One pass goes as low as it can.
        return Writer(open_output(job.path), form, fps, "libx264", options)


def _shifted(line: str, ratio: float) -> str:
    """A frame's line of first-pass statistics, as a pass at `ratio` times the bitrate would have written it.

    Left to scale them itself, x264 keeps the bits of headers fixed and lets the rest fall too fast: a first pass at
    1500 kbps then gives a 300 kbps copy that is up to 30% small and 3 dB worse.
    """
    quantiser_shift = -6 * math.log2(ratio)  # six more QP double the quantiser's step, and halve the bits
    line = re.sub(r" (a?q):([\d.]+)", lambda field: f" {field[1]}:{float(field[2]) + quantiser_shift:.2f}", line)
    return re.sub(r" (tex|mv|misc):(\d+)", lambda field: f" {field[1]}:{round(int(field[2]) * ratio)}", line)
