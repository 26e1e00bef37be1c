"""The camera's sensor and processing, from light to pixels. It treats an attack and a sham identically."""

import math

import cv2
import numpy as np

from padflow.variants.simulator import light
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.params import SimulationParams
from padflow.variants.simulator.planes import BLACK_LEVEL, LUMA, LUMA_RANGE, VIDEO, Array, Planes, Window, shrink
from padflow.variants.simulator.sampler import Sampler

SLOPE_UNITY = 48
"""a slope of 1, as a signed byte"""
NOISE_UNITY, SIGMA_UNITY = 24, 8
"""a standard deviation of 1, in the noise field and in the map that scales it"""
NOISE_SPARE = 1 << 16
SHARPENED_PX = 1.0
FEWEST_FACE_PX = 40
"""low resolution stops here, so that the face can still be found"""
_LIVE_ROOT = np.sqrt(light.scene_light(light.LUMA_LEVELS)).astype(np.float32)


class Sensor:
    def __init__(self, params: SimulationParams, framing: Framing) -> None:
        self._camera = camera = params.camera
        self._framing = framing
        self._rng = Sampler(params.seed, "noise").rng
        self._balance = light.saturate(camera.saturation) * light.cast(camera.warmth, camera.tint)
        levels = light.camera_curve(light.LEVELS, camera.contrast)
        self._curve = np.rint(255 * levels).astype(np.uint8)
        # d level / d ln(light), by luma. It falls to nothing where the sensor clips.
        response = np.interp(light.LUMA_LEVELS, levels, np.gradient(levels, light.LEVELS) * light.LEVELS / 2)
        self._response = (response * np.clip((1 - light.LUMA_LEVELS) * 50, 0, 1)).astype(np.float32)
        # Shot noise is the root of the light and read noise is constant; the curve's slope scales both.
        linear = (np.interp(light.LUMA_LEVELS, levels, light.LEVELS) * light.WHITE_ROOT) ** 2 + 1e-3
        sigma = self._response * np.sqrt(linear + 0.01) / linear
        sigma *= camera.noise_levels * LUMA_RANGE / 255 / sigma[BLACK_LEVEL + LUMA_RANGE // 2]
        self._sigma = np.clip(np.rint(SIGMA_UNITY * sigma), 0, 127).astype(np.uint8)
        self._grain = self._noise_field()
        self._kernel = _lens_kernel(camera.blur_px, camera.sharpening)
        face_px = framing.zoom * max(framing.subject.face[2:])
        self.downscale = max(1.0, min(camera.downscale, face_px / FEWEST_FACE_PX))
        self._metered_ev: float | None = None
        self._seconds = 0.0

    def focus(self, luma: Array) -> Array:
        """The lens's blur and the camera's sharpening, in one pass. Black becomes 0, so that gains can follow."""
        return cv2.sepFilter2D(luma, -1, self._kernel, self._kernel, delta=-BLACK_LEVEL)

    def meter(self, scene: Array, live: Array, face: Array, seconds: float) -> float:
        """The gain that makes the face as bright as in the source, so that brightness does not give the class away.

        `scene` is linear RGB, `live` is the picture's own luma at the same size, and `face` is a point of both.
        """
        camera, framing = self._camera, self._framing
        if self._metered_ev is None or camera.adapt_seconds:
            x, y = np.clip(face, 0, np.subtract(live.shape[::-1], 1)).astype(int)
            reach = int(0.4 * framing.zoom * framing.subject.face.width / framing.cell)
            spot = np.s_[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]
            wanted = cv2.mean(cv2.LUT(live[spot], _LIVE_ROOT))[0]
            found = cv2.mean(cv2.sqrt(np.abs(cv2.transform(scene[spot], LUMA[None]))))[0]
            settled = 2 * math.log2((wanted + 0.02) / (found + 0.02))
            if self._metered_ev is None:
                self._metered_ev = settled + camera.exposure_start_ev
            elif camera.adapt_seconds:
                elapsed = abs(seconds - self._seconds)
                self._metered_ev += (settled - self._metered_ev) * -math.expm1(-elapsed / camera.adapt_seconds)
        self._seconds = seconds
        return 2 ** (self._metered_ev + camera.exposure_ev)

    def expose(self, scene: Array, gain: float, seconds: float) -> Array:
        """The colour plane that linear RGB gives. `scene` takes on the lamps' flicker and the lens's veil."""
        camera = self._camera
        if camera.mains_depth:
            rows = light.flicker(camera.mains_hz, camera.mains_depth, camera, seconds * light.CLOCK_ERROR, len(scene))
            scene.reshape(len(scene), -1)[:] *= rows
        if camera.haze or camera.bloom:
            cv2.add(scene, self._veil(scene), dst=scene)
        exposed = cv2.transform(scene, self._balance * gain)
        root = cv2.sqrt(cv2.threshold(exposed, 0, 0, cv2.THRESH_TOZERO, dst=exposed)[1], dst=exposed)
        return VIDEO.from_rgb(cv2.LUT(cv2.convertScaleAbs(root, alpha=255 / light.WHITE_ROOT), self._curve))

    def finish(self, colour: Array, detail: Array, sensitivity: Array, area: Window) -> Planes:
        """Put back the detail that the colour plane is too small for, and add noise.

        `detail` is signed bytes over `area`, and is overwritten. `sensitivity` is d ln(light) / d(the picture's
        level) for each cell of it: with the curve's own slope, it says how much of the detail gets through.
        """
        cell, size, base = self._framing.cell, self._framing.luma_size, cv2.extractChannel(colour, 0)
        response = cv2.LUT(base[area.slices(cell)], self._response)
        slope = cv2.min(cv2.multiply(sensitivity, response, scale=SLOPE_UNITY, dtype=cv2.CV_8U), 127)
        cv2.multiply(detail, cv2.resize(slope, area.size).view(np.int8), dst=detail, scale=1 / SLOPE_UNITY)
        luma = signed(cv2.resize(base, size))
        cv2.add(luma[area.slices()], detail, dst=luma[area.slices()])
        if self._camera.noise_levels:
            noise = cv2.resize(cv2.LUT(base, self._sigma), size).view(np.int8)
            cv2.multiply(self._noise(luma.shape), noise, dst=noise, scale=1 / (SIGMA_UNITY * NOISE_UNITY))
            cv2.add(luma, noise, dst=luma)
            speckle = 0.6 * self._camera.noise_levels / (NOISE_UNITY * cell / 2)
            colour = unsigned(cv2.addWeighted(signed(colour), 1, self._noise(colour.shape), speckle, 0))
        return Planes(_coarsen(unsigned(luma), self.downscale), _coarsen(colour, self.downscale * 2 / cell))

    def _veil(self, scene: Array) -> Array:
        """Light that the lens scatters: a glow around what is bright, and a haze over everything."""
        size = self._framing.colour_size
        coarse = cv2.resize(scene, (64 * size[0] // max(size) * 2 + 2, 64 * size[1] // max(size) * 2 + 2))
        glow = cv2.GaussianBlur(shrink(coarse, 2), (0, 0), 2.0)
        haze = self._camera.haze * float(LUMA @ cv2.mean(glow)[:3])
        return cv2.resize(glow * np.float32(self._camera.bloom) + np.float32(haze), size)

    def _noise_field(self) -> Array:
        """Rows of noise for the whole clip, a little correlated as after demosaicing. Each frame starts elsewhere."""
        width, height = self._framing.luma_size
        rows = height + NOISE_SPARE // width + 2
        white = self._rng.integers(-128, 128, (rows, width), np.int16)
        kernel = np.array([0.4, 1, 0.4]) / math.hypot(0.4, 1, 0.4)
        uniform_sigma = 256 / math.sqrt(12)
        gain = NOISE_UNITY / uniform_sigma
        field = cv2.sepFilter2D(white, -1, kernel * gain, kernel, delta=0.5 * gain * kernel.sum() ** 2)
        return field.astype(np.int8).ravel()

    def _noise(self, shape: tuple[int, ...]) -> Array:
        start = self._rng.integers(NOISE_SPARE)
        return self._grain[start : start + math.prod(shape)].reshape(shape)


def signed(plane: Array) -> Array:
    """Subtract 128 in place and view as int8, since OpenCV's fast arithmetic needs both operands of one type."""
    return np.bitwise_xor(plane, 128, out=plane).view(np.int8)


def unsigned(plane: Array) -> Array:
    return signed(plane.view(np.uint8)).view(np.uint8)


def _lens_kernel(blur_px: float, sharpening: float) -> Array:
    kernel = cv2.getGaussianKernel(7, blur_px).ravel() if blur_px else np.eye(7)[3]
    unsharp = (1 + sharpening) * np.eye(5)[2] - sharpening * cv2.getGaussianKernel(5, SHARPENED_PX).ravel()
    kernel = np.convolve(kernel, unsharp)
    trim = int(np.argmax(np.abs(kernel) > 0.012))
    kernel = kernel[trim : len(kernel) - trim]
    return (kernel / kernel.sum()).astype(np.float32)


def _coarsen(plane: Array, factor: float) -> Array:
    size = plane.shape[1::-1]
    if factor <= 1:
        return plane
    if factor >= 2:  # a box of one pixel would change nothing, and is OpenCV's slowest
        plane = cv2.blur(plane, (int(factor) | 1,) * 2)
    return cv2.resize(cv2.resize(plane, [max(1, round(side / factor)) for side in size]), size)
