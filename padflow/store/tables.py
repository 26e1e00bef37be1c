"""The tables that list videos, folds and feature files.

Ingest, variants and features each publish a `videos.parquet` that extends the one before, and name that one by its
digest. So a reader can tell which of them are current.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from padflow.core.keys import digest_of
from padflow.core.project import FEATURES, MANIFEST, MODELS, VARIANTS, Project
from padflow.core.records import Fold, Video
from padflow.store.parquet import read_table, table_bytes

T = TypeVar("T")

RAW_VIDEOS = f"{MANIFEST}/videos.parquet"
ALL_VIDEOS = f"{VARIANTS}/videos.parquet"
DECODED_VIDEOS = f"{FEATURES}/videos.parquet"
FOLDS = f"{MANIFEST}/folds.parquet"
FEATURE_FILES = f"{FEATURES}/files.parquet"
RUNS = f"{MODELS}/runs.parquet"
HISTORY = f"{MODELS}/history.parquet"

VIDEO_TABLES = (RAW_VIDEOS, ALL_VIDEOS, DECODED_VIDEOS)

UPSTREAM_KEY = b"padflow_upstream"

_ARROW_TYPES = {"str": pa.string(), "int": pa.int64(), "float": pa.float64()}
VIDEO_COLUMNS = {f.name: _ARROW_TYPES[str(f.type).removesuffix(" | None")] for f in fields(Video) if f.name != "extra"}
FOLD_SCHEMA = pa.schema(dict.fromkeys(["protocol", "fold", "video_id", "split"], pa.string()))
FEATURE_FILE_SCHEMA = pa.schema(
    dict.fromkeys(["video_id", "video_digest", "feature", "path", "digest"], pa.string()) | {"row_group": pa.int32()}
)


def videos_bytes(videos: Sequence[Video], upstream: str | None = None) -> bytes:
    """`upstream` is the digest of the table that this one extends."""
    columns = {name: pa.array(list(map(attrgetter(name), videos)), kind) for name, kind in VIDEO_COLUMNS.items()}
    for name in sorted({name for video in videos for name in video.extra}):
        columns[name] = pa.array([video.extra.get(name) for video in videos], pa.string())
    return table_bytes(pa.table(columns), {UPSTREAM_KEY: upstream.encode()} if upstream else None)


def read_videos(path: Path) -> list[Video]:
    return videos_of(read_table(path))


def videos_of(table: pa.Table) -> list[Video]:
    columns = table.to_pydict()
    own = {name: cells for name, cells in columns.items() if name not in VIDEO_COLUMNS}
    columns = {name: columns[name] for name in VIDEO_COLUMNS if name in columns}  # interned names are matched faster
    return [
        Video(
            **dict(zip(columns, row, strict=True)),
            extra={name: cells[number] for name, cells in own.items() if cells[number] is not None},
        )
        for number, row in enumerate(zip(*columns.values(), strict=True))
    ]


def current_videos(project: Project) -> pa.Table:
    """The table of the last stage that is up to date with the stages before it."""
    table = list(_current(project).values())[-1]
    for field in fields(Video):  # an earlier format lacks some columns
        if field.name in VIDEO_COLUMNS and field.name not in table.column_names:
            table = table.append_column(field.name, pa.array([field.default] * len(table), VIDEO_COLUMNS[field.name]))
    return table


def _current(project: Project) -> dict[str, pa.Table]:
    found = {RAW_VIDEOS: read_table(project / RAW_VIDEOS)}
    for before, path in pairwise(VIDEO_TABLES):
        if not (project / path).exists():
            break
        table = read_table(project / path)
        if (table.schema.metadata or {}).get(UPSTREAM_KEY) != digest_of(project / before).encode():
            break
        found[path] = table
    return found


def converted_tables(
    project: Project, convert: Callable[[Video], Video | None], *, with_files: bool = True, sort: bool = False
) -> dict[str, bytes]:
    """The content of the current tables with each video converted, or left out for None, and perhaps sorted by id."""

    def ordered(items: Iterable[T], video_id: Callable[[T], str]) -> list[T]:
        return sorted(items, key=video_id) if sort else list(items)

    content: dict[str, bytes] = {}
    ids: dict[str, str] = {}
    upstream = None
    for path in _current(project):
        converted = {video.video_id: new for video in read_videos(project / path) if (new := convert(video))}
        ids |= {old: new.video_id for old, new in converted.items()}
        content[path] = videos_bytes(ordered(converted.values(), attrgetter("video_id")), upstream)
        upstream = hashlib.sha256(content[path]).hexdigest()
    folds = []
    for fold in read_folds(project / FOLDS):
        members = ((ids[old], split) for old, split in fold.splits.items() if old in ids)
        folds.append(replace(fold, splits=dict(ordered(members, itemgetter(0)))))
    content[FOLDS] = folds_bytes(folds)
    if DECODED_VIDEOS in content:
        files = read_table(project / FEATURE_FILES).to_pylist() if with_files else []
        rows = (row | {"video_id": ids[row["video_id"]]} for row in files if row["video_id"] in ids)
        content[FEATURE_FILES] = table_bytes(
            pa.Table.from_pylist(ordered(rows, itemgetter("video_id")), FEATURE_FILE_SCHEMA)
        )
    return content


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
