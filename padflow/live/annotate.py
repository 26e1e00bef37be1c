"""A copy of the video with each person's square and verdict drawn in."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import cv2

from padflow.core.errors import PadflowError
from padflow.core.files import atomic
from padflow.core.outputs import is_signed, require_replaceable, signature
from padflow.core.records import ATTACK, BONA_FIDE, Box
from padflow.live.watcher import TrackDecision
from padflow.media.encode import MUXERS, Encoder
from padflow.media.frames import Frame
from padflow.media.geometry import resized

COLOURS = {BONA_FIDE: (0, 158, 115), ATTACK: (230, 50, 20), "": (200, 200, 200)}


class Annotation(ExitStack):
    """The file is kept even if the block ends in an error, since live video cannot be recorded again."""

    def __init__(self, path: Path, source: Path | None) -> None:
        super().__init__()
        if path.suffix.lower() not in MUXERS or path.is_dir():
            raise PadflowError(f"--annotate should name a file that ends in {', '.join(MUXERS)}.")
        require_replaceable(path, [source] if source else [], is_signed("watch"))
        self._path = path
        self._encoder: Encoder | None = None

    def __exit__(self, *error: object) -> None:
        super().__exit__(None, None, None)

    def write(self, frame: Frame, people: Iterable[tuple[int, Box, TrackDecision | None]], fps: float) -> None:
        if self._encoder is None:
            with ExitStack() as opening:  # a file that never opened must not be published
                draft = opening.enter_context(atomic(self._path))
                size = {"width": frame.width, "height": frame.height}
                encoder = Encoder(draft, **size, fps=fps, crf=23, preset="superfast", comment=signature("watch"))
                self._encoder = opening.enter_context(encoder)
                self.push(opening.pop_all())
        picture, scale = frame.rgb().copy(), max(frame.width, frame.height, 640) / 1400
        weight = round(3 * scale)
        for track, box, decision in people:
            colour = COLOURS[decision.state if decision else ""]
            x, y, width, height = map(round, box)
            label = f"{track} {decision.state} {decision.score:.2f}" if decision else str(track)
            corner = (max(x, 0), max(y - 3 * weight, round(28 * scale)))
            cv2.rectangle(picture, (x, y), (x + width, y + height), colour, weight)
            cv2.putText(picture, label, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, weight, cv2.LINE_AA)
        form = self._encoder.form
        self._encoder.write(resized(picture, (form.width, form.height)), frame.time_seconds)
