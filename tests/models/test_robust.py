"""`robust` through the stages, on a tiny transformer. benchmarks/real_attacks.py measures the real one."""

import shutil

import numpy as np
import pandas as pd
import pytest

from padflow.core.errors import PadflowError
from padflow.core.keys import OWNER_LENGTH
from padflow.core.project import MODELS, Project
from padflow.core.records import Source
from padflow.evaluation.results import DECISIONS, VIDEO_SCORES
from padflow.live.bundle import open_bundle
from padflow.live.export import export
from padflow.live.verdict import judge
from padflow.live.watcher import Watcher
from padflow.media.decode import Decoding
from padflow.media.pictures import jpeg_bytes
from padflow.models.vit.adapter import Adapter
from padflow.models.vit.backbone import Transformer
from padflow.project.find_model import find_trained
from padflow.settings import Settings
from padflow.settings.file import load_settings, render, with_overrides
from padflow.store.reader import Store
from tests.clips import write_clip
from tests.features.scenes import scene
from tests.models.running import contents
from tests.pins import assert_pinned
from tests.stages import make_project, run_stages
from tests.stores import tiny_backbone, tiny_transformer

SPLITS = ["train"] * 3 + ["dev"] * 2 + ["test"] * 2
EVERYTHING = ("ingest", "variants", "features", "train", "evaluate")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tiny_transformer(tmp_path_factory.mktemp("transformer"))
    return (
        f"training.robust={{backbone: '{folder}', pairs: 24}}",
        "training.precision=float32",
        "training.device=cpu",
        "variants.replay.per_video=1",
        "variants.bitrate.kbps=[]",
        "evaluation.bootstrap=20",
    )


def photo(number, attack=False, shift=0):
    image = scene((("collins", "hopper")[number % 2], 90 + 2 * number + shift, 70, 70 + number), size=(200, 150))
    if attack:
        image[..., 2] = image[..., 2] // 2 + 110
    return image


