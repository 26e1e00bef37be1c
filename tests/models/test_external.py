"""Detectors from elsewhere: an ONNX file, or a table of scores."""

import json
import runpy
import shutil

import numpy as np
import onnx
import pandas as pd
import pytest

import padflow
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.core.records import Box, Source
from padflow.features.views import FACE_COLUMNS
from padflow.media.decode import Decoding
from padflow.models import load_model
from padflow.project import dvc_files
from padflow.project.checks import check_plugins
from padflow.settings.file import load_settings
from padflow.store.reader import Store
from tests.datasets.trees import settings_of
from tests.features.scenes import rows_of
from tests.projects import change
from tests.projects import padflow as command
from tests.stages import context_of, run_stages
from tests.stores import make_store

MINIFASNET = {2.7: "2.7_80x80_MiniFASNetV2.onnx", 4.0: "4_0_0_80x80_MiniFASNetV1SE.onnx"}
QUICK = ["evaluation.bootstrap=50", "evaluation.permuted_labels=false"]


def minifasnet(shared, context):
    return f"{{onnx: '{shared / 'models' / MINIFASNET[context]}', context: {context}, channels: bgr, threshold: 0.5}}"


@pytest.mark.parametrize("context", MINIFASNET)
def test_minifasnet_by_settings_alone_agrees_with_the_baseline_on_the_same_boxes(shared, context):
    model = load_model("mini", settings_of(f"external.mini={minifasnet(shared, context)}"))
    predict, judge = model.predictor(model.load(None)), runpy.run_path(str(shared / "baseline/judge.py"))["Judge"]()
    judge.networks = {context: judge.networks[context]}
    paths, ours, theirs = (
        [*(shared / "data/recaptures").glob("*.[jp]*g"), shared / "data/faces/nvidia_sample.mp4"],
        [],
        [],
    )
    for frame in (next(iter(Decoding(Source(path)))) for path in paths):
        (row,) = rows_of(model.feature, [frame])
        ours.append(predict(row["pixels"][None]))
        theirs.append(judge.score_face(frame.rgb()[..., ::-1].copy(), np.array(Box(*map(row.get, FACE_COLUMNS)))))
    assert np.ptp(theirs) > 0.5
    assert ours == pytest.approx(theirs, abs=1e-4)


