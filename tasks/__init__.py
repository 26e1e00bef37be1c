"""The Prefect tasks that run the jobs of a stage."""
