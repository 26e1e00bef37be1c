import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from padflow.cli.metrics import app
from padflow.core.errors import PadflowError
from padflow.evaluation.runs import runs_of
from padflow.evaluation.score_files import bob_bytes, read_score_file
from tests.evaluation.trials import noisy_scores, split_of, video_table

HEADER = "claimed_id,test_label,is_bonafide,attack_type,score\n"
CLEAN = HEADER + "a,1,True,,0.9\na,2,False,print,0.25\nb,3,False,print,nan\nb,4,True,,0.5\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="dev.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def run(dev, test=None, form=("--json",)):
    arguments = ["--dev", str(dev), *(["--test", str(test)] if test else []), *form]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("number", "threshold", "dev", "test"),
    [
        (1, -0.008025286, (31 / 495, 28 / 451), (27 / 479, 29 / 473)),
        (2, 0.01652567, (23 / 501, 20 / 446), (16 / 480, 33 / 471)),
    ],
)
def test_bobs_files_give_the_right_values(shared, number, threshold, dev, test):
    printed = json.loads(run(*(shared / f"data/scores/{name}-{number}.txt" for name in ("dev", "test"))).stdout)
    assert printed["threshold"] == pytest.approx(threshold, rel=1e-6)
    assert [(printed[name]["apcer"], printed[name]["bpcer"]) for name in ("dev", "test")] == [dev, test]


def test_the_json_has_exactly_these_keys_and_test_sets_no_threshold(saved):
    alone = json.loads(run(saved(CLEAN)).stdout)
    both = json.loads(run(saved(CLEAN), saved(HEADER + "c,1,True,,0.3\nc,2,False,mask,0.1\n", "test.csv")).stdout)
    assert list(both) == ["threshold", "dev", "test"]
    assert list(both["test"]) == ["apcer", "apcer_by_type", "bpcer", "acer", "hter", "eer", "auc"]
    assert both | {"test": None} == alone
    assert (both["threshold"], both["test"]["hter"], both["test"]["eer"]) == (0.375, 0.5, 0)


def test_the_table_counts_what_has_no_score_and_marks_too_few_attacks(saved):
    lines = [" ".join(line.split()) for line in run(saved(CLEAN), form=()).stdout.splitlines()]
    assert {"with no score, left out 0 / 1", "BPCER at APCER 1% *0.00%"} <= set(lines)


def test_a_test_file_of_one_class_gives_null_and_says_what_to_do(saved):
    result = run(saved(CLEAN), saved(HEADER + "c,1,True,,0.3\n", "test.csv"))
    assert json.loads(result.stdout, parse_constant=pytest.fail)["test"]["acer"] is None
    assert "has no attack video with a score" in result.stderr


def test_a_dev_file_of_one_class_is_refused(saved):
    with pytest.raises(PadflowError, match=r"no bona fide video with a score.*Add scores"):
        run(saved(HEADER + "c,1,False,print,0.3\nc,2,True,,nan\n"))


def test_reversed_scores_are_reported_and_not_flipped(saved):
    result = run(saved("1 0.1\n-1 0.9\n"))
    assert json.loads(result.stdout)["dev"]["auc"] == 0
    assert "negate them" in result.stderr


def test_a_subject_in_both_files_is_named(saved):
    assert 'claimed_id "a" is in both' in run(saved(CLEAN), saved(CLEAN, "test.csv")).stderr


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "Scores of run 3\n\n" + CLEAN.upper().replace("\n", "\r\n\r\n"),
        CLEAN.replace("True", "1").replace("False", "0").replace("nan", "").encode("utf-16"),
        CLEAN.replace("print,nan", "Mask é.,N/A").replace("print", "mask_e\u0301"),
        "1 0.9\n-1 0.25\n-1 nan\n1 .5\n",
        "# label score\n+1\t0.9\n-1\t2.5e-1\n\n-1\tNaN\n1\t0.5",
        "label,score\n1,0.9\n-1,0.25\n-1,\n1,0.5\n".encode("utf-16"),
    ],
)
def test_files_as_people_save_them_read_the_same(saved, content):
    scores = read_score_file(saved(content), labeller=None).scores
    np.testing.assert_array_equal(scores.values, [0.9, 0.25, np.nan, 0.5])
    assert scores.is_bona_fide.tolist() == [True, False, False, True]
    assert len(set(scores.attack_types[1:3])) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.25", "25%"), 'line 3: the score "25%" is not a finite number'),
        (CLEAN.replace("0.25", "inf"), "not a finite number"),
        (CLEAN.replace("0.25", '"1,250"'), "line 3.*one decimal mark"),
        (CLEAN.replace("False", "maybe"), 'line 3: is_bonafide is "maybe"'),
        (CLEAN.replace("score", "value"), 'no column "score"'),
        ("1 0.9\n0 0.2\n", 'line 2: the label "0" is ambiguous'),
        ("1 0.9\n-1 0.2 x\n", "line 2 is"),
        (HEADER, "no scores"),
        ("", "is empty"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused(saved, content, message):
    with pytest.raises(PadflowError, match=message):
        read_score_file(saved(content), labeller=None)


def test_written_files_read_back_exactly_and_hold_no_formula(saved):
    values = [1 / 3, 1e-17, np.nan]
    rows = {
        "person": "=1+1",
        "dataset": "d",
        "variant": "raw",
        "path": "a,b",
        "label": ["bona_fide", "attack", "attack"],
        "score": values,
    }
    content = bob_bytes(pd.DataFrame(rows | {"attack_type": ["", "-x", "-x"]}))
    assert content.startswith(f'{HEADER}\'=1+1,"d/a,b",True,,'.encode())
    scores = read_score_file(saved(content), labeller=None).scores
    np.testing.assert_array_equal(scores.values, values)
    assert list(scores.by_type) == ["-x"]


def test_equal_names_in_two_datasets_stay_apart_in_written_files(saved):
    videos = pd.concat([video_table(2, dataset=name) for name in "ab"], ignore_index=True)
    videos = videos.assign(path=videos["video_id"].str[1:], number=(videos["dataset"] == "b") * 1)
    scores = videos[["video_id"]].assign(model="m", protocol="main", fold="all", seed=0, score=noisy_scores(videos, 0))
    (own,) = runs_of([split_of(videos, dev=[0], test=[1])], scores, ["m"])
    files = saved(bob_bytes(own.dev)), saved(bob_bytes(own.test), "test.csv")
    written = pd.concat(map(pd.read_csv, files))
    assert set(written["claimed_id"]) == {"a/s0", "a/s1", "b/s0", "b/s1"}
    assert written["test_label"].is_unique
    assert run(*files).stderr == ""


def test_the_command_loads_no_heavy_library(saved):
    command = [sys.executable, "-X", "importtime", "-m", "padflow", "metrics", "--dev", saved(CLEAN)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"pandas", "scipy", "pyarrow", "sklearn", "torch", "matplotlib"}
