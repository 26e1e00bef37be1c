"""The stages, and the Prefect tasks that run their jobs."""

from padflow.core.environment import prepare_environment

prepare_environment()
