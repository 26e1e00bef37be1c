"""Frame times, computed from decoded frames or, more cheaply, from packets alone. Both give the same times."""

from array import array
from collections import deque
from collections.abc import Iterator
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

from padflow.media import limits
from padflow.media.container import Packet, VideoFile, VideoInput

STAMP_ROUNDING_SECONDS = 0.001  # Matroska keeps milliseconds
_REORDER_FRAMES = 16
_SPLICE_SECONDS = 10  # in formats that allow splices, a longer jump is a splice and not a pause, as in FFmpeg


def time_limit(max_seconds: float | None) -> float:
    """Frames before this time are used. The first one always is."""
    return np.inf if max_seconds is None else max(max_seconds - 1e-6, 1e-9)


def stamp_of(file: VideoInput, item: "av.VideoFrame | Packet") -> int | None:
    return item.dts if file.stamps_in_decoding_order else item.pts


class Clock:
    """Turns time stamps into seconds from the first frame. A missing or backward stamp advances by one frame."""

    def __init__(self, file: VideoInput) -> None:
        self._tick_seconds = file.tick_seconds
        self._frame_ticks = 1 / file.fps / file.tick_seconds
        splices = file.container.format.flags & cast(int, av.format.Flags.ts_discont.value)
        self.longest_ticks = _SPLICE_SECONDS / file.tick_seconds if splices else np.inf
        self._last_stamp: float | None = None
        self._ticks: float | None = None

    def advance(self, stamp: int | None) -> float:
        step = self._frame_ticks
        if stamp is not None and self._last_stamp is not None and 0 < stamp - self._last_stamp < self.longest_ticks:
            step = stamp - self._last_stamp
        if stamp is not None:
            self._last_stamp = stamp
        elif self._last_stamp is not None:
            self._last_stamp += step
        self._ticks = 0 if self._ticks is None else self._ticks + step
        return self._ticks * self._tick_seconds


class PacketIndex:
    """A table of the packets up to the end of the part used, in decoding order. It fills as `packets` is read."""

    def __init__(self, file: VideoFile, max_seconds: float | None) -> None:
        self.fps = file.fps
        self.regular = True
        """whether every packet has a stamp of its own, and they run on without a splice"""
        self.stamps = array("d")
        self.sizes = array("q")
        self.shown = array("b")
        """false for what an edit list leaves out"""
        self.keyframes = array("b")
        self._file = file
        self._max_seconds = max_seconds
        self.packets = self._record()

    def finish(self) -> None:
        deque(self.packets, maxlen=0)
        self.regular &= len(np.unique(self.stamps)) == len(self.stamps)

    def used(self, first_stamp: int | None = None) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Which packets are frames of the part used, and their times."""
        rows = np.flatnonzero(self.shown)
        stamps = np.array(self.stamps)[rows]
        if not self.regular:
            times = np.arange(len(rows)) / self._file.fps
        elif first_stamp is None or self._file.stamps_in_decoding_order:
            times = (stamps - stamps.min(initial=np.inf)) * self._file.tick_seconds
        else:
            times = (stamps - first_stamp) * self._file.tick_seconds
        used = (times >= 0) & (times < time_limit(self._max_seconds))
        return rows[used], times[used]

    def _record(self) -> Iterator[Packet]:
        file, limit = self._file, time_limit(self._max_seconds)
        clock, keyed, start, last_dts = Clock(file), False, None, None
        for packet in file.packets():
            stamp, seconds = stamp_of(file, packet), clock.advance(packet.dts)
            keyed = keyed or packet.is_keyframe
            if start is None and keyed and not packet.is_discard:
                start = seconds
            # No frame is shown before it is decoded, and none long after.
            if start is not None and seconds - start > limit + _REORDER_FRAMES / file.fps:
                return
            limits.check_length(len(self.sizes), min(seconds, limit))
            if packet.dts is not None:
                self.regular &= last_dts is None or 0 <= packet.dts - last_dts < clock.longest_ticks
                last_dts = packet.dts
            self.regular &= stamp is not None
            self.stamps.append(stamp or 0)
            self.sizes.append(packet.size)
            self.shown.append(not packet.is_discard)
            self.keyframes.append(packet.is_keyframe)
            yield packet


def mean_rate(frames: int, last_seconds: float, nominal_fps: float) -> float:
    """The nominal rate if it matches the last frame's time, or else the measured mean rate."""
    fits = abs((frames - 1) / nominal_fps - last_seconds) <= STAMP_ROUNDING_SECONDS
    return nominal_fps if fits else (frames - 1) / last_seconds
