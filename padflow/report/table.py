"""A table in its three forms: on the page, as CSV with full precision, and as LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from padflow.evaluation.csv_text import csv_bytes
from padflow.evaluation.results import Estimate, Experiment
from padflow.evaluation.runs import SIMULATED
from padflow.report import words

TOO_FEW_ATTACKS = "† Too few attacks to tell this limit from zero."

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "→": r"$\rightarrow$",
    "°": r"$^\circ$",
    "†": r"$^\dagger$",
    words.MINUS: "$-$",
    words.NOTHING: "--",
}


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    """shown in smaller type under the text"""
    heat: float = 0.0
    """from 0 to 1, how strongly an error rate is tinted"""

    @classmethod
    def of(cls, estimate: Estimate, metric: str, *, signed: bool = False, mark: str = "") -> "Cell":
        spread = "" if estimate.sd is None else f" ± {words.number(estimate.sd, metric)}"
        text = words.number(estimate.mean, metric, signed=signed) + spread + mark
        return cls(text, words.interval(estimate, metric, signed=signed))


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    name: str
    """the name of its files, without a suffix"""
    title: str
    caption: str = ""
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    data: pd.DataFrame
    text_columns: int = 1
    """how many of the first columns are words, not numbers"""
    groups: Sequence[tuple[str, int]] = ()
    """headings above the head, each with the columns that it spans"""
    omitted: int = 0
    """rows that only the CSV has"""

    @cached_property
    def labels(self) -> list[str]:
        """Each column's heading with that of its group, for a screen that is too narrow for columns."""
        groups = [name for name, span in self.groups for _ in range(span)] or [""] * len(self.head)
        return [f"{group}: {name}" if group else name for group, name in zip(groups, self.head, strict=True)]

    @cached_property
    def files(self) -> dict[str, bytes]:
        return {f"{self.name}.csv": csv_bytes(self.data, float_format=None), f"{self.name}.tex": self._latex().encode()}

    def _latex(self) -> str:
        spans = [rf"\multicolumn{{{span}}}{{c}}{{{latex_text(name)}}}" for name, span in self.groups]
        body = ([_latex_cell(cell) for cell in row] for row in self.rows)
        # The caption is only a LaTeX comment, so these notes are printed in the table itself.
        notes = {
            "On simulated attacks.": set(self.data.get("attacks", ())) == {SIMULATED},
            TOO_FEW_ATTACKS: TOO_FEW_ATTACKS in self.caption,
            f"{words.count(self.omitted, 'more row')} not shown.": self.omitted,
        }
        foot = (latex_text(note) for note, applies in notes.items() if applies)
        lines = [
            f"% {latex_text(self.title)}. {latex_text(self.caption)}".rstrip(),
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{tabular}}{{{('l' * self.text_columns).ljust(len(self.head), 'r')}}}",
            r"\toprule",
            *(" & ".join(row) + r" \\" for row in (spans, [latex_text(name) for name in self.head]) if row),
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in body),
            r"\bottomrule",
            *(rf"\multicolumn{{{len(self.head)}}}{{l}}{{\footnotesize {note}}} \\" for note in foot),
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"


def text_table(name: str, title: str, data: pd.DataFrame, head: Sequence[str]) -> Table:
    """A table of words that has the same rows and columns in each of its forms."""
    rows = [[Cell(str(value)) for value in row] for row in data.itertuples(index=False)]
    return Table(name=name, title=title, head=head, text_columns=len(head), rows=rows, data=data)


def _latex_cell(cell: Cell) -> str:
    """The note goes under the text, as on the page: side by side, the models' table is wider than the paper."""
    if not cell.note:
        return latex_text(cell.text)
    lines = rf"{latex_text(cell.text)} \\ \scriptsize {latex_text(cell.note)}"
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def file_stems(experiments: Sequence[Experiment]) -> list[str]:
    """What the names of each experiment's tables start with."""
    return file_names([f"{experiment.protocol}-{experiment.attacks}" for experiment in experiments])


def file_names(names: Sequence[str]) -> list[str]:
    """Turn user-chosen names into file names that are distinct even on a case-insensitive file system."""
    taken: list[str] = []
    for name in names:
        plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60] or "unnamed"
        while plain in taken:
            plain += f"-{len(taken)}"
        taken.append(plain)
    return taken
