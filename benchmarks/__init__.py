import padflow.tasks  # noqa: F401  It switches usage reports off, also for the baselines.
