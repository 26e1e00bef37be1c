"""The files that the arguments of `padflow score` stand for."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from padflow.core.keys import is_hidden
from padflow.media.kinds import STILL, likely_kind
from padflow.media.suffixes import SIDE_SUFFIXES, suffix


def listed(arguments: Iterable[str], *, frames: bool, skipped: Callable[[str], object]) -> list[str]:
    """Each folder gives the videos and stills below it. With `frames`, a folder's own stills are one video.

    `skipped` is told of each other file that could be media.
    """
    names = []
    for argument in arguments:
        names += list(_below(argument, frames, skipped, set())) or [argument]
    return names


def _below(folder: str, frames: bool, skipped: Callable[[str], object], above: set[Path]) -> Iterator[str]:
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError:
        yield folder  # a file, or a name that then gets its error row
        return
    above, stills = above | {Path(folder).resolve()}, False
    for child in (child for child in children if not is_hidden(child.name)):
        if os.path.isdir(child):  # noqa: PTH112  Path.is_dir raises where this is False
            if Path(child).resolve() not in above:
                yield from _below(child.path, frames, skipped, above)
        elif (kind := likely_kind(child)) == STILL and frames:
            stills = True
        elif kind:
            yield child.path
        elif suffix(child.name) not in SIDE_SUFFIXES:
            skipped(child.path)
    if stills:
        yield folder
