"""What a command's output may replace: nothing but an empty file, or an earlier output of the same command."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from padflow.core.errors import PadflowError

METADATA_BYTES = 1 << 16  # a picture's or a video's comment lies this near to one of its ends


def signature(command: str) -> str:
    """The comment that `command` puts into the pictures and videos that it writes."""
    return f"Written by padflow {command}"


def is_signed(command: str) -> Callable[[Path], bool]:
    def check(path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(METADATA_BYTES)
            file.seek(max(0, path.stat().st_size - METADATA_BYTES))
            return any(signature(command).encode() in part for part in (start, file.read()))

    return check


def require_replaceable(
    out: Path, inputs: Iterable[str | PathLike[str]], is_earlier_output: Callable[[Path], bool]
) -> None:
    """Raise unless `out` may be written. An input may be a folder of frames, so no output may go into it."""
    for source in inputs:
        if _is_same(out, source):
            raise PadflowError(f"{out} is an input, which would be lost. Choose another name.")
        if _is_same(out.parent, source):
            raise PadflowError(f"Writing {out} would change the input. Give a name elsewhere.")
    if os.path.lexists(out) and not (out.is_file() and (not out.stat().st_size or is_earlier_output(out))):
        raise PadflowError(
            f"{out} exists and is not an earlier output of this command, so padflow will not replace it. "
            "Choose another name, or delete it first."
        )


def _is_same(path: Path, other: str | PathLike[str]) -> bool:
    with suppress(OSError, ValueError):
        return path.samefile(other)
    return False
