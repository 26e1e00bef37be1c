"""The simulated stills that `robust` learns from: pairs of a live picture and an attack, made from stored scenes.

A block is a few pairs from one scene of one video. It depends on no other video, so folds and later runs share it.
"""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from padflow.core.keys import key_of, seed_of
from padflow.core.records import RAW, Box, Image
from padflow.features.views import FACE_COLUMNS, views_of
from padflow.media.frames import Frame
from padflow.media.pictures import picture_of
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.cores import side_by_side
from padflow.models.learning.records import Training
from padflow.store.parquet import read_table
from padflow.variants.synthetic_stills import PairGenerator, Portrait

PAIRS_PER_BLOCK = 8
SCHEMA = pa.schema({"live": pa.binary(), "attack": pa.binary(), "framed": pa.bool_(), "marked": pa.bool_()})
BOX_ERROR = 0.03
"""the deviation of a detector's box in place, as a share of the face's size; in size it is twice that"""


class Stills(NamedTuple):
    """Embeddings of pairs, a row each."""

    live: NDArray[Any]
    attack: NDArray[Any]
    framed: NDArray[Any]
    """whether an edge of the screen or the sheet is in view"""
    marked: NDArray[Any]
    """whether the picture itself shows the medium"""


def simulated_stills(
    training: Training, pairs: int, generator: PairGenerator, backbone: Backbone, recipe: Mapping[str, Any]
) -> Stills | None:
    """The raw bona fide videos of train take turns until there are enough, so the cost does not grow with the data.

    `recipe` is all that decides the embeddings besides their videos and seeds.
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
    live, attack = (
        np.stack([np.frombuffer(row, "<f2") for row in table[name].to_pylist()]).astype(np.float32)
        for name in ("live", "attack")
    )
    return Stills(live, attack, table["framed"].to_numpy(), table["marked"].to_numpy())


def _make_block(generator: PairGenerator, backbone: Backbone, feature_file: Path, number: int, seed: int) -> pa.Table:
    """Embeddings are kept in half precision."""
    rows = read_table(feature_file, ["scene", *FACE_COLUMNS]).drop_null().to_pylist()
    row = rows[number % len(rows)]
    portrait = Portrait(picture_of(row["scene"]), Box(*(row[name] for name in FACE_COLUMNS)))
    seeds = [seed_of(seed, pair) for pair in range(PAIRS_PER_BLOCK)]
    pairs = [generator.pair(portrait, seed) for seed in seeds]
    views = [[_views(*photo, seed) for photo in pair[:2]] for pair, seed in zip(pairs, seeds, strict=True)]
    live, attack = (
        [row.astype("<f2").tobytes() for row in own] for own in backbone.embed_many(np.array(views)).swapaxes(0, 1)
    )
    return pa.Table.from_arrays([live, attack, *np.array([pair[2:] for pair in pairs]).T], schema=SCHEMA)


def _views(image: Image, face: Box, seed: int) -> Image:
    across, down, growth = np.random.default_rng(seed).normal(0, BOX_ERROR, 3) * max(face.width, face.height)
    found = Box(face.x + across - growth, face.y + down - growth, face.width + 2 * growth, face.height + 2 * growth)
    return views_of(Frame.from_rgb(image), found)
