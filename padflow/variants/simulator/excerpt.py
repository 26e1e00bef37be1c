"""How much of a video a project simulates. A model gains little from more frames or pixels, and each costs time."""

from dataclasses import replace
from itertools import islice

from padflow.core.records import Source, Video
from padflow.media.decode import Decoding
from padflow.media.faces import FaceDetector
from padflow.settings import VariantSettings
from padflow.variants.simulator.subject import SCAN_STEP, faces_in, is_clear

SEARCHED_FRAMES = 3000
SIZE_STEP = 4  # whole colour cells, which the renderer takes without padding


def as_simulated(video: Video, settings: VariantSettings) -> Video:
    """The video with the length and the size that its simulated clips have at most."""
    frames = min(video.frames, settings.max_simulated_frames or video.frames)
    video = replace(video, frames=frames, seconds=video.seconds * frames / max(1, video.frames))
    longest, limit = max(video.width, video.height), settings.max_simulated_side
    if limit is None or longest <= limit:
        return video
    width, height = (max(1, side * limit // longest // SIZE_STEP) * SIZE_STEP for side in (video.width, video.height))
    return replace(video, width=width, height=height)


def excerpt_with_face(source: Source, frames: int, detector: FaceDetector) -> range:
    """So many frames from the first clear face on, or else from the first faint one, or else from the start."""
    faint = []
    for frame in islice(Decoding(source), 0, SEARCHED_FRAMES, SCAN_STEP):
        if is_clear(faces := faces_in(frame.rgb(), detector)):
            return range(frame.index, frame.index + frames)
        if faces:
            faint.append(frame.index)
    start = min(faint, default=0)
    return range(start, start + frames)
