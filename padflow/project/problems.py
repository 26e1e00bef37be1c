"""The videos that a run names at its end."""

from contextlib import suppress

from padflow.core.errors import first_lines
from padflow.core.project import Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED, display_name
from padflow.store.parquet import DamagedFileError
from padflow.store.tables import current_videos


def problems_of(project: Project) -> dict[str, list[str]]:
    """`path: reason` by status. A variant is named only if its parent is sound."""
    columns = ["video_id", "parent_id", "dataset", "path", "variant", "status", "reason"]
    rows = {}
    with suppress(DamagedFileError):  # the table of a stage that has yet to run
        rows = {row["video_id"]: row for row in current_videos(project).select(columns).to_pylist()}
    several = len({row["dataset"] for row in rows.values()}) > 1
    problems: dict[str, list[str]] = {}
    for video_id, row in rows.items():
        if row["status"] not in (FAILED, TRUNCATED, NO_FACE):
            continue
        if row["variant"] == RAW or rows[row["parent_id"]]["status"] != row["status"]:
            name = f"{row['dataset']}/" * several + display_name(rows[video_id.partition("-")[0]]["path"], video_id)
            problems.setdefault(row["status"], []).append(f"{name}: {row['reason']}")
    return problems


def describe_problems(problems: dict[str, list[str]]) -> list[str]:
    return [line for status, named in problems.items() for line in first_lines(f"{len(named)} {status}:", named)]
