"""Refusing a misspelt plug-in or a missing backbone before any work is done, rather than hours into a run."""

from padflow.core import plugins
from padflow.core.project import STAGES, Project
from padflow.features import load_feature
from padflow.models import load_model
from padflow.settings import Settings
from padflow.tasks.features import feature_names


def check_names(project: Project, settings: Settings) -> None:
    for dataset in settings.datasets.values():
        plugins.find("datasets", dataset.kind, project.root)
    for name in settings.variants.extra:
        plugins.find("variants", name, project.root)
    for name in feature_names(project, settings):
        load_feature(name, settings, project.root)


def check_backbones(project: Project, settings: Settings, first_stage: str) -> None:
    """Find or download them now if videos are about to be processed. Later stages may do without."""
    if STAGES.index(first_stage) < STAGES.index("train"):
        for name in settings.models:
            if backbone := load_model(name, settings, project.root).backbone:
                backbone.folder()
