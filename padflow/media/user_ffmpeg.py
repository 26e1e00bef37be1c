"""The user's own FFmpeg as an encoder. It is fed padflow's frames through a pipe, and never sees the source file."""

import errno
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import av
import ffmpeg

from padflow.core.errors import PadflowError, VideoError
from padflow.core.records import Source
from padflow.media.colour import BT709
from padflow.media.decode import Decoding
from padflow.media.encode import Writer, av_frame
from padflow.media.two_pass import Copy
from padflow.media.video_info import has_variable_rate
from padflow.media.yuv import YuvFormat
from padflow.settings.bitrate import FfmpegSettings

_KEY = "variants.bitrate"


def ffmpeg_id(settings: FfmpegSettings) -> str:
    """FFmpeg's version, for cache keys. Raises PadflowError if the program or the codec is missing."""
    if not re.search(rf"^ V\S+ {re.escape(settings.codec)} ", _ask(settings.binary, "-encoders"), re.MULTILINE):
        raise PadflowError(
            f'{_KEY}.ffmpeg.codec: your FFmpeg has no video encoder "{settings.codec}". '
            f"`{settings.binary} -encoders` lists those that it has."
        )
    return _ask(settings.binary, "-version").partition(" Copyright")[0]


@cache
def _ask(binary: str, *question: str) -> str:
    try:
        return subprocess.run([_program(binary), *question], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise PadflowError(f'{_KEY}.ffmpeg.binary: "{binary}" does not run as FFmpeg: {error}') from error


def _program(binary: str) -> Path:
    if (found := shutil.which(binary)) is None:
        raise PadflowError(
            f'{_KEY}.encoder is ffmpeg, but the program "{binary}" was not found. '
            f"Install FFmpeg, give its path as {_KEY}.ffmpeg.binary, or set {_KEY}.encoder to builtin."
        )
    return Path(found).absolute()


class UserFfmpeg:
    """Encodes copies of one video. `scratch` is an empty folder, in which FFmpeg runs."""

    def __init__(self, source: Source, scratch: Path, preset: str, settings: FfmpegSettings) -> None:
        self._source = source
        self._scratch = scratch
        self._settings = settings
        # FFmpeg 5.1 renamed vsync.
        timing = "fps_mode" if "-fps_mode" in _ask(settings.binary, "-h", "long") else "vsync"
        self._options: dict[str, Any] = {"c:v": settings.codec, "threads": 1, timing: "passthrough"}
        if settings.codec in ("libx264", "libx265"):
            self._options["preset"] = preset
        if has_variable_rate(source):
            self._options["enc_time_base"] = "1/60000"  # or times would be rounded to whole frames

    def encode(self, copies: Sequence[Copy]) -> None:
        for copy in copies:
            rate = {"b:v": f"{copy.request_kbps}k"}
            if self._settings.passes == 2:
                self._run("pipe:", rate | {"pass": "1", "f": "null"})
                rate["pass"] = "2"
            self._run(f"file:{copy.path.absolute()}", rate)

    def _run(self, output: str, options: dict[str, str]) -> None:
        decoding = Decoding(self._source)
        frames = iter(decoding)
        first = next(frames)
        form = YuvFormat.nearest_to(first)
        log = self._scratch / "ffmpeg.log"
        command = self._command(output, form, options)
        with (
            log.open("wb") as errors,
            suppress(BrokenPipeError),  # it has stopped, and its log says why
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors, cwd=self._scratch) as process,
            Writer(av.open(process.stdin, "w", format="nut"), form, decoding.fps, "rawvideo", {}) as pipe,
        ):
            for frame in chain([first], frames):
                pipe.write_frame(av_frame(form.from_frame(frame), form), frame.time_seconds)
        said = log.read_text(errors="replace").replace(output, "output")
        if os.strerror(errno.ENOSPC) in said:  # some versions say so and still exit with 0
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if process.wait():
            lines = re.sub(r" @ (0x)?[0-9a-f]+", "", said).strip().splitlines()
            raise VideoError(f"your FFmpeg failed: {' '.join(lines[:3]) or f'exit status {process.returncode}'}")

    def _command(self, output: str, form: YuvFormat, options: dict[str, str]) -> list[str]:
        tags = {
            "colorspace": form.colour.matrix,
            "color_range": "pc" if form.colour.full_range else "tv",
            "color_primaries": BT709,
            "color_trc": BT709,
        }
        own = {name.removeprefix("-"): value for name, value in self._settings.options.items()}
        # NUT carries no colour tags. Given on both sides, they also keep FFmpeg from converting between them.
        stream = ffmpeg.input("pipe:", format="nut", **tags)
        stream = stream.output(output, **{**self._options, **tags, "fflags": "+bitexact", **own, **options})
        return list(stream.compile([str(_program(self._settings.binary)), "-loglevel", "error", "-nostats", "-y"]))
