import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from skimage import data
from skimage.feature import local_binary_pattern

from padflow.models import load_model
from padflow.models.serving.textures import grey, lbp_histogram, orthogonal_planes, sbp_histogram
from padflow.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating-point")

RNG = np.random.default_rng(0)
PORTRAIT = grey(data.astronaut()[::4, ::4])
VOLUMES = {
    "portrait": np.stack([PORTRAIT[t // 7 : 64 + t // 7, 20:84] for t in range(20)]),
    "ties": RNG.integers(100, 103, (5, 40, 33), np.uint8),
    "flat": np.arange(256, dtype=np.uint8)[:, None, None].repeat(6, 1).repeat(7, 2)[::5],
}


@pytest.mark.parametrize("volume", VOLUMES)
def test_lbp_histograms_equal_scikit_images_on_every_plane(volume):
    for stack in orthogonal_planes(VOLUMES[volume]):
        codes = np.array([local_binary_pattern(plane, 8, 1, "nri_uniform")[1:-1, 1:-1] for plane in stack], int)
        assert np.array_equal(lbp_histogram(stack), np.bincount(codes.ravel(), minlength=59) / codes.size)


@pytest.mark.parametrize("volume", ["portrait", "ties"])
def test_sbp_is_the_joint_histogram_of_two_moments(volume):
    def code(moment):
        return local_binary_pattern(moment, 8, 1, "uniform")[1:-1, 1:-1] * 2 + (moment > moment.mean())[1:-1, 1:-1]

    joint = []
    for plane in VOLUMES[volume][:3]:
        patches = sliding_window_view(plane.astype(float), (3, 3))
        joint.append(code(np.rint(9 * patches.mean((2, 3)))) * 20 + code(np.rint(81 * patches.var((2, 3)))))
    expected = np.bincount(np.array(joint, int).ravel(), minlength=400) / np.size(joint)
    assert np.array_equal(sbp_histogram(VOLUMES[volume][:3]), expected)


@pytest.mark.parametrize(("name", "size"), [("lbp", 59), ("lbp-top", 177), ("sbp", 400), ("sbp-top", 1200)])
def test_descriptors_have_the_stated_sizes(name, size):
    model = load_model(name, Settings())
    assert model.prepare(np.zeros((2, len(model.scheme.offsets), 64, 64, 3), np.uint8)).shape == (2, size)
