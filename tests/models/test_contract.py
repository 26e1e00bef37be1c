"""What holds for every built-in model."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from sklearn.metrics import roc_auc_score

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.records import ATTACK, BONA_FIDE, raw_video_id
from padflow.models import ONNX_INPUT, ONNX_OUTPUT, load_model
from padflow.models.serving.decisions import decide, video_score
from padflow.settings import Settings
from padflow.settings.file import load_settings
from padflow.store.reader import Store
from tests.models.running import contents, folders, score
from tests.pins import assert_pinned
from tests.stages import make_project, run_stages
from tests.stores import make_store, raw_video, synthetic_videos, write_store

# summary-gru runs on segments, so that its sequences are longer than one.
# robust and pretrained need faces, and have their own tests.
MODELS = [
    f"{n}@segments" if n == "summary-gru" else n
    for n in plugins.built_in("models")
    if n not in ("robust", "pretrained")
]
ALL = f"models=[{', '.join(MODELS)}]"
LENGTHS = (1, 12, 65)  # a still, a clip shorter than some windows, and one with several decisions

every_model = pytest.mark.parametrize("name", MODELS)


def videos_of_all_lengths():
    odd = [raw_video("odd", "test", label, n, n) for n in LENGTHS for label in (BONA_FIDE, ATTACK)]
    return [*synthetic_videos(subjects=(12, 2, 2)), *odd]


@pytest.fixture(scope="module")
def project(tmp_path_factory, quick):
    project = make_project(tmp_path_factory.mktemp("signal"), ALL, *quick)
    write_store(project, videos_of_all_lengths())
    run_stages(project, "train")
    return project


@pytest.fixture(scope="module")
def scores(project):
    return score(project)[0]


@pytest.fixture(scope="module")
def exported(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    for name, trained in folders(project).items():
        model_of(project, name).export_onnx(trained, folder / f"{name}.onnx")
    return folder


@pytest.fixture(scope="module")
def without_signal(tmp_path_factory, quick):
    project = make_store(tmp_path_factory.mktemp("noise"), ALL, *quick, signal=False, subjects=(4, 2, 24), frames=6)
    run_stages(project, "train")
    return project, score(project)[0]


def model_of(project, name):
    return load_model(name, load_settings(project.params))


def rows_of_test(project, scores, name):
    return scores.videos.query("model == @name").merge(Store(project).videos.query("split == 'test'"), on="video_id")


def pictures_of(project, video_id, feature):
    rows = Store(project).table(video_id, feature)
    seen = rows["frame"] + 1 if feature == "crops" else rows["first_frame"] + rows["frames"]
    return zip(Store(project).images(video_id, feature), seen, strict=True)


@every_model
def test_it_learns_a_planted_signal(project, scores, name):
    rows = rows_of_test(project, scores, name)
    assert rows["score"].between(0, 1).all()
    whole = rows[rows["frames"] > 20]
    assert roc_auc_score(whole["label"] == BONA_FIDE, whole["score"]) == 1
    assert ((whole["score"] >= 0.5) == (whole["label"] == BONA_FIDE)).all()


@every_model
def test_it_stays_near_chance_without_a_signal(without_signal, name):
    rows = rows_of_test(*without_signal, name)
    assert rows["score"].nunique() > 40
    assert 0.25 < roc_auc_score(rows["label"] == BONA_FIDE, rows["score"]) < 0.75  # three standard deviations


def test_scrambled_test_labels_pseudonyms_and_another_order_change_no_weight_or_score(project, scores, quick, tmp_path):
    other = make_project(tmp_path, ALL, *quick)
    videos = videos_of_all_lengths()
    write_store(other, videos)
    flipped = {BONA_FIDE: {"label": ATTACK, "attack_type": "print"}, ATTACK: {"label": BONA_FIDE, "attack_type": ""}}
    changed = [
        replace(
            video,
            video_id=raw_video_id("theirs", video.path),
            path=f"{number}.mp4",
            subject=video.subject[::-1],
            **(flipped[video.label] if video.split == "test" and number % 3 else {}),
        )
        for number, video in enumerate(reversed(videos))
    ]
    write_store(other, changed)
    run_stages(other, "train")
    assert contents(other / "store/models") == contents(project / "store/models")

    def by_digest(place, tables):
        return tables.videos.merge(Store(place).videos, on="video_id").set_index(["model", "digest"])["score"].to_dict()

    assert by_digest(other, score(other)[0]) == by_digest(project, scores)


@every_model
def test_a_video_pushed_alone_gets_the_decisions_of_the_evaluation(project, scores, name):
    model = model_of(project, name)
    predict = model.predictor(model.load_whole(folders(project)[name]))
    for row in rows_of_test(project, scores, name).query("subject == 'odd'").itertuples():
        alone = decide(model.scheme, predict, pictures_of(project, row.video_id, model.feature))
        stored = scores.decisions.query("model == @name and video_id == @row.video_id")
        assert alone == list(zip(stored["frame"], stored["score"], strict=True))
        assert video_score([decision.score for decision in alone]) == row.score


@every_model
def test_an_input_scores_the_same_in_any_batch(without_signal, name):
    project, _ = without_signal
    model, store = model_of(project, name), Store(project)
    network = model.load_whole(folders(project)[name])
    pictures = [store.images(video_id, model.feature) for video_id in store.videos["video_id"][:5]]
    inputs = model.prepare(np.stack([own if model.backbone else model.scheme.window(own, 0) for own in pictures]))
    alone = np.concatenate([network(one[None]) for one in inputs])
    assert np.ptp(alone) > 1e-4
    assert network(inputs[::-1])[::-1] == pytest.approx(alone, abs=1e-5)


@every_model
def test_its_onnx_file_agrees_with_the_evaluation(project, scores, exported, name):
    model, path = model_of(project, name), exported / f"{name}.onnx"
    session = onnxruntime.InferenceSession(path)
    predict = model.predictor(lambda inputs: session.run([ONNX_OUTPUT], {ONNX_INPUT: inputs})[0])
    for row in rows_of_test(project, scores, name).itertuples():
        decisions = decide(model.scheme, predict, pictures_of(project, row.video_id, model.feature))
        assert video_score([decision.score for decision in decisions]) == pytest.approx(row.score, abs=1e-4)
    assert b"padflow/models" not in path.read_bytes()


SERVE = """
import json, pathlib, sys
import numpy as np, onnxruntime
from padflow.models import load_model
from padflow.models.serving.decisions import decide
from padflow.settings import Settings

