"""An ONNX file from elsewhere, with the preprocessing that its settings describe."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of
from padflow.features.patches import patches_name
from padflow.models import Network
from padflow.models.external import External
from padflow.models.serving.decisions import Sliding
from padflow.models.serving.runtime import onnx_session
from padflow.settings.external import ExternalSettings

INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


class OnnxFile(External):
    scheme = Sliding(stride=1, votes=1)

    def __init__(self, name: str, settings: ExternalSettings, project_root: Path | None) -> None:
        super().__init__(name, settings, project_root)
        if not self.path.is_file():
            raise self._error(f"there is no file {self.path}. Give its path relative to the project, or in full.")
        try:
            self._session = _session_of(self.path, self._digest)
        except PadflowError as error:
            raise self._error(f"{error}") from None
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 else []
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or inputs[0].type not in INPUT_TYPES:
            found = " and ".join(f"{own.type} {own.shape}" for own in inputs)
            raise self._error(f"it takes {found}. padflow gives one colour picture: [N, 3, H, W] or [N, H, W, 3].")
        self._channels_first, self._input = shape[1] == 3, inputs[0]
        height, width = shape[2:] if self._channels_first else shape[1:3]
        if not (size := (width, height) if isinstance(width, int) and isinstance(height, int) else settings.size):
            raise self._error(f"its input has no fixed size. Set external.{name}.size, such as [224, 224].")
        self.feature = patches_name(settings.context, size, padded=settings.crop == "padded")

    def recipe(self) -> Mapping[str, Any]:
        return {**self.settings.model_dump(mode="json", exclude={"threshold"}), "onnx": self._digest}

    def pooling(self) -> str:
        return "the mean of its scores on every 15th frame"

    def prepare(self, windows: NDArray[Any]) -> NDArray[Any]:
        pixels = windows[:, 0, ..., :: -1 if self.settings.channels == "bgr" else 1]
        values = (pixels - np.array(self.settings.mean, np.float32)) / np.array(self.settings.std, np.float32)
        laid_out = values.transpose(0, 3, 1, 2) if self._channels_first else values
        return np.ascontiguousarray(laid_out, INPUT_TYPES[self._input.type])

    def load(self, folder: Path) -> Network:
        return lambda inputs: np.array([self._score(one) for one in inputs])  # many files have a fixed batch of 1

    def _score(self, one: NDArray[Any]) -> float:
        outputs = np.ravel(self._session.run(None, {self._input.name: one[None]})[0]).astype(float)
        place, activation = self.settings.bona_fide_output, self.settings.activation
        if place >= len(outputs) or (activation == "softmax" and len(outputs) == 1):
            raise self._error(
                f"it gives {len(outputs)} number(s), and bona_fide_output is {place}, counting from 0. "
                "For a single logit, set bona_fide_output: 0 and activation: sigmoid."
            )
        if activation == "none":
            return float(outputs[place])
        logits = np.array([0, outputs[place]]) if activation == "sigmoid" else outputs
        return float(np.exp(outputs[place] - np.logaddexp.reduce(logits)))

    @cached_property
    def _digest(self) -> str:
        return digest_of(self.path)

    def _error(self, sentence: str) -> PadflowError:
        return PadflowError(f"external.{self.name} ({self.path.name}): {sentence}")


@lru_cache(8)  # each stage loads every model several times
def _session_of(path: Path, digest: str) -> Any:
    return onnx_session(path.read_bytes())
