"""What is particular to `finetune`. test_contract.py has what holds for every model."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from padflow.models import finetune
from padflow.models.learning.examples import Examples
from padflow.models.learning.records import Example
from padflow.models.networks import loop
from padflow.store.reader import Store
from padflow.variants import augmentation
from tests.models.running import contents, score
from tests.stages import make_project, run_stages
from tests.stores import make_store, synthetic_videos, tiny_transformer, write_store


def auc_on_test(project):
    rows = score(project)[0].videos.merge(Store(project).videos.query("split == 'test'"), on="video_id")
    return roc_auc_score(rows.label == "bona_fide", rows.score)


@pytest.mark.parametrize(("signal", "low", "high"), [(True, 0.95, 1), (False, 0.25, 0.75)])
def test_resnet_18_learns_a_planted_signal_and_nothing_else(tmp_path, signal, low, high):
    own = ["models=[finetune]", "features.faces.size=64", "training.finetune={batch_size: 16, epochs: 2}"]
    project = make_store(tmp_path, *own, signal=signal, subjects=(8, 3, 24), frames=2)
    run_stages(project, "train")
    assert low <= auc_on_test(project) <= high


def test_a_transformer_takes_the_size_of_the_faces(tmp_path, quick):
    backbone = f"training.finetune.backbone={tiny_transformer(tmp_path / 'vit')}"
    project = make_store(tmp_path, "models=[finetune]", *quick, backbone, "training.max_steps=2", subjects=(1, 1, 1))
    run_stages(project, "train")
    assert score(project)[0].videos.score.between(0, 1).all()


def test_datasets_and_classes_are_drawn_equally_whatever_their_size():
    sizes = {(0, True): 90, (0, False): 30, (1, True): 2, (1, False): 5}
    videos = [Example("", live, "raw", "", dataset) for (dataset, live), size in sizes.items() for _ in range(size)]
    drawn = Examples(videos, [np.zeros(1)] * len(videos)).draw_by_dataset(np.random.default_rng(0), 2000)
    counts = Counter((videos[index].dataset, videos[index].bona_fide) for index in drawn)
    assert list(counts.values()) == pytest.approx([500] * 4, abs=60)


def test_the_rate_warms_up_and_falls_to_nothing():
    rates = [finetune.warmup_and_cosine(done) for done in (0, 0.05, 0.1, 0.55, 1)]
    assert rates == pytest.approx([0, 0.5, 1, 0.5, 0])


def test_with_the_simulator_a_killed_run_resumes_to_the_same_weights(tmp_path, quick, monkeypatch):
    own = ["models=[finetune]", *quick, "training.max_steps=6", "training.finetune.epochs=3"]
    videos = [replace(video, dataset="ab"[n % 4 // 2]) for n, video in enumerate(synthetic_videos((4, 1, 1), frames=2))]
    whole, killed = (make_project(tmp_path / name, *own, "training.finetune.simulate=0.5") for name in "ab")
    shams, simulated = [], augmentation.simulated
    monkeypatch.setattr(augmentation, "simulated", lambda *a, sham: shams.append(sham) or simulated(*a, sham=sham))
    for project in (whole, killed):
        write_store(project, videos)
    run_stages(whole, "train")
    assert set(shams) == {True, False}

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "report_progress", lambda done: done < 0.6 or (_ for _ in ()).throw(KeyboardInterrupt))
        run_stages(killed, "train")
    assert list((killed / ".padflow/checkpoints").iterdir())
    run_stages(killed, "train")
    assert contents(killed / "store/models") == contents(whole / "store/models")
