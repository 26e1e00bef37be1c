"""A frozen, pretrained timm network, from the model hub or from a folder."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from padflow.core.errors import PadflowError
from padflow.core.hub import hub_download
from padflow.core.keys import digest_of
from padflow.core.records import Image
from padflow.models.learning.augment import turn_and_shift

if TYPE_CHECKING:
    from padflow.models.networks.frozen import Frozen

CONFIG = "config.json"
BACKBONE_WEIGHTS = "model.safetensors"
FILES = (CONFIG, BACKBONE_WEIGHTS)

_loading = threading.Lock()


@dataclass(frozen=True)
class Backbone:
    source: str
    """a repository on the hub, or the absolute path of a folder"""
    augmented_views: int = 0
    """how many changed copies of each training picture are embedded too"""
    device: str = "auto"
    seconds_per_picture: float = 0.1
    owner: str = field(default="summary-gru", compare=False)
    """the model whose settings name it"""

    @property
    def identity(self) -> list[str]:
        """What stands for it in cache keys."""
        return self._files_identity

    @cached_property
    def _files_identity(self) -> list[str]:
        """A local folder's digests, or a hub model's name and revision. The hub names its folder after the revision."""
        folder = self.folder()
        return [digest_of(folder / CONFIG), self.weights_digest] if self.is_local else [self.source, folder.name]

    @cached_property
    def weights_digest(self) -> str:
        return digest_of(self.folder() / BACKBONE_WEIGHTS)

    def augment(self, picture: Image, seed: int) -> Image:
        return turn_and_shift(picture, seed)

    def embed(self, pictures: NDArray[Any]) -> NDArray[Any]:
        """uint8 (..., height, width, 3) to float32 (..., size). One at a time, so that none depends on its batch."""
        network = self.load()
        rows = [network(picture[None])[0] for picture in pictures.reshape(-1, *pictures.shape[-3:])]
        return np.reshape(np.array(rows, np.float32), (*pictures.shape[:-3], -1))

    def load(self) -> Callable[[NDArray[Any]], NDArray[Any]]:
        """A function from a batch of one picture to its embedding. The network is loaded once in a process."""
        from padflow.models.networks.hardware import infer

        return partial(infer, self.network())

    def network(self) -> Frozen:
        with _loading:
            from padflow.models.networks.frozen import load_frozen

            return load_frozen(self.folder(), tuple(self.identity), self.device)

    @property
    def is_local(self) -> bool:
        return Path(self.source).expanduser().is_absolute()

    def folder(self) -> Path:
        """Where its files are. The hub is asked only for those that are not in its cache on this machine."""
        setting = f"training.{self.owner.replace('-', '_')}.backbone"
        advice = f"set {setting} to the absolute path of a folder with its {' and '.join(FILES)}"
        if self.is_local:
            folder = Path(self.source).expanduser()
            if missing := [name for name in FILES if not (folder / name).is_file()]:
                raise PadflowError(f"The backbone's folder {folder} has no {missing[0]}. Put it there, or {advice}.")
            return folder
        try:
            paths = [hub_download(self.source, name) for name in FILES]
        except ModuleNotFoundError:  # in the small install
            raise
        except Exception as error:  # the hub's client, its HTTP library and the disk each raise their own
            cause = str(error).strip().partition("\n")[0]
            raise PadflowError(
                f'The backbone "{self.source}" could not be downloaded from the Hugging Face hub: {cause}\n'
                f"Check the name and the network and run again, or {advice}, or take {self.owner} out of `models`."
            ) from None
        return paths[0].parent
