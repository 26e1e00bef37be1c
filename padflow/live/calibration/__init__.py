"""`padflow calibrate`: a bundle whose threshold is set on the user's own files."""

import logging
import math
import shutil
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd

from padflow.core.errors import PadflowError, some
from padflow.core.keys import digest_of
from padflow.core.progress import report_progress
from padflow.core.records import Source, Video
from padflow.core.workers import JobError
from padflow.datasets import list_folder
from padflow.evaluation.scores import Scores
from padflow.live import bundle
from padflow.live.bundle_folder import replacing_bundle, write_manifest
from padflow.live.calibration.card import Calibration
from padflow.live.calibration.operating_point import Target
from padflow.live.coreml import copy_coreml
from padflow.live.export import write_bundle
from padflow.live.pool import ScoringPool
from padflow.live.scorer import Scorer
from padflow.live.servable import Servable
from padflow.live.verdict import Evidence
from padflow.settings.datasets import DatasetSettings

log = logging.getLogger(__name__)


def calibrate(
    model: Servable | Path,
    data: Path,
    destination: Path,
    target: Target,
    *,
    dataset: DatasetSettings,
    workers: int | None = None,
    plugin_project: Path | None = None,
) -> Calibration:
    """`model` may be a bundle's folder. Files of the test split are measured, but do not set the threshold."""
    listing = list_folder(data, dataset)
    for notice in listing.notices:
        log.warning(notice)
    rows = _table(videos := _distinct(data, listing.videos))
    target.require_enough(_for_threshold(rows.assign(score=0.0)))  # before the work, as if every file had a face
    with replacing_bundle(destination) as draft:
        if isinstance(model, Servable):
            write_bundle(model, draft)
            plugin_project, model = model.root, draft
        manifest = bundle.read_manifest(model)
        with closing(ScoringPool(partial(bundle.open_bundle, model, plugin_project=plugin_project), workers)) as pool:
            rows["score"] = critical_thresholds(pool, data, videos)
        calibration = Calibration(target, manifest.threshold, target.threshold(_for_threshold(rows)), rows)
        _write(calibration, model, manifest.model_copy(update={"threshold": calibration.threshold}), draft)
    return calibration


def _distinct(data: Path, videos: Sequence[Video]) -> list[Video]:
    """Drop duplicate files, which add no evidence. If one of the copies is in test, that one is kept."""
    kept: dict[str, Video] = {}
    for video in sorted(videos, key=lambda video: video.split != "test"):
        try:
            first = kept.setdefault(digest_of(data / video.path) if video.usable else video.path, video)
        except OSError:  # scoring it will say why
            first = kept.setdefault(video.path, video)
        if first.label != video.label:
            raise PadflowError(f"{first.path} and {video.path} are the same file, but have different labels.")
    if copies := sorted({video.path for video in videos} - {video.path for video in kept.values()}):
        log.warning(f"Copies of other files are left out: {some(copies)}.")
    return list(kept.values())


def _table(videos: Sequence[Video]) -> pd.DataFrame:
    rows = [(video.subject, video.label, video.attack_type, video.split == "test") for video in videos]
    return pd.DataFrame(rows, columns=["subject", "label", "attack_type", "held_out"])


def _for_threshold(rows: pd.DataFrame) -> Scores:
    if rows["held_out"].all():
        raise PadflowError("Every file is in the test split, and test files never set a threshold. Give others too.")
    return Scores.of(rows[~rows["held_out"]])


def critical_thresholds(pool: ScoringPool, data: Path, videos: Sequence[Video]) -> list[float]:
    """For each file, the highest threshold that accepts it. NaN if it has no face or cannot be read."""
    sources = (Source(data / video.path, rotation=video.rotation) for video in videos)
    jobs, found = [pool.submit(partial(_critical_threshold, source)) for source in sources], list[float]()
    for video, job in zip(videos, jobs, strict=True):
        try:
            threshold, problem = job.result(), "no face is found in it"
        except JobError as error:
            threshold, problem = None, str(error)
        if threshold is None:
            log.warning(f"{video.path} is left out: {problem}")
        found.append(math.nan if threshold is None else threshold)
        report_progress(len(found) / len(videos))
    return found


def _critical_threshold(source: Source, scorer: Scorer) -> float | None:
    return Evidence(scorer, source).critical_threshold()


def _write(calibration: Calibration, original: Path, manifest: bundle.Manifest, draft: Path) -> None:
    card = original / bundle.CARD
    text = card.read_text(encoding="utf-8") if card.is_file() else f"# Model card: {manifest.model}\n"
    for name in (bundle.NETWORK, bundle.DETECTOR):
        if original != draft and name in manifest.sha256:
            shutil.copyfile(original / name, draft / name)
    if (original / bundle.COREML).is_dir():
        copy_coreml(original / bundle.COREML, draft / bundle.COREML, manifest)
    write_manifest(draft, manifest)
    (draft / bundle.CARD).write_text(calibration.added_to(text), encoding="utf-8")
