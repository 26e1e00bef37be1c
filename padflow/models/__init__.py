"""The detectors. Each module here is a plug-in with `create(settings, option) -> Model`.

A model has three parts, which training, evaluation and serving share:

    pictures --scheme--> windows --prepare--> inputs --network--> probabilities --scheme--> decisions

Only the network needs more than NumPy, and loading a model imports neither torch, scikit-learn nor pandas.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.models.serving.decisions import Predict, Scheme, Sliding, WholeVideo

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from padflow.models.learning.backbone import Backbone
    from padflow.models.learning.records import Fitted, Training
    from padflow.settings import Settings
    from padflow.store.split import Split

Network: TypeAlias = Callable[["NDArray[Any]"], "NDArray[Any]"]
"""A batch of inputs to the probability that each is bona fide. Several threads may call it at once."""

WEIGHTS = "weights.safetensors"
ONNX_INPUT = "inputs"
ONNX_OUTPUT = "probability"
ONNX_OPSET = 20  # the first with an operator for GELU


class Model(ABC):
    """A way to train a detector. It holds no weights: those are files in a run's folder."""

    feature: str = "crops"
    """the feature whose `pixels` it reads"""
    picture_shape: tuple[int, ...] = (64, 64, 3)
    """of that feature's pictures; `padflow export` sets it before it calls `export_onnx`"""
    scheme: Scheme = Sliding()
    """which pictures make a window, and how predictions become decisions"""
    backbone: Backbone | None = None
    """a frozen network; with one, `fit` and `load` see each picture's cached embedding in place of the picture"""
    options: tuple[str, ...] = ()
    """what may follow `@` in its name"""
    needs_training: bool = True
    """if not, `fit` is never called, and `load` gets a folder that does not exist"""
    makes_own_attacks: bool = False
    """if so, `fit` may get no attack video to learn from"""
    seconds_per_video: float = 1.0
    seconds_per_run: float = 0.0
    """these two are a rough cost of training on one core, for the progress bar and the estimate"""

    @abstractmethod
    def fit(self, training: Training) -> Fitted:
        """Learn, and write the result into `training.folder`."""

    @abstractmethod
    def load(self, folder: Path) -> Network:
        """What `fit` wrote into `folder`."""

    def recipe(self) -> Mapping[str, Any]:
        """As JSON values, the settings that it uses. When they change, it is trained again."""
        return {}

    def backbones(self) -> Sequence[Backbone]:
        """The pretrained networks whose files it needs, frozen or not."""
        return [self.backbone] if self.backbone else []

    def learns_from(self, split: Split, name: str) -> pd.DataFrame:
        """Its rows of `train` or `dev`."""
        return split.counted(name)

    def own_threshold(self, split: Split) -> float | None:
        """A threshold that the model brings to this fold. With None, dev sets it."""
        return None

    def pooling(self) -> str:
        """For the report: how frames become a video's score, as the end of a sentence that starts "It is"."""
        if not isinstance(scheme := self.scheme, Sliding):
            whole = isinstance(scheme, WholeVideo)
            return (
                f"one decision on the feature “{self.feature}” of the whole video" if whole else "its decisions' mean"
            )
        window = "one picture" if len(scheme.offsets) == 1 else f"{len(scheme.offsets)} pictures"
        return (
            f"the mean of its decisions. It scores a window of {window} once in every {scheme.stride} of the feature "
            f"“{self.feature}”, and a decision is the mean of the last {scheme.votes} scores"
        )

    def prepare(self, windows: NDArray[Any]) -> NDArray[Any]:
        """uint8 windows (batch, pictures, height, width, 3) to the network's inputs, with NumPy alone."""
        return windows

    def export_onnx(self, folder: Path, path: Path) -> None:
        """Write one file that turns `inputs`, as `prepare` gives them, into `probability`. It includes the backbone."""
        raise PadflowError(f"{type(self).__name__} cannot be exported. Give the class an export_onnx method.")

    def predictor(self, network: Network) -> Predict:
        """What `scheme.start` takes, from `load_whole` or from an ONNX session."""
        return lambda window: float(network(self.prepare(window[None]))[0])

    def load_whole(self, folder: Path) -> Network:
        """`load` behind the backbone, if there is one: the same function as the ONNX file."""
        network, backbone = self.load(folder), self.backbone
        return network if backbone is None else lambda inputs: network(backbone.embed(inputs))


def load_model(name: str, settings: Settings, project_root: Path | None = None) -> Model:
    """The model `name`, which may carry an option: `summary-gru@mean`."""
    if external := settings.external.get(name):
        from padflow.models.external import ScoreTable
        from padflow.models.external.onnx_file import OnnxFile

        return (OnnxFile if external.onnx else ScoreTable)(name, external, project_root)
    plugin, option = plugins.split_option(name)
    model = plugins.find("models", name, project_root).create(settings.for_plugin(name), option)
    if not isinstance(model, Model):
        raise PadflowError(f'The plug-in "{plugin}" gave {model!r}. Make its create() return a padflow.models.Model.')
    if "@" in name and option not in model.options:
        choices = ", ".join([plugin, *(f"{plugin}@{known}" for known in model.options)])
        raise PadflowError(f'models: "{plugin}" has no option "{option}". Choose from: {choices}.')
    return model
