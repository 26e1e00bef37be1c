"""Pictures as the bytes of a file."""

import io

import numpy as np
import PIL.Image

from padflow.core.records import Image


def png_bytes(rgb: Image) -> bytes:
    return _saved(rgb, "PNG", compress_level=3)


def jpeg_bytes(rgb: Image, quality: int = 85) -> bytes:
    return _saved(rgb, "JPEG", quality=quality)


def picture_of(content: bytes) -> Image:
    """From a file that padflow or a dependency wrote. `stills.read_still` is for users' files."""
    with PIL.Image.open(io.BytesIO(content)) as picture:
        return np.array(picture.convert("RGB"))


def _saved(rgb: Image, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(rgb).save(buffer, kind, **options)
    return buffer.getvalue()