def channel_means(path, shape, axes, outputs=(0, 1, 2)):
    """A network whose outputs are the means of some of its input's channels."""
    graph = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 13]>
        means (float[{shape}] x) => (float[1, {len(outputs)}] y) {{
            all = ReduceMean<axes = {axes}, keepdims = 0>(x)
            places = Constant<value_ints = {list(outputs)}>()
            y = Gather<axis = 1>(all, places)
        }}""")
    onnx.save(graph, path)
    return path


@pytest.mark.parametrize(
    ("shape", "axes", "options", "expected"),
    [
        ("1, 3, 8, 6", [2, 3], "mean: [0, 100, 0], std: 50", np.exp(-2 + 2) / np.exp([0.2, 0, 4]).sum()),
        ("N, 8, 6, 3", [1, 2], "channels: bgr, std: 255, activation: none, bona_fide_output: 0", 200 / 255),
        ("N, 3, H, W", [2, 3], "size: [6, 8], mean: 99, activation: sigmoid", 1 / (1 + np.exp(-1))),
    ],
)
def test_the_settings_and_the_files_own_layout_decide_the_input(tmp_path, shape, axes, options, expected):
    channel_means(tmp_path / "net.onnx", shape, axes)
    model = load_model("net", settings_of(f"external.Net={{onnx: net.onnx, {options}}}"), tmp_path)
    assert model.feature == "patches@1-6x8"
    window = np.full((1, 8, 6, 3), (10, 100, 200), np.uint8)
    assert model.predictor(model.load(None))(window) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("shape", "outputs", "message"),
    [
        ("N, 3, H, W", (0, 1), r"external\.net\.size"),
        ("1, 1, 8, 8", (0,), "one colour picture"),
        ("1, 3, 8, 8", (0,), "sigmoid"),
    ],
)
def test_a_network_that_does_not_fit_is_refused(tmp_path, shape, outputs, message):
    channel_means(tmp_path / "net.onnx", shape, [2, 3], outputs)
    with pytest.raises(PadflowError, match=message):
        model = load_model("net", settings_of("external.net={onnx: net.onnx}"), tmp_path)
        model.predictor(model.load(None))(np.zeros((1, 8, 8, 3), np.uint8))


@pytest.mark.parametrize("entry", ["em: {onnx: a}", "a/b: {onnx: a}", "a: {}", "a: {onnx: a, scores: b}"])
def test_unclear_settings_are_refused(entry):
    with pytest.raises(PadflowError, match=r"Rename it|give either"):
        settings_of(f"external={{{entry}}}")


def test_an_onnx_file_is_scored_on_every_variant_and_serves_files(copy_of_finished, shared, samples):
    project = Project.at(copy_of_finished)
    shutil.copy(shared / "models" / MINIFASNET[2.7], project / "mini.onnx")
    change(project, "external.mini={onnx: mini.onnx, context: 2.7, channels: bgr}", "models=[lbp, mini]", *QUICK)
    assert "mini.onnx" in dvc_files.pipeline(project, load_settings(project.params))["stages"]["evaluate"]["deps"]
    run_stages(project, "features", "train", "evaluate", "report")
    scores = pd.read_parquet(project / "store/scores/scores.parquet").merge(padflow.open(project.root).videos)
    scored = scores.dropna(subset="score").groupby("model").video_id.agg(set)
    assert scored["mini"] == scored["lbp"]
    assert {"raw", "replay", "sham"} <= set(scores.variant)
    assert "padflow did not train mini" in (project / "reports/index.html").read_text()

    raw = scores.query("model == 'mini' and variant == 'raw'").iloc[0]
    assert f",{raw.score}," in command("score", "mini", f"data/{raw.path}", "--no-whole", cwd=project.root)
    channel_means(project / "mini.onnx", "1, 3, 80, 80", [2, 3])
    assert run_stages(project, "features", "train")["train"] == ["mini (main, fold all, seed 0)"]


def table_project(folder, *assignments):
    project = make_store(
        folder,
        "external.theirs={scores: theirs.csv}",
        "models=[lbp, theirs]",
        *QUICK,
        *assignments,
        subjects=(2, 2, 7),
        frames=3,
    )
    videos = Store(project).videos
    return project, videos.assign(score=np.where(videos.label == "attack", -3.0, 5.0) + np.arange(len(videos)) / 100)


@pytest.mark.parametrize("column", ["video_id", "path", "absolute"])
def test_a_table_of_scores_is_compared_with_padflows_models(tmp_path, column):
    project, videos = table_project(tmp_path)
    named = videos.assign(absolute="C:\\lab\\data\\" + videos.path.str.replace("/", "\\"))[[column, "score"]]
    named.set_axis([column.replace("absolute", "Path"), "Score"], axis=1).to_csv(project / "theirs.csv", sep=";")
    run_stages(project, "train", "evaluate", *["report"] * (column == "path"))
    result = json.loads((project / "reports/metrics.json").read_text())["results"]["main"]["real"]["models"]["theirs"]
    assert (result["auc"], result["acer"], round(result["threshold"])) == (1, 0, 1)
    if column == "path":
        differences = pd.read_csv(project / "reports/tables/main-real-differences.csv")
        assert differences.query("model == 'theirs'").acer_low.notna().all()


def test_missing_extra_and_repeated_scores_are_named(tmp_path):
    project, videos = table_project(tmp_path)
    rows, last = videos[["path", "score"]], videos.path.iloc[-1]
    stray = pd.DataFrame({"path": ["stray.mp4"], "score": [0.0]})
    pd.concat([rows[:-1], rows[:1], stray]).to_csv(project / "theirs.csv")
    run_stages(project, "train", "evaluate")
    notices = (context := context_of(project, "evaluate")).stage.code().output(context).notices
    assert [notice.rpartition(": ")[2] for notice in notices[:3]] == [f"{last}.", "stray.mp4.", f"{rows.path[0]}."]

    for table, message in (
        (pd.concat([rows, rows[:1].assign(score=9)]), "another score on line 2"),
        (stray, "no video"),
    ):
        table.to_csv(project / "theirs.csv")
        with pytest.raises(PadflowError, match=message):
            run_stages(project, "evaluate")


def test_a_test_only_protocol_is_a_benchmark_for_models_that_need_no_training(copy_of_finished, shared):
    project = Project.at(copy_of_finished)
    change(project, "protocols={main: {kind: test-only}}", "variants.bitrate.kbps=[]", *QUICK)
    with pytest.raises(PadflowError, match="lbp needs training, but every protocol is test-only"):
        check_plugins(project, load_settings(project.params))
    no_threshold = minifasnet(shared, 4.0).replace("0.5}", "null}")
    change(project, f"external={{loose: {no_threshold}, mini: {minifasnet(shared, 2.7)}}}", "models=[loose, mini]")
    said = command("run", cwd=project.root)
    assert set(padflow.open(project.root).videos.split) == {"test"}
    assert said.splitlines()[-2].startswith("mini accepts ")
    assert "loose has no error rates" in said
    assert "add subjects" not in said
    result = json.loads((project / "reports/metrics.json").read_text())["results"]["main"]["simulated"]
    assert (result["trained_on"], result["models"]["mini"]["threshold"]) == ("none", 0.5)
    assert (result["models"]["loose"]["acer"], result["models"]["loose"]["auc"] > 0) == (None, True)
    assert "Paired differences from mini" in (project / "reports/index.html").read_text()
