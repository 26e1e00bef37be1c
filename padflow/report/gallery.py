"""`reports/gallery.html`: the worst errors, videos beside their variants, the fusion's steps, and the report's names.

It shows faces and names, so it stays on this machine. Where a video is absent, its stored features stand in.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import cv2
import numpy as np
import pandas as pd

from padflow.core.records import BITRATE, BONA_FIDE, LABELS, RAW, SHAM, Image, Source
from padflow.evaluation import results as kept
from padflow.evaluation.audit.findings import read_findings
from padflow.evaluation.experiments import runs_by_model
from padflow.evaluation.runs import Run, runs_of
from padflow.features.fusion import fusion_steps
from padflow.media.decode import Decoding
from padflow.media.frames import FrameMean
from padflow.media.pictures import jpeg_bytes
from padflow.report import words
from padflow.report.data_tables import source_paths
from padflow.report.gallery_selection import families
from padflow.report.html import render
from padflow.report.labels import Labels
from padflow.report.name_tables import error_tables, name_tables
from padflow.report.table import file_stems
from padflow.settings import Settings
from padflow.store.memo import Memo
from padflow.store.parquet import read_table
from padflow.store.reader import Store

WORST_PER_CLASS = 4
PICTURE_PX = 480
FUSED_FRAMES = 90


@dataclass(frozen=True)
class Card:
    picture: bytes
    title: str
    lines: tuple[str, ...] = ()
    head: bytes = b""


def build_gallery(store: Store, memo: Memo, settings: Settings, sources: Mapping[str, Source]) -> bytes:
    """`sources` has the readable videos among `gallery_selection.families`."""
    results = kept.read_results(store.project / kept.RESULTS)
    scores = read_table(store.project / kept.VIDEO_SCORES).to_pandas()
    runs = runs_of(store.splits, scores, list(scores["model"].unique()))
    videos = store.videos.assign(source=source_paths(store.videos)).set_index("video_id", drop=False)
    findings = read_findings([store.project / kept.AUDIT_OF_DATA, store.project / kept.AUDIT_OF_MODELS])
    labels = Labels.of(store.videos)
    errors, breakdowns = [], []
    for experiment, stem in zip(results.experiments, file_stems(results.experiments), strict=True):
        if by_model := runs_by_model(runs, experiment):
            errors.append((experiment, {model: _worst(store, memo, videos, own) for model, own in by_model.items()}))
            breakdowns.append((experiment, error_tables(by_model, store.videos, labels, stem, experiment.attacks)))
    shown = families(store.videos)
    return render(
        "gallery.html",
        exported=False,
        sample_clips=results.sample_clips,
        errors=errors,
        names=name_tables(store.videos, findings, labels),
        breakdowns=breakdowns,
        families=[
            (
                family["path"].iat[0],
                [_variant(store, memo, row, sources.get(row.video_id)) for row in family.itertuples()],
            )
            for family in shown
        ],
        fusions=[
            (
                f"{_kind(row)}: {videos['source'][row.video_id]}",
                *_fusion(store, settings, row, sources.get(row.video_id)),
            )
            for row in _one_of_each_class(shown)
        ],
    )


def _worst(store: Store, memo: Memo, videos: pd.DataFrame, runs: list[Run]) -> list[Card]:
    """The wrong verdicts whose scores lie farthest from their threshold."""
    judged = pd.concat(run.judged().assign(threshold=run.threshold) for run in runs)
    wrong = judged[judged["error"] == 1].assign(margin=lambda rows: (rows["score"] - rows["threshold"]).abs())
    wrong = wrong.sort_values(["margin", "video_id"], ascending=[False, True]).drop_duplicates("video_id")
    cards = []
    for error in wrong.groupby("label").head(WORST_PER_CLASS).sort_values("label", kind="stable").itertuples():
        row = videos.loc[error.video_id]
        lines = (
            f"Score {error.score:.3f}, threshold {error.threshold:.3f}",
            f"{_kind(row)}, subject {row.subject}",
            row.source,
        )
        title = "Bona fide, rejected" if error.label == BONA_FIDE else "Attack, accepted"
        cards.append(Card(_summary(store, memo, row), title, lines, _head(store, memo, row)))
    return cards


def _variant(store: Store, memo: Memo, row: Any, source: Source | None) -> Card:
    facts = f"{words.CLASS_NAMES[row.label]}, {row.width}x{row.height}, {row.bitrate_kbps:,.0f} kbit/s"
    if source is None:
        return Card(
            _summary(store, memo, row),
            _kind(row),
            (facts, "Its summary: the video is not here."),
            _head(store, memo, row),
        )
    # Not the first frame, which an encoder gives more bits than the rest.
    *_, frame = islice(Decoding(source), 6)
    return Card(_jpeg(frame.rgb()), _kind(row), (facts,), _head(store, memo, row))


def _one_of_each_class(shown: list[pd.DataFrame]) -> list[Any]:
    rows = [row for family in shown for row in family.itertuples() if row.variant != BITRATE]
    rows.sort(key=lambda row: row.variant != RAW)
    return [row for label in LABELS for row in [row for row in rows if row.label == label][:1]]


def _fusion(store: Store, settings: Settings, row: Any, source: Source | None) -> tuple[str, list[Card]]:
    if source is None:
        crops = store.crops(row.video_id)
        first, mean = crops[0], crops.mean(0).round().astype(np.uint8)
        remark = "On its head crops, since the video is not here."
    else:
        total = FrameMean()
        for frame in islice(Decoding(source), FUSED_FRAMES):
            first = first if total.count else frame.rgb()
            total.add(frame)
        mean = total.result()
        remark = f"On its first {FUSED_FRAMES} frames." if row.frames > FUSED_FRAMES else ""
    steps = fusion_steps(first, mean, noise_sigma=settings.features.summary.noise_sigma, seed=settings.seed)
    return remark, [Card(_jpeg(picture), title) for title, picture in steps.items()]


def _kind(row: Any) -> str:
    if row.variant == BITRATE:
        return f"Copy at {row.target_kbps:,.0f} kbit/s"
    if row.variant == RAW:
        return f"Raw video ({row.attack_type})" if row.attack_type else "Raw video"
    device = json.loads(row.drawn).get("device") if row.drawn else None
    return "Sham" if row.variant == SHAM else f"Simulated {row.variant}" + (f" ({device})" if device else "")


def _summary(store: Store, memo: Memo, row: Any) -> bytes:
    """The summary at the video's aspect ratio. The store keeps it square. A still that is absent has only its crop."""
    if not store.has_overview(row.video_id):
        return _head(store, memo, row)

    def stretched() -> bytes:
        summary = store.overview(row.video_id)
        scale = len(summary) / min(row.width, row.height)
        return _jpeg(cv2.resize(summary, (round(row.width * scale), round(row.height * scale))))

    return memo.get([store.overview_key(row.video_id), row.width / row.height], stretched)


def _head(store: Store, memo: Memo, row: Any) -> bytes:
    def middle() -> bytes:
        crops = store.crops(row.video_id)
        return jpeg_bytes(crops[len(crops) // 2], quality=92) if len(crops) else b""

    return memo.get(store.file(row.video_id, "crops").digest, middle)


def _jpeg(picture: Image) -> bytes:
    scale = min(1.0, PICTURE_PX / max(picture.shape[:2]))
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return jpeg_bytes(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
