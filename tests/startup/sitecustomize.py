"""Runs first in each Python process that a test starts.

The tests start hundreds, and each would spend seconds on searching Prefect's, DVC's and torch's objects for cycles.
"""

import atexit
import gc

gc.set_threshold(20_000)
atexit.register(gc.freeze)
