import cv2
import numpy as np
import pytest

from padflow.variants.simulator import lattice
from padflow.variants.simulator.lattice import RGB_STRIPES, Grating, Optics
from padflow.variants.simulator.params import Paper, Screen
from padflow.variants.simulator.planes import LUMA, Window, shift
from tests.variants.simulator.benches import grey, luma, peak, photo, renderer

STILL = np.zeros(2)


def screen(pitch_px, strength=1.0):
    return Screen(pitch_px=pitch_px, lattice_strength=strength, lattice_ceiling=10.0)


def turned(degrees):
    return np.vstack([cv2.getRotationMatrix2D((24, 24), degrees, 1), [0, 0, 1]])


@pytest.mark.parametrize("pitch_px", [1.15, 1.3, 1.6, 2.5, 3.0])
def test_the_moire_peak_on_grey_is_at_the_aliased_frequency(pitch_px):
    frequency, _ = peak(luma(photo(grey(), screen(pitch_px), blur_px=0.3)))
    assert frequency == pytest.approx([abs(1 / pitch_px - round(1 / pitch_px)), 0], abs=0.002)


def test_moire_fades_as_the_lens_transfer_function_says():
    blurs = np.array([0.5, 0.7, 0.9])
    faint = screen(3.0, strength=0.4)  # so that gamma is nearly linear over the ripple
    amplitudes = np.array([peak(luma(photo(grey(), faint, blur_px=blur)))[1] for blur in blurs])
    transfer = np.exp(-2 * (np.pi * blurs / 3) ** 2)
    assert amplitudes / amplitudes[0] == pytest.approx(transfer / transfer[0], rel=0.1)
    assert np.ptp(luma(photo(grey(), screen(1.3), blur_px=1.2))) <= 1


@pytest.mark.parametrize("roll_degrees", [4, 12])
def test_moire_moves_with_roll(roll_degrees):
    camera = {"blur_px": 0.3, "roll_degrees": roll_degrees}
    roll = np.radians(renderer(grey(), **camera).drawn()["roll_degrees"])
    wave = np.array([np.cos(roll), np.sin(roll)]) / 1.3
    frequency, _ = peak(luma(photo(grey(), screen(1.3), **camera)))
    assert roll > 0.06
    assert frequency == pytest.approx(np.rint(wave) - wave, abs=0.003)


def test_yaw_bends_the_fringes():
    fringes = luma(photo(grey(), screen(1.3), blur_px=0.3, yaw_degrees=15))
    left, right = peak(fringes[96:160, :64])[0], peak(fringes[96:160, -64:])[0]
    assert abs(left[0] - right[0]) > 0.05


def supersampled(pose, pitch_px, blur_px, size=48, fine=25, margin=4):
    """The light on each photosite, (size, size, RGB), the long way: draw the subpixels, blur, integrate."""
    steps = (np.arange((size + 2 * margin) * fine) + 0.5) / fine - margin
    points = np.dstack(np.meshgrid(steps, steps))
    u, v = np.moveaxis(cv2.perspectiveTransform(points, np.linalg.inv(pose)) / pitch_px % 1, 2, 0)
    stripes = np.abs(u[..., None] - np.array([1, 3, 5]) / 6) < lattice.STRIPE_WIDTH / 2
    lit = np.float32(stripes & (np.abs(v - 0.5) < lattice.ROW_HEIGHT / 2)[..., None])
    lit = cv2.GaussianBlur(lit / np.float32(lattice.STRIPE_WIDTH * lattice.ROW_HEIGHT), (0, 0), blur_px * fine)
    aperture = np.clip(lattice.APERTURE * fine / 2 + 0.5 - np.abs(np.arange(fine) - fine // 2), 0, 1)
    cells = lit.reshape(size + 2 * margin, fine, size + 2 * margin, fine, 3)[margin:-margin, :, margin:-margin]
    return np.einsum("yaxbc,a,b->yxc", cells, aperture, aperture) / aperture.sum() ** 2


def analytic(kind, rest, pose, pitch_px, blur_px):
    view = {"period": pitch_px, "rest": rest, "area": Window(0, 0, 48, 48), "cell": 2}
    gains = [getattr(Grating(ruling, Optics(blur_px), **view), kind)(pose, STILL) for ruling in RGB_STRIPES]
    return np.prod([(gain / lattice.UNITY) ** 2.2 for gain in gains if gain is not None], axis=0)


@pytest.mark.parametrize(("pitch_px", "blur_px", "shaken"), [(1.4, 0.35, 0), (2.6, 0.6, 0), (2.6, 0.6, 1)])
def test_the_lattice_agrees_with_a_supersampled_reference(pitch_px, blur_px, shaken):
    rest = turned(7) @ np.array([[1, 0, 0], [0, 1, 0], [2e-4, -1e-4, 1]])
    pose = shift(0.7 * shaken, -1.2 * shaken) @ turned(0.8 * shaken) @ rest
    ours, reference = analytic("luma", rest, pose, pitch_px, blur_px), supersampled(pose, pitch_px, blur_px) @ LUMA
    assert reference.std() > 0.05
    assert np.std(ours / ours.mean() - reference) < 0.15 * reference.std()


def test_false_colour_agrees_with_a_supersampled_bayer_sensor():
    light = supersampled(turned(3), 2.2, 0.7)
    red_less_blue = light[::2, ::2, 0] - light[1::2, 1::2, 2]
    ours = analytic("colour", turned(3), turned(3), 2.2, 0.7)
    assert np.corrcoef((ours[..., 0] - ours[..., 2]).ravel(), red_less_blue.ravel())[0, 1] > 0.97
    assert np.std(ours[..., 0] - ours[..., 2]) == pytest.approx(red_less_blue.std(), rel=0.15)


def test_motion_during_the_exposure_wipes_the_lattice_out():
    grating = Grating(RGB_STRIPES[0], Optics(0.5), period=3, rest=np.eye(3), area=Window(0, 0, 48, 48), cell=2)
    assert grating.luma(np.eye(3), STILL).std() > 10
    assert grating.luma(np.eye(3), np.array([3.0, 0])) is None


def test_a_halftone_lies_on_the_diagonal():
    frequency, _ = peak(luma(photo(grey(), Paper(pitch_px=4, lattice_strength=0.5), blur_px=0.4)))
    assert np.abs(frequency) == pytest.approx([0.25 / np.sqrt(2)] * 2, abs=0.002)
