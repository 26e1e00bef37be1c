"""Pictures as other people's code holds them: PIL images, NumPy arrays and torch tensors."""

import sys
from typing import Any

import cv2
import numpy as np
import PIL.Image

from padflow.core.errors import PadflowError
from padflow.core.records import Image

EXPECTED = (
    "Give a PIL image, an RGB array of (height, width, 3) or a tensor of (3, height, width), "
    "as uint8 or as floats from 0 to 1, and so before any normalisation."
)


def as_rgb(picture: Any) -> Image:
    """The picture as uint8 RGB, which may share its memory."""
    if isinstance(picture, PIL.Image.Image):
        return np.asarray(picture.convert("RGB"))
    if not (isinstance(picture, np.ndarray) or _is_tensor(picture)):
        raise PadflowError(f"The picture is a {type(picture).__name__}. {EXPECTED}")
    array = picture if isinstance(picture, np.ndarray) else picture.movedim(0, -1).numpy(force=True)
    is_float = array.dtype.kind == "f"
    if array.shape[2:] != (3,) or not array.size or not (is_float or array.dtype == np.uint8):
        raise PadflowError(f"The picture is {picture.dtype} {tuple(picture.shape)}. {EXPECTED}")
    if is_float and not -1e-3 <= array.min() <= array.max() <= 1 + 1e-3:
        raise PadflowError(f"The picture has values from {array.min():g} to {array.max():g}. {EXPECTED}")
    return cv2.convertScaleAbs(array.astype(np.float32), alpha=255) if is_float else np.ascontiguousarray(array)


def like(picture: Any, rgb: Image) -> Any:
    """`rgb` in the type, layout and range of `picture`. A PIL image comes back as RGB."""
    if isinstance(picture, PIL.Image.Image):
        return PIL.Image.fromarray(rgb)
    if isinstance(picture, np.ndarray):
        return rgb if picture.dtype == np.uint8 else rgb.astype(picture.dtype) / 255
    tensor = sys.modules["torch"].from_numpy(rgb).movedim(-1, 0).contiguous().to(picture.device, picture.dtype)
    return tensor / 255 if picture.is_floating_point() else tensor


def _is_tensor(picture: Any) -> bool:
    """Avoids importing torch: a caller with a tensor has already done so."""
    return "torch" in sys.modules and isinstance(picture, sys.modules["torch"].Tensor)
