"""Worker processes, so that a decoder that hangs or crashes costs one video.

Importing this loads no numerical library, so none starts a thread per core before a worker has limited them.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.context import SpawnContext, SpawnProcess
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool

from padflow.core import plugins
from padflow.core.errors import PadflowError, VideoError, explain_disk_full

T = TypeVar("T")


class JobError(Exception):
    """One video's job failed. A retry may succeed, unless this is an `UnusableVideoError`."""


class UnusableVideoError(JobError):
    """The video itself is at fault."""


class WorkerDiedError(JobError):
    """The decoder crashed, or the system killed the worker."""


class JobTimeoutError(JobError):
    """The job took longer than it was given, and its worker was stopped."""


class Workers:
    """A worker process for each thread that calls `run`, started when it is first needed.

    Each is a pool of its own: in a shared pool, one that is killed while it holds the queue's lock stalls all.
    """

    def __init__(self) -> None:
        self._idle: SimpleQueue[ProcessPool] = SimpleQueue()
        self._all: set[ProcessPool] = set()
        self._interrupted: Future[None] = Future()

    def run(self, call: Callable[[], T], timeout_seconds: float | None = None) -> T:
        """Raises JobError if only this call failed, and PadflowError for a problem that would stop every call."""
        if self._interrupted.done():
            raise CancelledError
        try:
            pool = self._idle.get_nowait()
        except Empty:
            pool = self._start()
        try:
            running: Future[Any] = pool.schedule(_attempt, [call], timeout=timeout_seconds)
            if running not in wait([running, self._interrupted], return_when=FIRST_COMPLETED).done:
                raise CancelledError
            return running.result()
        except TimeoutError:
            advice = "On a slow disk, raise execution.timeout_seconds"
            raise JobTimeoutError(f"no result after {timeout_seconds:.0f} s. {advice}") from None
        except (ProcessExpired, RuntimeError) as error:  # pebble raises RuntimeError once a pool is broken
            self._all.discard(pool)
            pool.stop()
            pool.join()
            raise WorkerDiedError(f"its worker process died ({error})") from None
        finally:
            if pool in self._all:
                self._idle.put(pool)

    def interrupt(self) -> None:
        """Make every call of `run` give up."""
        if not self._interrupted.done():
            self._interrupted.set_result(None)

    def close(self) -> None:
        self.interrupt()
        for pool in (pools := list(self._all)):
            pool.stop()
        for pool in pools:
            pool.join()

    def _start(self) -> ProcessPool:
        # Python forbids a daemon, such as a Dask worker, to have children. These are safe: they exit with their parent.
        multiprocessing.current_process().daemon = False
        pool = ProcessPool(1, initializer=_prepare, context=_Context())
        self._all.add(pool)
        return pool


class _Process(SpawnProcess):
    _one_at_a_time = threading.Lock()

    def start(self) -> None:
        """Hide the user's script, which a spawned process would run again unless it has a `__main__` guard."""
        with self._one_at_a_time, _sigint_blocked():
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _Context(SpawnContext):
    Process = _Process


def _attempt(call: Callable[[], T]) -> T:
    """Another library's exception might not survive pickling, so only its message and traceback leave the worker."""
    try:
        with explain_disk_full():
            return call()
    except VideoError as error:
        raise UnusableVideoError(str(error)) from None
    except PadflowError:
        raise
    except Exception as error:
        failure = JobError(plugins.describe_error(error))
        failure.add_note(traceback.format_exc())
        raise failure from None


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """A process that starts in this block never gets SIGINT, not even while Python is still starting."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # or its first start would unblock the signal again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"  # videos run side by side, one thread each
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
