"""The Core ML form of a crop network."""

import io
import json
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from padflow.core.errors import PadflowError
from padflow.core.logs import logs_silenced
from padflow.live.bundle import Manifest
from padflow.models import ONNX_INPUT, ONNX_OUTPUT, Model
from padflow.models.families.crop_network import CropNetwork


def check_convertible(name: str, model: Model) -> None:
    if not isinstance(model, CropNetwork):
        raise PadflowError(f'Core ML is for the crop networks (sf, cf, df, em), not "{name}". Use --format onnx.')
    _require_coremltools()


def _require_coremltools() -> None:
    if not find_spec("coremltools"):
        if sys.version_info >= (3, 14):
            raise PadflowError("Core ML needs coremltools, which has no build for Python 3.14 or later. Use 3.13.")
        raise PadflowError("Core ML needs an extra. Install it with: pip install 'padflow[coreml]'")


def write_coreml(model: Model, folder: Path, path: Path, manifest: Manifest) -> None:
    """Convert with batch size 1 and float32, since half precision would move scores beyond a bundle's tolerance."""
    import torch

    from padflow.models.networks.weights import Probability

    assert isinstance(model, CropNetwork)
    window = np.zeros((1, len(model.scheme.offsets), *model.picture_shape), np.uint8)
    example = torch.from_numpy(model.prepare(window)).float()  # Core ML has no arrays of bytes
    with _quietly():
        import coremltools

        try:
            program = torch.export.export(Probability(model.trained(folder)), (example,))
            converted = coremltools.convert(
                program.run_decompositions({torch.ops.aten.alias.default: torch.clone}),  # coremltools has no alias op
                inputs=[coremltools.TensorType(ONNX_INPUT, example.shape, np.float32)],
                outputs=[coremltools.TensorType(ONNX_OUTPUT, dtype=np.float32)],
                convert_to="mlprogram",
                compute_precision=coremltools.precision.FLOAT32,
                minimum_deployment_target=coremltools.target.iOS16,
                skip_model_load=True,
            )
        except Exception as error:  # each operation's converter raises its own kind of error
            versions = f"coremltools {coremltools.__version__} with torch {torch.__version__}"
            raise PadflowError(f'{versions} cannot convert "{manifest.model}": {error}') from error
    converted.short_description = "The probability that a window of head crops is bona fide. See the model card."
    _save(converted, path, manifest)


def copy_coreml(source: Path, path: Path, manifest: Manifest) -> None:
    """Copy a Core ML package, and put this manifest's threshold in its metadata."""
    _require_coremltools()
    with _quietly():
        from coremltools.models import MLModel

        _save(MLModel(str(source), skip_model_load=True), path, manifest)


def _save(converted: Any, path: Path, manifest: Manifest) -> None:
    carried = manifest.model_dump(mode="json", include={"threshold", "schedule", "simulated_attacks"})
    converted.user_defined_metadata.update({key: json.dumps(value) for key, value in carried.items()})
    converted.save(str(path))


@contextmanager
def _quietly() -> Iterator[None]:
    """coremltools draws progress bars, and lists the Apple libraries that other systems lack."""
    with logs_silenced(logging.WARNING), warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        yield
