"""Pictures as the bytes of a file."""

from pathlib import Path

import cv2
import numpy as np

from padflow.core.records import Image


def jpeg_bytes(rgb: Image, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def png_bytes(rgb: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def save_picture(rgb: Image, path: Path, *, comment: str = "", quality: int = 85) -> None:
    """Save as PNG or JPEG, according to the suffix."""
    from PIL import Image as Picture
    from PIL.PngImagePlugin import PngInfo

    chunks = PngInfo()
    chunks.add_text("Comment", comment)
    notes = {"comment": comment, "pnginfo": chunks} if comment else {}
    Picture.fromarray(rgb).save(path, None, quality=quality, compress_level=1, **notes)


def picture_of(content: bytes) -> Image:
    """Decode a picture that padflow or a dependency wrote. Use `still_reader` for users' files."""
    bgr = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if bgr is None:
        raise ValueError("these bytes are not a picture")
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
