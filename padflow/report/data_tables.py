"""The report's tables about the videos themselves, and where the result came from. They name no subject or file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from padflow.core.keys import key_of
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED
from padflow.core.versions import ALGORITHMS, PACKAGE
from padflow.evaluation.audit.duplicates import PAIR_COLUMNS, example_names
from padflow.evaluation.audit.findings import Finding
from padflow.report import words
from padflow.report.labels import Labels
from padflow.report.table import Cell, Table, text_table
from padflow.store.split import raw_ids

MAX_LISTED = 30
# A row's own reason can quote a file's name or a plug-in's error, so the report says only this much.
PROBLEMS = {NO_FACE: "no face was found", FAILED: "it could not be read or processed"}
REMOVED_VIDEO = "A removed video"


def videos_table(videos: pd.DataFrame) -> Table:
    lost = {status: videos["status"] == status for status in (NO_FACE, FAILED, TRUNCATED)}
    data = (
        videos.assign(**lost, derived=videos["variant"] != RAW)
        .groupby(["dataset", "derived", "variant", "label"])
        .agg(
            subjects=("subject", "nunique"), videos=("subject", "size"), **{status: (status, "sum") for status in lost}
        )
        .reset_index()
        .drop(columns="derived")
    )
    rows = [
        [*map(Cell, (dataset, variant, words.CLASS_NAMES[label])), *(Cell(f"{amount:,}") for amount in amounts)]
        for dataset, variant, label, *amounts in data.itertuples(index=False)
    ]
    return Table(
        name="videos",
        title="Videos, and those that failed, by class",
        caption="Videos with no face, and failed ones, have no score. A video cut short uses the frames that decode.",
        head=["Dataset", "Variant", "Class", "Subjects", "Videos", "No face", "Failed", "Cut short"],
        text_columns=3,
        rows=rows,
        data=data,
    )


def lost_videos(videos: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """The rows with no score, with `subject_label` and `video_label`, in an order that does not depend on names."""
    rows = videos.set_index("video_id")
    rows = rows.assign(subject_label=labels.subject, video_label=labels.video, derived=rows["variant"] != RAW)
    return rows[rows["status"].isin(PROBLEMS)].sort_values(["derived", "label", "dataset", "video_label", "video_id"])


def failures_table(videos: pd.DataFrame, labels: Labels) -> Table | None:
    lost = lost_videos(videos, labels)
    if lost.empty:
        return None
    lost = lost.assign(subject=lost["subject_label"].astype(str), video=lost["video_label"].astype(str))
    data = lost[["label", "dataset", "subject", "video", "variant", "status"]]
    rows = [
        list(map(Cell, (words.CLASS_NAMES[row.label], row.subject, row.video, row.variant, PROBLEMS[row.status])))
        for row in data.head(MAX_LISTED).itertuples()
    ]
    return Table(
        name="failed-videos",
        title="Videos with no score",
        caption="The gallery gives each video's name and the full reason.",
        head=["Class", "Subject", "Video", "Variant", "Problem"],
        text_columns=5,
        rows=rows,
        data=data,
        omitted=len(data) - len(rows),
    )


def labelled_pairs(finding: Finding, videos: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """A finding's examples with labels in place of the files' names, sorted by label and indexed by their place."""
    by_name = dict(zip(example_names(videos), labels.video, strict=True))
    pairs = pd.DataFrame(finding.examples)
    pairs = pairs.assign(**{column: pairs[column].map(by_name).astype(labels.video.dtype) for column in PAIR_COLUMNS})
    # The audit is older than the videos if `padflow report` runs alone after one was removed.
    return pairs.sort_values(list(PAIR_COLUMNS)).astype(object).fillna(REMOVED_VIDEO).astype(str)


def examples_table(finding: Finding, videos: pd.DataFrame, labels: Labels) -> Table | None:
    if not finding.examples:
        return None
    data = labelled_pairs(finding, videos, labels)
    table = text_table(f"audit-{finding.name.replace('_', '-')}", "The videos", data, list(data.columns))
    rows = table.rows[:MAX_LISTED]
    return replace(table, caption="The gallery gives each video's name.", rows=rows, omitted=len(data) - len(rows))


def audit_table(findings: Sequence[Finding]) -> Table:
    data = pd.DataFrame([finding.model_dump(include={"check", "attacks", "verdict", "text"}) for finding in findings])
    rows = [list(map(Cell, row)) for row in data.drop(columns="text").itertuples(index=False)]
    head = ["Check", "Attacks", "Verdict"]
    return Table(name="audit", title="Audit", head=head, text_columns=3, rows=rows, data=data)


def source_paths(videos: pd.DataFrame) -> pd.Series:
    """For each row, the path within its dataset of the raw video that it comes from."""
    return raw_ids(videos).map(videos.set_index("video_id")["path"])


def provenance(videos: pd.DataFrame, trained: pd.DataFrame, shown: Mapping[str, Any], labels: Labels) -> dict[str, str]:
    """`shown` are the settings as the report may show them."""
    facts = {"Made by": f"padflow {PACKAGE}, with seed {shown['seed']}"}
    for name, rows in videos[videos["variant"] == RAW].groupby("dataset"):
        kind = f" of kind {shown['datasets'][name]['kind']}" if name in shown["datasets"] else ""
        # Hash subject numbers and not names, so that the fingerprint cannot confirm a guess at the names.
        subjects = labels.subject[rows["video_id"]].cat.remove_unused_categories().cat.codes.tolist()
        fingerprint = key_of(sorted(zip(rows["digest"], rows["label"], subjects, strict=True)))[:16]
        facts[f"Dataset “{name}”"] = f"{words.count(len(rows), 'raw video')}{kind}, content and labels {fingerprint}"
    if sizes := trained.groupby("model", sort=False)["parameters"].max().loc[lambda size: size > 0].to_dict():
        facts["Parameters"] = ", ".join(f"{model} {int(size):,}" for model, size in sizes.items())
    facts["Face detector"] = shown["features"]["detector"]
    facts["Algorithm versions"] = ", ".join(f"{name} {version}" for name, version in ALGORITHMS.items())
    return facts
