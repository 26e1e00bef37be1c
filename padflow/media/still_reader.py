"""Reading a user's picture file, whatever its depth, mode or orientation."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base
from pillow_heif import register_heif_opener

from padflow.core import watchdog
from padflow.core.errors import VideoError
from padflow.core.records import File
from padflow.media import limits
from padflow.media.geometry import Orientation
from padflow.media.opening import opened, require_content

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "HEIF")  # not EPS, which would start Ghostscript
_JPEG_END = b"\xff\xd9"

_silencing = threading.Lock()

register_heif_opener()


class DecodedStill(NamedTuple):
    samples: NDArray[Any]
    """upright, grey or RGB, and uint8 or uint16"""
    codec: str
    is_tagged: bool
    """whether a tag says how to turn it"""
    damage: str


def read_still(file: File, rotation: int | None = None) -> DecodedStill:
    """`rotation` takes the place of the EXIF tag."""
    watchdog.kick()
    try:
        require_content(file)
        with opened(file) as stream:
            with _without_warnings():
                picture = PIL.Image.open(stream, formats=_FORMATS)
            limits.check_size(*picture.size)
            samples, damage = _samples(picture, stream)
            tag = Orientation.from_exif(_orientation_tag(picture))  # gone if loading has applied it
            turn = tag if rotation is None else Orientation.clockwise(rotation)
            return DecodedStill(turn.apply(samples), str(picture.format).lower(), tag != Orientation(), damage)
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"its picture is above the limit of {limits.SIZE_LIMIT}. Scale it down.") from error
    except PIL.UnidentifiedImageError as error:
        raise VideoError("is not a picture that padflow reads, or its header is damaged") from error
    except (EOFError, OSError, RuntimeError, SyntaxError, TypeError, ValueError) as error:  # Pillow's, for damage
        reason = getattr(error, "strerror", None)
        raise VideoError(f"cannot be read: {reason}" if reason else f"is a damaged picture: {error}") from error


def file_of_picture(picture: PIL.Image.Image) -> bytes:
    """A lossless file that `read_still` reads as it would the one that the picture came from."""
    limits.check_size(*picture.size)
    picture.load()
    tags = {Base.Orientation: tag} if (tag := _orientation_tag(picture)) in range(1, 9) else {}
    # A copy, which has none of a TIFF file's own tags.
    picture.copy().save(file := BytesIO(), "TIFF", compression="raw", tiffinfo=tags)
    return file.getvalue()


def _orientation_tag(picture: PIL.Image.Image) -> object:
    with _without_warnings():
        return picture.getexif().get(Base.Orientation)


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Pillow warns of odd headers. Two threads in `catch_warnings` would leave the whole process without warnings."""
    with _silencing, warnings.catch_warnings(action="ignore"):
        yield


def _samples(picture: PIL.Image.Image, file: BinaryIO) -> tuple[NDArray[Any], str]:
    """The pixels, and a description of any damage to the file."""
    try:
        picture.load()
    except OSError:
        # Pillow can be made to accept these only for the whole process, and then never says that it did.
        if picture.format not in ("JPEG", "MPO") or (samples := _by_opencv(file, _JPEG_END)) is None:
            raise
        return samples, "its JPEG data has no proper end, so part of the picture may be missing"
    if picture.mode == "F" or (picture.mode == "I" and picture.format == "TIFF"):  # a 16-bit PGM opens as I too
        raise VideoError("has 32-bit samples, whose range is unknown. Save it with 8 or 16 bits.")
    if picture.mode.startswith("I"):
        return np.asarray(picture).astype(np.uint16), ""
    picture.info.pop("transparency", None)  # or `convert` would warn that it drops it
    samples = np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))
    # Of 16-bit colour, Pillow keeps the upper 8 bits, which are nearly empty if the camera had fewer than 16.
    deep = _by_opencv(file) if picture.format in ("PNG", "TIFF") and samples.max() < 64 else None
    return deep if deep is not None and deep.dtype == np.uint16 else samples, ""


def _by_opencv(file: BinaryIO, ending: bytes = b"") -> NDArray[Any] | None:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    file.seek(0)
    bgr = cv2.imdecode(np.frombuffer(file.read() + ending, np.uint8), flags)
    return None if bgr is None else cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
