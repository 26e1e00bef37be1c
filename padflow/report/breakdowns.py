"""Where the errors are: test error rates by attack type, dataset, face size, roll and the user's own columns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from padflow.core.records import ATTACK, LABELS
from padflow.evaluation.bootstrap import Interval, clustered_interval
from padflow.evaluation.results import Estimate
from padflow.evaluation.runs import Run, people, typed
from padflow.report import words
from padflow.report.grouping import POOLED, binned, own_columns, shareable_groups, without_names
from padflow.report.labels import Labels
from padflow.report.private_names import MIN_PEOPLE, PrivateNames
from padflow.report.table import Cell, Table, file_names

FACE_EDGES_PX = (48, 96, 192, 384)
ROLL_EDGES_DEGREES = (5, 10, 15, 20)
MAX_ROWS = 24
MAX_SUBJECT_ROWS = 12
ERRORS = {"bona_fide": "bona fide rejected", "attack": "attacks accepted"}


@dataclass(frozen=True, eq=False)
class Breakdown:
    by: str
    rates: pd.DataFrame
    """a column per model, indexed by group and label"""
    videos: pd.Series
    """how many have a verdict, with the same index"""
    intervals: Mapping[tuple[Any, Any], Mapping[str, Interval]]
    """by group and label, then by model"""


def video_errors(runs: Mapping[str, Sequence[Run]]) -> pd.DataFrame:
    """A column per model: the share of its runs that got each test video wrong."""
    judged = {model: pd.concat(run.judged() for run in own) for model, own in runs.items()}
    errors = pd.DataFrame({model: rows.groupby("video_id")["error"].mean() for model, rows in judged.items()})
    return errors.dropna(how="all")


def breakdowns(
    errors: pd.DataFrame, videos: pd.DataFrame, heads: pd.DataFrame, labels: Labels, names: PrivateNames
) -> list[Breakdown]:
    """The report's breakdowns, which show no name and no rare value from the user's columns."""
    rows, head = (table.set_index("video_id").reindex(errors.index) for table in (videos, heads))
    devices = rows["drawn"].map(lambda drawn: json.loads(drawn).get("device") if drawn else None)
    groupings = {
        "attack type": typed(rows).where(rows["label"] == ATTACK),
        "dataset": rows["dataset"],
        "face size": binned(head["face_px"], FACE_EDGES_PX, " px"),
        "roll": binned(head["roll_degrees"], ROLL_EDGES_DEGREES, "°"),
        "simulated device": without_names(devices.map(str, na_action="ignore"), names),
        "subject": labels.subject[rows.index],
    }
    for number, (name, values) in enumerate(own_columns(rows).items(), 1):
        by = f"your column {number}" if names.occur_in(name) else f"“{name}”"
        groupings[by] = shareable_groups(values, rows, names)
    return _grouped(errors, rows, groupings)


def named_breakdowns(errors: pd.DataFrame, videos: pd.DataFrame, labels: Labels) -> list[Breakdown]:
    """The gallery's breakdowns: by each subject's name, and by every value in the user's columns."""
    rows = videos.set_index("video_id").reindex(errors.index)
    subjects = rows["subject"] + ", " + labels.subject[rows.index].astype(str)
    own = {f"“{name}”": values for name, values in own_columns(rows).items()}
    return _grouped(errors, rows, {"subject": subjects, **own})


def breakdown_tables(
    found: Sequence[Breakdown], stem: str, attacks: str, *, max_rows: int | None = None
) -> list[Table]:
    names = file_names([breakdown.by for breakdown in found])
    return [
        _table(breakdown, f"{stem}-errors-by-{name}", attacks, max_rows)
        for breakdown, name in zip(found, names, strict=True)
    ]


def _grouped(errors: pd.DataFrame, rows: pd.DataFrame, groupings: Mapping[str, pd.Series]) -> list[Breakdown]:
    label = pd.Categorical(rows["label"], LABELS)
    found, persons, wrong = [], people(rows).to_numpy(), {model: own.to_numpy() for model, own in errors.items()}
    for by, groups in groupings.items():
        if groups.notna().any():
            grouped = errors.groupby([groups, label], observed=True)
            intervals = {
                key: {model: clustered_interval(own[members], persons[members]) for model, own in wrong.items()}
                for key, members in grouped.indices.items()
            }
            found.append(Breakdown(by, grouped.mean(), grouped.size(), intervals))
    return found


def _table(breakdown: Breakdown, name: str, attacks: str, max_rows: int | None) -> Table:
    rates, limit = breakdown.rates, max_rows or (MAX_SUBJECT_ROWS if breakdown.by == "subject" else MAX_ROWS)
    worst_first = len(rates) > limit
    if worst_first:
        wrong = rates.mean(axis=1) * breakdown.videos
        rates = rates.loc[wrong.sort_values(ascending=False, kind="stable").index[:limit]]
    rows = [
        [
            *map(Cell, (str(group), ERRORS[label], f"{breakdown.videos[group, label]:,}")),
            *map(_cell, own, breakdown.intervals[group, label].values()),
        ]
        for (group, label), *own in rates.itertuples()
    ]
    data = breakdown.rates.copy()
    for model in breakdown.rates:
        data[[f"{model}_low", f"{model}_high"]] = [breakdown.intervals[key][model] for key in data.index]
    data.insert(0, "videos", breakdown.videos)
    data = data.rename_axis(["group", "label"]).reset_index()
    data.insert(0, "attacks", attacks)
    caption = f"On {attacks} attacks, in percent, with 95% intervals." + worst_first * " Most errors first."
    if POOLED in set(data["group"]):
        caption += f" Names, paths and values that fewer than {MIN_PEOPLE} tested people have are pooled as {POOLED}."
    return Table(
        name=name,
        title=f"By {breakdown.by}",
        caption=caption,
        head=[breakdown.by[0].upper() + breakdown.by[1:], "Error", "Videos", *rates.columns],
        text_columns=2,
        rows=rows,
        data=data.astype({"group": str, "label": str}),
        omitted=len(breakdown.rates) - len(rates),
    )


def _cell(rate: float, interval: Interval) -> Cell:
    return Cell(words.number(rate), words.interval(Estimate.of([rate], interval)), heat=0 if np.isnan(rate) else rate)
