"""Where the errors are: test error rates by attack type, dataset, face size, roll and the user's own columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from padflow.core.records import ATTACK, LABELS
from padflow.evaluation.runs import Run, people, typed
from padflow.report import words
from padflow.report.data_tables import portable
from padflow.report.table import Cell, Table, file_names
from padflow.store.tables import VIDEO_COLUMNS

FACE_EDGES_PX = (48, 96, 192, 384)
ROLL_EDGES_DEGREES = (5, 10, 15, 20)
MAX_ROWS = 24
MAX_SUBJECT_ROWS = 12
QUANTILES = 5
ERRORS = {"bona_fide": "bona fide rejected", "attack": "attacks accepted"}


@dataclass(frozen=True, eq=False)
class Breakdown:
    by: str
    rates: pd.DataFrame
    """a column per model, indexed by group and label"""
    videos: pd.Series
    """how many have a verdict, with the same index"""


def video_errors(runs: Mapping[str, Sequence[Run]]) -> pd.DataFrame:
    """A column per model: the share of its runs that got each test video wrong."""
    judged = {model: pd.concat(run.judged() for run in own) for model, own in runs.items()}
    errors = pd.DataFrame({model: rows.groupby("video_id")["error"].mean() for model, rows in judged.items()})
    return errors.dropna(how="all")


def breakdowns(errors: pd.DataFrame, videos: pd.DataFrame, heads: pd.DataFrame) -> Iterator[Breakdown]:
    rows, head = (table.set_index("video_id").reindex(errors.index) for table in (videos, heads))
    groupings = {
        "attack type": typed(rows).where(rows["label"] == ATTACK),
        "dataset": rows["dataset"],
        "face size": _binned(head["face_px"], FACE_EDGES_PX, " px"),
        "roll": _binned(head["roll_degrees"], ROLL_EDGES_DEGREES, "°"),
        "simulated device": rows["drawn"].map(lambda drawn: json.loads(drawn).get("device") if drawn else None),
        "subject": rows["subject"] if rows["dataset"].nunique() == 1 else people(rows),
    }
    groupings |= {f"“{name}”": _own_column(rows[name]) for name in videos if name not in VIDEO_COLUMNS}
    label = pd.Categorical(rows["label"], LABELS)
    for by, groups in groupings.items():
        if groups.notna().any():
            grouped = errors.groupby([groups, label], observed=True)
            yield Breakdown(by, grouped.mean(), grouped.size())


def breakdown_tables(found: Sequence[Breakdown], stem: str, attacks: str) -> list[Table]:
    names = file_names([breakdown.by for breakdown in found])
    return [
        _table(breakdown, f"{stem}-errors-by-{name}", attacks) for breakdown, name in zip(found, names, strict=True)
    ]


def _table(breakdown: Breakdown, name: str, attacks: str) -> Table:
    rates, limit = breakdown.rates, MAX_SUBJECT_ROWS if breakdown.by == "subject" else MAX_ROWS
    worst_first = len(rates) > limit
    if worst_first:
        wrong = rates.mean(axis=1) * breakdown.videos
        rates = rates.loc[wrong.sort_values(ascending=False, kind="stable").index[:limit]]
    rows = [
        [
            *map(Cell, (str(group), ERRORS[label], f"{breakdown.videos[group, label]:,}")),
            *(Cell(words.number(rate), heat=0 if np.isnan(rate) else rate) for rate in own),
        ]
        for (group, label), *own in rates.itertuples()
    ]
    data = breakdown.rates.copy()
    data.insert(0, "videos", breakdown.videos)
    data = data.rename_axis(["group", "label"]).reset_index()
    data.insert(0, "attacks", attacks)
    return Table(
        name=name,
        title=f"By {breakdown.by}",
        caption=f"On {attacks} attacks, in percent." + worst_first * " Most errors first.",
        head=[breakdown.by[0].upper() + breakdown.by[1:], "Error", "Videos", *rates.columns],
        text_columns=2,
        rows=rows,
        data=data.astype({"group": str, "label": str}),
        omitted=len(breakdown.rates) - len(rates),
    )


def _binned(values: pd.Series, edges: Sequence[float], unit: str) -> pd.Series:
    between = (f"{low:g}{words.NOTHING}{high:g}{unit}" for low, high in pairwise(edges))
    names = [f"<{edges[0]:g}{unit}", *between, f"{edges[-1]:g}{unit}+"]
    return pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=names)


def _own_column(values: pd.Series) -> pd.Series:
    """As written, but for a machine's paths, and for more numbers than a table can list, such as ages."""
    values = values.where(values != "").map(portable)
    numbers = pd.to_numeric(values, errors="coerce").replace([np.inf, -np.inf], np.nan)
    if values.nunique() <= MAX_ROWS // 2 or numbers.count() < values.count():
        return values
    edges = numbers.quantile(np.arange(1, QUANTILES) / QUANTILES, interpolation="nearest")
    return _binned(numbers, sorted({float(f"{edge:g}") for edge in edges}), "")
