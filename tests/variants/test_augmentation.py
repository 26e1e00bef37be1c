import pickle

import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils.data import DataLoader

import padflow
from padflow.core.errors import PadflowError
from padflow.media.faces import load_detector
from tests.features.scenes import scene

PICTURE = scene(("collins", 112, 112, 110), size=(224, 224))
TENSOR = torch.from_numpy(PICTURE).permute(2, 0, 1)


@pytest.mark.parametrize(
    "picture", [PIL.Image.fromarray(PICTURE), PICTURE / np.float32(255), TENSOR, TENSOR / 255], ids=type
)
def test_each_type_comes_back_as_it_came_with_the_same_pixels(picture):
    expected, _ = padflow.SimulateAttack(1, seed=0)(PICTURE)
    made, label = padflow.SimulateAttack(1, seed=0)(picture)
    assert (type(made), getattr(made, "dtype", None), label) == (type(picture), getattr(picture, "dtype", None), 0)
    pixels = np.asarray(made.permute(1, 2, 0) if isinstance(made, torch.Tensor) else made)
    assert np.array_equal(np.rint(pixels * 255) if pixels.dtype.kind == "f" else pixels, expected)


def test_p_is_the_share_of_attacks_and_the_rest_are_shams():
    augment = padflow.SimulateAttack(0.25, seed=0)
    pictures, labels = zip(*(augment(PICTURE[::2, ::2]) for _ in range(80)), strict=True)
    assert 50 <= sum(labels) <= 70
    assert not any(np.array_equal(picture, PICTURE[::2, ::2]) for picture in pictures)


def test_an_attack_keeps_its_label_and_only_meets_the_camera():
    attack, live = (padflow.SimulateAttack(p, seed=0)(PICTURE, label) for p, label in ((1, 0), (0, 0)))
    assert (attack[1], live[1]) == (0, 0)
    assert np.array_equal(attack[0], live[0])


@pytest.mark.parametrize("kind", ["replay", "print", "mask"])
@pytest.mark.parametrize("place", [(50, 50), (270, 190)])
def test_a_face_in_a_corner_stays_in_view(kind, place):
    augment, picture = (
        padflow.SimulateAttack(1, attacks={kind: 1}, seed=0),
        scene(("collins", *place, 70), size=(320, 240)),
    )
    found = [bool(load_detector("auto").detect(augment(picture)[0])) for _ in range(12)]
    assert sum(found) >= 11


@pytest.mark.parametrize("shape", [(33, 17), (101, 333)])
def test_any_size_and_a_picture_without_a_face_are_taken(shape):
    augment = padflow.SimulateAttack(0.8, seed=0)
    assert {augment(np.full((*shape, 3), 90, np.uint8))[0].shape for _ in range(12)} == {(*shape, 3)}


class Copies(torch.utils.data.Dataset):
    def __init__(self):
        self.augment = pickle.loads(pickle.dumps(padflow.SimulateAttack()))
        self.augment(PICTURE)  # so that the workers inherit a generator that is in use

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.augment(TENSOR)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_workers_and_epochs_differ_and_torchs_seed_repeats_them():
    def two_epochs():
        loader = DataLoader(Copies(), num_workers=2, generator=torch.Generator().manual_seed(0))
        return [picture.numpy().tobytes() for _ in range(2) for picture, _ in loader]

    assert len(set(first := two_epochs())) == 8
    assert two_epochs() == first


@pytest.mark.parametrize(
    ("picture", "message"),
    [((TENSOR / 255 - 0.5) / 0.2, "values from"), (PICTURE[..., 0], r"uint8 \(224, 224\)"), ("a.jpg", "is a str")],
)
def test_a_picture_that_cannot_be_used_is_refused(picture, message):
    with pytest.raises(PadflowError, match=f"{message}.*before any normalisation"):
        padflow.SimulateAttack()(picture)
