"""The Prefect flows: the pipeline, a flow for each stage, and the schedule."""

from padflow.core.environment import prepare_environment

prepare_environment()
