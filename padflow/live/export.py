"""Writing a bundle: the network, the detector's file, the settings of its preprocessing and the model card."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.files import atomic, remove_file
from padflow.core.keys import digest_of, is_hidden
from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS, OLDEST_SERVED
from padflow.features import load_feature
from padflow.live import bundle
from padflow.live.coreml import check_convertible, write_coreml
from padflow.live.servable import Servable
from padflow.media.faces import HUB, YUFACE, hub_file
from padflow.models import Model
from padflow.models.serving.decisions import Sliding, WholeVideo, decide
from padflow.settings.file import without_paths

TOLERANCE = 1e-3
CHECKED_PICTURES = 64
CARRIED_SETTINGS = ("seed", "ingest", "features")  # the others name datasets, folders and machines


def export(trained: Servable, destination: Path, *, coreml: bool = False) -> bundle.Manifest:
    """`destination` is a new or empty folder, or an earlier bundle. It is left as it was unless all goes well."""
    earlier = _earlier_bundle(destination)
    model = trained.model()
    if coreml:
        check_convertible(trained.name, model)
    pictures = trained.pictures(CHECKED_PICTURES)
    model.picture_shape, destination = pictures[0].shape, destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=destination if destination.exists() else destination.parent) as name:
        draft = Path(name)
        model.export_onnx(trained.folder, draft / bundle.NETWORK)
        if trained.detector != YUFACE:
            shutil.copyfile(hub_file() if trained.detector == HUB else trained.detector, draft / bundle.DETECTOR)
        manifest = _manifest(trained, model, draft)
        (draft / bundle.MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
        _check_agreement(trained, draft, pictures)
        if coreml:
            write_coreml(model, trained.folder, draft / bundle.COREML, manifest)
        (draft / bundle.CARD).write_text(trained.card(manifest, coreml=coreml), encoding="utf-8")
        destination.mkdir(exist_ok=True)
        parts = _files_in(draft)
        for part in earlier - parts:
            remove_file(destination / part)
        # The manifest comes last, and its digests refuse a bundle that is half replaced.
        for part in sorted(parts, key=lambda part: part == bundle.MANIFEST):
            with atomic(destination / part) as moved:
                (draft / part).rename(moved)
    if not coreml:
        for folder in sorted({above for part in earlier for above in PurePosixPath(part).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it still holds a hidden file
                (destination / folder).rmdir()
    return manifest


def _earlier_bundle(destination: Path) -> set[str]:
    """The files that the new bundle replaces. Anything else in the folder is refused."""
    if not os.path.lexists(destination):
        return set()
    present = _files_in(destination)
    own = {bundle.MANIFEST, bundle.CARD, *bundle.COREML_FILES} if bundle.is_bundle(destination) else set()
    if not destination.is_dir() or present - own - set(bundle.read_manifest(destination).sha256 if own else ()):
        raise PadflowError(f"{destination} holds something other than a bundle. Name a new or an empty folder.")
    return present


def _files_in(folder: Path) -> set[str]:
    """And links, by relative path. Hidden ones are left out."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.as_posix() for path in paths if not any(map(is_hidden, path.parts))}


def _manifest(trained: Servable, model: Model, draft: Path) -> bundle.Manifest:
    schedule = _schedule(model)
    needed: dict[Any, str] = {"features": model.feature}
    carried = list(CARRIED_SETTINGS)
    if schedule == "the model's own":
        needed["models"] = trained.name
        carried.append("training")
    codes = {kind: plugins.code_of(plugins.find(kind, name, trained.root)) for kind, name in needed.items()}
    settings = without_paths({key: trained.settings.recipe()[key] for key in carried})
    own = {key: value for name in needed.values() for key, value in trained.settings.for_plugin(name).plugins.items()}
    settings |= {"plugins": own} if own else {}
    for key in ("detector", "extra"):
        settings["features"].pop(key, None)
    return bundle.Manifest(
        model=trained.name,
        feature=model.feature,
        threshold=trained.threshold,
        simulated_attacks=trained.simulated,
        caveat=trained.caveat,
        schedule=schedule,
        detector="yuface" if trained.detector == YUFACE else bundle.DETECTOR,
        settings=settings,
        algorithms={name: ALGORITHMS[name] for name in OLDEST_SERVED},
        feature_key=bundle.recipe_key(load_feature(model.feature, trained.settings, trained.root)),
        plugins={kind: code.key for kind, code in codes.items() if code},
        sha256={path.name: digest_of(path) for path in sorted(draft.iterdir())},
    )


def _schedule(model: Model) -> Any:
    """Where the network takes windows as they are, the bundle does without the model's plug-in."""
    if type(model).prepare is Model.prepare and type(model).predictor is Model.predictor:
        if type(model.scheme) is Sliding:
            return asdict(model.scheme)
        if type(model.scheme) is WholeVideo:
            return "whole video"
    return "the model's own"


def _check_agreement(trained: Servable, draft: Path, pictures: list[Image]) -> None:
    ours, theirs = (
        [decision.score for decision in decide(scorer.scheme, scorer.checked, zip(pictures, count(1)))]
        for scorer in (trained.scorer(), bundle.open_bundle(draft, plugin_project=trained.root))
    )
    if (gap := np.abs(np.subtract(ours, theirs)).max()) > TOLERANCE:
        raise PadflowError(
            f'The ONNX form of "{trained.name}" scores an example {gap:.2g} away from the trained model, so nothing '
            "was exported. Check the model's export_onnx."
        )
