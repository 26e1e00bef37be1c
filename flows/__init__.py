"""Prefect flows: the order of work. `padflow.flows.run.run` brings a project up to date."""

import padflow.tasks  # noqa: F401  It switches usage reports off, before Prefect or DVC is imported.
