"""A trained model's decisions on stored features."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from padflow.core.errors import PadflowError
from padflow.core.project import SCORES, Project
from padflow.models import Model
from padflow.models.learning.cores import side_by_side
from padflow.models.learning.embeddings import Embeddings, VideoPictures
from padflow.models.serving.decisions import Decision, decide, frames_seen_by
from padflow.store.feature_files import FeatureFile


def decide_on_videos(
    model: Model, folder: Path, project: Project, videos: Sequence[VideoPictures]
) -> list[list[Decision]]:
    """Each video is taken alone, one window at a time, so no score depends on another video or on a batch."""
    predict = model.predictor(model.load(folder))
    rows: list[Iterable[NDArray[Any]]]
    if model.backbone:
        embeddings = Embeddings(model.backbone, model.feature, 0, SCORES, videos)
        rows = [views[:, 0] for views in embeddings.read(project, videos)]
    else:
        rows = [video.file.stream_images() for video in videos]

    def decide_on(number: int) -> list[Decision]:
        decisions = decide(model.scheme, predict, zip(rows[number], _frames_seen(videos[number].file), strict=True))
        if wrong := [score for _, score in decisions if not 0 <= score <= 1]:
            raise PadflowError(
                f"{type(model).__name__} gave the score {wrong[0]}. Make its network return probabilities, from 0 to 1."
            )
        return decisions

    return side_by_side(decide_on, range(len(videos)))


def _frames_seen(file: FeatureFile) -> Iterable[int]:
    rows = file.table(["frame", "first_frame", "frames", "pixels_height"]).to_pylist()
    return [frames_seen_by(row, number) for number, row in enumerate(rows, 1)]
