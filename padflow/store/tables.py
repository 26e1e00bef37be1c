"""The tables that list videos, folds and feature files.

Ingest, variants and features each publish a `videos.parquet` that extends the one before, and name that one by its
digest. So a reader can tell which of them are current.
"""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path

import pyarrow as pa

from padflow.core.keys import digest_of
from padflow.core.project import FEATURES, MANIFEST, VARIANTS, Project
from padflow.core.records import Fold, Video
from padflow.store.parquet import read_table, table_bytes

RAW_VIDEOS = f"{MANIFEST}/videos.parquet"
ALL_VIDEOS = f"{VARIANTS}/videos.parquet"
DECODED_VIDEOS = f"{FEATURES}/videos.parquet"
FOLDS = f"{MANIFEST}/folds.parquet"
FEATURE_FILES = f"{FEATURES}/files.parquet"

UPSTREAM_KEY = b"padflow_upstream"

_ARROW_TYPES = {"str": pa.string(), "int": pa.int64(), "float": pa.float64()}
VIDEO_COLUMNS = {f.name: _ARROW_TYPES[str(f.type).removesuffix(" | None")] for f in fields(Video) if f.name != "extra"}
FOLD_SCHEMA = pa.schema(dict.fromkeys(["protocol", "fold", "video_id", "split"], pa.string()))
FEATURE_FILE_SCHEMA = pa.schema(dict.fromkeys(["video_id", "video_digest", "feature", "path", "digest"], pa.string()))


def videos_bytes(videos: Sequence[Video], upstream: Path | None = None) -> bytes:
    columns = {name: pa.array([getattr(v, name) for v in videos], kind) for name, kind in VIDEO_COLUMNS.items()}
    for name in sorted({name for video in videos for name in video.extra}):
        columns[name] = pa.array([video.extra.get(name) for video in videos], pa.string())
    return table_bytes(pa.table(columns), {UPSTREAM_KEY: digest_of(upstream).encode()} if upstream else None)


def read_videos(path: Path) -> list[Video]:
    table = read_table(path)
    own = [name for name in table.column_names if name not in VIDEO_COLUMNS]
    videos = []
    for row in table.to_pylist():
        extra = {name: value for name in own if (value := row.pop(name)) is not None}
        videos.append(Video(**row, extra=extra))
    return videos


def current_videos(project: Project) -> pa.Table:
    """The table of the last stage that is up to date with the stages before it."""
    path = project / RAW_VIDEOS
    table = read_table(path)
    for later_path in (project / ALL_VIDEOS, project / DECODED_VIDEOS):
        if not later_path.exists():
            break
        later = read_table(later_path)
        if later.schema.metadata[UPSTREAM_KEY].decode() != digest_of(path):
            break
        path, table = later_path, later
    return table


def folds_bytes(folds: Iterable[Fold]) -> bytes:
    rows = [
        {"protocol": fold.protocol, "fold": fold.name, "video_id": video_id, "split": split}
        for fold in folds
        for video_id, split in fold.splits.items()
    ]
    return table_bytes(pa.Table.from_pylist(rows, FOLD_SCHEMA))


def read_folds(path: Path) -> list[Fold]:
    """In the order of `protocols` in the settings."""
    splits: dict[tuple[str, str], dict[str, str]] = {}
    for row in read_table(path).to_pylist():
        splits.setdefault((row["protocol"], row["fold"]), {})[row["video_id"]] = row["split"]
    return [Fold(protocol, name, members) for (protocol, name), members in splits.items()]
