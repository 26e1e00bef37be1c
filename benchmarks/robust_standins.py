"""Stand-ins for the real world, for testing `robust`. They share no code with what it is trained on."""

import cv2
import numpy as np

from padflow.core.records import Box, Image

Photo = tuple[Image, Box]

SCREENS = {
    "abrosua_highres.jpg": [(0.194, 0.375), (0.386, 0.385), (0.364, 0.775), (0.152, 0.765)],
    "hyperfas_fake_screen.png": [(0.058, 0.085), (0.848, 0.085), (0.837, 1.0), (0.078, 1.0)],
    "minivision_image_F2.jpg": [(0.223, 0.147), (0.723, 0.165), (0.592, 1.0), (0.123, 0.897)],
    "minivision_image_F1.jpg": [(0.0, 0.112), (0.75, 0.094), (0.75, 1.0), (0.0, 0.9)],
}
"""The corners of the picture in each real recapture, as shares of its longer side. Model-labelled."""


def jpeg(image: Image, quality: int) -> Image:
    coded = cv2.imencode(".jpg", np.ascontiguousarray(image[..., ::-1]), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB)


def snapshot(photo: Photo, rng: np.random.Generator, faces: float | None = None) -> Photo:
    """As a JPEG 300 to 640 px wide, perhaps mirrored. With `faces`, only that many times the face's box."""
    image, (x, y, width, height) = photo
    if faces:
        left, top = max(0, int(x - (faces - 1) * width / 2)), max(0, int(y - (faces - 1) * height / 2))
        image, x, y = image[top : top + int(faces * height), left : left + int(faces * width)], x - left, y - top
    if rng.random() < 0.5:
        image, x = image[:, ::-1], image.shape[1] - x - width
    factor = min(1.0, rng.uniform(300, 640) / image.shape[1])
    image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return jpeg(image, int(rng.integers(70, 96))), Box(*(factor * value for value in (x, y, width, height)))


def pasted(photo: Photo, onto: Image, corners: np.ndarray, rng: np.random.Generator) -> Photo:
    """The head and its surroundings, untouched, in that quadrilateral of another picture."""
    image, (x, y, width, height) = photo
    aspect = np.linalg.norm(corners[1] - corners[0]) / np.linalg.norm(corners[3] - corners[0])
    down = min(max(height, width / aspect) * rng.uniform(1.4, 2.4), len(image), image.shape[1] / aspect)
    left = np.clip(x + (width - down * aspect) / 2, 0, max(0, image.shape[1] - down * aspect))
    top = np.clip(y + height / 2 - 0.45 * down, 0, len(image) - down)
    part = np.array([(0, 0), (aspect, 0), (aspect, 1), (0, 1)]) * down + (left, top)
    move = cv2.getPerspectiveTransform(np.float32(part), np.float32(corners))
    zoom = np.linalg.norm(corners[3] - corners[0]) / down
    smooth = cv2.GaussianBlur(image, (0, 0), max(0.1, 0.35 / zoom))
    mask = cv2.fillConvexPoly(np.zeros(onto.shape[:2], np.uint8), np.int32(corners), 1)
    result = np.where(mask[..., None], cv2.warpPerspective(smooth, move, onto.shape[1::-1]), onto)
    middle = cv2.perspectiveTransform(np.array([[(x + width / 2, y + height / 2)]]), move)[0, 0]
    return result, Box(*(middle - zoom * np.array([width, height]) / 2), zoom * width, zoom * height)


def in_real_frame(photo: Photo, recapture: Image, name: str, rng: np.random.Generator) -> Photo:
    """A new face in a real device or sheet, with its real hand and room."""
    return pasted(photo, recapture, np.array(SCREENS[name]) * max(recapture.shape[:2]), rng)


