"""Small projects that have been through every stage up to evaluate, and a model that needs no training."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from padflow.features import load_feature
from padflow.live.scorer import Scorer
from padflow.media.samples import write_samples
from padflow.models.serving.decisions import Sliding
from padflow.settings import Settings
from tests.clips import decoded, write_clip
from tests.stages import make_project, run_stages

CHEAP = ("variants.replay.per_video=1", "variants.bitrate.kbps=[]", "evaluation={bootstrap: 5, permuted_labels: false}")
FPS = 24


@cache
def portraits():
    """Five sample clips' pictures. Each clip's end leads back into its start."""
    with tempfile.TemporaryDirectory() as folder:
        return [decoded(path) for path in write_samples(Path(folder))[:5]]


def person(number, frames):
    pictures = portraits()[number]
    return [pictures[index % len(pictures)] for index in range(frames)]


def sample_project(folder, *assignments, frames):
    project = make_project(folder, *CHEAP, *assignments)
    for number in range(5):
        write_clip(project / f"data/bona_fide/somebody{number}/at-home.mp4", person(number, frames), fps=FPS)
    run_stages(project, "ingest", "variants", "features", "train", "evaluate")
    return project


def colourfulness(window):
    return float(np.ptp(window.astype(int), axis=-1).mean() > 6)


def in_grey(pictures):
    return [np.repeat(picture[..., 1:2], 3, axis=2) for picture in pictures]


def grey_is_attack(feature="crops", **changes):
    """A model whose right answers a test can set frame by frame."""
    given = {"scheme": Sliding(), "predict": colourfulness, "threshold": 0.5, "seed": 0, "max_seconds": None}
    return Scorer(feature=load_feature(feature, Settings()), detector="auto", **given | changes)
