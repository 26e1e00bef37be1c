"""The largest input that padflow takes. Each is checked before the memory or the time is spent."""

from padflow.core.errors import VideoError

MAX_SIDE = 16_384
MAX_PIXELS = 8192 * 8192
MAX_HOURS = 24
MAX_FRAMES = 5_000_000

SIZE_LIMIT = f"{MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels"


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise VideoError(f"its picture is {width}x{height}, above the limit of {SIZE_LIMIT}. Scale it down.")


def check_length(frames: int, seconds: float) -> None:
    if frames > MAX_FRAMES or seconds > MAX_HOURS * 3600:
        raise VideoError(
            f"is longer than the limit of {MAX_HOURS} hours or {MAX_FRAMES:,} frames. "
            "Cut it, or set ingest.max_seconds."
        )
