import shutil
from functools import cache

import pytest

from padflow.core.project import Project
from padflow.live.export import export
from padflow.live.pretrained import find_pretrained
from padflow.project.find_model import find_trained
from tests.live.projects import sample_project
from tests.projects import once
from tests.stores import tiny_backbone

WIDE = """
from padflow.features.tracking import Tracker
from padflow.media.faces import load_detector


class Wide:
    columns = {"frame": "int32", "pixels": "image"}

    def recipe(self, clip):
        return {}

    def start(self, clip, emit):
        return Extractor(emit)


class Extractor:
    def __init__(self, emit):
        self.tracker, self.emit = Tracker(load_detector("auto")), emit

    def add(self, frame):
        for head in self.tracker.update(frame):
            self.emit({"frame": frame.index, "pixels": frame.region(head.square, (96, 96))})

    def finish(self):
        pass


def create(settings, option):
    return Wide()
"""

OWN = """
from padflow.models.lbp import create as lbp


def create(settings, option):
    model = lbp(settings, option)
    model.feature = "wide"
    return model
"""


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The papers' models and one of the project's own, with settings that scoring must not take for the defaults."""
    folder = tmp_path_factory.mktemp("live-project")
    for path, code in (("features/wide.py", WIDE), ("models/own.py", OWN)):
        (folder / "plugins" / path).parent.mkdir(parents=True)
        (folder / "plugins" / path).write_text(code)
    return sample_project(
        folder,
        "models=[sf, cf, df, em, lbp, lbp-top, sbp, sbp-top, summary-gru, summary-gru@segments, own]",
        "seed=3",
        "ingest.max_seconds=2.6",
        "features.summary={noise_sigma: 0.2, segment_seconds: 1}",
        f"training.summary_gru={{backbone: '{tiny_backbone(tmp_path_factory.mktemp('backbone'))}', hidden: 16}}",
        "training.summary_gru.learning_rate=0.003",
        "training.summary_gru.augmented_views=0",
        "training.crop_networks={channels: [4, 8], hidden: 16, learning_rate: 0.002}",
        "training.svm.inputs_per_video=2",
        "training.max_steps=8",
        "training.device=cpu",
        frames=80,
    )


@pytest.fixture(scope="session")
def bundle_of(project, tmp_path_factory):
    @cache
    def exported(name):
        folder = tmp_path_factory.mktemp("bundle")
        export(find_trained(project, name), folder)
        return folder

    return exported


@pytest.fixture
def bundle(bundle_of, tmp_path):
    """A copy of em's, which may be changed."""
    return shutil.copytree(bundle_of("em"), tmp_path / "bundle")


@pytest.fixture
def changeable(project, tmp_path):
    return Project.at(shutil.copytree(project.root, tmp_path / "project"))


@pytest.fixture(scope="session")
def clip(project):
    return project / "data/bona_fide/somebody0/at-home.mp4"


@pytest.fixture(scope="session")
def pretrained_bundle(common_folder):
    """Do not change it."""
    return once(common_folder / "pretrained-bundle", lambda folder: export(find_pretrained(), folder))
