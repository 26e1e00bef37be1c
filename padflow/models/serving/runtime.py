"""ONNX Runtime, on one thread and without its telemetry."""

import os
from typing import Any

from padflow.core.errors import PadflowError
from padflow.models import ONNX_INPUT, ONNX_OUTPUT, Network


def onnx_network(content: bytes, output: str = ONNX_OUTPUT) -> Network:
    """Load an ONNX file that padflow exported."""
    session = onnx_session(content)
    return lambda inputs: session.run([output], {ONNX_INPUT: inputs})[0]


def import_onnxruntime() -> Any:
    # Its official builds report to Microsoft on every system. Only this, set before the import, stops all of it.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a host application that imported it first
    return onnxruntime


def onnx_session(content: bytes) -> Any:
    """Load the network from bytes, so that the graph cannot refer to another file."""
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base class
        raise PadflowError(f"ONNX Runtime {onnxruntime.__version__} cannot load the model: {error}") from None
