"""Core ML runs only on Apple's systems. So the saved package is read back, and its operations are run here."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional

from padflow.core.errors import PadflowError
from padflow.live.bundle import COREML, open_bundle
from padflow.live.calibration import calibrate
from padflow.live.calibration.operating_point import Target
from padflow.live.coreml import check_convertible
from padflow.live.export import export
from padflow.models import load_model
from padflow.project.find_model import find_trained
from padflow.settings import Settings
from padflow.settings.datasets import DatasetSettings


def slice_by_index(x, begin, end, stride=None, begin_mask=None, end_mask=None, squeeze_mask=None):
    assert stride is None or set(stride) == {1}
    masks = ([False] * x.ndim if mask is None else mask for mask in (begin_mask, end_mask, squeeze_mask))
    axes = zip(begin, end, *masks, strict=True)
    return x[tuple(a if one else slice(None if no_a else a, None if no_b else b) for a, b, no_a, no_b, one in axes)]


def unpadded(function, x, *arguments, pad, pad_type, **options):
    assert pad_type in ("valid", "custom")
    assert not np.any(pad)
    return function(torch.tensor(x), *arguments, **options).numpy()


OPERATIONS = {
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "relu": lambda x: x.clip(0),
    "transpose": lambda x, perm: x.transpose(perm),
    "reshape": lambda x, shape: x.reshape(shape),
    "concat": lambda values, axis, interleave: None if interleave else np.concatenate(values, axis),
    "stack": lambda values, axis: np.stack(values, axis),
    "split": lambda x, split_sizes, axis: np.split(x, np.cumsum(split_sizes)[:-1], axis),
    "linear": lambda x, weight, bias: x @ weight.T + bias,
    "softmax": lambda x, axis: torch.tensor(x).softmax(int(axis)).numpy(),
    "argsort": lambda x, axis, ascending: np.argsort(x if ascending else -x, axis),
    "gather_along_axis": lambda x, indices, axis: np.take_along_axis(x, indices, axis),
    "slice_by_index": slice_by_index,
    "conv": lambda x, weight, bias, strides, dilations, groups, **padding: unpadded(
        functional.conv2d, x, torch.tensor(weight), torch.tensor(bias), list(strides), 0, list(dilations), **padding
    ),
    "max_pool": lambda x, kernel_sizes, strides, ceil_mode, **padding: unpadded(
        functional.max_pool2d, x, list(kernel_sizes), list(strides), ceil_mode=bool(ceil_mode), **padding
    ),
}


def interpret(function, inputs):
    values = {"inputs": inputs}

    def value(variable):
        return [value(part) for part in variable] if isinstance(variable, list | tuple) else values[variable.name]

    for operation in function.operations:
        if operation.op_type == "const":
            results = [operation.outputs[0].val]
        else:
            result = OPERATIONS[operation.op_type](**{name: value(given) for name, given in operation.inputs.items()})
            results = result if isinstance(result, list) else [result]
        values |= zip((output.name for output in operation.outputs), results, strict=True)
    return values["probability"]


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="coremltools has no build for this Python")
@pytest.mark.parametrize("name", ["em", "df"])
def test_the_saved_package_computes_the_bundles_scores(project, name, tmp_path):
    trained = find_trained(project, name)
    export(trained, tmp_path, coreml=True)
    import coremltools
    from coremltools.converters.mil.frontend.milproto.load import load

    package = coremltools.models.MLModel(str(tmp_path / COREML), skip_model_load=True)
    spec, scorer = package.get_spec(), open_bundle(tmp_path)
    function = load(spec, spec.specificationVersion, package.weights_dir).functions["main"]
    crops = trained.example.images()
    windows = [scorer.scheme.window(pictures, 0) for pictures in (crops, 255 - crops, crops[:, ::-1] // 2)]
    expected = [scorer.predict(window) for window in windows]
    assert np.ptp(expected) > 1e-3
    got = [interpret(function, window[None].astype(np.float32)).item() for window in windows]
    assert got == pytest.approx(expected, abs=1e-5)
    assert float(package.user_defined_metadata["threshold"]) == trained.threshold
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert b"padflow/models" not in path.read_bytes()


@pytest.mark.parametrize(("python", "advice"), [((3, 13), r"padflow\[coreml\]"), ((3, 14), r"Use 3\.13")])
def test_without_coremltools_the_advice_suits_the_python(monkeypatch, python, advice):
    monkeypatch.setattr("padflow.live.coreml.find_spec", lambda name: None)
    monkeypatch.setattr("padflow.live.coreml.sys", SimpleNamespace(version_info=python))
    with pytest.raises(PadflowError, match=advice):
        check_convertible("em", load_model("em", Settings()))


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="coremltools has no build for this Python")
def test_calibration_reaches_the_packages_threshold(project, tmp_path):
    from coremltools.models import MLModel

    export(find_trained(project, "em"), tmp_path, coreml=True)
    made = calibrate(tmp_path, project / "data", tmp_path, Target("BPCER", 0.4), dataset=DatasetSettings(), workers=1)
    metadata = MLModel(str(tmp_path / COREML), skip_model_load=True).user_defined_metadata
    assert float(metadata["threshold"]) == made.threshold == open_bundle(tmp_path).threshold != made.before


def test_other_models_are_refused(project, tmp_path):
    with pytest.raises(PadflowError, match="for the crop networks"):
        export(find_trained(project, "lbp"), tmp_path, coreml=True)
