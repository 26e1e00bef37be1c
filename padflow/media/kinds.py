"""Whether a file is a video or a still. Its first bytes decide, and its suffix only where they say nothing."""

import os
from contextlib import suppress
from os import PathLike
from typing import Final, Literal

import filetype

from padflow.media.suffixes import SIDE_SUFFIXES, STILL_SUFFIXES, VIDEO_SUFFIXES, suffix

Kind = Literal["video", "still"]
VIDEO: Final = "video"
STILL: Final = "still"


def kind_of(file: str | PathLike[str] | bytes) -> Kind | None:
    """`file` is a path, or a file's content."""
    if isinstance(file, bytes):
        return _kind(filetype.guess_mime(file), None)
    found = None
    with suppress(OSError):
        found = filetype.guess_mime(os.fspath(file)) if os.path.isfile(file) else None  # noqa: PTH113
    return _kind(found, _by_suffix(file))


def _kind(found: str | None, named: Kind | None) -> Kind | None:
    if found == "image/jpeg" and named == VIDEO:  # Motion JPEG starts as a single JPEG does
        return VIDEO
    if found == "image/gif" or (found or "").startswith("video/"):
        return VIDEO
    return STILL if (found or "").startswith("image/") else named


def likely_kind(path: str | PathLike[str]) -> Kind | None:
    """For listing a folder: a file is opened only if its suffix is unknown."""
    return _by_suffix(path) or (None if suffix(os.fspath(path)) in SIDE_SUFFIXES else kind_of(path))


def _by_suffix(path: str | PathLike[str]) -> Kind | None:
    own = suffix(os.fspath(path))
    return STILL if own in STILL_SUFFIXES else VIDEO if own in VIDEO_SUFFIXES else None
