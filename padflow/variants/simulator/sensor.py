"""The camera behind the lens: from light to pixels. It cannot tell an attack from a sham."""

import math

import cv2
import numpy as np

from padflow.variants.simulator import light
from padflow.variants.simulator.draws import Dice, Take
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.planes import LUMA, Array, Planes, project, scale, shrink
from padflow.variants.simulator.subject import centre

SLOPE_UNITY = 48
"""a slope of 1, as a signed byte"""
NOISE_UNITY = 24
NOISE_SPARE = 1 << 16
SHARPENED_PX = 1.0
FEWEST_FACE_PX = 40
"""low resolution stops here, so that the face can still be found"""
_LIVE_ROOT = np.sqrt(light.scene_light(light.LEVELS)).astype(np.float32)


class Sensor:
    def __init__(self, take: Take, framing: Framing) -> None:
        self._camera = camera = take.camera
        self._framing = framing
        self._rng = Dice(take.seed, "noise").rng
        self._balance = light.saturate(camera.saturation) * light.cast(camera.warmth, camera.tint)
        levels = light.camera_curve(light.LEVELS, camera.contrast)
        self._curve = np.rint(255 * levels).astype(np.uint8)
        # d level / d ln(light), by level. It falls to nothing where the sensor clips.
        response = np.interp(light.LEVELS, levels, np.gradient(levels, light.LEVELS) * light.LEVELS / 2)
        self._response = (response * np.clip((1 - light.LEVELS) * 50, 0, 1)).astype(np.float32)
        # Shot noise is the root of the light and read noise is constant; the curve's slope scales both.
        linear = (np.interp(light.LEVELS, levels, light.LEVELS) * light.WHITE_ROOT) ** 2 + 1e-3
        sigma = self._response * np.sqrt(linear + 0.01) / linear
        self._sigma = np.clip(np.rint(8 * camera.noise_levels * sigma / sigma[118]), 0, 127).astype(np.uint8)
        self._grain = self._noise_field() if camera.noise_levels else None
        self._kernel = _lens_kernel(camera.blur_px, camera.sharpening)
        face_px = framing.zoom * max(framing.subject.face[2:])
        self.downscale = max(1.0, min(camera.downscale, face_px / FEWEST_FACE_PX))
        self._error_ev: float | None = None
        self._seconds = 0.0

    def focus(self, luma: Array) -> Array:
        """The lens's blur and the camera's sharpening, in one pass."""
        return luma if len(self._kernel) == 1 else cv2.sepFilter2D(luma, -1, self._kernel, self._kernel)

    def develop(
        self, scene: Array, detail: Array, sensitivity: Array, live: Array, pose: Array, seconds: float
    ) -> Planes:
        """Make a frame.

        scene: linear RGB at the colour plane's size, which is overwritten.
        detail: the picture's luma less its colour plane's, at full size, as signed bytes.
        sensitivity: d(the scene's luminance) / d(the picture's level in 0..1), to carry the detail through.
        live: the picture's luma at the colour plane's size, which the exposure is matched to.
        """
        camera, size = self._camera, self._framing.luma_size
        gain = self._meter(scene, live, pose, seconds)
        if camera.mains_depth:
            rows = light.flicker(camera.mains_hz, camera.mains_depth, camera, seconds * 1.002, len(scene))
            scene.reshape(len(scene), -1)[:] *= rows
        if camera.haze or camera.bloom:
            scene = cv2.add(scene, self._veil(scene), dst=scene)
        relative = cv2.divide(sensitivity, cv2.transform(scene, LUMA[None]) + np.float32(1e-6))
        exposed = cv2.transform(scene, self._balance * gain)
        root = cv2.sqrt(cv2.threshold(exposed, 0, 0, cv2.THRESH_TOZERO, dst=exposed)[1], dst=exposed)
        rgb = cv2.LUT(cv2.convertScaleAbs(root, alpha=255 / light.WHITE_ROOT), self._curve)
        colour = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
        base = cv2.extractChannel(colour, 0)
        slope = cv2.multiply(relative, cv2.LUT(base, self._response), scale=SLOPE_UNITY, dtype=cv2.CV_8U)
        slope = cv2.resize(cv2.min(slope, 127), size).view(np.int8)
        detail = cv2.multiply(detail, slope, dst=slope, scale=1 / SLOPE_UNITY)
        if self._grain is not None:
            sigma = cv2.resize(cv2.LUT(base, self._sigma), size).view(np.int8)
            cv2.add(detail, cv2.multiply(self._noise(sigma.shape), sigma, sigma, 1 / (8 * NOISE_UNITY)), dst=detail)
            speckle = 0.6 * camera.noise_levels / (NOISE_UNITY * self._framing.cell / 2)
            colour = cv2.addWeighted(colour, 1, self._noise(colour.shape), speckle, 0, dtype=cv2.CV_8U)
        luma = unsigned(cv2.add(signed(cv2.resize(base, size)), detail, dst=detail))
        if self.downscale > 1:
            luma, colour = _coarsen(luma, self.downscale), _coarsen(colour, self.downscale * 2 / self._framing.cell)
        return Planes(luma, colour)

    def _meter(self, scene: Array, live: Array, pose: Array, seconds: float) -> float:
        """The gain that makes the face as bright as it is in the source, so brightness does not give the class away."""
        camera, framing = self._camera, self._framing
        if self._error_ev is None or camera.adapt_seconds:
            x, y = project(scale(1 / framing.cell) @ pose, [centre(framing.subject.extent)])[0]
            reach = 0.4 * framing.zoom * framing.subject.face.width / framing.cell
            x, y = min(x, scene.shape[1] - 1), min(y, len(scene) - 1)
            spot = np.s_[
                max(0, int(y - reach)) : max(1, int(y + reach) + 1), max(0, int(x - reach)) : max(1, int(x + reach) + 1)
            ]
            wanted = cv2.mean(cv2.LUT(live[spot], _LIVE_ROOT))[0]
            found = cv2.mean(cv2.sqrt(np.abs(cv2.transform(scene[spot], LUMA[None]))))[0]
            settled = 2 * math.log2((wanted + 0.02) / (found + 0.02))
            if self._error_ev is None:
                self._error_ev = settled + camera.exposure_start_ev
            elif camera.adapt_seconds:
                elapsed = abs(seconds - self._seconds)
                self._error_ev += (settled - self._error_ev) * -math.expm1(-elapsed / camera.adapt_seconds)
        self._seconds = seconds
        return 2 ** (self._error_ev + camera.exposure_ev)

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
        white = np.frombuffer(self._rng.bytes(rows * width), np.int8).reshape(rows, width).astype(np.int16)
        kernel = np.array([0.4, 1, 0.4]) / math.hypot(0.4, 1, 0.4)
        uniform_sigma = 256 / math.sqrt(12)
        gain = NOISE_UNITY / uniform_sigma
        return (
            cv2.sepFilter2D(white, -1, kernel * gain, kernel, delta=0.5 * gain * kernel.sum() ** 2)
            .astype(np.int8)
            .ravel()
        )

    def _noise(self, shape: tuple[int, ...]) -> Array:
        assert self._grain is not None
        start = self._rng.integers(NOISE_SPARE)
        return self._grain[start : start + math.prod(shape)].reshape(shape)


def signed(plane: Array) -> Array:
    """The same memory, less 128, as signed bytes: OpenCV's fast arithmetic needs both sides of one type."""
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
    small = cv2.resize(cv2.blur(plane, (int(factor) | 1,) * 2), [max(1, round(side / factor)) for side in size])
    return cv2.resize(small, size)
