"""The tables about the videos themselves, and where the result came from. No path of this machine gets through."""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd
from ruamel.yaml import YAML
from ruamel.yaml.compat import StringIO

from padflow.core.keys import key_of
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED
from padflow.core.versions import ALGORITHMS, PACKAGE
from padflow.evaluation.audit.findings import Finding
from padflow.report import words
from padflow.report.table import Cell, Table
from padflow.settings import Settings
from padflow.store.split import raw_ids

MAX_LISTED = 30

_LEADS_OUT = re.compile(r"([A-Za-z]:|file:|~[\w.-]*|\.\.)?[\\/].")
_FOLDERS_OF_A_PATH = re.compile(r"""(?<![\w.…\\/])(?:[A-Za-z]:|~)?[\\/](?:[^\s\\/'"]+[\\/])+""")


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
        caption="One with no face, or that failed, has no score. Of one cut short, the frames that decode are used.",
        head=["Dataset", "Variant", "Class", "Subjects", "Videos", "No face", "Failed", "Cut short"],
        text_columns=3,
        rows=rows,
        data=data,
    )


def failures_table(videos: pd.DataFrame, roots: Sequence[Path]) -> Table | None:
    lost = videos[videos["status"].isin([NO_FACE, FAILED])]
    if lost.empty:
        return None
    lost = lost.assign(
        video=source_paths(videos).loc[lost.index],
        reason=[without_machine_paths(reason, roots) for reason in lost["reason"]],
        derived=lost["variant"] != RAW,
    ).sort_values(["derived", "label", "dataset", "video", "video_id"])
    data = lost[["label", "dataset", "subject", "video", "variant", "status", "reason"]]
    rows = [
        list(map(Cell, (words.CLASS_NAMES[row.label], row.subject, row.video, row.variant, row.reason)))
        for row in data.head(MAX_LISTED).itertuples()
    ]
    return Table(
        name="failed-videos",
        title="Videos with no score",
        head=["Class", "Subject", "Video", "Variant", "Reason"],
        text_columns=5,
        rows=rows,
        data=data,
        omitted=len(data) - len(rows),
    )


def examples_table(finding: Finding) -> Table | None:
    if not finding.examples:
        return None
    data = pd.DataFrame(finding.examples)
    rows = [list(map(Cell, example.values())) for example in finding.examples[:MAX_LISTED]]
    name, head = f"audit-{finding.name.replace('_', '-')}", list(data.columns)
    return Table(
        name=name,
        title="The videos",
        head=head,
        text_columns=len(head),
        rows=rows,
        data=data,
        omitted=len(data) - len(rows),
    )


def audit_table(findings: Sequence[Finding]) -> Table:
    data = pd.DataFrame([finding.model_dump(include={"check", "attacks", "verdict", "text"}) for finding in findings])
    rows = [list(map(Cell, row)) for row in data.drop(columns="text").itertuples(index=False)]
    return Table(
        name="audit", title="Audit", head=["Check", "Attacks", "Verdict"], text_columns=3, rows=rows, data=data
    )


def source_paths(videos: pd.DataFrame) -> pd.Series:
    """For each row, the path within its dataset of the raw video that it comes from."""
    return raw_ids(videos).map(videos.set_index("video_id")["path"])


def provenance(videos: pd.DataFrame, trained: pd.DataFrame, settings: Settings) -> dict[str, str]:
    facts = {"Made by": f"padflow {PACKAGE}, with seed {settings.seed}"}
    for name, rows in videos[videos["variant"] == RAW].groupby("dataset"):
        kind = f" of kind {settings.datasets[name].kind}" if name in settings.datasets else ""
        fingerprint = key_of(sorted(zip(rows["digest"], rows["label"], rows["subject"], strict=True)))[:16]
        facts[f"Dataset “{name}”"] = f"{words.count(len(rows), 'raw video')}{kind}, content and labels {fingerprint}"
    if sizes := trained.groupby("model", sort=False)["parameters"].max().dropna().to_dict():
        facts["Parameters"] = ", ".join(f"{model} {int(size):,}" for model, size in sizes.items())
    facts["Face detector"] = portable(settings.features.detector)
    facts["Algorithm versions"] = ", ".join(f"{name} {version}" for name, version in ALGORITHMS.items())
    return facts


def settings_text(settings: Settings) -> str:
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(portable(settings.model_dump(mode="json", exclude={"execution"})), text)
    return text.getvalue()


def without_machine_paths(text: str, roots: Sequence[Path]) -> str:
    for root in sorted(map(str, roots), key=len, reverse=True):
        text = text.replace(root, "…")
    return _FOLDERS_OF_A_PATH.sub("…/", text)


def portable(value: Any) -> Any:
    """A setting or a cell, with every path that leads out of the project cut down to its last name."""
    if isinstance(value, dict):
        return {key: portable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [portable(item) for item in value]
    if isinstance(value, str) and _LEADS_OUT.match(value):
        return f"…/{PureWindowsPath(value).name}"
    return value
