"""Opening a media file, whether it is on disk or in memory."""

import stat
from io import BytesIO
from typing import BinaryIO

from padflow.core.errors import VideoError
from padflow.core.records import File


def require_content(file: File) -> None:
    """Refuse an empty or special file. Call this before opening it, since reading a pipe may never end."""
    if not isinstance(file, bytes) and not stat.S_ISREG(file.stat().st_mode):
        raise VideoError("is not a regular file")
    if not (len(file) if isinstance(file, bytes) else file.stat().st_size):
        raise VideoError("is empty (0 bytes)")


def opened(file: File) -> BinaryIO:
    return BytesIO(file) if isinstance(file, bytes) else file.open("rb")
