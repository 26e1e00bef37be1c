import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from padflow.core.project import METRICS, PLOTS, SCORES
from padflow.evaluation.metrics import eer_threshold, measure
from padflow.evaluation.results import THRESHOLDS
from padflow.evaluation.score_files import read_score_file
from tests.stages import make_project, run_stages
from tests.stores import make_store, synthetic_videos, write_store

SHAPE = {"subjects": (3, 2, 5), "frames": 2, "kbps": (300,)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = make_store(tmp_path_factory.mktemp("evaluate"), "models=[lbp]", simulated=True, **SHAPE)
    run_stages(project, "train", "evaluate")
    return project


def outputs(project):
    files = [project / METRICS, *(project / PLOTS).iterdir(), *(project / SCORES).rglob("*.*")]
    return {path.relative_to(project.root): path.read_bytes() for path in files}


def test_an_unchanged_run_does_nothing_and_deleted_results_come_back_the_same(project):
    before = outputs(project)
    assert run_stages(project, "evaluate") == {"evaluate": []}
    shutil.rmtree(project / "reports")
    shutil.rmtree(project / SCORES)
    run_stages(project, "evaluate")
    assert outputs(project) == before


def test_the_bob_files_give_the_stages_own_numbers(project):
    dev, test = (
        read_score_file(project / f"{SCORES}/bob/lbp/main.0.seed0.{name}.simulated.csv", labeller=None).scores
        for name in ("dev", "test")
    )
    (row,) = pd.read_parquet(project / THRESHOLDS).itertuples()
    assert (row.threshold, row.simulated) == (eer_threshold(dev), True)
    reported = json.loads((project / METRICS).read_bytes())["results"]["main"]["simulated"]["models"]["lbp"]
    assert reported["threshold"] == row.threshold
    assert (len(test.values), reported["acer"]) == (10, measure(test, row.threshold).acer)


def test_what_goes_into_git_names_no_subject_or_file(project):
    for path in (project / METRICS, *(project / PLOTS).iterdir()):
        text = path.read_text()
        assert text.count("\n") >= 2
        assert not any(word in text for word in ("s0", ".mp4", "NaN", "[", str(project.root)))


def test_scrambled_test_labels_change_no_threshold(tmp_path):
    project, videos = make_project(tmp_path, "models=[lbp]"), synthetic_videos(subjects=(3, 2, 2), frames=2)
    flipped = {"attack": "bona_fide", "bona_fide": "attack"}
    found = []
    for rows in (videos, [replace(v, label=flipped[v.label]) if v.split == "test" else v for v in videos]):
        write_store(project, rows)
        run_stages(project, "train", "evaluate")
        auc = json.loads((project / METRICS).read_bytes())["results"]["main"]["real"]["models"]["lbp"]["auc"]
        found.append(((project / THRESHOLDS).read_bytes(), auc))
    assert found == [(found[0][0], 1), (found[0][0], 0)]
