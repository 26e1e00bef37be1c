import tracemalloc

import cv2
import numpy as np
import pytest
from scipy import ndimage, signal

from padflow.features.fusion import fuse, fusion_steps
from tests.features.scenes import scene

FIRST = scene(("collins", 70, 60, 70), size=(170, 131))
MEAN = cv2.blur(scene(("collins", 80, 62, 70), size=(170, 131)), (9, 3))


def by_the_equations(first, mean, noise_sigma=0.0, log_sigma=0.0):
    rng, channels = np.random.default_rng(0), []
    for sources in np.stack([first, mean]).transpose(3, 0, 1, 2) / 255:
        bases = np.stack([ndimage.laplace(ndimage.gaussian_filter(s, log_sigma, truncate=3)) for s in sources])
        with np.errstate(all="ignore"):
            smooth = np.stack([signal.wiener(s + rng.normal(0, noise_sigma, s.shape), 15) for s in sources])
        saliency = (bases - smooth) ** 2
        channels.append(bases.mean(0) + (saliency / (saliency.sum(0) + 1e-6) * (sources - bases)).sum(0))
    return np.rint(np.dstack(channels).clip(0, 1) * 255).astype(np.uint8)


@pytest.mark.parametrize("log_sigma", [0, 1, 4])
def test_follows_the_equations_across_strips_and_at_the_edges(log_sigma):
    ours = fuse(FIRST, MEAN, noise_sigma=0, seed=0, log_sigma=log_sigma)
    assert cv2.PSNR(ours, by_the_equations(FIRST, MEAN, log_sigma=log_sigma)) > 75


@pytest.mark.parametrize("shape", [(1, 1), (4, 1), (1, 4), (2, 2), (49, 1), (9, 40), (97, 16)])
def test_follows_them_at_any_size(shape):
    first, mean = np.random.default_rng(0).integers(0, 256, (2, *shape, 3), np.uint8)
    ours = fuse(first, mean, noise_sigma=0, seed=0)
    assert np.abs(ours.astype(int) - by_the_equations(first, mean)).max() <= 1


@pytest.mark.parametrize("sigma", [0.005, 0.071])
def test_noise_is_seeded_and_has_the_effect_of_fresh_noise(sigma):
    clean, ours, again, other = (
        fuse(FIRST, MEAN, noise_sigma=s, seed=seed) for s, seed in [(0, 0), (sigma, 0), (sigma, 0), (sigma, 1)]
    )
    assert np.array_equal(ours, again)
    assert not np.array_equal(ours, other)
    assert cv2.PSNR(ours, clean) == pytest.approx(cv2.PSNR(by_the_equations(FIRST, MEAN, sigma), clean), abs=1)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("sigma", [0, 0.005])
def test_a_flat_video_keeps_its_level(level, sigma):
    flat = np.full((60, 80, 3), level, np.uint8)
    with np.errstate(all="raise"):
        assert np.array_equal(fuse(flat, flat, noise_sigma=sigma, seed=0), flat)


def test_a_still_video_gives_back_its_frame():
    assert cv2.PSNR(fuse(FIRST, FIRST, noise_sigma=0.005, seed=0), FIRST) > 50


def test_4k_needs_no_full_size_float_planes():
    frame = np.zeros((2160, 3840, 3), np.uint8)
    tracemalloc.start()
    fuse(frame, frame, noise_sigma=0.005, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * frame.nbytes


def test_the_steps_end_in_the_summary_and_their_weights_sum_to_one():
    steps = fusion_steps(FIRST, MEAN, noise_sigma=0.005, seed=3)
    assert {(picture.shape, picture.dtype) for picture in steps.values()} == {(FIRST.shape, FIRST.dtype)}
    assert np.array_equal(steps["Fused summary"], fuse(FIRST, MEAN, noise_sigma=0.005, seed=3))
    assert np.median(steps["Weight of the first frame"].astype(int) + steps["Weight of the mean frame"]) == 255