def add_people(project, *, attacks):
    """A still of everyone, and a clip of the last."""
    lines = ["path,subject,label,split"]
    (data := project / "data").mkdir()
    for number, split in enumerate(SPLITS):
        for label in ("bona_fide", "attack")[: 1 + attacks]:
            (data / f"{number}-{label}.jpg").write_bytes(jpeg_bytes(photo(number, label == "attack"), 95))
            lines.append(f"{number}-{label}.jpg,s{number},{label},{split}")
    write_clip(data / "clip.mp4", [photo(number, shift=frame // 4) for frame in range(62)])
    (data / "videos.csv").write_text("\n".join([*lines, f"clip.mp4,s{number},bona_fide,test"]))
    return project


@pytest.fixture(scope="module")
def simulated(tmp_path_factory, settings):
    project = add_people(make_project(tmp_path_factory.mktemp("live"), "models=[robust]", *settings), attacks=False)
    run_stages(project, *EVERYTHING)
    return project


@pytest.fixture(scope="module")
def real(tmp_path_factory, settings):
    models = "models=[robust, robust@real, robust@simulated]"
    project = add_people(make_project(tmp_path_factory.mktemp("real"), models, *settings), attacks=True)
    run_stages(project, *EVERYTHING, "report")
    return project


def changed(project, folder, *assignments):
    copy = Project.at(shutil.copytree(project.root, folder / "copy"))
    copy.params.write_text(render(with_overrides(load_settings(copy.params), assignments)))
    return copy


def scores_of(project, model="robust"):
    return pd.read_parquet(project / VIDEO_SCORES).query("model == @model").merge(Store(project).videos)


def stills_of(project):
    return contents(project / MODELS / "stills")


def test_stills_come_from_the_raw_videos_of_train_and_carry_their_names(simulated):
    sources = Store(simulated).videos.query("variant == 'raw' and split == 'train'")["digest"]
    assert sorted(path.name[:OWNER_LENGTH] for path in stills_of(simulated)) == sorted(sources.str[:OWNER_LENGTH])


def test_stored_features_alone_train_it_to_the_same_bytes(simulated, tmp_path):
    copy = changed(simulated, tmp_path)
    for folder in ("data", MODELS):
        shutil.rmtree(copy / folder)
    for variant in Store(copy).videos.query("variant != 'raw'")["path"]:
        (copy / variant).unlink()
    run_stages(copy, "train")
    assert contents(copy / MODELS) == contents(simulated / MODELS)


def test_another_penalty_keeps_the_stills_and_another_device_list_replaces_them(simulated, tmp_path):
    copy = changed(simulated, tmp_path / "a", "training.robust.penalty=0.01")
    made = {path: path.stat().st_ino for path in (copy / MODELS / "stills").iterdir()}
    assert [name[:6] for name in run_stages(copy, "train")["train"]] == ["robust"]
    assert {path: path.stat().st_ino for path in (copy / MODELS / "stills").iterdir()} == made
    copy = changed(simulated, tmp_path / "b", "variants.replay.devices=[phone]")
    run_stages(copy, "train")
    assert len(stills_of(copy)) == 3
    assert stills_of(copy).keys().isdisjoint(stills_of(simulated))


def test_its_cost_is_bounded_by_its_settings(simulated, tmp_path):
    copy = changed(simulated, tmp_path, "training.robust.max_videos=1", "training.robust.pairs=8")
    run_stages(copy, "train")
    assert pd.read_parquet(copy / MODELS / "runs.parquet")["train_videos"].tolist() == [3]  # raw, sham and replay
    assert len(stills_of(copy)) == 1


def test_score_export_and_watch_agree_with_the_evaluation(simulated, tmp_path):
    trained = find_trained(simulated, "robust")
    export(trained, tmp_path / "bundle")
    rows = scores_of(simulated).query("variant == 'raw' and split == 'test'")
    assert sorted(rows["frames"]) == [1, 1, 62]
    assert np.ptp(rows["score"]) > 0.01
    for scorer, tolerance in ((trained.scorer(), 1e-6), (open_bundle(tmp_path / "bundle"), 1e-3)):
        scores = [judge(scorer, simulated / "data" / path).score for path in rows["path"]]
        assert scores == pytest.approx(rows["score"].tolist(), abs=tolerance)
    watcher = Watcher(tmp_path / "bundle")
    watched = [made for frame in Decoding(Source(simulated / "data/clip.mp4")) for made in watcher.push_frame(frame)]
    stored = pd.read_parquet(simulated / DECISIONS).merge(rows.query("frames == 62")["video_id"])
    assert [decision.frame for decision in watched] == stored["frame"].tolist() == [31, 61]
    assert [decision.score for decision in watched] == pytest.approx(stored["score"].tolist(), abs=1e-3)


def test_each_option_learns_from_its_own_kind_of_attack(real, tmp_path):
    runs = pd.read_parquet(real / MODELS / "runs.parquet").set_index("model")
    assert runs["train_videos"].to_dict() == {"robust": 6, "robust@real": 6, "robust@simulated": 3}
    for model in ("robust", "robust@real"):
        rows = scores_of(real, model).query("variant == 'raw'")
        assert rows.query("label == 'attack'")["score"].max() < rows.query("label == 'bona_fide'")["score"].min()

    copy = changed(real, tmp_path)
    (copy / "data/0-attack.jpg").write_bytes(jpeg_bytes(photo(9, attack=True)))
    trained = run_stages(copy, *EVERYTHING[:4])["train"]
    assert [name.split()[0] for name in trained if name.startswith("robust")] == ["robust", "robust@real"]


def test_the_report_compares_real_simulated_and_both(real):
    table = pd.read_csv(real / "reports/tables/main-real-training-attacks.csv")
    assert table["trained_on"].tolist() == ["real", "simulated", "both"]
    assert set(table["attacks"]) == {"real"}
    assert table["auc"].notna().all()


def test_a_backbone_that_the_adapter_does_not_fit_gets_its_threshold_from_dev(simulated):
    assert scores_of(simulated)["own_threshold"].isna().all()
    assert not find_trained(simulated, "robust").own_threshold


def test_a_missing_adapter_is_refused_every_time_and_never_left_out_of_the_key(tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).touch()
    backbone = Transformer(str(tmp_path), offered=Adapter(tmp_path / "absent"))
    for _ in range(2):
        with pytest.raises(PadflowError, match=r"has no pretrained\.json"):
            _ = backbone.identity


def test_the_settings_of_the_released_heads_are_still_read():
    heads = {name: {"share": 0.4, "penalty": 2e-5} for name in ("surface", "shapes", "meaning")}
    assert Settings.model_validate({"training": {"robust": {"pairs": 5, **heads}}}).training.robust.pairs == 5


def test_real_is_refused_without_real_attacks(simulated, tmp_path):
    with pytest.raises(PadflowError, match="robust@real learns from real attacks"):
        run_stages(changed(simulated, tmp_path, "models=[robust@real]"), "train")


def test_a_backbone_that_is_no_transformer_is_refused(simulated, tmp_path):
    copy = changed(simulated, tmp_path, f"training.robust.backbone={tiny_backbone(tmp_path / 'net')}")
    with pytest.raises(PadflowError, match="no vision transformer"):
        run_stages(copy, "train")


def test_scores_are_pinned_to_the_robust_version(real):
    rows = scores_of(real, "robust@real").query("variant == 'raw' and split == 'test'").sort_values("path")
    assert_pinned("robust", rows["score"].round(3).tolist(), {3: [0.043, 0.937, 0.045, 0.938, 0.929]}, abs=0.003)
