"""`store/splits.csv`, which keeps each subject where they were first dealt, and which the user may edit."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from padflow.core.errors import PadflowError
from padflow.core.project import SPLITS
from padflow.core.spelling import person
from padflow.core.spreadsheet import as_text, parse_sheet
from padflow.datasets.listing.names import SPLIT_WORDS, folded, word

COLUMNS = ("dataset", "draw", "subject", "split")

RowKey = tuple[str, str, str]


@dataclass(frozen=True)
class SplitRow:
    dataset: str
    draw: str
    subject: str
    split: str
    """as typed; empty asks for the subject to be drawn again"""
    line: int = 0

    @property
    def key(self) -> RowKey:
        """The same for every spelling that a spreadsheet may give the row."""
        return folded(self.dataset), folded(self.draw), person(self.subject)

    @property
    def place(self) -> str:
        return SPLIT_WORDS.get(word(self.split), word(self.split))

    def error(self, sentence: str) -> PadflowError:
        return PadflowError(f"{SPLITS} line {self.line}: {sentence}")


def read_rows(table: bytes) -> list[SplitRow]:
    if not table:
        return []
    try:
        sheet = parse_sheet(table, COLUMNS, origin=SPLITS)
    except PadflowError as error:
        raise PadflowError(f"{error} To go back to the last splits that padflow used, delete the file.") from None
    if other := [name for name in sheet.columns if name not in COLUMNS]:
        row = next((row for row in sheet.rows if row[other[0]]), None)
        if row:
            raise PadflowError(
                f'{SPLITS} line {row.line}: padflow writes this table anew, and would lose the column "{other[0]}". '
                "Keep your notes in another file."
            )
    return [
        SplitRow(row["dataset"], row["draw"], row["subject"].removeprefix("'"), row["split"], row.line)
        for row in sheet.rows
    ]


def table_of(rows: Iterable[SplitRow]) -> bytes:
    cells = sorted({(row.dataset, row.draw, row.subject, row.split) for row in rows})
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [COLUMNS, *((dataset, draw, as_text(subject), split) for dataset, draw, subject, split in cells)]
    )
    return text.getvalue().encode()


def without(rows: Iterable[SplitRow], is_forgotten: Callable[[str, str], bool]) -> list[SplitRow]:
    return [row for row in rows if not is_forgotten(row.dataset, row.subject)]


def renamed(rows: Iterable[SplitRow], former_names: Mapping[str, str]) -> list[SplitRow]:
    """With the rows of each renamed dataset under its new name. `former_names` maps the new name to the old."""
    new_names: dict[str, list[str]] = {}
    for new, old in former_names.items():
        new_names.setdefault(folded(old), []).append(new)
    return [replace(row, dataset=name) for row in rows for name in new_names.get(folded(row.dataset), [row.dataset])]
