"""Settings that decide where work runs. They change no result, so no stage depends on them."""

from pydantic import NonNegativeFloat, PositiveFloat

from padflow.settings.section import Section


class ExecutionSettings(Section):
    cluster: str | None = None
    """run videos on Dask: local, or a scheduler's address such as tcp://head-node:8786"""
    settle_seconds: NonNegativeFloat = 10
    """a scheduled run takes a new video once it has not changed for this long"""
    timeout_seconds: PositiveFloat = 120
    """a worker is stopped after this long on one video, plus an allowance for its size and length"""
