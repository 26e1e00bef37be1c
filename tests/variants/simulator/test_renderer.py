import cv2
import numpy as np
import pytest

from padflow.media.colour import BT601, Colour
from padflow.media.frames import Frame, FrameLayout
from padflow.media.yuv import YuvFormat
from padflow.variants.simulator.params import Paper, Screen
from padflow.variants.simulator.planes import Planes
from tests.clips import psnr, scene
from tests.variants.simulator.benches import FACE, grey, luma, peak, photo, portrait, renderer


def test_a_sham_with_every_effect_off_gives_the_source_back():
    image = portrait()
    assert psnr(luma(photo(image, face=FACE)), luma(image)) > 38


def test_fine_detail_survives_at_full_hd():
    image = cv2.merge([np.random.default_rng(0).integers(100, 160, (1080, 1920), np.uint8)] * 3)
    assert psnr(photo(image), image) > 42


@pytest.mark.parametrize("colour", [Colour(), Colour(BT601), Colour(BT601, full_range=True)])
def test_a_decoders_planes_give_the_colours_of_its_rgb(colour):
    planes = YuvFormat(96, 64, colour).from_rgb(scene())
    frame = Frame(planes, FrameLayout(96, 64, colour=colour, chroma_cell=(2, 2)))
    assert psnr(Planes.of_frame(frame).rgb((96, 64)), scene()) > 40


@pytest.mark.parametrize(
    ("hertz", "readout_seconds", "height"), [(240, 0.02, 256), (600, 0.03, 480), (1000, 0.01, 256)]
)
def test_the_band_period_is_the_height_over_flicker_rate_times_readout(hertz, readout_seconds, height):
    screen = Screen(flicker_hz=hertz, flicker_depth=0.4)
    bands = luma(photo(grey(32, height), screen, readout_seconds=readout_seconds, shutter_seconds=1 / 4000))
    (across, down), _ = peak(bands)
    assert across == 0
    assert 1 / abs(down) == pytest.approx(height / (hertz * readout_seconds), rel=0.03)


def test_bands_vanish_when_the_exposure_is_whole_flicker_periods():
    screen = Screen(flicker_hz=240, flicker_depth=0.4)
    assert np.ptp(luma(photo(grey(), screen, shutter_seconds=1 / 120))) <= 1
    assert np.ptp(luma(photo(grey(), screen, shutter_seconds=1 / 500))) > 20


def test_bands_roll_from_frame_to_frame():
    first, second = (
        photo(grey(), Screen(flicker_hz=250, flicker_depth=0.4), shutter_seconds=1e-3, seconds=s) for s in (0, 1 / 30)
    )
    assert psnr(first, second) < 30


def levels_after_a_cut(medium, before, after, frames=2, **camera):
    camera_on = renderer(grey(32, 32), medium, **camera)
    pictures = [grey(32, 32, before)] + [grey(32, 32, after)] * frames
    return [camera_on.render(Planes.of(picture), index / 30).luma.mean() for index, picture in enumerate(pictures)]


def test_a_slow_screen_shows_a_ghost_of_the_frame_before():
    _, ghosted, settled = levels_after_a_cut(Screen(response_seconds=0.04), 200, 60)
    _, quick, _ = levels_after_a_cut(Screen(response_seconds=0.002), 200, 60)
    assert ghosted > quick + 15
    assert levels_after_a_cut(Screen(), 200, 60)[1] == settled


def test_exposure_adapts_with_its_time_constant():
    levels = levels_after_a_cut(None, 128, 128, frames=45, exposure_start_ev=0.4, adapt_seconds=0.3)
    errors = np.array(levels) - levels[-1]
    assert errors[0] > 10
    assert errors[9] / errors[0] == pytest.approx(np.exp(-1), abs=0.1)


def test_a_reflection_adds_in_linear_light_and_moves_by_itself():
    image = np.vstack([grey(128, 32, 0), grey(128, 96, 200)])
    plain, mirrored, later = (photo(image, Screen(reflection=r), seconds=s) for r, s in ((0, 0), (0.03, 0), (0.03, 2)))
    lift = luma(mirrored) - luma(plain)
    assert lift[:30].mean() > 15 > 3 * abs(lift[40:].mean())
    assert psnr(mirrored, later) < 45


def test_noise_has_the_drawn_size_and_is_new_in_each_frame():
    camera = renderer(grey(), noise_levels=4.0)
    first, second = (luma(camera.render(Planes.of(grey()), seconds).rgb((256, 256))) for seconds in (0, 0.04))
    assert first.std() == pytest.approx(4, rel=0.1)
    assert first.mean() == pytest.approx(128, abs=1.5)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.05


def test_on_a_tripod_what_is_worked_out_once_is_what_each_frame_would_give():
    screen = Screen(pitch_px=2.5, lattice_strength=1, reflection=0.03)
    fixed, nearly = (renderer(portrait(), screen, scene="desk", face=FACE, drift=drift) for drift in (0, 1e-12))
    assert (fixed.framing.on_tripod, nearly.framing.on_tripod) == (True, False)
    for index in range(3):
        frame = Planes.of(np.roll(portrait(), 5 * index, axis=1))
        assert psnr(*(camera.render(frame, index).rgb((256, 192)) for camera in (fixed, nearly))) > 50


def test_a_print_holds_still_while_the_source_moves():
    camera = renderer(scene(seed=0), Paper(bend=0.5, grain=0.02))
    first, second = (camera.render(Planes.of(scene(seed=seed)), seed / 30).luma for seed in (0, 1))
    assert np.array_equal(first, second)


def test_filming_leaves_the_frame_for_other_shots():
    planes = Planes.of(portrait())
    before = planes.luma.copy(), planes.colour.copy()
    renderer(portrait(), Screen(sparkle=0.03, smudges=1, interface=True), scene="desk", edges=2).render(planes, 0)
    assert np.array_equal(planes.luma, before[0])
    assert np.array_equal(planes.colour, before[1])
