"""The jobs that stage simulated stills from a video's stored scenes, and cache what a backbone makes of them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from padflow.core.keys import seed_of
from padflow.core.project import Project
from padflow.core.records import Box, Image
from padflow.features.views import FACE_COLUMNS, views_of
from padflow.media.frames import Frame
from padflow.media.pictures import picture_of
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.cores import side_by_side
from padflow.models.learning.runs import Run
from padflow.models.learning.stills import PAIRS_PER_BLOCK, Block, Stills, write_block
from padflow.settings import Settings
from padflow.store.ledger import Result
from padflow.store.parquet import read_table
from padflow.tasks.costs import STILL_PAIR_SECONDS
from padflow.tasks.stage import Job, Steps, Workbench

BLOCKS_PER_JOB = 48  # about the most that a kill can lose
BOX_ERROR = 0.03
"""of a face's size: the deviation of a detector's box in place, and half that in size"""


def stage_stills(work: Workbench, runs: Sequence[Run]) -> Steps[None]:
    jobs, keys = [], set()
    for run in runs:
        missing = [block for block in run.stills if block.key not in work.ledger and block.key not in keys]
        keys |= {block.key for block in run.stills}
        for first in range(0, len(missing), BLOCKS_PER_JOB):
            blocks = missing[first : first + BLOCKS_PER_JOB]
            assert run.model.backbone
            call = partial(_fill, work.project, work.settings, run.model.backbone, blocks)
            seconds = PAIRS_PER_BLOCK * STILL_PAIR_SECONDS * len(blocks)
            own = [block.key for block in blocks]
            jobs.append(Job(name="simulated stills", keys=own, call=call, seconds=seconds, per_video=False))
    if jobs:
        yield jobs
    work.ledger.keep(keys)


def _fill(project: Project, settings: Settings, backbone: Backbone, blocks: Sequence[Block]) -> list[Result]:
    import cv2

    from padflow.variants.synthetic_stills import PairGenerator, Portrait

    cv2.setNumThreads(1)
    backbone.network()  # a failed download stops here, once
    generator = PairGenerator(settings.variants.replay, settings.variants.print)

    def fill(block: Block) -> Result:
        rows = read_table(block.source, ["scene", *FACE_COLUMNS]).drop_null().to_pylist()
        row = rows[block.number % len(rows)]
        portrait = Portrait(picture_of(row["scene"]), Box(*(row[name] for name in FACE_COLUMNS)))
        seeds = [seed_of(block.seed, number) for number in range(PAIRS_PER_BLOCK)]
        pairs = [generator.pair(portrait, seed) for seed in seeds]
        views = [[_views(*photo, seed) for photo in pair[:2]] for pair, seed in zip(pairs, seeds, strict=True)]
        live, attack = backbone.embed_many(np.array(views)).swapaxes(0, 1)
        framed, marked = np.array([pair[2:] for pair in pairs]).T
        write_block(project, block, Stills(live, attack, framed, marked))
        return Result(files=[block.path])

    return side_by_side(fill, blocks)


def _views(image: Image, face: Box, seed: int) -> Image:
    across, down, growth = np.random.default_rng(seed).normal(0, BOX_ERROR, 3) * max(face.width, face.height)
    found = Box(face.x + across - growth, face.y + down - growth, face.width + 2 * growth, face.height + 2 * growth)
    return views_of(Frame.from_rgb(image), found)
