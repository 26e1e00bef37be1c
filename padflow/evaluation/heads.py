"""Where and how large the head is in each video, for the report's breakdowns and the audit's mask."""

import numpy as np
import pandas as pd

from padflow.core.progress import report_progress
from padflow.core.records import BITRATE
from padflow.evaluation.scores import Array
from padflow.store.parquet import read_table
from padflow.store.reader import Store
from padflow.store.tables import VIDEO_COLUMNS

_READ = ["x", "y", "size", "face_px", "eye_distance_px", "roll_degrees"]
MEDIANS = ["face_px", "eye_distance_px", "roll_degrees"]
EXTENT = ["left", "top", "right", "bottom"]


def head_table(store: Store) -> pd.DataFrame:
    """A row per video that has a head, bitrate copies apart.

    `MEDIANS` are over its frames, roll without its sign. `EXTENT` is all that the head ever covers, as fractions of
    the frame.
    """
    videos = store.videos[(store.videos["head_frames"] > 0) & (store.videos["variant"] != BITRATE)]
    rows = []
    for video_id, width, height in zip(videos["video_id"], videos["width"], videos["height"], strict=True):
        table = read_table(store.file(video_id, "crops").path, _READ)
        x, y, size, face, eyes, roll = (table[name].to_numpy().astype(float) for name in _READ)
        extent = x.min() / width, y.min() / height, (x + size).max() / width, (y + size).max() / height
        rows.append((_median(face), _median(eyes), _median(np.abs(roll)), *extent))
        report_progress(len(rows) / len(videos))
    heads = pd.DataFrame(rows, columns=[*MEDIANS, *EXTENT], dtype=float)
    heads.insert(0, "video_id", videos["video_id"].array)
    return heads


def with_extents(rows: pd.DataFrame, heads: pd.DataFrame) -> pd.DataFrame:
    """`rows` with `EXTENT`, NaN for a video with no head. The user's own columns go, as one may be called `left`."""
    return rows[list(VIDEO_COLUMNS)].merge(heads[["video_id", *EXTENT]], on="video_id", how="left")


def _median(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan
