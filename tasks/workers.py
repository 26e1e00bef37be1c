"""Worker processes, so that a decoder that hangs or crashes costs one video."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from queue import Empty, SimpleQueue
from typing import Any

from pebble import ProcessExpired, ProcessPool

from padflow.core.errors import PadflowError, VideoError, clear_when_disk_is_full
from padflow.store.ledger import Result
from padflow.tasks.stage import Job

SLOWEST_MACHINE = 30  # how many times its estimate a job may take


class WorkerDiedError(Exception):
    """The decoder crashed, or the system killed the worker."""


class Workers:
    """Each worker is a pool of its own: in a shared pool, one killed while it holds the queue's lock stalls all."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[ProcessPool] = SimpleQueue()
        self._all: set[ProcessPool] = set()
        self._interrupted: Future[None] = Future()

    def warm_up(self, count: int) -> None:
        """Start workers now, so that they import their libraries while Prefect starts."""
        for _ in range(count):
            pool = self._start()
            pool.schedule(os.getpid)
            self._idle.put(pool)

    def run(self, job: Job, timeout_seconds: float) -> Sequence[Result]:
        if self._interrupted.done():
            raise CancelledError
        try:
            pool = self._idle.get_nowait()
        except Empty:
            pool = self._start()
        limit = timeout_seconds + SLOWEST_MACHINE * job.seconds
        try:
            running: Future[Any] = pool.schedule(attempt, [job.call, len(job.keys)], timeout=limit)
            if running not in wait([running, self._interrupted], return_when=FIRST_COMPLETED).done:
                raise CancelledError
            results = running.result()
        except TimeoutError:
            self._stop(pool)
            return failure(job, f"no result after {limit:.0f} s. On a slow disk, raise execution.timeout_seconds")
        except (ProcessExpired, RuntimeError) as error:  # pebble raises RuntimeError once a pool is broken
            self._stop(pool)
            raise WorkerDiedError(f"its worker process died ({error})") from None
        self._idle.put(pool)
        return results

    def interrupt(self) -> None:
        """Make every call of `run` give up, until `close`."""
        self._interrupted.set_result(None)

    def close(self) -> None:
        pools, self._all, self._idle, self._interrupted = self._all, set(), SimpleQueue(), Future()
        for pool in pools:
            pool.stop()
        for pool in pools:
            pool.join()

    def _start(self) -> ProcessPool:
        # A Dask worker is a daemon, which may have no children lest they be orphaned. These exit with their parent.
        multiprocessing.current_process().daemon = False
        pool = ProcessPool(1, initializer=_prepare, context=multiprocessing.get_context("spawn"))
        self._all.add(pool)
        return pool

    def _stop(self, pool: ProcessPool) -> None:
        self._all.discard(pool)
        pool.stop()
        pool.join()


WORKERS = Workers()


def failure(job: Job, reason: str) -> list[Result]:
    """Results for a job that failed for a reason that may pass."""
    return [Result(error=reason, final=False)] * len(job.keys)


def attempt(call: Callable[[], Sequence[Result]], count: int) -> Sequence[Result]:
    """Run a job. What is wrong with its video becomes its results; what is wrong with the run is raised."""
    try:
        with clear_when_disk_is_full():
            return call()
    except VideoError as error:
        return [Result(error=str(error))] * count
    except PadflowError:
        raise
    except Exception as error:
        return [Result(error=f"{type(error).__name__}: {error}", final=False)] * count


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Videos run side by side, one thread each.
    os.environ["OMP_NUM_THREADS"] = "1"
    import cv2
    from threadpoolctl import threadpool_limits

    import padflow.tasks.features  # noqa: F401

    cv2.setNumThreads(1)
    threadpool_limits(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
