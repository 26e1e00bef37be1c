"""The train stage and scoring: what is computed again, what is refused, and what survives a kill."""

import os
import re
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch

from padflow.core.errors import PadflowError
from padflow.core.progress import listener
from padflow.core.records import ATTACK, BONA_FIDE, NO_FACE, RAW, Fold
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.checks import balanced_loss
from padflow.models.learning.runs import fit
from padflow.models.networks import loop
from padflow.settings.file import load_settings
from padflow.stages.score import score_once
from padflow.stages.train import HISTORY, RUNS, run_on_labels
from padflow.store.reader import Store
from tests.models.running import contents, folders, score
from tests.stages import make_project, run_stages
from tests.stores import make_store, raw_video, synthetic_videos, write_store

ROOT = Path(__file__).parents[2]
SMALL = {"subjects": (2, 1, 1), "frames": 4}


def trained_models(project):
    return [name.split()[0] for name in run_stages(project, "train")["train"]]


def train_and_tell(project, on_progress):
    token = listener.set(on_progress)
    try:
        run_stages(project, "train")
    finally:
        listener.reset(token)


@pytest.fixture
def embedded(monkeypatch):
    """Grows by one for each picture that goes through a backbone."""
    pictures, embed = [], Backbone.embed
    monkeypatch.setattr(Backbone, "embed", lambda self, batch: pictures.extend(batch) or embed(self, batch))
    return pictures


def test_only_a_model_whose_settings_or_inputs_changed_is_trained_again(tmp_path, quick):
    settings = ["models=[sf, lbp, summary-gru]", *quick, "training.max_steps=2"]
    project = make_store(tmp_path, *settings, **SMALL)
    assert trained_models(project) == ["embeddings", "sf", "lbp", "summary-gru"]
    for change, expected in [
        ("training.device=auto", []),
        ("training.svm.penalties=[3]", ["lbp"]),
        ("training.crop_networks.augment=false", ["sf"]),
        ("training.summary_gru.hidden=8", ["summary-gru"]),
        ("training.max_steps=3", ["sf", "summary-gru"]),
        ("training.seeds=2", ["sf", "lbp", "summary-gru"]),
        ("models=[lbp]", []),
    ]:
        settings.append(change)
        assert trained_models(make_project(tmp_path, *settings)) == expected, change
    assert [path.name for path in (project / "store/models").iterdir() if path.is_dir()] == ["lbp"]
    write_store(project, [*synthetic_videos(**SMALL), raw_video("new", "dev", ATTACK, frames=4)])
    assert trained_models(project) == ["lbp", "lbp"]


def test_a_new_test_video_trains_nothing_and_only_it_is_scored(tmp_path, quick, embedded):
    project = make_store(tmp_path, "models=[lbp, summary-gru]", *quick, **SMALL)
    run_stages(project, "train")
    before, _ = score(project)
    stored = contents(project / "store/scores")
    assert score(project)[1] == []
    embedded.clear()
    write_store(project, [*synthetic_videos(**SMALL), raw_video("new", "test", ATTACK, frames=4)])
    assert trained_models(project) == []
    after, jobs = score(project)
    assert ([len(job.keys) for job in jobs], len(embedded)) == ([1, 1, 1], 1)
    assert len(after.videos.merge(before.videos)) == len(before.videos) == len(after.videos) - 2
    write_store(project, synthetic_videos(**SMALL))
    score(project)
    assert contents(project / "store/scores") == stored


def test_folds_and_seeds_share_embeddings_and_history_leaves_no_trace(tmp_path, quick, embedded, monkeypatch):
    monkeypatch.setattr("padflow.models.learning.embeddings.SHARDS", 2)
    settings = ["models=[summary-gru]", *quick, "training.seeds=2", "training.max_steps=2"]
    videos = synthetic_videos(subjects=(3, 1, 1), frames=4)

    def folds(rows):
        swapped = {"train": "train", "dev": "test", "test": "dev"}
        first = {video.video_id: video.split for video in rows}
        return [Fold("main", "a", first), Fold("main", "b", {i: swapped[split] for i, split in first.items()})]

    grown, fresh = (make_project(tmp_path / name, *settings) for name in ("grown", "fresh"))
    for rows in (videos[2:], videos):
        write_store(grown, rows, folds(rows))
        run_stages(grown, "train")
    tables, _ = score(grown)
    assert len(embedded) == 6 * 2 + 4  # train as it is and augmented, dev and test as they are
    assert len(list((grown / "store/models/embeddings").rglob("*.parquet"))) == 2
    assert tables.videos.groupby(["fold", "video_id"])["score"].nunique().tolist() == [2] * 8
    write_store(fresh, videos, folds(videos))
    run_stages(fresh, "train")
    assert contents(grown / "store/models") == contents(fresh / "store/models")


def test_training_reads_nothing_of_test(tmp_path, quick):
    project = make_store(tmp_path, "models=[sf, lbp, summary-gru]", *quick, "training.max_steps=2", **SMALL)
    store = Store(project)
    for video_id in store.videos.query("split == 'test'")["video_id"]:
        for feature in ("crops", "summary"):
            store.file(video_id, feature).path.unlink()
    assert len(trained_models(project)) == 4


