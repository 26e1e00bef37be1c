"""Refusing a misspelt plug-in before any work is done, rather than hours into a run."""

from padflow.core import plugins
from padflow.core.project import Project
from padflow.features import load_feature
from padflow.settings import Settings
from padflow.tasks.features import feature_names


def check_names(project: Project, settings: Settings) -> None:
    for dataset in settings.datasets.values():
        plugins.find("datasets", dataset.kind, project.root)
    for name in settings.variants.extra:
        plugins.find("variants", name, project.root)
    for name in feature_names(project, settings):
        load_feature(name, settings, project.root)
