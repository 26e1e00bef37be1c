"""The simulated stills that `robust` learns from: pairs of a live picture and an attack, made from stored scenes.

A block is a few pairs from one scene of one video. It depends on no other video, so folds and later runs share it.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from padflow.core.keys import key_of, seed_of
from padflow.core.records import RAW, Box
from padflow.features.views import FACE_COLUMNS
from padflow.media.pictures import picture_of
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.cores import side_by_side
from padflow.models.learning.records import Training
from padflow.models.vit.cues import VIEWS
from padflow.models.vit.stills import labelled
from padflow.store.feature_files import FeatureFile
from padflow.variants.synthetic_stills import Material, PairGenerator, Portrait

PAIRS_PER_BLOCK = 8
SCHEMA = pa.schema({"embedding": pa.binary(), "targets": pa.binary()})


class Stills(NamedTuple):
    """A row for each still."""

    embeddings: NDArray[Any]
    targets: NDArray[Any]


def simulated_stills(
    training: Training, pairs: int, generator: PairGenerator, backbone: Backbone, recipe: Mapping[str, Any]
) -> Stills | None:
    """The raw bona fide videos of train take turns until there are enough, so the cost does not grow with the data.

    `recipe` covers every input of the embeddings except their videos and seeds.
    """
    videos = [video for video in training.train.videos if video.variant == RAW and video.bona_fide]

    def block(turn: int) -> pa.Table:
        number, index = divmod(turn, len(videos))
        video = videos[index]
        seed = seed_of(training.data_seed, video.digest, "stills", number)
        make = partial(_make_block, generator, backbone, training.feature_files[video], number, seed)
        return training.cached("stills", video, key_of(key_of(recipe), video.feature_digest, number, seed), make)

    if not (videos and pairs):
        return None
    table = pa.concat_tables(side_by_side(block, range(math.ceil(pairs / PAIRS_PER_BLOCK))))
    embeddings, targets = (b"".join(column.to_pylist()) for column in table.columns)
    return Stills(
        np.frombuffer(embeddings, "<f2").reshape(len(table), -1).astype(np.float32),
        np.frombuffer(targets, bool).reshape(len(table), VIEWS, -1),
    )


def _make_block(generator: PairGenerator, backbone: Backbone, file: FeatureFile, number: int, seed: int) -> pa.Table:
    """Embeddings are float16. Every person shown comes from this one scene, so that `forget` can find the block."""
    rows = file.table(["scene", *FACE_COLUMNS]).drop_null().to_pylist()
    row = rows[number % len(rows)]
    portrait = Portrait(picture_of(row["scene"]), Box(*(row[name] for name in FACE_COLUMNS)))
    seeds = [seed_of(seed, pair) for pair in range(PAIRS_PER_BLOCK)]
    pairs = [labelled(generator.pair(portrait, Material([portrait]), seed), seed) for seed in seeds]
    pictures, targets = map(np.concatenate, zip(*pairs, strict=True))
    columns = backbone.embed(pictures).astype("<f2"), targets
    return pa.Table.from_arrays([[row.tobytes() for row in column] for column in columns], schema=SCHEMA)
