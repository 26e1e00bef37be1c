"""The table that `padflow score` writes."""

import csv
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from padflow.core.errors import PadflowError
from padflow.core.files import atomic
from padflow.core.outputs import require_replaceable
from padflow.core.spreadsheet import as_text
from padflow.live.addresses import row_name
from padflow.live.result import Scored
from padflow.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES

COLUMNS = ("path", "score", "verdict", "reason", "from_seconds", "to_seconds", "rotation")


@contextmanager
def score_table(out: Path, inputs: Sequence[str]) -> Iterator[Callable[[str, Scored], None]]:
    """Yield a function that adds a row. The file appears once it is complete; `-` is standard output."""
    with _opened(out, inputs) as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(COLUMNS)
        yield lambda name, scored: table.writerow(_row(name, scored))


def _row(name: str, scored: Scored) -> list[object]:
    why = (scored.reason, scored.from_seconds, scored.to_seconds)
    return [as_text(row_name(name)), scored.score, scored.verdict, *why, scored.rotation or ""]


@contextmanager
def _opened(out: Path, inputs: Sequence[str]) -> Iterator[TextIO]:
    if str(out) in ("-", "/dev/stdout"):
        yield sys.stdout
        return
    if out.exists() and not out.is_file():
        raise PadflowError(f"--out {out} is not a file. Give a name such as scores.csv, or - for standard output.")
    if out.suffix.lower() in VIDEO_SUFFIXES | STILL_SUFFIXES:
        raise PadflowError(f"--out {out} is an input, or is named like one. Give a name such as scores.csv.")
    require_replaceable(out, (name for name in inputs if not os.path.isdir(name)), _is_score_table)  # noqa: PTH112
    with atomic(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        yield stream


def _is_score_table(path: Path) -> bool:
    """Whether padflow, now or in 0.1, wrote this table. One to which the user has added a column must stay."""
    with path.open("rb") as file:
        return file.readline(1000).rstrip() in (",".join(columns).encode() for columns in (COLUMNS, COLUMNS[:3]))
