"""Setting up a worker process. Importing this loads no numerical library, so none starts a thread per core first."""

import multiprocessing
import os
import signal
import threading


def prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Videos run side by side, one thread each.
    os.environ["OMP_NUM_THREADS"] = "1"
    import cv2
    import pandas  # noqa: F401  PyArrow imports it on its first write. Now, the wait is hidden behind Prefect's start.
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
