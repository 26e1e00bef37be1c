"""Ingest's job: a first look at a video, or at a group of stills."""

from collections.abc import Sequence
from dataclasses import astuple, fields, replace

import numpy as np

from padflow.core.project import Project
from padflow.core.records import Image, Source
from padflow.media.faces import load_detector
from padflow.media.geometry import fitted
from padflow.media.pictures import jpeg_bytes
from padflow.media.preview import preview, shrunk, turn_remark
from padflow.media.video_info import VideoInfo, probe_with_frame
from padflow.report.inventory import THUMBNAIL_SIZE, THUMBNAILS_ACROSS
from padflow.settings import Settings
from padflow.store.result_cache import Result
from padflow.store.written import write_recorded

COLUMNS = ("rotation", *(field.name for field in fields(VideoInfo)))
"""the fields of `Video` that probing fills in"""


def probe_video(
    project: Project, settings: Settings, sources: Sequence[tuple[Source, bool]], sheet: str
) -> list[Result]:
    """`sources` are pairs of a source and whether it may be rotated. All thumbnails go into the file `sheet`."""
    detector, rows, faces, thumbnails = load_detector(settings.features.detector, project.root), [], [], []
    for source, may_turn in sources:
        facts, first = probe_with_frame(source)
        seen = preview(source, first, detector, may_turn=may_turn)
        if seen.turn:
            facts, first = probe_with_frame(source := replace(source, rotation=seen.turn, size=None))
            facts = replace(facts, reason="; ".join(filter(None, (facts.reason, turn_remark(seen.turn)))))
        rows.append((source.rotation, *astuple(facts)))
        faces.append(seen.has_face)
        thumbnails.append(fitted(shrunk(first, *THUMBNAIL_SIZE), THUMBNAIL_SIZE))
    write_recorded(project, sheet, jpeg_bytes(_tiled(thumbnails)))
    return [Result({"rows": rows, "has_face": faces}, [sheet])]


def _tiled(thumbnails: list[Image]) -> Image:
    across = min(len(thumbnails), THUMBNAILS_ACROSS)
    cells = thumbnails + [np.zeros_like(thumbnails[0])] * (-len(thumbnails) % across)
    return np.vstack([np.hstack(cells[start : start + across]) for start in range(0, len(cells), across)])
