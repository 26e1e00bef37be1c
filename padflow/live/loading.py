"""Loading the model that a Python caller names."""

from os import PathLike
from pathlib import Path

from padflow.core.errors import explain_missing_package
from padflow.live.bundle import open_bundle
from padflow.live.pretrained import find_pretrained, is_pretrained, own_weights
from padflow.live.scorer import Scorer


def open_model(model: str | PathLike[str], *, detector: str | None = None) -> Scorer:
    """`pretrained`, a folder from `padflow pretrain`, or a bundle's folder."""
    with explain_missing_package():
        if is_pretrained(model):
            return find_pretrained(weights=own_weights(model), detector=detector).scorer()
        return open_bundle(Path(model), detector=detector)
