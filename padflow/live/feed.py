"""Reads a live source on a background thread. It drops late frames, and reconnects when the connection is lost."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator

from padflow.core.errors import PadflowError, VideoError
from padflow.live.addresses import shown
from padflow.live.streams import Stream
from padflow.media.frames import Frame

WAITING_FRAMES = 8
PAUSE_SECONDS = 0.25
"""A source that pauses for longer than this is taken to send in bursts, as HLS does."""
FIRST_CONNECTION_SECONDS = 3.0
RETRY_SECONDS = (0.25, 2.0)
"""the first and the longest wait; it doubles in between"""


class Feed:
    """Iterate once. It yields frames, and None at each disconnection. Indices and times continue across gaps."""

    def __init__(self, source: str, say: Callable[[str], None], give_up_seconds: float | None = None) -> None:
        self.fps = 0.0
        """known once the first frame is out"""
        self.dropped = 0
        self._source, self._say = source, say
        self._give_up_seconds = math.inf if give_up_seconds is None else give_up_seconds
        self._frames = 0
        self._last_frame_at = self._patient_until = time.monotonic()
        self._next_seconds = 0.0
        self._waiting: deque[Frame | None] = deque()
        self._changed = threading.Condition()
        self._closed = self._ended = False
        self._error: PadflowError | None = None

    def __iter__(self) -> Generator[Frame | None]:
        reader = threading.Thread(target=self._read, name="padflow-feed", daemon=True)
        reader.start()
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._ended)
                    if not self._waiting:
                        break
                    frame = self._waiting.popleft()
                    self._changed.notify_all()
                yield frame
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
            reader.join(1)  # it may be waiting for a silent server
        if self._error:
            raise self._error

    def _read(self) -> None:
        try:
            self._reconnect()
        except PadflowError as error:
            self._error = error
        except Exception as error:  # its text, or a traceback, might hold the address
            self._error = PadflowError(f"Reading {shown(self._source)} failed with {type(error).__name__}.")
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _reconnect(self) -> None:
        name, wait = shown(self._source), RETRY_SECONDS[0]
        while not self._closed:
            before = self._frames
            try:
                with Stream(self._source) as stream:
                    self._relay(stream)
                    if self._closed or (stream.is_recording and self._frames and not stream.damage):
                        return
                    reason = stream.damage or "it ended"
            except VideoError as error:
                reason = str(error)
            if self._frames > before:
                self._put(None)
                wait = RETRY_SECONDS[0]
                self._say(f"Lost {name} after frame {self._frames}: {reason}.")
            silent = time.monotonic() - self._last_frame_at
            if not self._frames and silent >= FIRST_CONNECTION_SECONDS:
                raise PadflowError(f"No video comes from {name}: {reason.rstrip('.')}. Check the address or device.")
            if self._frames and silent >= self._give_up_seconds:
                raise PadflowError(f"{name} did not come back within {self._give_up_seconds:g} s.")
            with self._changed:
                self._changed.wait_for(lambda: self._closed, wait)
            wait = min(2 * wait, RETRY_SECONDS[1])

    def _relay(self, stream: Stream) -> None:
        self.fps, offset = stream.fps, self._next_seconds
        for frame in stream.frames():
            if self._closed:
                return
            if self._frames and not frame.index:
                self._say(f"Reconnected to {shown(self._source)}.")
            now = time.monotonic()
            # After a pause, allow as long again to process the burst. After a reconnection, allow at most a second.
            if (pause := min(now - self._last_frame_at, math.inf if frame.index else 1.0)) > PAUSE_SECONDS:
                self._patient_until = now + pause
            frame.index, frame.time_seconds = self._frames, offset + frame.time_seconds
            self._frames, self._next_seconds = self._frames + 1, frame.time_seconds + 1 / stream.fps
            self._put(frame, None if stream.is_recording else self._patient_until - now)
            self._last_frame_at = time.monotonic()

    def _put(self, frame: Frame | None, patience: float | None = 0) -> None:
        with self._changed:
            has_room = self._changed.wait_for(lambda: len(self._waiting) < WAITING_FRAMES or self._closed, patience)
            if not has_room and (oldest := next((waiting for waiting in self._waiting if waiting), None)):
                self._waiting.remove(oldest)  # never a None, since the watcher must learn of each disconnection
                self.dropped += 1
            self._waiting.append(frame)
            self._changed.notify_all()
