"""Reading a user's picture file, whatever its depth, mode or orientation."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base
from pillow_heif import register_heif_opener

from padflow.core.errors import VideoError
from padflow.media import limits
from padflow.media.geometry import Orientation

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "HEIF")  # not EPS, which would start Ghostscript
_JPEG_END = b"\xff\xd9"

register_heif_opener()


class Still(NamedTuple):
    samples: NDArray[Any]
    """upright, grey or RGB, and uint8 or uint16"""
    codec: str
    is_tagged: bool
    """whether a tag says how to turn it"""
    damage: str


def read_still(file: Path, rotation: int | None = None) -> Still:
    """`rotation` takes the place of the EXIF tag."""
    try:
        if not file.stat().st_size:
            raise VideoError("is empty (0 bytes)")
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(file, formats=_FORMATS) as picture:
            limits.check_size(*picture.size)
            samples, damage = _samples(picture, file)
            tag = Orientation.from_exif(picture.getexif().get(Base.Orientation))  # gone if loading has applied it
            turn = tag if rotation is None else Orientation.clockwise(rotation)
            return Still(turn.apply(samples), str(picture.format).lower(), tag != Orientation(), damage)
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"its picture is above the limit of {limits.SIZE_LIMIT}. Scale it down.") from error
    except PIL.UnidentifiedImageError as error:
        raise VideoError("is not a picture that padflow reads, or its header is damaged") from error
    except (EOFError, OSError, RuntimeError, SyntaxError, TypeError, ValueError) as error:  # Pillow's, for damage
        reason = getattr(error, "strerror", None)
        raise VideoError(f"cannot be read: {reason}" if reason else f"is a damaged picture: {error}") from error


def _samples(picture: PIL.Image.Image, file: Path) -> tuple[NDArray[Any], str]:
    """With what is wrong with the file, if anything."""
    try:
        picture.load()
    except OSError:
        # Pillow can be made to accept these only for the whole process, and then never says that it did.
        if picture.format not in ("JPEG", "MPO") or (samples := _by_opencv(file.read_bytes() + _JPEG_END)) is None:
            raise
        return samples, "its JPEG data has no proper end, so part of the picture may be missing"
    if picture.mode == "F" or (picture.mode == "I" and picture.format == "TIFF"):  # a 16-bit PGM opens as I too
        raise VideoError("has 32-bit samples, whose range is unknown. Save it with 8 or 16 bits.")
    if picture.mode.startswith("I"):
        return np.asarray(picture).astype(np.uint16), ""
    samples = np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))
    # Of 16-bit colour, Pillow keeps the upper 8 bits, which are nearly empty if the camera had fewer than 16.
    deep = _by_opencv(file.read_bytes()) if picture.format in ("PNG", "TIFF") and samples.max() < 64 else None
    return deep if deep is not None and deep.dtype == np.uint16 else samples, ""


def _by_opencv(content: bytes) -> NDArray[Any] | None:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    bgr = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    return None if bgr is None else cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