def test_every_dev_and_test_row_has_a_line_and_no_face_has_no_score(tmp_path):
    project = make_project(tmp_path, "models=[lbp]")
    videos = synthetic_videos(**SMALL, simulated=True, kbps=[300])
    videos[-1] = replace(videos[-1], status=NO_FACE)
    write_store(project, videos)
    run_stages(project, "train")
    scores = score(project)[0].videos.set_index("video_id")["score"]
    assert list(scores.index) == [video.video_id for video in videos if video.split != "train"]
    assert list(scores.index[scores.isna()]) == [videos[-1].video_id]
    run = pd.read_parquet(project / RUNS).iloc[0]
    assert (run["simulated"], run["train_videos"], run["dev_videos"]) == (True, 4, 2)


def test_no_models_is_valid_even_with_one_subject(tmp_path):
    project = make_store(tmp_path, "models=[]", subjects=(1, 0, 0), frames=1)
    assert trained_models(project) == []
    tables, _ = score(project)
    assert all(table.empty and "model" in table for table in (pd.read_parquet(project / RUNS), tables.decisions))


def in_dev(label, **changes):
    return lambda v: (changes and replace(v, **changes)) if v.split == "dev" and label in (v.label, None) else v


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (in_dev(None), r"The dev split .* too few subjects.*models: \[\]"),
        (in_dev(ATTACK), r"only bona fide videos.*variants\.replay\.per_video"),
        (in_dev(BONA_FIDE), "only attacks.*Add bona fide videos"),
        (in_dev(ATTACK, status=NO_FACE, reason="dark"), r"no usable attack video.*attack/s02/0\.mp4 is no_face \(dark"),
        (in_dev(ATTACK, subject="s00"), 'Subject "s00" .* is in both train and dev'),
    ],
)
def test_a_split_that_cannot_be_learned_from_says_what_to_do(tmp_path, edit, message):
    project = make_project(tmp_path, "models=[em]")
    write_store(project, list(filter(None, map(edit, synthetic_videos(**SMALL)))))
    with pytest.raises(PadflowError, match=message):
        run_stages(project, "train")


def test_scores_that_are_worse_than_chance_on_dev_are_not_flipped(tmp_path):
    project = make_store(tmp_path, "models=[lbp]", **SMALL)
    other = {ATTACK: BONA_FIDE, BONA_FIDE: ATTACK}
    write_store(
        project, [replace(v, label=other[v.label]) if v.split == "dev" else v for v in synthetic_videos(**SMALL)]
    )
    run_stages(project, "train")
    rows = score(project)[0].videos.merge(Store(project).videos.query("split == 'test'"), on="video_id")
    assert rows.sort_values("score")["label"].tolist() == [ATTACK, BONA_FIDE]


def test_a_stale_model_is_never_scored(tmp_path):
    project = make_store(tmp_path, "models=[lbp]", **SMALL)
    run_stages(project, "train")
    write_store(project, synthetic_videos(subjects=(1, 1, 2), frames=4))  # a training subject moves to dev
    with pytest.raises(PadflowError, match="not trained on the present data"):
        score(project)


def test_the_best_check_is_kept_and_patience_ends_training(tmp_path, quick):
    settings = ["models=[sf]", *quick, "training.crop_networks.patience=2", "training.max_steps=200"]
    project = make_store(tmp_path, *settings, signal=False, subjects=(4, 2, 1), frames=1)
    train_and_tell(project, (fractions := []).append)
    history = pd.read_parquet(project / HISTORY)
    best = history.sort_values(["dev_auc", "dev_loss"], ascending=[False, True]).iloc[0]
    assert best["step"] + 20 == history["step"].max() == len(fractions) < 200
    assert fractions == sorted(fractions)

    dev = score(project)[0].videos.merge(Store(project).videos.query("split == 'dev'"), on="video_id")
    assert balanced_loss(dev["score"], dev["label"] == BONA_FIDE) == pytest.approx(best["dev_loss"], abs=1e-4)


KILLED_HALF_WAY = """
import os, signal, sys
from padflow.core.progress import listener
from padflow.core.project import Project
from padflow.models.networks import loop
from tests.stages import run_stages

loop.SECONDS_BETWEEN_SAVES = 0
listener.set(lambda fraction: fraction > 0.5 and os.kill(os.getpid(), signal.SIGKILL))
run_stages(Project.at(sys.argv[1]), "train")
"""


def leftovers(project):
    return [path for path in contents(project.state_dir) if path.name != "digests.json" and path.suffix != ".written"]


def test_after_sigkill_training_resumes_to_the_same_bytes_and_leaves_no_face_in_scratch(tmp_path, quick):
    settings = ["models=[em]", *quick, "training.precision=auto", "training.device=auto"]
    killed, calm = (make_store(tmp_path / name, *settings, **SMALL) for name in ("killed", "calm"))
    child = subprocess.run([sys.executable, "-c", KILLED_HALF_WAY, killed.root], cwd=ROOT)
    assert child.returncode == -signal.SIGKILL
    assert [path.parent.name for path in leftovers(killed)] == ["checkpoints"]
    train_and_tell(killed, (fractions := []).append)
    run_stages(calm, "train")
    assert len(fractions) == 20
    assert contents(killed / "store/models") == contents(calm / "store/models")
    assert leftovers(killed) == []


