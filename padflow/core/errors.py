"""Errors that are meant for the user. Each names the item, the bad value and the next step."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

MOST_LINES = 30


class PadflowError(Exception):
    """Stops the command, which prints the message without a traceback."""


class VideoError(PadflowError):
    """One video cannot be used. In a run it becomes a `failed` row, and the other videos go on."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else all of them."""
    options = sorted(choices)
    nearest = get_close_matches(word.lower(), options, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from: {', '.join(options)}."


def some(names: Sequence[str], limit: int = 3) -> str:
    """The first few of a list, for a message."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def first_lines(heading: str, lines: Sequence[str]) -> list[str]:
    """A heading with the start of a list under it."""
    rest = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
    return [heading, *(f"  {line}" for line in (*lines[:MOST_LINES], *rest))]


@contextmanager
def explain_missing_package() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise PadflowError(
            f"This needs the package {str(error.name).partition('.')[0]}, which is not installed. The small install, "
            "from requirements-serve.txt, has only what score, watch, serve and Detector need for a bundle. Install "
            "all of padflow with `pip install .` in its folder. Or, where it is installed, make a bundle with "
            "`padflow export pretrained DEST`, and give that folder as the model."
        ) from error


@contextmanager
def explain_disk_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise PadflowError(
            f"The disk is full: {os.strerror(error.errno)}. What was finished is kept. "
            "Free some space and run again; `padflow status` says how much is needed."
        ) from None