decided = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    model, session = load_model(path.stem, Settings()), onnxruntime.InferenceSession(path)
    still = np.zeros((64, 64, 3) if model.feature in ("crops", "faces") else (224, 224, 3), np.uint8)
    predict = model.predictor(lambda inputs: session.run(None, {"inputs": inputs})[0])
    decided[path.stem] = len(decide(model.scheme, predict, [(still, 1)]))
print(json.dumps([decided, list(sys.modules)]))
"""


def test_onnx_files_are_served_without_the_training_libraries(exported):
    output = subprocess.run([sys.executable, "-c", SERVE, exported], capture_output=True, check=True).stdout
    decided, modules = json.loads(output)
    assert decided == dict.fromkeys(MODELS, 1)
    assert {"torch", "timm", "sklearn", "skimage", "scipy", "pandas", "pyarrow"}.isdisjoint(modules)


def test_decisions_follow_the_papers_schedule(project, scores):
    longest = Store(project).videos.query("frames == 65")["video_id"].iloc[0]
    frames = scores.decisions[scores.decisions["video_id"] == longest].groupby("model")["frame"].agg(list).to_dict()
    expected = dict.fromkeys(["sf", "em", "lbp", "sbp"], (31, 46, 61)) | dict.fromkeys(["lbp-top", "sbp-top"], (50, 65))
    expected |= {"cf": (35, 50, 65), "df": (46, 61), "summary-gru@segments": (65,)}
    assert {name: tuple(frames[name]) for name in expected} == expected


@every_model
def test_an_unknown_option_is_refused(name):
    with pytest.raises(PadflowError, match=r'has no option "meen"\. Choose from'):
        load_model(f"{plugins.split_option(name)[0]}@meen", Settings())


PINNED = {  # the scores of an attack and of a bona fide video
    "cf": [0.2289, 0.2849],
    "df": [0.276, 0.3097],
    "em": [0.3301, 0.4432],
    "finetune": [0.5254, 0.534],
    "lbp": [0.133, 0.8873],
    "lbp-top": [0.1997, 0.8749],
    "sbp": [0.1543, 0.7959],
    "sbp-top": [0.1557, 0.7977],
    "sf": [0.4274, 0.4432],
    "summary-gru@segments": [0.4822, 0.5079],  # its input files' bytes seed its views, so STORE_FORMAT moves this
}


def test_scores_are_pinned_to_the_models_version(quick, tmp_path):
    """Few steps keep rounding from adding up."""
    project = make_store(tmp_path, ALL, *quick, "training.max_steps=3", subjects=(2, 1, 1), frames=21)
    run_stages(project, "train")
    rows = score(project)[0].videos.merge(Store(project).videos.query("split == 'test'"), on="video_id")
    got = rows.sort_values("label").groupby("model")["score"].agg(list).to_dict()
    assert_pinned("models", got, {1: PINNED}, abs=2e-3)
