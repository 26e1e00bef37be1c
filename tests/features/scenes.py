"""Frames with faces at known places, made from two public-domain portraits that dependencies ship."""

from functools import cache

import cv2
import numpy as np

from padflow.core.records import Box
from padflow.features import Clip, load_feature
from padflow.media.frames import Frame
from padflow.settings import Settings

FACE_PX = 100
TILE_PX = 160


@cache
def portrait(who):
    """The head, with the face FACE_PX tall in the middle of the tile."""
    from matplotlib.cbook import get_sample_data
    from skimage.data import astronaut

    if who == "collins":
        picture, (x, y), size = astronaut(), (223, 120), 115
    else:
        path = get_sample_data("grace_hopper.jpg", asfileobj=False)
        picture, (x, y), size = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), (264, 226), 235
    side = round(size * TILE_PX / FACE_PX)
    return cv2.resize(cv2.getRectSubPix(picture, (side, side), (x, y)), (TILE_PX,) * 2, interpolation=cv2.INTER_AREA)


def scene(*people, size=(480, 270), roll=0):
    """Each person is (who, x, y, face size). Later ones stand in front."""
    canvas = np.full((size[1], size[0], 3), 110, np.uint8)
    for who, x, y, face_px in people:
        side = round(TILE_PX * face_px / FACE_PX)
        tile = cv2.resize(portrait(who), (side, side), interpolation=cv2.INTER_AREA if side < 160 else cv2.INTER_CUBIC)
        matrix = cv2.getRotationMatrix2D((side / 2, side / 2), -roll, 1)
        matrix[:, 2] += (x - side / 2, y - side / 2)
        cv2.warpAffine(tile, matrix, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas


def face_box(x, y, face_px):
    return Box(x - 0.4 * face_px, y - 0.5 * face_px, 0.8 * face_px, face_px)


def frames_of(images, fps=25):
    return (Frame.from_rgb(image, index, index / fps) for index, image in enumerate(images))


def rows_of(name, frames, clip=None, **features):
    """What one feature emits for these frames."""
    rows = []
    extractor = load_feature(name, Settings(features=features)).start(clip or Clip(seed=0), rows.append)
    for frame in frames:
        extractor.add(frame)
    extractor.finish()
    return rows
