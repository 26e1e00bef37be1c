"""The stages, and the Prefect tasks that run their jobs."""

import os

# Prefect, DVC, ONNX Runtime and the model hub report usage by default, and some decide when they are imported.
os.environ.update(
    DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false", DVC_NO_ANALYTICS="1", ORT_DISABLE_TELEMETRY="1"
)
