"""Features of the main person's head, which share one tracker in a pass over a clip."""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakValueDictionary

from padflow.features import Clip, Emit
from padflow.features.tracking import TrackedHead, Tracker
from padflow.media.faces import load_detector
from padflow.media.frames import Frame


class MainPerson:
    def __init__(self, clip: Clip, detector: str) -> None:
        self._clip, self._tracker = clip, Tracker(load_detector(detector))
        self.frame: Frame | None = None
        """the last one seen"""
        self._heads: list[TrackedHead] = []

    def heads(self, frame: Frame) -> list[TrackedHead]:
        """The main person's head, as a list of at most one. A repeated call with the same frame is cached."""
        if frame is not self.frame:
            box = (self._clip.boxes or {}).get(frame.index)
            self.frame, self._heads = frame, self._tracker.update(frame, [box] if box else [])
        return self._heads


_followed: WeakValueDictionary[tuple[int, str], MainPerson] = WeakValueDictionary()


def main_person(clip: Clip, detector: str) -> MainPerson:
    """Extractors that start on one `Clip` object, before any of them has seen a frame, get the same one."""
    person = _followed.get((id(clip), detector))  # it keeps its clip alive, so the id cannot be reused
    if person is None or person.frame is not None:
        person = _followed[id(clip), detector] = MainPerson(clip, detector)
    return person


class HeadExtractor:
    """Emits a row for one in `every` of the frames that have the main person's head.

    `row` is given the frame, the head and the row's number, and gives the columns besides `frame` and `time_seconds`.
    """

    def __init__(
        self,
        clip: Clip,
        detector: str,
        every: int,
        row: Callable[[Frame, TrackedHead, int], Mapping[str, Any]],
        emit: Emit,
    ) -> None:
        self._person, self._every, self._row, self._emit = main_person(clip, detector), every, row, emit
        self._heads = 0

    def add(self, frame: Frame) -> None:
        for head in self._person.heads(frame):
            number, rest = divmod(self._heads, self._every)
            self._heads += 1
            if not rest:
                self._emit({"frame": frame.index, "time_seconds": frame.time_seconds, **self._row(frame, head, number)})

    def finish(self) -> None:
        """Nothing is held back: each row depends only on the frames up to its own."""
