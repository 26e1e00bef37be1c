"""Light and its colours: tone curves, casts, flicker, and what the room's lamps do to a person."""

import math

import cv2
import numpy as np

from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.params import Camera
from padflow.variants.simulator.planes import BLACK_LEVEL, LUMA, LUMA_RANGE, Array, project, scale, soften
from padflow.variants.simulator.subject import centre, silhouette

LEVELS = np.arange(256) / 255
_SQUARES = (LEVELS**2).astype(np.float32)
LUMA_LEVELS = np.clip((np.arange(256) - BLACK_LEVEL) / LUMA_RANGE, 0, 1)
CLOCK_ERROR = 1.001
"""A screen's or lamp's clock rate relative to the camera's. The mismatch makes bands and ghosts drift."""
WHITE_ROOT = 1.45
"""the square root of the light at which the sensor clips, where a white card is 1"""
_GREY_ROOT, _GREY_LEVEL, _STEEPNESS = math.sqrt(0.18), 0.46, 1.7


def _knee(steepness: float) -> float:
    grey = (_GREY_ROOT / WHITE_ROOT) ** steepness
    return grey * (1 - _GREY_LEVEL) / (_GREY_LEVEL - grey)


def camera_curve(root: Array, contrast: float = 1.0) -> Array:
    """The camera's S-shaped tone curve, from the square root of light over `WHITE_ROOT` to levels in 0..1."""
    power, knee = root ** (_STEEPNESS * contrast), _knee(_STEEPNESS * contrast)
    return power * (1 + knee) / (power + knee)


def scene_light(levels: Array) -> Array:
    """The light that a camera of ordinary contrast records as these levels.

    A sham undoes this curve and applies it again. A screen undoes only a gamma, so a replay gets the S twice.
    """
    knee = _knee(_STEEPNESS)
    return WHITE_ROOT**2 * (levels * knee / (1 + knee - levels)) ** (2 / _STEEPNESS)


def light_of(image: Array) -> Array:
    """Approximate linear light as the square of each level, in float32 with white at 1."""
    return cv2.LUT(image, _SQUARES)


def cast(warmth: float, tint: float = 0.0) -> Array:
    """RGB gains of unit luma. Warmth is ln(red / blue), and tint is green's excess."""
    gains = np.exp([warmth / 2, tint, -warmth / 2])
    return gains / (gains @ LUMA)


def kelvin_cast(kelvin: float, balanced_for: float) -> Array:
    """A black body as a camera that is balanced for another one sees it, by Wien's law at 610, 550 and 465 nm."""
    gains = np.exp(-1.4388e7 / np.array([610, 550, 465]) * (1 / kelvin - 1 / balanced_for))
    return gains / (gains @ LUMA)


def saturate(factor: float) -> Array:
    return factor * np.eye(3) + (1 - factor) * LUMA


def flicker(hertz: float, depth: float, camera: Camera, seconds: float, rows: int) -> Array:
    """Gains, (rows, 1), that a rolling shutter sees in a flickering light. The period is rows / (hertz x readout)."""
    read_at = seconds + camera.readout_seconds * (np.arange(rows) + 0.5) / rows
    surviving = depth * np.sinc(hertz * camera.shutter_seconds) * np.sinc(hertz * camera.readout_seconds / rows)
    return (1 + surviving * np.cos(2 * np.pi * hertz * read_at)).astype(np.float32)[:, None]


def grid(framing: Framing, step: int = 8) -> tuple[Array, Array]:
    """The x and y, in the view's pixels, of a coarse map that is then resized to the colour plane."""
    x, y = ((np.arange(n := side // step + 2) + 0.5) * side * framing.cell / n for side in framing.colour_size)
    return np.meshgrid(x, y)


def lighting(camera: Camera, framing: Framing) -> Array:
    """RGB gains on the picture: a second lamp to one side, a window behind, and the lens's vignetting."""
    x, y = grid(framing)
    (width, height), face = framing.size, framing.subject.face
    face_x, face_y = project(framing.rest, [centre(face)])[0]
    angle = math.radians(camera.side_light_degrees)
    side = np.tanh(((x - face_x) * math.cos(angle) + (y - face_y) * math.sin(angle)) / (framing.zoom * face.width))
    gains = 2 ** (camera.side_light_ev * side)[..., None] * cast(camera.side_light_warmth) ** (2 * side[..., None])
    gains *= (1 - camera.vignette * ((2 * x - width) ** 2 + (2 * y - height) ** 2) / (width**2 + height**2))[..., None]
    gains = cv2.resize(gains.astype(np.float32), framing.colour_size)
    if camera.backlight_ev:
        person = silhouette([framing.subject.extent], scale(1 / framing.cell) @ framing.rest, framing.colour_size)
        behind = 1 - soften(person.astype(np.float32) / 255, 0.25 * face.width * framing.zoom / framing.cell)
        gains *= (2 ** (camera.backlight_ev * behind))[..., None]
    return gains
