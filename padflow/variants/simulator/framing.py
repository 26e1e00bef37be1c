"""Where each point of the source lands in the view.

An attack and its sham get the same homography at every instant, so the size, place, roll and motion of the face say
nothing about the class. The view never leaves the picture, so no warp leaves a border. To allow for roll and for
smaller faces, the picture is extended by mirroring, but only part of the way to the nearest head.
"""

import math

import numpy as np

from padflow.variants.simulator.params import FILL, SimulationParams
from padflow.variants.simulator.planes import Array, Window, cell_of, corners, padded, project, rotation, scale, shift
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import Subject, centre, union

MIRRORED_SHARE = 0.6
"""the mirrored margin, as a share of the gap between an edge and the nearest head"""
SMALLEST_FACE_PX, SMALLEST_FACE = 64, 0.09
"""The smallest face, in pixels and as a share of the view's longer side. Detectors start to miss smaller ones."""
ZOOM_LIMITS = (0.6, 2.0)
LARGEST_FACE = {True: 0.8, False: 0.5}
"""The largest face as a share of the view's shorter side, keyed by whether the picture fills the view."""


class Framing:
    def __init__(self, params: SimulationParams, subject: Subject) -> None:
        self.size = subject.size
        self.cell = cell_of(self.size)
        self.luma_size = padded(self.size)
        self.colour_size = (self.luma_size[0] // self.cell, self.luma_size[1] // self.cell)
        self.subject = subject
        self._camera = params.camera
        self._view = corners(0, 0, *self.size)
        self.bounds = _mirrored_bounds(subject)
        """(top left, bottom right) of the source with its mirrored margins"""
        # A close-up cannot be rolled far without cutting the face or showing a corner, so the pose is scaled back.
        for self.pose_scale in (1.0, 0.8, 0.6, 0.45, 0.3, 0.15, 0.0):
            self.zoom, self.rest = self._aim(params)
            if self._keeps_face():
                break
        else:
            self.zoom, self.rest = 1.0, np.eye(3)
        rng = Sampler(params.seed, "shake").rng
        # For each of x, y, roll and scale: three slow sways, and three tremors at a hand's frequencies.
        self._hertz = np.hstack([rng.uniform(0.08, 0.6, (4, 3)), rng.uniform(3, 10, (4, 3))])
        self._phases = rng.uniform(0, 2 * np.pi, (4, 6))
        self._reach = np.repeat([params.camera.drift, params.camera.tremor], 3) / 2
        self.on_tripod = not self._reach.any()
        """if so, `shake` is constant, and whatever depends only on it is computed once"""

    def drawn(self) -> dict[str, float]:
        """The pose as rendered."""
        angles = {name: getattr(self._camera, name) for name in ("roll_degrees", "yaw_degrees", "pitch_degrees")}
        made = {name: angle * self.pose_scale for name, angle in angles.items()}
        made |= {"zoom": self.zoom, "face_px": self.zoom * max(self.subject.face[2:])}
        return {name: round(float(value), 3) for name, value in made.items()}

    def shake(self, seconds: float) -> Array:
        """The shake at that time, as a similarity of the view."""
        x, y, roll, growth = np.sin(2 * np.pi * self._hertz * seconds + self._phases) @ self._reach
        (width, height), side = self.size, min(self.size)
        turn = scale(1 + growth / 2) @ rotation(roll)
        return shift(width / 2 + x * side, height / 2 + y * side) @ turn @ shift(-width / 2, -height / 2)

    def window(self, bounds: Array) -> Window:
        """The part of the source's (top left, bottom right) that is ever in view. It may pass the source's edges."""
        slack = self._slack()
        seen = project(np.linalg.inv(self.rest), corners(-slack, -slack, *np.add(self.luma_size, slack)))
        return self._on_cells(np.maximum(bounds[0], seen.min(axis=0)), np.minimum(bounds[1], seen.max(axis=0)))

    def area(self, window: Window) -> Window:
        """The part of the view that a window of the source ever covers."""
        placed, last = project(self.rest, corners(*window)), np.subtract(self.luma_size, self.cell)
        low, high = placed.min(axis=0) - self._slack(), placed.max(axis=0) + self._slack()
        return self._on_cells(np.clip(low, 0, last), np.minimum(high, self.luma_size))

    def _slack(self) -> float:
        """The furthest that shake moves a point of the view, and room for the blur."""
        return self._reach.sum() * (min(self.size) + 0.75 * math.hypot(*self.size)) + 3 * self.cell

    def _on_cells(self, low: Array, high: Array) -> Window:
        first = np.floor(low / self.cell)
        return Window(*(int(side) * self.cell for side in (*first, *np.maximum(np.ceil(high / self.cell), first + 1))))

    def _aim(self, params: SimulationParams) -> tuple[float, Array]:
        camera, face = params.camera, self.subject.face
        angles = np.radians([camera.roll_degrees, camera.yaw_degrees, camera.pitch_degrees]) * self.pose_scale
        tilt = shift(self.size[0] / 2, self.size[1] / 2) @ _tilt(*angles, focal_px=1.3 * max(self.luma_size))
        footprint = project(np.linalg.inv(tilt), self._view)
        low, high = footprint.min(axis=0), footprint.max(axis=0)
        covering = float(np.max((high - low) / (self.bounds[1] - self.bounds[0])))
        if camera.closeness is None:
            zoom = max(1.0, covering)
            target = np.divide(self.size, 2)
        else:
            face_px = max(face.width, face.height)
            findable = max(SMALLEST_FACE_PX, SMALLEST_FACE * max(self.size)) / face_px
            least = max(covering, float(np.clip(findable, *ZOOM_LIMITS)))
            most = max(least, min(ZOOM_LIMITS[1], LARGEST_FACE[params.scene == FILL] * min(self.size) / face_px))
            zoom = least * (most / least) ** (camera.closeness * self.pose_scale)
            offset = np.multiply((camera.offset_x, camera.offset_y + 0.04), self.size) * self.pose_scale
            target = centre(self.subject.extent) + offset / zoom
        target = np.clip(target, self.bounds[0] - low / zoom, self.bounds[1] - high / zoom)
        return zoom, tilt @ scale(zoom) @ shift(*-target)

    def _keeps_face(self) -> bool:
        x, y, width, height = self.subject.extent
        points = np.array(
            [(x + width / 2, y), (x + width / 2, y + height), (x, y + height / 2), (x + width, y + height / 2)]
        )
        placed = project(self.rest, np.clip(points, 0, self.size))
        slack = 0.02 * min(self.size)
        return bool(np.all(placed >= -slack) and np.all(placed <= np.add(self.size, slack)))


def _mirrored_bounds(subject: Subject) -> Array:
    width, height = subject.size
    x, y, across, down = union(subject.faces)
    hair, face = 0.4 * subject.face.width, subject.face.height
    gaps = np.array([[x - hair, y - 0.4 * face], [width - x - across - hair, height - y - down - 0.3 * face]])
    margins = MIRRORED_SHARE * np.maximum(gaps, 0)
    return np.array([-margins[0], np.add(subject.size, margins[1])])


def _tilt(roll: float, yaw: float, pitch: float, *, focal_px: float) -> Array:
    """A pinhole's view of a plane that is turned about its origin. Positive roll is clockwise."""
    (cy, cp), (sy, sp) = np.cos([yaw, pitch]), np.sin([yaw, pitch])
    turned = np.array([[cy, sy * sp, 0], [0, cp, 0], [-sy / focal_px, cy * sp / focal_px, 1]])
    return rotation(roll) @ turned
