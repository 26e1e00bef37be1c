"""Writing a bundle: the network, the detector's file, the settings of its preprocessing and the model card."""

from __future__ import annotations

import shutil
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of
from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS, OLDEST_SERVED
from padflow.features import load_feature
from padflow.live import bundle
from padflow.live.bundle_folder import replacing_bundle, write_manifest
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
    with replacing_bundle(destination) as draft:
        return write_bundle(trained, draft, coreml=coreml)


def write_bundle(trained: Servable, draft: Path, *, coreml: bool = False) -> bundle.Manifest:
    """Write the bundle's files into the empty folder `draft`."""
    model = trained.model()
    if coreml:
        check_convertible(trained.name, model)
    pictures = trained.pictures(CHECKED_PICTURES)
    model.picture_shape = pictures[0].shape
    model.export_onnx(trained.folder, draft / bundle.NETWORK)
    if trained.detector != YUFACE:
        shutil.copyfile(hub_file() if trained.detector == HUB else trained.detector, draft / bundle.DETECTOR)
    write_manifest(draft, manifest := _manifest(trained, model, draft))
    _check_agreement(trained, draft, pictures)
    if coreml:
        write_coreml(model, trained.folder, draft / bundle.COREML, manifest)
    (draft / bundle.CARD).write_text(trained.card(manifest, coreml=coreml), encoding="utf-8")
    return manifest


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
    if own:
        settings["plugins"] = own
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
    """The manifest's `schedule`. If the network takes windows unchanged, the bundle needs no model plug-in."""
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
