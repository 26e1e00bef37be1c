"""A backbone's embeddings, kept so that every fold, seed and later run shares them.

Videos fall into 64 shards by their digest, and a shard is one Parquet file named after all that it holds. So the files
stay few, their bytes depend on no history, and a removed video leaves nothing. A shard that changes copies what it can
from the file that it replaces.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from padflow.core.keys import key_of, seed_of
from padflow.core.project import MODELS, Project
from padflow.core.versions import ALGORITHMS
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.cores import side_by_side
from padflow.store.feature_files import FeatureFile
from padflow.store.parquet import DamagedFileError, read_table, table_bytes
from padflow.store.written import write_recorded

SHARDS = 64
SCHEMA = pa.schema({"view": pa.string(), "pictures": pa.int32(), "float32": pa.large_binary()})


class VideoPictures(NamedTuple):
    """One video's pictures, and how many augmented views of them are needed."""

    video_digest: str
    file: FeatureFile
    augmented_views: int


class View(NamedTuple):
    file: FeatureFile
    seed: int | None
    """None for the pictures as they are"""


@dataclass(frozen=True)
class EmbeddingShard:
    stem: str
    """its path in the project, without the key and the suffix"""
    views: Mapping[str, View]

    @cached_property
    def key(self) -> str:
        return key_of(self.stem, sorted(self.views))

    @property
    def path(self) -> str:
        return f"{self.stem}-{self.key}.parquet"


class Embeddings:
    """The embeddings of one feature, which a stage keeps under its `folder`."""

    def __init__(
        self, backbone: Backbone, feature: str, seed: int, folder: str, wanted: Iterable[VideoPictures]
    ) -> None:
        self.backbone, self._seed = backbone, seed
        group = key_of(feature, backbone.identity, ALGORITHMS["models"])[:12]
        views: dict[int, dict[str, View]] = defaultdict(dict)
        for video in wanted:
            for name, view_seed in self._views(video).items():
                views[_shard_of(video)][name] = View(video.file, view_seed)
        self.shards = {n: EmbeddingShard(f"{folder}/embeddings/{group}/{n:02}", views[n]) for n in sorted(views)}

    def read(self, project: Project, videos: Iterable[VideoPictures]) -> Iterator[NDArray[Any]]:
        """(pictures, views, size) for each video. In the order of their digests, each shard is read once."""
        number, held = -1, {}
        for video in videos:
            if _shard_of(video) != number:
                number = _shard_of(video)
                held = _gather(project, self.backbone, [self.shards[number]])
            yield np.stack([held[name] for name in self._views(video)], axis=1)

    def _views(self, video: VideoPictures) -> dict[str, int | None]:
        seeds = [seed_of(self._seed, video.file.digest, view) for view in range(video.augmented_views)]
        return {video.file.digest: None} | {f"{video.file.digest}-{seed}": seed for seed in seeds}


def fill(project: Project, backbone: Backbone, shards: Sequence[EmbeddingShard]) -> None:
    held = _gather(project, backbone, shards)
    for shard in shards:
        rows = [{"view": n, "pictures": len(held[n]), "float32": held[n].tobytes()} for n in sorted(shard.views)]
        write_recorded(project, shard.path, table_bytes(pa.Table.from_pylist(rows, SCHEMA)))


def _gather(project: Project, backbone: Backbone, shards: Sequence[EmbeddingShard]) -> dict[str, NDArray[Any]]:
    """The views of these shards. Only those that no file holds are embedded."""
    held: dict[str, NDArray[Any]] = {}
    for shard in shards:
        stem = project / shard.stem
        # Scoring finds dev's embeddings among those of training.
        for folder in {stem.parent, project / MODELS / "embeddings" / stem.parent.name}:
            for path in folder.glob(f"{stem.name}-*.parquet"):
                with suppress(DamagedFileError):
                    held |= {name: rows for name, rows in _read(path).items() if name in shard.views}
    missing = {name: view for shard in shards for name, view in shard.views.items() if name not in held}
    if missing:
        backbone.load()  # a failed download stops here, once
        held |= zip(missing, side_by_side(lambda view: _embed(backbone, view), list(missing.values())), strict=True)
    return held


def _shard_of(video: VideoPictures) -> int:
    return int(video.video_digest[:2], 16) * SHARDS // 256


def _embed(backbone: Backbone, view: View) -> NDArray[Any]:
    pictures = view.file.images()
    if view.seed is not None:
        for picture in pictures:  # one seed for all, so that the segments of a video turn together
            picture[:] = backbone.augment(picture, view.seed)
    return backbone.embed(pictures) if len(pictures) else np.empty((0, 0), np.float32)


def _read(path: Path) -> dict[str, NDArray[Any]]:
    return {
        row["view"]: np.frombuffer(row["float32"], np.float32).reshape(row["pictures"], -1 if row["pictures"] else 0)
        for row in read_table(path).to_pylist()
    }
