"""A test bench: a camera with every effect off, so that a test can switch on one."""

import cv2
import numpy as np
from skimage import data

from padflow.core.records import Box
from padflow.variants.simulator.params import Camera, SimulationParams
from padflow.variants.simulator.planes import Planes
from padflow.variants.simulator.renderer import Renderer
from padflow.variants.simulator.subject import Subject

FACE = Box(88, 36, 48, 56)


def portrait():
    """The astronaut at 256x192, whose face is at FACE."""
    return cv2.resize(data.astronaut()[:384], (256, 192), interpolation=cv2.INTER_AREA)


def grey(width=256, height=256, level=128):
    return np.full((height, width, 3), level, np.uint8)


def renderer(image, medium=None, *, seed=0, scene="fill", face=None, **camera):
    return Renderer(
        SimulationParams(seed=seed, camera=Camera(**camera), medium=medium, scene=scene), Subject.at(image, face)
    )


def photo(image, medium=None, *, seconds=0.0, **options):
    return renderer(image, medium, **options).render(Planes.of(image), seconds).rgb(image.shape[1::-1])


def luma(image):
    return image @ np.array([0.2126, 0.7152, 0.0722])


def peak(plane):
    """The strongest frequency of a plane: its (x, y) in cycles per pixel, with x >= 0, and its amplitude."""
    window = np.outer(*(np.hanning(side) for side in plane.shape))
    spectrum = np.abs(np.fft.rfft2((plane - plane.mean()) * window, (1024, 1024)))
    row, column = np.unravel_index(spectrum.argmax(), spectrum.shape)
    return np.array([column / 1024, np.fft.fftfreq(1024)[row]]), 2 * spectrum.max() / window.sum()
