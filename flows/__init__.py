"""Prefect flows: the order of work."""
