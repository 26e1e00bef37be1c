"""Where things are in a package. Its `store/` is laid out as a project's, so `padflow.open` reads it."""

from padflow.core.project import SCORES

CARD = "README.md"
CROISSANT = "croissant.json"
METRICS = "metrics.json"
VIDEOS = "videos"
SCORE_TABLES = tuple(f"{SCORES}/{name}.parquet" for name in ("scores", "decisions", "thresholds"))

FEATURES_PART, VIDEOS_PART, COLUMNS_PART = PARTS = ("features", "videos", "columns")
NAMES_PART = "names"
"""only an extract can have it"""
