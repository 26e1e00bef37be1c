"""The videos that a run names at its end."""

import pyarrow as pa
import pyarrow.compute as pc

from padflow.core.errors import first_lines
from padflow.core.project import Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED, display_name
from padflow.store.parquet import DamagedFileError
from padflow.store.tables import current_videos


def problems_of(project: Project) -> dict[str, list[str]]:
    """`path: reason` by status. A variant is named only if its parent does not have the same status."""
    try:
        videos = current_videos(project).select(
            ["video_id", "parent_id", "dataset", "path", "variant", "status", "reason"]
        )
    except DamagedFileError:  # the table of a stage that has yet to run
        return {}
    troubled = videos.filter(pc.field("status").isin([FAILED, TRUNCATED, NO_FACE])).to_pylist()
    statuses = {row["video_id"]: row["status"] for row in troubled}
    raw_ids = pa.array({video_id.partition("-")[0] for video_id in statuses}, pa.string())
    paths = {row["video_id"]: row["path"] for row in videos.filter(pc.field("video_id").isin(raw_ids)).to_pylist()}
    several = len(videos["dataset"].unique()) > 1
    problems: dict[str, list[str]] = {}
    for row in troubled:
        if row["variant"] == RAW or statuses.get(row["parent_id"]) != row["status"]:
            path = (f"{row['dataset']}/" if several else "") + paths[row["video_id"].partition("-")[0]]
            problems.setdefault(row["status"], []).append(f"{display_name(path, row['video_id'])}: {row['reason']}")
    return problems


def describe_problems(problems: dict[str, list[str]]) -> list[str]:
    return [line for status, named in problems.items() for line in first_lines(f"{len(named)} {status}:", named)]
