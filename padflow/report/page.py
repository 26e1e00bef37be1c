"""`reports/index.html`, from the store and the settings alone. It shows no face or name, so it can be sent on."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from padflow.core.records import BITRATE, RAW
from padflow.evaluation import results as kept
from padflow.evaluation.audit.findings import FLAGGED, read_findings
from padflow.evaluation.experiments import runs_by_model
from padflow.evaluation.runs import runs_of
from padflow.report import data_tables, figures, headline, model_tables, words
from padflow.report.cross_dataset import cross_dataset_tables
from padflow.report.facts import experiment_facts
from padflow.report.html import render
from padflow.report.labels import Labels
from padflow.report.private_names import PrivateNames
from padflow.report.section import build_section
from padflow.report.shown_settings import WITHHELD, settings_text, shown_settings
from padflow.report.table import file_stems
from padflow.settings import Settings
from padflow.store.parquet import read_table
from padflow.store.reader import Store
from padflow.store.tables import HISTORY, RUNS
from padflow.store.twins import find_twins, named_datasets

CHECK_TITLES = {
    "container": "Container facts alone",
    "face_masked": "Frames with the face masked",
    "face_failures": "Face detection by class",
    "duplicates": "One video in two splits",
    "raw_against_sham": "Raw against sham",
    "permuted_labels": "Training on permuted labels",
}


def build_page(store: Store, settings: Settings) -> tuple[bytes, dict[str, bytes]]:
    """The page, and its tables as CSV and LaTeX by file name."""
    project, videos = store.project, store.videos
    results = kept.read_results(project / kept.RESULTS)
    findings = read_findings([project / kept.AUDIT_OF_DATA, project / kept.AUDIT_OF_MODELS])
    scores, heads, trained, history = (
        read_table(project / path).to_pandas() for path in (kept.VIDEO_SCORES, kept.HEADS, RUNS, HISTORY)
    )
    runs = runs_of(store.splits, scores, list(scores["model"].unique()))
    pooling = dict(zip(trained["model"], trained["pooling"], strict=True))
    labels, names = Labels.of(videos), PrivateNames(videos)
    shown = shown_settings(settings, names)
    sections = [
        build_section(
            e, stem, runs_by_model(runs, e), videos=videos, heads=heads, history=history, labels=labels, names=names
        )
        for e, stem in zip(results.experiments, file_stems(results.experiments), strict=True)
    ]
    checks = [
        (CHECK_TITLES[finding.check], finding, data_tables.examples_table(finding, videos, labels))
        for finding in sorted(findings, key=lambda finding: finding.verdict != FLAGGED)
    ]
    general = {
        "overview": model_tables.overview(results.experiments),
        "audit": data_tables.audit_table(findings),
        "videos": data_tables.videos_table(videos),
        "failures": data_tables.failures_table(videos, labels),
    }
    across = list(cross_dataset_tables(runs, settings.protocols))
    page = render(
        "report.html",
        exported=True,
        results=results,
        headline=headline.headline(results.experiments[0]),
        experiment_facts=partial(experiment_facts, settings=settings, pooling=pooling),
        overlaps=list(_overlaps(store, settings)),
        audit_summary=headline.audit_summary(findings),
        sections=sections,
        checks=checks,
        general=general,
        across=across,
        eye_distances=_eye_distances(videos, heads),
        colours=figures.CLASS_COLOURS,
        loss_styles=figures.LOSS_STYLES,
        provenance=data_tables.provenance(videos, trained, shown, labels),
        settings_text=settings_text(shown),
        withheld=WITHHELD,
    )
    tables = [
        *across,
        *general.values(),
        *(table for *_, table in checks),
        *(t for section in sections for t in section.tables),
    ]
    return page, {name: content for table in tables if table for name, content in table.files.items()}


def _overlaps(store: Store, settings: Settings) -> Iterator[str]:
    """Ingest keeps twins together, except where a protocol tests on a whole dataset."""
    raw = store.videos.loc[store.videos["variant"] == RAW, ["video_id", "path", "dataset", "subject", "digest"]]
    twins = list(find_twins(raw.itertuples(), named_datasets(settings)))
    seen: dict[str, set[tuple[str, str]]] = {}
    for split in store.splits if twins else ():
        place = dict(zip(split.videos["video_id"], split.videos["split"], strict=True))
        for videos, _ in twins:
            if any(place.get(video.video_id) in ("train", "dev") for video in videos):
                tested = {(video.dataset, video.subject) for video in videos if place.get(video.video_id) == "test"}
                seen.setdefault(split.protocol, set()).update(tested)
    for protocol, subjects in seen.items():
        if subjects:
            yield (
                f"Protocol “{protocol}” is not subject-disjoint: train or dev also has "
                f"{words.count(len(subjects), 'test subject')}, under the same name or with the same file in another "
                "dataset. It tests on a whole dataset, so padflow cannot keep them apart, and its results may be too "
                "good."
            )


def _eye_distances(videos: pd.DataFrame, heads: pd.DataFrame) -> dict[str, bytes]:
    rows = videos[["video_id", "variant", "label"]].merge(heads).dropna(subset="eye_distance_px")
    kinds = {"Raw videos": rows["variant"] == RAW, "Simulated attacks and shams": ~rows["variant"].isin([RAW, BITRATE])}
    return {
        title: figures.eye_distances(
            {label: own.to_numpy() for label, own in rows[chosen].groupby("label")["eye_distance_px"]}
        )
        for title, chosen in kinds.items()
        if chosen.any()
    }
