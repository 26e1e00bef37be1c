"""The parts that training shares: drawing, augmenting, checking, and the networks."""

from contextlib import closing

import numpy as np
import pytest
import torch
from skimage import data
from sklearn.metrics import roc_auc_score

from padflow.core.errors import PadflowError
from padflow.models import load_model
from padflow.models.learning.augment import relight, turn_and_shift
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.checks import check
from padflow.models.learning.examples import Examples
from padflow.models.learning.records import Example
from padflow.models.networks.gru import Gru
from padflow.models.networks.hardware import laid_out_as
from padflow.models.networks.passes import Passes, summed
from padflow.models.networks.weights import probability
from padflow.settings import Settings
from padflow.settings.file import with_overrides


def examples(labels, lengths):
    return Examples([Example("", label, "raw", "") for label in labels], [np.zeros((n, 1)) for n in lengths])


def test_classes_weigh_the_same_and_so_do_the_videos_of_one():
    drawn = examples([True, False, False, False], [5, 1, 10, 1000]).draw(np.random.default_rng(0), 6000)
    assert np.bincount(drawn) / 6000 == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6], abs=0.02)


def test_an_svm_with_too_many_videos_keeps_the_rarer_class():
    model = load_model("lbp", with_overrides(Settings(), ["training.svm.max_inputs=10"]))
    many = examples([True] * 3 + [False] * 50, [9] * 53)
    videos, per_video = model._share_out(many, np.random.default_rng(0))
    assert (np.bincount(many.labels[videos]).tolist(), per_video) == ([7, 3], 1)


def test_crops_get_the_papers_six_changes_or_none():
    window, rng = np.tile(np.array([100, 140], np.uint8), (1, 64, 64, 1)), np.random.default_rng(0)
    changed = [relight(window, rng) for _ in range(100)]
    kinds = {(*(round(side.mean() / 5) * 5 for side in w.T), round(w[..., 0].var() / 50) * 50) for w in changed}
    brightness, contrast = {(150, 190, 0), (50, 90, 0)}, {(80, 160, 0), (110, 130, 0)}
    assert kinds == {(100, 140, 0), *brightness, *contrast, (100, 140, 50), (100, 140, 100)}


def test_summaries_turn_by_up_to_20_degrees_and_shift_by_up_to_3_pixels():
    picture = np.zeros((225, 225, 3), np.uint8)
    picture[111:114, 111:114, 0] = picture[111:114, 191:194, 1] = 255
    shifts, angles = [], []
    for seed in range(40):
        moved = turn_and_shift(picture, seed)
        centre, east = (np.argwhere(moved[..., channel] > 60).mean(axis=0) for channel in (0, 1))
        shifts.append(np.abs(centre - 112).max())
        angles.append(abs(np.degrees(np.arctan2(*(east - centre)))))
    assert 2 < max(shifts) < 3.6
    assert 17 < max(angles) < 20.6


def test_dev_auc_agrees_with_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(5, size=60) / 4, rng.integers(2, size=60)
    assert check(1, 0, scores, labels).dev_auc == pytest.approx(roc_auc_score(labels, scores))


def test_the_ensemble_gives_the_median_probability():
    members = torch.tensor([[0.9, 0.1, 0.6], [0.2, 0.99, 0.3]])
    assert probability(torch.stack([1 - members, members], dim=-1).log()) == pytest.approx([0.6, 0.3])


def test_em_streams_see_the_whole_the_lower_half_and_the_centre():
    torch.manual_seed(0)
    network = load_model("em", Settings()).build()

    def streams_that_see(row, column):
        windows = torch.full((2, 1, 64, 64, 3), 100, dtype=torch.uint8)
        windows[1, 0, row, column] = 255
        return ((network(windows[:1]) - network(windows[1:]))[0, :, 0] != 0).tolist()

    assert streams_that_see(10, 30) == [True, False, False]
    assert streams_that_see(55, 30) == [True, True, False]
    assert streams_that_see(25, 30) == [True, False, True]
    assert streams_that_see(40, 10) == [True, True, False]


def test_padding_and_neighbours_do_not_reach_a_videos_gru_state():
    torch.manual_seed(0)
    network, batch = Gru(6, 4), torch.randn(3, 5, 6)
    torch.nn.init.normal_(network.output.weight)
    alone = torch.cat([network(batch[None, video, :length]) for video, length in enumerate([2, 5, 1])])
    assert torch.allclose(network(batch, torch.tensor([2, 5, 1])), alone, atol=1e-6)


def test_fused_adam_takes_the_steps_of_the_plain_one_however_a_gradient_is_laid_out():
    torch.manual_seed(0)
    ours = torch.randn(4, 3, 2, 2).to(memory_format=torch.channels_last).requires_grad_()
    theirs = ours.detach().contiguous().requires_grad_()
    optimizer, reference = torch.optim.Adam([ours], 0.01, fused=True), torch.optim.Adam([theirs], 0.01)
    for _ in range(5):
        theirs.grad = torch.randn(4, 3, 2, 2)
        ours.grad = laid_out_as(ours, theirs.grad)
        optimizer.step()
        reference.step()
    assert torch.allclose(ours, theirs, atol=1e-6)


def test_a_batch_in_parts_gives_the_gradients_of_the_whole():
    torch.manual_seed(0)
    network = load_model("em", with_overrides(Settings(), ["training.crop_networks.channels=[2, 2]"])).build()
    windows, results = np.random.default_rng(0).integers(256, size=(11, 1, 64, 64, 3), dtype=np.uint8), []
    for threads in (1, 3, 3):
        with closing(Passes(network, [windows], threads=threads, bfloat16=False)) as passes:
            totals = summed(passes.backward([windows], np.arange(11) % 2))
        results.append(torch.cat([total.flatten() for total in totals]))
    assert torch.allclose(results[0], results[1], atol=1e-5)
    assert torch.equal(results[1], results[2])


@pytest.mark.parametrize(
    ("layer", "sizes"), [(torch.nn.ReLU(), [3, 3]), (torch.nn.Dropout(), [6]), (torch.nn.BatchNorm1d(2), [6])]
)
def test_a_batch_stays_whole_where_parts_would_race(layer, sizes):
    network, inputs, seen = torch.nn.Sequential(torch.nn.Linear(4, 2), layer), [np.ones((6, 4), np.float32)], []
    with closing(Passes(network, inputs, threads=2, bfloat16=False)) as passes:
        network.register_forward_pre_hook(lambda _, arguments: seen.append(len(arguments[0])))
        passes.backward(inputs, np.arange(6) % 2)
    torch.set_num_threads(1)
    assert seen == sizes


def test_the_default_backbone_is_densenet_201():
    """It comes from the hub on first use."""
    embedding = load_model("summary-gru", Settings()).backbone.embed(data.astronaut()[None, 32:256, 112:336])[0]
    assert embedding.shape == (1920,)
    assert (embedding.mean(), embedding.argmax()) == (pytest.approx(0.3152, abs=1e-3), 1347)


def test_a_failed_download_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(PadflowError, match=r'(?s)"timm/absent" could not be downloaded.*summary_gru\.backbone'):
        Backbone("timm/absent").network()


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(PadflowError, match=r"has no config\.json"):
        Backbone(str(tmp_path)).network()
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(PadflowError, match="does not hold a timm model"):
        Backbone(str(tmp_path)).network()