def crude_fake(photo: Photo, holder: Photo, rng: np.random.Generator) -> Photo:
    """A tilted card with a plain border, over somebody else's face."""
    onto, face = holder[0].copy(), holder[1]
    half = face.height * rng.uniform(0.7, 1.2) * np.array([rng.uniform(0.55, 1.2), 1])
    half *= min(1, 0.48 * len(onto) / half[1])
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-12, 12), 1)[:, :2]
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half @ turn
    middle = (face.x + face.width / 2, np.clip(face.y + face.height / 2, half[1], len(onto) - half[1]))
    cv2.fillConvexPoly(onto, np.int32(corners * rng.uniform(1.04, 1.15) + middle), (int(rng.choice([15, 235])),) * 3)
    tinted = cv2.convertScaleAbs(photo[0] * rng.uniform(0.9, 1.15, 3))
    return pasted((tinted, photo[1]), onto, corners + middle, rng)


def harsh(photo: Photo, condition: str, rng: np.random.Generator) -> Photo:
    image, face = photo
    rows, columns = np.indices(image.shape[:2], np.float32)
    x, y = (columns - face.x) / face.width - 0.5, (rows - face.y) / face.height - 0.5
    levels = _CONDITIONS[condition](image.astype(np.float32), x[..., None], y[..., None], rng)
    return np.clip(levels, 0, 255).astype(np.uint8), face


def _body(x, y):
    return np.clip(
        8 * np.maximum(1 - np.hypot(x / 0.72, (y + 0.05) / 0.72), 1 - np.hypot(x / 1.7, (y - 2.2) / 1.7)), 0, 1
    )


def _backlit(levels, x, y, rng):
    glass = (abs(x - rng.uniform(-0.5, 0.5)) < rng.uniform(1.2, 2.5)) & (y < rng.uniform(0.4, 1.2)) & (y > -1.4)
    glass &= abs((x + rng.random()) % 1.3) > 0.1
    lit = np.where(glass, 200 + 0.4 * levels, 0.4 * levels)
    mixed = _body(x, y) * levels * rng.uniform(0.3, 0.55) + (1 - _body(x, y)) * lit
    glare = cv2.resize(cv2.blur(cv2.resize(np.float32(mixed), (32, 32)), (11, 11)), levels.shape[1::-1])
    return 0.8 * mixed + 0.25 * glare + (8, 12, 18) + rng.normal(0, 3, levels.shape)


def _doorway(levels, x, y, rng):
    edge = np.maximum(abs(x) - rng.uniform(0.9, 1.5), -y - rng.uniform(0.9, 1.3))
    return np.where((edge > 0) & (edge < 0.18) & (_body(x, y) < 0.5), rng.choice([25, 90, 225]), levels)


def _resampled(levels, factor):
    small = cv2.resize(levels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, levels.shape[1::-1], interpolation=cv2.INTER_CUBIC)


_CONDITIONS = {
    "backlit": _backlit,
    "doorway": _doorway,
    "dark": lambda levels, x, y, rng: 0.3 * levels + rng.normal(4, 5, levels.shape),
    "burnt out": lambda levels, x, y, rng: levels * rng.uniform(1.4, 1.8),
    "fog": lambda levels, x, y, rng: 0.6 * levels + rng.uniform(50, 90),
    "blinds": lambda levels, x, y, rng: levels * (0.85 + 0.2 * np.tanh(3 * np.sin(rng.uniform(15, 30) * (y + x / 4)))),
    "coloured lamp": lambda levels, x, y, rng: levels * rng.permutation([1.15, 0.9, 0.65]),
    "shaken": lambda levels, x, y, rng: cv2.blur(levels, (int(0.05 / (x[0, 1, 0] - x[0, 0, 0])) + 2, 1)),
    "48 px face": lambda levels, x, y, rng: _resampled(levels, min(1, 48 * float(y[1, 0, 0] - y[0, 0, 0]))),
    "JPEG 15": lambda levels, x, y, rng: jpeg(np.uint8(levels), 15),
}
CONDITIONS = tuple(_CONDITIONS)
