"""The two sources of a summary: the first of a run of frames, and their mean."""

from weakref import WeakValueDictionary

from padflow.core.records import Image
from padflow.media.frames import Frame, FrameMean


class Span:
    def __init__(self, first: Frame) -> None:
        self.first = self._last = first
        self._mean = FrameMean()
        self._mean.add(first)

    @property
    def frames(self) -> int:
        return self._mean.count

    def add(self, frame: Frame) -> None:
        """Add the frame only once, even if several summaries share this span."""
        if frame is not self._last:
            self._last = frame
            self._mean.add(frame)

    def mean(self) -> Image:
        return self._mean.result()


# A span holds its first frame, so that frame's id stays unique for as long as it is a key here.
_OPEN: WeakValueDictionary[tuple[int, float], Span] = WeakValueDictionary()


def span_from(first: Frame, seconds: float) -> Span:
    """A new span, or the one that another summary of this pass has just begun on the same frame."""
    span = _OPEN.get((id(first), seconds))
    if span is None or span.frames > 1:
        span = _OPEN[id(first), seconds] = Span(first)
    return span
