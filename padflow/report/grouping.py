"""How the report groups videos by a column: numbers in ranges, and the user's private values pooled into one group."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from padflow.evaluation.runs import people
from padflow.report import words
from padflow.report.private_names import MIN_PEOPLE, PrivateNames
from padflow.store.tables import VIDEO_COLUMNS

POOLED = "(other values)"
MAX_LISTED_NUMBERS = 12
RANGES = 5


def own_columns(videos: pd.DataFrame) -> dict[str, pd.Series]:
    """The user's columns as written, with NaN for an empty cell."""
    return {name: videos[name].where(videos[name] != "") for name in videos if name not in VIDEO_COLUMNS}


def shareable_groups(values: pd.Series, rows: pd.DataFrame, names: PrivateNames) -> pd.Series:
    """One of the user's columns, in groups that show no name, and no value of fewer than `MIN_PEOPLE` in `rows`."""
    owners = people(rows)
    numbers = pd.to_numeric(values, errors="coerce").replace([np.inf, -np.inf], np.nan)
    if numbers.nunique() > MAX_LISTED_NUMBERS and numbers.count() == values.count():
        # Ranges of the subjects' own numbers would tell which numbers took part.
        are_subjects = (numbers == pd.to_numeric(rows["subject"], errors="coerce")).sum() == numbers.count()
        are_names = are_subjects or all(map(names.occur_in, values.dropna().unique()))
        if not are_names and (edges := _edges(numbers, owners, names)):
            return binned(numbers, edges, "")
    holders = owners.groupby(values).nunique()
    return without_names(values.where(values.isna() | values.isin(holders.index[holders >= MIN_PEOPLE]), POOLED), names)


def without_names(values: pd.Series, names: PrivateNames) -> pd.Series:
    """Values that hold a name join the pooled group, which sorts last."""
    shown = sorted(value for value in values.dropna().unique() if value != POOLED and not names.occur_in(value))
    return values.where(values.isna() | values.isin(shown), POOLED).astype(pd.CategoricalDtype([*shown, POOLED]))


def binned(values: pd.Series, edges: Sequence[float], unit: str) -> pd.Series:
    between = (f"{low:.15g}{words.NOTHING}{high:.15g}{unit}" for low, high in pairwise(edges))
    names = [f"<{edges[0]:.15g}{unit}", *between, f"{edges[-1]:.15g}{unit}+"]
    return pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=names)


def _edges(numbers: pd.Series, owners: pd.Series, names: PrivateNames) -> list[float]:
    """Bin edges at round numbers. None is a rare value itself, and every bin has enough people."""
    edges: list[float] = []
    for edge in _round_numbers(numbers.dropna()):
        below = numbers.between(edges[-1] if edges else -np.inf, edge, inclusive="left")
        is_rare = 0 < owners[numbers == edge].nunique() < MIN_PEOPLE
        is_name = edge.is_integer() and names.occur_in(f"{edge:.0f}")
        if (
            not is_rare
            and not is_name
            and min(owners[below].nunique(), owners[numbers >= edge].nunique()) >= MIN_PEOPLE
        ):
            edges.append(edge)
    return edges


def _round_numbers(numbers: pd.Series) -> list[float]:
    """Even steps over the bulk of the values. Quantiles would not do as edges, since each is somebody's value."""
    low, high = map(float, np.quantile(numbers.unique().astype(float), [0.1, 0.9]))
    least = high / RANGES - low / RANGES
    if not 0 < least < math.inf:
        return []
    power = 10.0 ** math.floor(math.log10(least))
    step = next((power * factor for factor in (1, 2, 5) if power * factor >= least), power * 10)
    # Whole numbers, such as ages, are cut between two values, where no edge can be one of them.
    shift = 0.5 if (numbers % 1 == 0).all() else 0
    return [float(f"{n * step - shift:.15g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
