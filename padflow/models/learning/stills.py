"""Which simulated stills a run learns from, and the files that hold their embeddings.

A block is a few pairs made from one scene of one video. It depends on no other video, so folds and later runs share
it. The train stage fills the blocks, since a model may not import the simulator.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from padflow.core.keys import key_of, owned_name, seed_of
from padflow.core.project import MODELS, Project
from padflow.models.learning.records import Example
from padflow.store.parquet import read_table, table_bytes
from padflow.store.written import write_recorded

PAIRS_PER_BLOCK = 8
SCHEMA = pa.schema({"live": pa.binary(), "attack": pa.binary(), "framed": pa.bool_(), "marked": pa.bool_()})


class Stills(NamedTuple):
    """Embeddings of pairs, a row each."""

    live: NDArray[Any]
    attack: NDArray[Any]
    framed: NDArray[Any]
    """whether an edge of the screen or the sheet is in view"""
    marked: NDArray[Any]
    """whether the picture itself shows the medium"""


@dataclass(frozen=True)
class Block:
    video_digest: str
    feature_digest: str
    source: Path
    """the video's feature file"""
    number: int
    seed: int
    setup: str
    """a key of the simulator's settings and the backbone"""

    @cached_property
    def key(self) -> str:
        return key_of(self.setup, self.feature_digest, self.number, self.seed)

    @property
    def path(self) -> str:
        return f"{MODELS}/stills/{owned_name(self.video_digest, self.key)}.parquet"


def plan_blocks(
    videos: Sequence[tuple[Example, Path]], pairs: int, recipe: Mapping[str, Any], seed: int
) -> list[Block]:
    """The videos take turns until there are that many pairs, so the cost does not grow with the dataset."""
    blocks, setup = [], key_of(recipe)
    for turn in range(math.ceil(pairs / PAIRS_PER_BLOCK) if videos else 0):
        number, index = divmod(turn, len(videos))
        video, path = videos[index]
        own_seed = seed_of(seed, video.digest, "stills", number)
        blocks.append(Block(video.digest, video.feature_digest, path, number, own_seed, setup))
    return blocks


def write_block(project: Project, block: Block, stills: Stills) -> None:
    """Embeddings are kept in half precision."""
    embeddings = [[row.astype("<f2").tobytes() for row in rows] for rows in (stills.live, stills.attack)]
    table = pa.Table.from_arrays([*embeddings, stills.framed, stills.marked], schema=SCHEMA)
    write_recorded(project, block.path, table_bytes(table))


def read_blocks(project: Project, blocks: Sequence[Block]) -> Stills | None:
    if not blocks:
        return None
    table = pa.concat_tables(read_table(project / block.path) for block in blocks)
    live, attack = (
        np.stack([np.frombuffer(row, "<f2") for row in table[name].to_pylist()]).astype(np.float32)
        for name in ("live", "attack")
    )
    return Stills(live, attack, table["framed"].to_numpy(), table["marked"].to_numpy())
