"""The files that the arguments of `padflow score` stand for."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from padflow.core.keys import is_hidden
from padflow.media.suffixes import HEIF_SUFFIXES, STILL_SUFFIXES, VIDEO_SUFFIXES

MEDIA_SUFFIXES = VIDEO_SUFFIXES | STILL_SUFFIXES | HEIF_SUFFIXES  # a HEIC photo gets a row, which says why it fails


def listed(arguments: Iterable[str], *, frames: bool) -> list[str]:
    """Each folder gives the videos and stills below it. With `frames`, a folder's own stills are one video."""
    names = []
    for argument in arguments:
        names += list(_below(argument, frames, set())) or [argument]
    return names


def _below(folder: str, frames: bool, above: set[Path]) -> Iterator[str]:
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError:
        yield folder  # a file, or a name that then gets its error row
        return
    above, stills = above | {Path(folder).resolve()}, False
    for child in (child for child in children if not is_hidden(child.name)):
        suffix = Path(child.name).suffix.lower()
        if os.path.isdir(child):  # noqa: PTH112  Path.is_dir raises where this is False
            if Path(child).resolve() not in above:
                yield from _below(child.path, frames, above)
        elif frames and suffix in STILL_SUFFIXES:
            stills = True
        elif suffix in MEDIA_SUFFIXES:
            yield child.path
    if stills:
        yield folder
