"""Every version that a stored result depends on.

Each stage in `dvc.yaml` depends on a link to this file, so an upgrade makes DVC run the stages again. The store then
recomputes only the results whose algorithm changed.
"""

PACKAGE = "0.2.0"

STORE_FORMAT = 2

# Raise a number whenever the same input and settings would give another result.
ALGORITHMS = {
    "decode": 2,
    "encode": 1,
    "probe": 2,
    "bitrate": 2,
    "simulator": 3,
    "summary": 1,
    "crops": 2,
    "views": 2,
    "faces": 1,
    "patches": 1,
    "staging": 2,
    "models": 1,
    "robust": 3,
    "evaluation": 5,
    "report": 5,
}

# For the algorithms that a bundle shares with padflow, the oldest version whose models and thresholds still hold.
# Raise one only when the pictures or decisions change so much that they do not.
OLDEST_SERVED = {"decode": 1, "crops": 1, "summary": 1, "views": 1, "faces": 1, "models": 1}
