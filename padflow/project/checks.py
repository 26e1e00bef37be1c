"""Refusing a misspelt plug-in or a missing backbone before any work is done, rather than hours into a run."""

from collections.abc import Iterable, Iterator
from typing import get_args

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.features import load_feature
from padflow.models import load_model
from padflow.settings import Settings
from padflow.settings.datasets import TEST_ONLY
from padflow.stages.features import feature_names


def plugins_in_use(
    project: Project, settings: Settings, kinds: Iterable[plugins.Kind]
) -> Iterator[tuple[plugins.Kind, str]]:
    names = {
        "datasets": lambda: [dataset.kind for dataset in settings.datasets.values()],
        "variants": lambda: settings.variants.extra,
        "features": lambda: feature_names(project, settings),
        "models": lambda: [name for name in settings.models if name not in settings.external],
    }
    return ((kind, name) for kind in kinds for name in names[kind]())


def check_plugins(project: Project, settings: Settings) -> None:
    plugins.reload_changed()
    for kind, name in plugins_in_use(project, settings, get_args(plugins.Kind)):
        if kind == "features":
            load_feature(name, settings, project.root)
        else:
            plugins.find(kind, name, project.root)
    if all(protocol.kind == TEST_ONLY for protocol in settings.protocols.values()):
        for name in settings.models:
            if load_model(name, settings, project.root).needs_training:
                raise PadflowError(
                    f"{name} needs training, but every protocol is {TEST_ONLY}. Add one that has a train split, or "
                    "keep only pretrained and the names under external in `models`."
                )


def check_backbones(project: Project, settings: Settings) -> None:
    """Find or download every model's backbone."""
    for name in settings.models:
        for backbone in load_model(name, settings, project.root).backbones():
            backbone.folder()
