"""Reading a user's picture file, whatever its depth, mode or orientation."""

import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from padflow.core.errors import VideoError
from padflow.core.records import Image
from padflow.media import limits
from padflow.media.geometry import Orientation
from padflow.media.suffixes import HEIF_SUFFIXES

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "AVIF")  # not EPS, for one, which would start Ghostscript


def read_still(file: Path, rotation: int | None = None) -> tuple[Image, str]:
    """The upright picture and the name of its format. `rotation` takes the place of the EXIF tag."""
    if file.suffix.lower() in HEIF_SUFFIXES:
        raise VideoError("is a HEIC photo, which padflow does not read. Convert it to JPEG.")
    try:
        if not file.stat().st_size:
            raise VideoError("is empty (0 bytes)")
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(file, formats=_FORMATS) as picture:
            limits.check_size(*picture.size)
            if rotation is None:
                PIL.ImageOps.exif_transpose(picture, in_place=True)
            return Orientation.clockwise(rotation or 0).apply(_rgb(picture)), str(picture.format).lower()
    except PIL.Image.DecompressionBombError as error:
        raise VideoError(f"its picture is above the limit of {limits.SIZE_LIMIT}. Scale it down.") from error
    except PIL.UnidentifiedImageError as error:
        raise VideoError("is not a picture, or its header is damaged") from error
    except (OSError, RuntimeError, SyntaxError, TypeError, ValueError) as error:  # Pillow's, for damage
        reason = getattr(error, "strerror", None)
        raise VideoError(f"cannot be read: {reason}" if reason else f"is a damaged picture: {error}") from error


def _rgb(picture: PIL.Image.Image) -> Image:
    if picture.mode == "F" or (picture.mode == "I" and picture.format == "TIFF"):  # a 16-bit PGM opens as I too
        raise VideoError("has 32-bit samples, whose range is unknown. Save it with 8 or 16 bits.")
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow's own conversion would clip at 255
        picture = PIL.Image.fromarray(np.rint(np.asarray(picture) / 257).clip(0, 255).astype(np.uint8))
    return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))
