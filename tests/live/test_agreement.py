"""Scoring, bundles and watching give what the evaluation gave, for every model."""

import json

import pandas as pd
import pytest

import padflow
from padflow.core.errors import PadflowError
from padflow.evaluation.results import DECISIONS, THRESHOLDS, VIDEO_SCORES
from padflow.live.bundle import open_bundle
from padflow.live.verdict import judge
from padflow.live.watching import watch
from padflow.project.find_model import find_trained
from padflow.settings.file import load_settings, render, with_overrides
from tests.clips import write_clip
from tests.stages import run_stages

MODELS = ["sf", "cf", "df", "em", "lbp", "lbp-top", "sbp", "sbp-top", "summary-gru", "summary-gru@segments", "own"]
every_model = pytest.mark.parametrize("name", MODELS)


def evaluated(project, table, name):
    raw = padflow.open(project.root).videos.query("variant == 'raw'")[["video_id", "path"]]
    rows = pd.read_parquet(project / table).query("model == @name").merge(raw)
    assert rows["path"].nunique() == 2
    return [(project / "data" / path, own) for path, own in rows.groupby("path")]


def change(project, *assignments):
    project.params.write_text(render(with_overrides(load_settings(project.params), assignments)))


@every_model
def test_a_raw_video_gets_its_score_in_the_evaluation(project, bundle_of, name):
    own, exported = find_trained(project, name).scorer(), open_bundle(bundle_of(name), plugin_project=project.root)
    threshold = pd.read_parquet(project / THRESHOLDS).query("model == @name")["threshold"].item()
    assert own.threshold == exported.threshold == threshold
    for path, rows in evaluated(project, VIDEO_SCORES, name):
        score = rows["score"].item()
        scored = judge(own, path, whole=False)
        assert (scored.score, scored.reason == "low_score", scored.remark) == (score, score < threshold, "")
        assert judge(exported, path, whole=False).score == pytest.approx(score, abs=1e-4)


@every_model
def test_watching_a_file_starts_with_the_evaluations_decisions(project, name):
    (path, rows), lines = evaluated(project, DECISIONS, name)[0], []
    watch(find_trained(project, name).scorer(), str(path), write=lambda line: lines.append(json.loads(line)), say=print)
    decisions = [(line["frame"], line["score"]) for line in lines if line["main"]]
    assert decisions[: len(rows)] == list(zip(rows["frame"], rows["score"], strict=True))
    assert len(decisions) > len(rows)  # it reads on past ingest.max_seconds
    if name == "em":
        assert [frame for frame, _ in decisions] == [31, 46, 61, 76]


@pytest.mark.parametrize("name", ["em", "summary-gru", "own"])
def test_no_face_is_never_bona_fide(project, name, tmp_path):
    scorer, path, lines = find_trained(project, name).scorer(), write_clip(tmp_path / "empty.mp4", frames=40), []
    assert judge(scorer, path).verdict == "no_face"
    watch(scorer, str(path), write=lines.append, say=print)
    assert list(map(json.loads, lines)) == [{"frame": 40, "track": None, "score": None, "verdict": "no_face"}]


@pytest.mark.parametrize(
    "assignment", ["seed=4", "ingest.max_seconds=1", "features.summary.noise_sigma=0", "training.svm.penalties=[3]"]
)
def test_a_changed_setting_makes_the_threshold_stale(changeable, assignment):
    change(changeable, assignment)
    with pytest.raises(PadflowError, match=r"stale: .* Run `padflow run`"):
        find_trained(changeable, "lbp")


def test_a_model_trained_again_is_stale_until_it_is_evaluated(changeable):
    change(changeable, "models=[lbp]", "training.svm.penalties=[3]", "training.seeds=2")
    run_stages(changeable, "train")
    with pytest.raises(PadflowError, match="trained again after its evaluation"):
        find_trained(changeable, "lbp")
    with pytest.raises(PadflowError, match="has not been evaluated"):
        find_trained(changeable, "lbp", seed=1)
    run_stages(changeable, "evaluate")
    assert find_trained(changeable, "lbp").folder != find_trained(changeable, "lbp", seed=1).folder


def test_another_models_settings_leave_it_current(changeable):
    change(changeable, "training.crop_networks.hidden=7", "evaluation.bootstrap=9")
    assert find_trained(changeable, "LBP").name == "lbp"


@pytest.mark.parametrize(("threshold", "message"), [(float("nan"), "no threshold, because dev"), (0.123, "stale")])
def test_a_threshold_that_dev_does_not_give_is_refused(changeable, threshold, message):
    pd.read_parquet(changeable / THRESHOLDS).assign(threshold=threshold).to_parquet(changeable / THRESHOLDS)
    with pytest.raises(PadflowError, match=message):
        find_trained(changeable, "lbp")


def test_what_is_missing_is_named(changeable):
    with pytest.raises(PadflowError, match='Did you mean "lbp"'):
        find_trained(changeable, "lbpp")
    with pytest.raises(PadflowError, match=r"--fold 9: .* Choose from: all"):
        find_trained(changeable, "lbp", fold="9")
    (changeable / THRESHOLDS).unlink()
    with pytest.raises(PadflowError, match="has no threshold yet"):
        find_trained(changeable, "lbp")