TRAIN_AND_SCORE = """
import sys
from padflow.core.project import Project
from tests.models.running import score
from tests.stages import run_stages

run_stages(project := Project.at(sys.argv[1]), "train")
score(project)
print(*sys.modules)
"""


def test_a_crop_network_is_trained_and_scored_without_the_slow_imports(tmp_path, quick):
    project = make_store(tmp_path, "models=[em]", *quick, "training.max_steps=2", **SMALL)
    command = [sys.executable, "-c", TRAIN_AND_SCORE, project.root]
    modules = set(subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split())
    assert modules & {"torch", "timm", "onnx", "sklearn"} == {"torch"}


def test_the_gru_resumes_too_and_a_damaged_checkpoint_only_costs_time(tmp_path, quick, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    settings = ["models=[summary-gru]", *quick, "training.max_steps=60", "training.device=auto"]
    calm, resumed, damaged = (make_store(tmp_path / name, *settings, **SMALL) for name in "abc")

    def interrupt(fraction):
        if fraction > 0.6 and any(tmp_path.glob(f"{project.root.name}/.padflow/checkpoints/*")):
            raise KeyboardInterrupt

    for project in (resumed, damaged):
        with pytest.raises(KeyboardInterrupt):
            train_and_tell(project, interrupt)
    os.truncate(next((damaged.state_dir / "checkpoints").iterdir()), 100)
    for project in (calm, resumed, damaged):
        run_stages(project, "train")
        assert contents(project / "store/models") == contents(calm / "store/models")


def test_scores_and_svms_do_not_depend_on_the_number_of_threads(tmp_path, quick, monkeypatch):
    results = []
    for threads in (1, 2):
        project = make_store(tmp_path / str(threads), "models=[sbp, sf, summary-gru]", *quick, **SMALL)
        monkeypatch.setattr("padflow.models.learning.cores.threads", lambda threads=threads: threads)
        torch.set_num_threads(threads)  # whatever ran before
        run_stages(project, "train")
        results.append((contents(project / "store/models"), score(project)[0].videos["score"].tolist()))
    assert results[0] == results[1]


def test_a_diverging_network_says_what_to_do(tmp_path, quick):
    project = make_store(tmp_path, "models=[sf]", *quick, "training.crop_networks.learning_rate=1e30", **SMALL)
    with pytest.raises(PadflowError, match="Lower the learning_rate"):
        run_stages(project, "train")


@pytest.mark.parametrize("name", ["lbp", "summary-gru"])
def test_training_outside_the_cache_gives_the_stages_model(tmp_path, quick, name):
    project = make_store(tmp_path / "project", f"models=[{name}]", *quick, **SMALL)
    store, settings = Store(project), load_settings(project.params)
    run = run_on_labels(name, settings, store, store.splits[0])
    fit(run, project, tmp_path / "once", tmp_path / "checkpoint.safetensors")
    rows = store.videos[(store.videos["split"] != "train") & (store.videos["variant"] == RAW)]
    once = score_once(run.model, store, rows, tmp_path / "once")
    run_stages(project, "train")
    assert contents(tmp_path / "once") == contents(folders(project)[name])
    assert once.tolist() == score(project)[0].videos["score"].tolist()


def documented_plugins():
    return re.findall(r"(?s)```python\n# (plugins/models/\w+\.py)\n(.*?)```", (ROOT / "docs/plugins.md").read_text())


def test_the_documented_plugins_work_and_an_edit_trains_them_again(tmp_path, quick):
    project = make_project(tmp_path, "models=[sharpness, tiny]", *quick)
    (project / "plugins/models").mkdir(parents=True)
    for path, code in documented_plugins():
        (project / path).write_text(code)
    write_store(project, synthetic_videos(**SMALL))
    assert trained_models(project) == ["sharpness", "tiny"]
    rows = score(project)[0].videos.merge(Store(project).videos, on="video_id")
    by_class = rows.groupby(["label", "model"])["score"]
    assert (by_class.min()[BONA_FIDE] > by_class.max()[ATTACK]).all()
    with (project / "plugins/models/sharpness.py").open("a") as file:
        file.write("# edited\n")
    assert trained_models(project) == ["sharpness"]


def test_a_plugin_that_gives_no_probability_is_named(tmp_path):
    project = make_project(tmp_path, "models=[sharpness]")
    (project / "plugins/models").mkdir(parents=True)
    path, code = documented_plugins()[1]
    (project / path).write_text(code + "Sharpness.load = lambda *_: lambda inputs: [7.0]\n")
    write_store(project, synthetic_videos(**SMALL))
    run_stages(project, "train")
    with pytest.raises(PadflowError, match=r"Sharpness gave the score 7\.0"):
        score(project)
