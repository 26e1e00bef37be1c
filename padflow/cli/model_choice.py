"""What the argument MODEL stands for: `pretrained`, a folder of weights, a project's model or a bundle."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from padflow.cli.options import HERE
from padflow.core.errors import PadflowError
from padflow.core.project import Project

if TYPE_CHECKING:
    from padflow.live.scorer import Scorer
    from padflow.live.servable import Servable
    from padflow.settings import Settings


class ModelChoice(NamedTuple):
    """The argument and its options, as the user gave them."""

    model: str
    project: Path | None = None
    protocol: str | None = None
    fold: str | None = None
    seed: int | None = None
    detector: str | None = None
    backbone: str | None = None

    @property
    def root(self) -> Path:
        return (self.project or HERE).expanduser()

    @property
    def plugin_project(self) -> Path | None:
        """A bundle may use the plug-ins of a project only if the user names it."""
        return self.project and self.project.resolve()

    def refuse(self, options: tuple[str, ...], reason: str) -> None:
        for option in options:
            if getattr(self, option) is not None:
                raise PadflowError(f"--{option} {reason}")


@dataclass(frozen=True)
class Chosen:
    """A model that has been found but not loaded. Each worker loads its own."""

    load: Callable[[], "Scorer"]
    max_seconds: float | None
    files: list[str]
    """the model's files, which no output may replace"""
    caveat: str


RUN_OPTIONS = ("protocol", "fold", "seed")


def choose(choice: ModelChoice) -> Chosen:
    from padflow.live import bundle
    from padflow.models.serving.evidence import unmeasured

    if (folder := bundle_folder(choice)) is None:
        found = find_servable(choice)
        found.build()
        files = [str(choice.root / "params.yaml")]
        return Chosen(found.scorer, found.settings.ingest.max_seconds, files, found.caveat)
    manifest = bundle.read_manifest(folder)
    caveat = manifest.caveat
    if caveat is None:  # a bundle from padflow 0.1
        caveat = unmeasured(manifest.model) if manifest.simulated_attacks else ""
    return Chosen(
        partial(bundle.open_bundle, folder, detector=choice.detector, plugin_project=choice.plugin_project),
        bundle.settings_of(folder, manifest).ingest.max_seconds,
        [str(folder / name) for name in bundle.CONTENTS],
        caveat,
    )


def bundle_folder(choice: ModelChoice) -> Path | None:
    """None if MODEL is not a bundle. A project's own model wins over an export of the same name, which may be older."""
    from padflow.live.addresses import shown
    from padflow.live.bundle import is_bundle
    from padflow.live.pretrained import is_pretrained

    model, folder = choice.model, Path(choice.model)
    if shown(model) != model:
        raise PadflowError(f"MODEL is {shown(model)}. Give a model's name or a bundle's folder first, then the source.")
    if is_pretrained(model):
        return None
    is_bare_name = folder.name == model
    if is_bare_name and (not is_bundle(folder) or _settings_with_model(choice.root, model)):
        return None
    choice.refuse(RUN_OPTIONS, "chooses among a project's runs. A bundle holds only one.")
    choice.refuse(("backbone",), "is for pretrained. A bundle holds its own.")
    return folder


def find_servable(choice: ModelChoice, *, current: bool = False) -> "Servable":
    """With `current`, a project's model is refused while the project's data is stale."""
    from padflow.live.pretrained import find_pretrained, is_pretrained, own_weights

    model, root = choice.model, choice.root
    if is_pretrained(model):
        choice.refuse(RUN_OPTIONS, "chooses among a project's runs, and pretrained is the same in all of them.")
        weights = own_weights(model)
        settings = None
        # It needs no project, so a params.yaml of some other tool in this folder must not stop it.
        with nullcontext() if choice.project else suppress(PadflowError):
            settings = None if weights else _settings_with_model(root, model)
        project = (root.resolve(), settings) if settings else None
        return find_pretrained(weights=weights, backbone=choice.backbone, detector=choice.detector, project=project)
    choice.refuse(("detector",), "is for a bundle or pretrained. A project's model uses features.detector.")
    choice.refuse(("backbone",), "is for pretrained. A project's model has its own under `training`.")
    if not (root / "params.yaml").is_file():
        raise PadflowError(
            f'"{model}" is not a bundle, and {root.resolve()} is not a project with such a model: it has no '
            "params.yaml. Give pretrained or a bundle's folder, or name the project with --project."
        )
    from padflow.project.find_model import find_trained, require_current_data

    trained = find_trained(Project.at(root), model, choice.protocol, choice.fold, choice.seed)
    if current:
        require_current_data(Project.at(root))
    return trained


def _settings_with_model(root: Path, name: str) -> "Settings | None":
    """The settings of the project in `root`, if there is one and it has this model."""
    if not (root / "params.yaml").is_file():
        return None
    from padflow.settings.file import load_settings

    settings = load_settings(root / "params.yaml")
    return settings if name.lower() in settings.models else None
