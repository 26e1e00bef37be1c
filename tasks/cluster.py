"""Running the videos' jobs on Dask."""

import logging
from typing import Any
from urllib.parse import urlsplit

from prefect.settings import get_current_settings

from padflow.core.environment import LOOPBACK
from padflow.core.errors import PadflowError

LOCAL = "local"


def dask_runner(cluster: str, workers: int) -> Any:
    """A Prefect task runner on a new local cluster, or on the one whose scheduler is at the address `cluster`."""
    try:
        from distributed import Client
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise PadflowError("execution.cluster needs Dask. Install padflow with its `dask` extra.") from None

    if cluster == LOCAL:
        options = {
            "n_workers": workers,
            "threads_per_worker": 1,
            "host": LOOPBACK[0],
            "dashboard_address": f"{LOOPBACK[0]}:0",  # left to itself, Dask serves its status pages on every interface
            "scheduler_kwargs": {"dashboard": False},
            "silence_logs": logging.ERROR,
            "env": {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"},
        }
        return DaskTaskRunner(cluster_kwargs=options)
    if _is_loopback(get_current_settings().api.url or "") and not _is_loopback(cluster):
        raise PadflowError(
            f"The workers of {cluster} must report to a Prefect server, and this run's is on loopback. "
            "Set PREFECT_API_URL to a server that they can reach."
        )
    try:
        Client(cluster, timeout=10, set_as_default=False).close()
    except (OSError, ValueError) as error:
        raise PadflowError(f"execution.cluster: no Dask scheduler answers at {cluster} ({error}).") from None
    return DaskTaskRunner(address=cluster)


def _is_loopback(address: str) -> bool:
    return urlsplit(address if "://" in address else f"//{address}").hostname in LOOPBACK
