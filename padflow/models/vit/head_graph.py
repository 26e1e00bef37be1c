"""The head as an ONNX graph, from embeddings to the score. It needs no torch."""

from pathlib import Path

import numpy as np
import onnx
from safetensors import safe_open

from padflow.models import ONNX_INPUT, ONNX_OPSET, ONNX_OUTPUT, WEIGHTS, Network
from padflow.models.serving.runtime import onnx_network
from padflow.models.vit.cues import CUES, VIEW_SHARES

EMBEDDINGS = "embeddings"
TEMPERATURE = 2.0
"""keeps scores apart where they would all round to 0 or 1"""

# sigmoid(-logsumexp(cues) / temperature): any one cue can call an attack. ONNX Runtime's own Sigmoid is approximate.
_HEAD = f"""
<ir_version: 10, opset_import: ["": {ONNX_OPSET}]>
head (float[count, 1, size] {ONNX_INPUT}) => (float[count] {ONNX_OUTPUT})
<int64[1] cue_axis = {{1}}, float one = {{1}}, float temperature = {{{TEMPERATURE}}}>
{{
    rows = Flatten({ONNX_INPUT})
    cues = Gemm(rows, cue_weight, cue_bias)
    any_cue = ReduceLogSumExp<keepdims = 0>(cues, cue_axis)
    attack_logit = Div(any_cue, temperature)
    attack_odds = Exp(attack_logit)
    all_odds = Add(attack_odds, one)
    {ONNX_OUTPUT} = Reciprocal(all_odds)
}}
"""


def load_head(folder: Path) -> Network:
    return onnx_network(_head_graph(folder).SerializeToString())


def with_head(backbone: bytes, folder: Path) -> bytes:
    """One graph that has the backbone's own nodes, and so gives the scores of the evaluation."""
    first, head = onnx.load_from_string(backbone), _head_graph(folder)
    head.ir_version = first.ir_version
    head = onnx.compose.add_prefix(head, "head_", rename_outputs=False)
    return onnx.compose.merge_models(first, head, [(EMBEDDINGS, f"head_{ONNX_INPUT}")]).SerializeToString()


def _head_graph(folder: Path) -> onnx.ModelProto:
    """A cue's logit is a sum over the views, so the shares of the views go into one linear layer."""
    with safe_open(folder / WEIGHTS, "numpy") as weights:
        weight, bias = weights.get_tensor("weight"), weights.get_tensor("bias")
    shares = np.array(VIEW_SHARES, np.float32)
    layer = {"cue_weight": (shares[:, None] * weight.T).reshape(-1, CUES), "cue_bias": shares.sum(0) * bias}
    model = onnx.parser.parse_model(_HEAD)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(values, name) for name, values in layer.items())
    return model
