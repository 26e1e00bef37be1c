"""The table that `padflow score` writes."""

import csv
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from padflow.core.errors import PadflowError
from padflow.core.files import atomic
from padflow.core.spreadsheet import as_text
from padflow.live.addresses import row_name
from padflow.live.inputs import MEDIA_SUFFIXES
from padflow.live.scorer import Scored


@contextmanager
def score_table(out: Path, inputs: Sequence[str]) -> Iterator[Callable[[str, Scored], None]]:
    """A function that adds a row. The file appears once it is complete; `-` is standard output."""
    with _opened(out, inputs) as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["path", "score", "verdict"])
        yield lambda name, scored: table.writerow(
            [as_text(row_name(name)), "" if math.isnan(scored.score) else scored.score, scored.verdict]
        )


@contextmanager
def _opened(out: Path, inputs: Sequence[str]) -> Iterator[TextIO]:
    if str(out) in ("-", "/dev/stdout"):
        yield sys.stdout
        return
    if out.exists() and not out.is_file():
        raise PadflowError(f"--out {out} is not a file. Give a name such as scores.csv, or - for standard output.")
    if out.suffix.lower() in MEDIA_SUFFIXES or (out.exists() and any(_is_same(out, name) for name in inputs)):
        raise PadflowError(f"--out {out} is an input, or is named like one. Give a name such as scores.csv.")
    with atomic(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        yield stream


def _is_same(path: Path, name: str) -> bool:
    try:
        return path.samefile(name)
    except OSError:
        return False
