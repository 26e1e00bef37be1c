"""Score files: Bob's CSV in and out, and lines of `label score` in."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.records import BONA_FIDE
from padflow.core.spreadsheet import decode_text, parse_sheet
from padflow.evaluation.csv_text import csv_bytes
from padflow.evaluation.scores import UNTYPED, Scores

if TYPE_CHECKING:
    import pandas as pd

_YES_OR_NO = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False),
}
_SIGNS = {1.0: True, -1.0: False}
_NO_SCORE = {"", "nan", "-nan", "na", "n/a", "#n/a", "none", "null"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_LABEL_AND_SCORE = re.compile(r"([+-]?\d(?:\.0*(?:e\+00)?)?)(?:\s*[,;]\s*|\s+)([^\s;]*)")


@dataclass(frozen=True)
class ScoreFile:
    scores: Scores
    subjects: frozenset[str]


class _Entry(NamedTuple):
    line: int
    is_bona_fide: bool
    score: str
    attack_type: str = ""
    subject: str = ""


def read_score_file(path: Path) -> ScoreFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise PadflowError(f"{path} cannot be read: {error.strerror}.") from None
    entries = _label_score_lines(content, path.name) or _bob_rows(content, path.name)
    if not entries:
        raise PadflowError(f"{path.name} has a header but no scores.")
    spellings: dict[str, str] = {}  # "Print" and "print" are one type, under the name that comes first
    types = [spellings.setdefault(entry.attack_type.casefold(), entry.attack_type or UNTYPED) for entry in entries]
    scores = Scores(
        np.array(_numbers(entries, path.name)),
        np.array([entry.is_bona_fide for entry in entries]),
        np.array(types, object),
    )
    return ScoreFile(scores, frozenset(entry.subject for entry in entries) - {""})


def bob_bytes(rows: pd.DataFrame) -> bytes:
    """From a table with `subject`, `path`, `label`, `attack_type` and `score`. Scores keep every digit."""
    table = rows.assign(
        claimed_id=rows["subject"],
        test_label=rows["path"],
        is_bonafide=rows["label"] == BONA_FIDE,
        score=rows["score"].astype(object).fillna("nan"),
    )
    return csv_bytes(table[["claimed_id", "test_label", "is_bonafide", "attack_type", "score"]], float_format=None)


def _bob_rows(content: bytes, origin: str) -> list[_Entry]:
    sheet = parse_sheet(content, ["is_bonafide", "score"], origin=origin, aliases={"is_bona_fide": "is_bonafide"})
    entries = []
    for row in sheet.rows:
        is_bona_fide = _YES_OR_NO.get(row["is_bonafide"].lower())
        if is_bona_fide is None:
            raise PadflowError(f'{origin} line {row.line}: is_bonafide is "{row["is_bonafide"]}". Write True or False.')
        attack_type = "" if is_bona_fide else row.get("attack_type", "").removeprefix("'")
        entries.append(_Entry(row.line, is_bona_fide, row["score"], attack_type, row.get("claimed_id", "")))
    return entries


def _label_score_lines(content: bytes, origin: str) -> list[_Entry]:
    """Empty unless the file is of this kind. Comments, and a title or header before the first score, are skipped."""
    text = decode_text(content, origin).removeprefix("\ufeff")
    entries: list[_Entry] = []
    for number, line in enumerate((line.strip() for line in text.splitlines()), 1):
        if not entries and "bona" in line.lower() and "score" in line.lower() and not line.startswith("#"):
            break
        if found := _LABEL_AND_SCORE.fullmatch(line):
            if float(found[1]) not in _SIGNS:
                raise PadflowError(
                    f'{origin} line {number}: the label "{found[1]}" is ambiguous. '
                    "Write 1 for bona fide and -1 for attack."
                )
            entries.append(_Entry(number, _SIGNS[float(found[1])], found[2]))
        elif line and not line.startswith("#") and (entries or re.match(r"[+-]?\d\b", line)):
            raise PadflowError(
                f'{origin} line {number} is "{line[:80]}". Write a label (1 or -1) and a score on each line, or use '
                "a CSV file with the columns is_bonafide and score."
            )
    return entries


def _numbers(entries: Sequence[_Entry], origin: str) -> list[float]:
    has_points = any("." in entry.score for entry in entries)
    numbers = []
    for entry in entries:
        text = entry.score.lower().replace("\N{MINUS SIGN}", "-")
        where = f'{origin} line {entry.line}: the score "{entry.score}"'
        if text in _NO_SCORE:
            numbers.append(math.nan)
        elif "," in text and has_points:
            raise PadflowError(f"{where} has a comma, and others have a point. Use one decimal mark, and no other.")
        elif _NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
            numbers.append(number)
        else:
            raise PadflowError(f"{where} is not a finite number. Write nan for a video that has no score.")
    return numbers
