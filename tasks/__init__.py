"""The stages, and the Prefect tasks that run their jobs."""

import os

# Prefect, DVC and the model hub report usage by default, and Prefect decides when it is imported.
os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false", DVC_NO_ANALYTICS="1")
