"""Worker processes, so that a decoder that hangs or crashes costs one video."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from queue import Empty, SimpleQueue
from typing import Any

from pebble import ProcessExpired, ProcessPool

from padflow.core.errors import PadflowError, VideoError, clear_when_disk_is_full
from padflow.core.processes import deaf_to_ctrl_c
from padflow.store.ledger import Result
from padflow.tasks.in_worker import prepare
from padflow.tasks.stage import Job

SLOWEST_MACHINE = 30  # how many times its estimate a job may take


class WorkerDiedError(Exception):
    """The decoder crashed, or the system killed the worker."""


class Workers:
    """Each worker is a pool of its own: in a shared pool, one killed while it holds the queue's lock stalls all."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._idle: SimpleQueue[ProcessPool] = SimpleQueue()
        self._all: set[ProcessPool] = set()
        self._places: AbstractContextManager[object] = nullcontext()  # on Dask, its threads are the limit
        self._ahead: dict[tuple[str, ...], Future[Sequence[Result]]] = {}
        self._interrupted: Future[None] = Future()

    @contextmanager
    def at_most(self, count: int, *, first: Sequence[Job] = (), timeout_seconds: float = 0) -> Iterator[None]:
        """Allow `count` workers, and stop them afterwards.

        They begin on the jobs in `first` at once, rather than idle for the seconds that Prefect takes to start.
        """
        self._places, threads = threading.Semaphore(count), ThreadPoolExecutor(count)
        self._ahead = {tuple(job.keys): threads.submit(self._run, job, timeout_seconds) for job in first}
        try:
            yield
        finally:
            self.interrupt()
            threads.shutdown(cancel_futures=True)
            for pool in self._all:
                pool.stop()
            for pool in self._all:
                pool.join()
            self._reset()

    def hand_over(self) -> None:
        """Begin no more jobs ahead. `run` picks up those that were begun."""
        self._ahead = {keys: begun for keys, begun in self._ahead.items() if not begun.cancel()}

    def run(self, job: Job, timeout_seconds: float) -> Sequence[Result]:
        begun = self._ahead.pop(tuple(job.keys), None)
        return begun.result() if begun else self._run(job, timeout_seconds)

    def interrupt(self) -> None:
        """Make every call of `run` give up."""
        if not self._interrupted.done():
            self._interrupted.set_result(None)

    def _run(self, job: Job, timeout_seconds: float) -> Sequence[Result]:
        with self._places:
            return self._in_a_worker(job, timeout_seconds)

    def _in_a_worker(self, job: Job, timeout_seconds: float) -> Sequence[Result]:
        if self._interrupted.done():
            raise CancelledError
        try:
            pool = self._idle.get_nowait()
        except Empty:
            pool = self._start()
        limit = timeout_seconds + SLOWEST_MACHINE * job.seconds
        try:
            with deaf_to_ctrl_c():  # a pool starts its process with its first job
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

    def _start(self) -> ProcessPool:
        # A Dask worker is a daemon, which may have no children lest they be orphaned. These exit with their parent.
        multiprocessing.current_process().daemon = False
        pool = ProcessPool(1, initializer=prepare, context=multiprocessing.get_context("spawn"))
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
