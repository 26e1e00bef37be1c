"""Settings that decide where work runs. They change no result, so no stage depends on them."""

from pydantic import PositiveFloat

from padflow.settings.section import Section


class ExecutionSettings(Section):
    timeout_seconds: PositiveFloat = 120
    """a worker is stopped after this long on one video, plus an allowance for its size and length"""
