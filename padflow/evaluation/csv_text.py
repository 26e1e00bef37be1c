"""Tables as CSV files, in which users' text stays text when a spreadsheet opens them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from padflow.core.spreadsheet import as_text

if TYPE_CHECKING:
    import pandas as pd


def csv_bytes(table: pd.DataFrame, float_format: str | None = "%.6g") -> bytes:
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n", float_format=float_format).encode()
