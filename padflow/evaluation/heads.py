"""Where and how large the head is in each video, for the report's breakdowns and the audit's mask."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from padflow.core.progress import report_progress
from padflow.core.records import BITRATE
from padflow.evaluation.scores import Array
from padflow.store.memo import open_memo
from padflow.store.reader import Store
from padflow.store.tables import VIDEO_COLUMNS

_READ = ["x", "y", "size", "face_px", "eye_distance_px", "roll_degrees"]
MEDIANS = ["face_px", "eye_distance_px", "roll_degrees", "head_px"]
EXTENT = ["left", "top", "right", "bottom"]
VIDEOS_AT_ONCE = 500


def head_table(store: Store) -> pd.DataFrame:
    """One row for each video that has a head, except for bitrate copies.

    `MEDIANS` are taken over the video's frames, using the absolute roll. `EXTENT` is the bounding box of the head over
    all frames, in fractions of the frame.
    """
    videos = store.videos[(store.videos["head_frames"] > 0) & (store.videos["variant"] != BITRATE)]

    def measure(places: list[int]) -> Iterator[Array]:
        for start in range(0, len(places), VIDEOS_AT_ONCE):
            yield from _measured(store, videos.iloc[places[start : start + VIDEOS_AT_ONCE]])
            report_progress(start / len(places))

    keys = [
        [store.file(row.video_id, "crops").digest, row.width, row.height]
        for row in videos[["video_id", "width", "height"]].itertuples()
    ]
    with open_memo(store.project, "heads") as memo:
        rows = memo.rows(keys, measure)
    heads = pd.DataFrame(rows.reshape(-1, len(MEDIANS) + len(EXTENT)), columns=[*MEDIANS, *EXTENT])
    heads.insert(0, "video_id", videos["video_id"].array)
    return heads


def with_extents(rows: pd.DataFrame, heads: pd.DataFrame) -> pd.DataFrame:
    """Add `head_px` and `EXTENT`, NaN without a head. Drop the user's columns, as one may be called `left`."""
    return rows[list(VIDEO_COLUMNS)].merge(heads[["video_id", "head_px", *EXTENT]], on="video_id", how="left")


def _measured(store: Store, videos: pd.DataFrame) -> Array:
    tables = [store.file(video_id, "crops").table(_READ) for video_id in videos["video_id"].tolist()]
    frames = pa.concat_tables(tables).to_pandas().astype(float)
    frames = frames.assign(
        head_px=frames["size"],
        roll_degrees=frames["roll_degrees"].abs(),
        x2=frames["x"] + frames["size"],
        y2=frames["y"] + frames["size"],
    )
    by_video = frames.groupby(np.repeat(np.arange(len(tables)), [len(table) for table in tables]))
    corners = np.hstack([by_video[["x", "y"]].min(), by_video[["x2", "y2"]].max()])
    return np.hstack([by_video[MEDIANS].median(), corners / np.tile(videos[["width", "height"]], 2)])
