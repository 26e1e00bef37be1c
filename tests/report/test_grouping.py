import re

import numpy as np
import pandas as pd
import pytest

from padflow.report.grouping import POOLED, shareable_groups
from padflow.report.private_names import PrivateNames
from tests.report.projects import video_rows


def groups_of(values, subjects, **columns):
    rows = video_rows(subjects, **columns)
    return shareable_groups(pd.Series(values, dtype="str"), rows, PrivateNames(rows))


def test_people_are_counted_and_not_videos():
    subjects = ["ann"] * 5 + ["ben", "cyd", "dee", "eve"]
    assert list(groups_of(["rare"] * 6 + ["common"] * 3, subjects)) == [POOLED] * 6 + ["common"] * 3


def test_one_name_in_three_datasets_is_three_people():
    assert list(groups_of(["dim"] * 3, ["ann"] * 3, dataset=["a", "b", "c"])) == ["dim"] * 3


@pytest.mark.parametrize("first", [1, 7001])
def test_a_column_of_the_subjects_numbers_gives_no_ranges(first):
    numbers = [str(first + n) for n in range(40)]
    assert set(groups_of(numbers, numbers)) == {POOLED}


def test_many_numbers_of_two_people_give_no_ranges():
    assert set(groups_of([str(n) for n in range(40)], ["ann", "ben"] * 20)) == {POOLED}


@pytest.mark.parametrize("seed", range(24))
def test_each_range_has_three_people_and_no_edge_is_a_rare_value(seed):
    rng = np.random.default_rng(seed)
    scale, places = [(12, 0), (2, 1), (1e-3, 5), (1e7, 0)][seed % 4]
    numbers = pd.Series(rng.normal(scale * (seed % 3 - 1), scale, 40).round(places))
    subjects = pd.Series([f"person{n}" for n in rng.integers(0, 14, 40)])
    groups = groups_of(numbers.map(str), subjects)
    assert groups.notna().all()
    assert groups.nunique() > 1
    assert subjects.groupby(groups, observed=True).nunique().min() >= 3
    edges = {float(edge) for group in groups for edge in re.findall(r"-?[\d.]+(?:e[+-]\d+)?", group)}
    assert edges
    assert not [edge for edge in edges if subjects[numbers == edge].nunique() in (1, 2)]
