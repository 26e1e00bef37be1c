"""Reading an exported bundle. It holds data alone: any code that it needs is named, and must be installed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of, key_of
from padflow.core.versions import ALGORITHMS, OLDEST_SERVED, PACKAGE
from padflow.features import Clip, Feature, load_feature, with_detector
from padflow.live.scorer import Scorer
from padflow.media.faces import YUFACE, anchor_detector, resolve_detector
from padflow.models import Network, load_model
from padflow.models.serving.decisions import Predict, Scheme, Sliding, WholeVideo
from padflow.models.serving.runtime import onnx_network
from padflow.settings import Settings
from padflow.settings.section import Section

FORMAT: Final = 1
MANIFEST = "bundle.json"
NETWORK = "model.onnx"
DETECTOR: Final = "detector.onnx"
CARD = "MODEL_CARD.md"
COREML = "model.mlpackage"
COREML_FILES = tuple(
    f"{COREML}/{name}"
    for name in (
        "Manifest.json",
        "Data/com.apple.CoreML/model.mlmodel",
        "Data/com.apple.CoreML/weights/weight.bin",
        "executorch_debug_handle_mapping.json",
    )
)
CONTENTS = (NETWORK, DETECTOR, COREML, CARD, MANIFEST)
EARLIER_FEATURES = {("views", 1): "views@3.5"}
"""for (feature, earlier version), the feature that gives the same pictures today"""


class Windows(Section):
    offsets: tuple[NonNegativeInt, ...] = Field(min_length=1)
    stride: PositiveInt
    votes: PositiveInt


class Manifest(Section):
    format: Literal[1] = FORMAT
    padflow: str = PACKAGE
    model: str
    feature: str
    threshold: float
    simulated_attacks: bool
    """whether the attacks of train or dev were simulated"""
    caveat: str | None = None
    """how the model does on real attacks, if it was trained on none; None in a bundle from padflow 0.1"""
    schedule: Windows | Literal["whole video", "the model's own"]
    """the last means that the model's plug-in makes the inputs and the decisions"""
    detector: Literal["yuface", "detector.onnx"]
    settings: dict[str, Any]
    algorithms: dict[str, int]
    feature_key: str
    """a key of all that decides the feature's pictures"""
    plugins: dict[Literal["models", "features"], str]
    """the digest of each plug-in that it needs from outside padflow"""
    sha256: dict[str, str]


def is_bundle(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def recipe_key(feature: Feature) -> str:
    return key_of(feature.recipe(Clip(0)))


def open_bundle(folder: Path, *, detector: str | None = None, plugin_project: Path | None = None) -> Scorer:
    """`detector` replaces the bundle's own. `plugin_project` is a project whose plug-ins the user trusts."""
    manifest = read_manifest(folder)
    versions = {name: manifest.algorithms.get(name, 1) for name in OLDEST_SERVED}
    if not all(OLDEST_SERVED[name] <= version <= ALGORITHMS[name] for name, version in versions.items()):
        raise _incompatible(folder, manifest)
    chosen = anchor_detector(detector, None) if detector else _own_detector(folder, manifest)
    settings = with_detector(settings_of(folder, manifest), chosen)
    _check_plugins(folder, manifest, plugin_project)
    name = EARLIER_FEATURES.get((manifest.feature, versions.get(manifest.feature, 0)), manifest.feature)
    feature = load_feature(name, settings, plugin_project)
    if not detector and versions.items() <= ALGORITHMS.items() and recipe_key(feature) != manifest.feature_key:
        raise _incompatible(folder, manifest)
    network = onnx_network(_content(folder, manifest, NETWORK))
    scheme, predict = _serving(manifest, settings, network, plugin_project)
    return Scorer(
        feature=feature,
        scheme=scheme,
        predict=predict,
        threshold=manifest.threshold,
        detector=chosen,
        seed=settings.seed,
        max_seconds=settings.ingest.max_seconds,
    )


def read_manifest(folder: Path) -> Manifest:
    if not is_bundle(folder):
        raise PadflowError(f"{folder} is not a bundle: it has no {MANIFEST}. Make one with `padflow export`.")
    try:
        document = json.loads((folder / MANIFEST).read_bytes())
        if document["format"] > FORMAT:
            raise PadflowError(f"{folder} is in bundle format {document['format']}. Upgrade padflow to read it.")
        return Manifest.model_validate(document)
    except (ValueError, KeyError, TypeError):
        raise PadflowError(f"{folder / MANIFEST} is damaged. Copy or export the bundle again.") from None


def settings_of(folder: Path, manifest: Manifest) -> Settings:
    try:
        return Settings.model_validate(manifest.settings)
    except ValidationError:
        raise _incompatible(folder, manifest) from None


def _serving(manifest: Manifest, settings: Settings, network: Network, root: Path | None) -> tuple[Scheme, Predict]:
    if manifest.schedule == "the model's own":
        model = load_model(manifest.model, settings, root)
        return model.scheme, model.predictor(network)
    scheme = Sliding(**dict(manifest.schedule)) if isinstance(manifest.schedule, Windows) else WholeVideo()
    return scheme, lambda window: float(network(window[None])[0])


def _own_detector(folder: Path, manifest: Manifest) -> str:
    if manifest.detector == DETECTOR:
        _content(folder, manifest, DETECTOR)
        return str((folder / DETECTOR).absolute())
    if resolve_detector("auto") != YUFACE:
        raise PadflowError(
            f"{folder} was trained on faces found by yuface, which is not installed here. Install it, or accept "
            "slightly different scores with --detector hub or --detector with the path of YuNet's ONNX file."
        )
    return YUFACE


def _check_plugins(folder: Path, manifest: Manifest, root: Path | None) -> None:
    plugins.reload_changed()
    for kind, digest in manifest.plugins.items():
        name = manifest.model if kind == "models" else manifest.feature
        try:
            code = plugins.code_of(plugins.find(kind, name, root))
        except PadflowError:
            code = None
        # A bundle from padflow 0.1 has the digest of the plug-in's own file, without its helper modules.
        if code is None or digest not in (code.key, next(iter(code.digests.values()))):
            raise PadflowError(
                f"{folder} needs the plug-in {kind}/{name} as it was at export, and a bundle carries no code. Install "
                "the package that has it, or name a project that has it with --project."
            )


def _content(folder: Path, manifest: Manifest, name: str) -> bytes:
    content = (folder / name).read_bytes() if (folder / name).is_file() else b""
    if digest_of(content) != manifest.sha256.get(name):
        raise PadflowError(f"{folder / name} is missing or damaged. Copy or export the bundle again.")
    return content


def _incompatible(folder: Path, manifest: Manifest) -> PadflowError:
    return PadflowError(
        f"{folder} was made by padflow {manifest.padflow}, with preprocessing that this one ({PACKAGE}) does not "
        "repeat, so its threshold would not hold. Install that version, or run the project and export again."
    )
