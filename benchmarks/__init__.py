import padflow.project  # noqa: F401  It switches usage reports off, also for the baselines.
