"""Stills, and folders of them that stand for a video."""

import re
from pathlib import Path

from padflow.core.errors import VideoError
from padflow.core.keys import is_hidden
from padflow.core.records import File, Source
from padflow.media import limits
from padflow.media.kinds import STILL, kind_of, likely_kind

FPS = 25.0
"""A folder of frames records no rate."""


def is_stills(file: File) -> bool:
    return kind_of(file) == STILL or (isinstance(file, Path) and file.is_dir())


def files_of(source: Source) -> list[Path]:
    """The still itself, or a folder's frames up to `max_seconds`, in natural order (frame2 before frame10)."""
    if not source.path.is_dir():
        return [source.path]
    try:
        files = [
            file
            for file in source.path.iterdir()
            if not is_hidden(file.name) and likely_kind(file) == STILL and file.is_file()
        ]
    except OSError as error:
        raise VideoError(f"cannot be read: {error.strerror}") from error
    if not files:
        raise VideoError("is a folder with no pictures in it")
    files.sort(key=_natural_order)
    if source.max_seconds is not None:
        files = [file for index, file in enumerate(files) if not index or index / FPS < source.max_seconds]
    limits.check_length(len(files), len(files) / FPS)
    return files


def _natural_order(file: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], file.name
