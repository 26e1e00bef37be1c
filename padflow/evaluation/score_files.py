"""Reads and writes Bob's CSV score files. Reads `padflow score`'s table, and files with lines of `label score`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.records import ATTACK, BONA_FIDE, ERROR, NO_FACE, RAW
from padflow.core.spelling import name_key
from padflow.core.spreadsheet import decode_text, parse_sheet
from padflow.evaluation.csv_text import csv_bytes
from padflow.evaluation.scores import UNTYPED, Array, Scores

if TYPE_CHECKING:
    import pandas as pd

_YES_OR_NO = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False),
}
_ALIASES = {"is_bona_fide": "is_bonafide"}
_VERDICTS = (BONA_FIDE, ATTACK, NO_FACE, ERROR)
_SIGNS = {1.0: True, -1.0: False}
_NO_SCORE = {"", "na", "n/a", "#n/a", "none", "null"}
_LABEL_AND_SCORE = re.compile(r"([+-]?\d(?:\.0*(?:e\+00)?)?)(?:\s*[,;]\s*|\s+)([^\s;]*)")


@dataclass(frozen=True)
class ScoreFile:
    scores: Scores
    subjects: frozenset[str]
    accepted: Array | None = None
    """the file's own verdicts, if it has them"""


class Labelled(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def attack_type(self) -> str: ...
    @property
    def subject(self) -> str: ...


Labeller = Callable[[Sequence[str]], Sequence[Labelled]]
"""gives the labels of the files at these paths"""


class _Columns(NamedTuple):
    lines: list[int]
    is_bona_fide: list[bool]
    scores: list[str]
    attack_types: Sequence[str] = ()
    subjects: Sequence[str] = ()
    verdicts: Sequence[str] = ()


def read_score_file(path: Path, labeller: Labeller) -> ScoreFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise PadflowError(f"{path} cannot be read: {error.strerror}.") from None
    found = (
        _own_rows(content, path.name, labeller)
        or _label_score_lines(content, path.name)
        or _bob_rows(content, path.name)
    )
    if not found.lines:
        raise PadflowError(f"{path.name} has a header but no scores.")
    scores = Scores(scores_in(found.scores, found.lines, path.name), np.array(found.is_bona_fide), _attack_types(found))
    return ScoreFile(scores, frozenset(found.subjects) - {""}, _accepted(found, path.name) if found.verdicts else None)


def bob_bytes(rows: pd.DataFrame) -> bytes:
    """A run's dev or test rows as Bob's CSV. Scores keep every digit."""
    table = rows.assign(
        claimed_id=rows["person"],
        test_label=rows["path"].mask(rows["variant"] == RAW, rows["dataset"] + "/" + rows["path"]),
        is_bonafide=rows["label"] == BONA_FIDE,
        score=rows["score"].astype(object).fillna("nan"),
    )
    return csv_bytes(table[["claimed_id", "test_label", "is_bonafide", "attack_type", "score"]], float_format=None)


def _own_rows(content: bytes, origin: str, labeller: Labeller) -> _Columns | None:
    """Parse a table with paths and scores but no labels. Return None for a file in another format."""
    try:
        sheet = parse_sheet(content, ["path", "score"], origin=origin, aliases=_ALIASES)
    except PadflowError:
        return None
    if "is_bonafide" in sheet.columns:
        return None
    files = labeller([path.removeprefix("'") for path in sheet.columns["path"]]) if sheet.lines else []
    types, subjects = [file.attack_type for file in files], [file.subject for file in files]
    is_bona_fide = [file.label == BONA_FIDE for file in files]
    return _Columns(
        sheet.lines, is_bona_fide, sheet.columns["score"], types, subjects, sheet.columns.get("verdict", ())
    )


def _bob_rows(content: bytes, origin: str) -> _Columns:
    sheet = parse_sheet(content, ["is_bonafide", "score"], origin=origin, aliases=_ALIASES)
    labels, meanings = sheet.columns["is_bonafide"], {}
    for label in dict.fromkeys(labels):
        if label.lower() not in _YES_OR_NO:
            line = sheet.lines[labels.index(label)]
            raise PadflowError(f'{origin} line {line}: is_bonafide is "{label}". Write True or False.')
        meanings[label] = _YES_OR_NO[label.lower()]
    optional = (sheet.columns.get(name, ()) for name in ("attack_type", "claimed_id"))
    return _Columns(sheet.lines, [meanings[label] for label in labels], sheet.columns["score"], *optional)


def _label_score_lines(content: bytes, origin: str) -> _Columns | None:
    """Parse lines of `label score`, skipping comments and a header. Return None for a file in another format."""
    found = _Columns([], [], [])
    for number, line in enumerate(map(str.strip, decode_text(content, origin).splitlines()), 1):
        if not found.lines and "bona" in line.lower() and "score" in line.lower() and not line.startswith("#"):
            break
        if cells := _LABEL_AND_SCORE.fullmatch(line):
            if (sign := float(cells[1])) not in _SIGNS:
                raise PadflowError(
                    f'{origin} line {number}: the label "{cells[1]}" is ambiguous. '
                    "Write 1 for bona fide and -1 for attack."
                )
            found.lines.append(number)
            found.is_bona_fide.append(_SIGNS[sign])
            found.scores.append(cells[2])
        elif line and not line.startswith("#") and (found.lines or re.match(r"[+-]?\d\b", line)):
            raise PadflowError(
                f'{origin} line {number} is "{line[:80]}". Write a label (1 or -1) and a score on each line, or use '
                "a CSV file with the columns is_bonafide and score."
            )
    return found if found.lines else None


def _accepted(found: _Columns, origin: str) -> Array:
    known = {name_key(verdict): verdict == BONA_FIDE for verdict in _VERDICTS}
    for line, verdict in zip(found.lines, found.verdicts, strict=True):
        if name_key(verdict) not in known:
            raise PadflowError(
                f'{origin} line {line}: the verdict is "{verdict}". Write one of {", ".join(_VERDICTS)}.'
            )
    return np.array([known[name_key(verdict)] for verdict in found.verdicts])


def _attack_types(found: _Columns) -> Array:
    """`Cut photo` and `cut_photo` are one type, under the name that comes first."""
    cells = found.attack_types or [""] * len(found.lines)
    first: dict[str, str] = {}
    names = {
        cell: first.setdefault(name_key(name), name)
        for cell in dict.fromkeys(cells)
        for name in [cell.removeprefix("'") or UNTYPED]
    }
    return np.array([names[cell] for cell in cells], object)


def scores_in(cells: Sequence[str], lines: Sequence[int], origin: str) -> Array:
    """NaN where a cell says that there is no score."""

    def error(row: int, problem: str) -> PadflowError:
        return PadflowError(f'{origin} line {lines[row]}: the score "{cells[row]}" {problem}')

    if "." in (everything := "".join(cells)) and "," in everything:
        row = next(row for row, text in enumerate(cells) if "," in text)
        raise error(row, "has a comma, and others have a point. Use one decimal mark, and no other.")
    numbers = np.fromiter(map(_number, cells), float)
    if (unusable := np.isinf(numbers)).any():
        raise error(int(unusable.argmax()), "is not a finite number. Write nan for a video that has no score.")
    return numbers


def _number(text: str) -> float:
    """Parse a score. Return infinity for text that is not a number."""
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if text.lower() in _NO_SCORE else math.inf
