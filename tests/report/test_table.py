import csv
import io

import pandas as pd
import pytest

from padflow.report import words
from padflow.report.table import Cell, Table, file_names, latex_text


def test_users_text_is_no_formula_and_numbers_stay_numbers():
    data = pd.DataFrame({"=name": ["=1+1", "@a", "-b", "plain"], "gap": [-0.5, 1, 2, 3]})
    table = Table(name="t", title="T", head=["a"], rows=[[Cell("x")]], data=data)
    rows = list(csv.reader(io.StringIO(table.files["t.csv"].decode())))
    assert rows == [["'=name", "gap"], ["'=1+1", "-0.5"], ["'@a", "1.0"], ["'-b", "2.0"], ["plain", "3.0"]]


def test_users_text_is_no_latex():
    assert latex_text("[a]_b & 5%\n\\input{x}") == r"{[}a{]}\_b \& 5\% \textbackslash{}input\{x\}"


def test_users_names_become_distinct_plain_file_names():
    assert file_names(["../A b", "a/B", "光"]) == ["a-b", "a-b-1", "unnamed"]


def test_a_tiny_difference_has_no_sign():
    assert [words.number(value, signed=True) for value in (-1e-9, 0.01234, None)] == ["0.0", "+1.2", words.NOTHING]


@pytest.mark.parametrize("attacks", ["simulated", "real"])
def test_latex_prints_that_attacks_were_simulated_and_the_csv_keeps_a_threshold_whole(attacks):
    data = pd.DataFrame({"attacks": [attacks], "threshold": [0.99999994]})
    files = Table(name="t", title="T", head=["a"], rows=[[Cell("1.0", "0.5 to 2.0")]], data=data, omitted=2).files
    printed = files["t.tex"].decode().partition(r"\begin")[2]
    assert ("On simulated attacks." in printed) == (attacks == "simulated")
    assert "2 more rows not shown." in printed
    assert b",0.99999994" in files["t.csv"]
