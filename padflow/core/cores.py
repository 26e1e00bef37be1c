"""How much of the machine there is to use."""

import os


def core_count() -> int:
    """The cores that this process may run on, which under a batch scheduler are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
