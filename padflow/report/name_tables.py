"""The gallery's tables, which give the names, reasons and values that the report leaves out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from padflow.core.records import RAW
from padflow.evaluation.audit.duplicates import PAIR_COLUMNS
from padflow.evaluation.audit.findings import Finding
from padflow.evaluation.runs import Run
from padflow.report import words
from padflow.report.breakdowns import breakdown_tables, named_breakdowns, video_errors
from padflow.report.data_tables import labelled_pairs, lost_videos, source_paths
from padflow.report.labels import Labels
from padflow.report.table import Table, text_table

FILE_PREFIX = "private-"  # a download must not be mistaken for the report's table of the same name
MAX_BREAKDOWN_ROWS = 500


def name_tables(videos: pd.DataFrame, findings: Sequence[Finding], labels: Labels) -> list[Table]:
    """Every label that the report can show is in one of these."""
    tables = [_subjects(videos, labels), _failures(videos, labels)]
    tables += [_duplicates(finding, videos, labels) for finding in findings if finding.examples]
    return [_private(table) for table in tables if table.rows]


def error_tables(
    runs: Mapping[str, Sequence[Run]], videos: pd.DataFrame, labels: Labels, stem: str, attacks: str
) -> list[Table]:
    found = named_breakdowns(video_errors(runs), videos, labels)
    return [_private(table) for table in breakdown_tables(found, stem, attacks, max_rows=MAX_BREAKDOWN_ROWS)]


def _subjects(videos: pd.DataFrame, labels: Labels) -> Table:
    raw = videos[videos["variant"] == RAW].set_index("video_id")
    data = raw.assign(in_report=labels.subject)[["in_report", "dataset", "subject"]].drop_duplicates()
    return text_table("subjects", "Subjects", data.sort_values("in_report"), ["In the report", "Dataset", "Subject"])


def _failures(videos: pd.DataFrame, labels: Labels) -> Table:
    lost = lost_videos(videos.assign(source=source_paths(videos)), labels)
    data = lost.assign(label=lost["label"].map(words.CLASS_NAMES))
    data = data[["video_label", "label", "dataset", "subject", "source", "variant", "reason"]]
    data = data.rename(columns={"video_label": "in_report", "source": "video"})
    head = ["In the report", "Class", "Dataset", "Subject", "Video", "Variant", "Reason"]
    return text_table("failed-videos", "Videos with no score", data, head)


def _duplicates(finding: Finding, videos: pd.DataFrame, labels: Labels) -> Table:
    pairs, named = labelled_pairs(finding, videos, labels), pd.DataFrame(finding.examples)
    data = pairs.assign(**{column: pairs[column] + " is " + named[column] for column in PAIR_COLUMNS})
    return text_table("audit-duplicates", "Videos with a copy in another split", data, list(data.columns))


def _private(table: Table) -> Table:
    return replace(table, name=FILE_PREFIX + table.name)
