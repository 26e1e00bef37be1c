"""What every built-in variant owes the pipeline."""

import json
import re

import pytest

from padflow.core import plugins
from padflow.core.keys import key_of
from padflow.core.records import BONA_FIDE, LABELS, Source, Video
from padflow.media.video_info import probe
from padflow.settings import Settings
from tests.clips import write_clip

SWITCHED_ON = {"print": {"per_video": 1}, "mask": {"per_video": 2}, "bitrate": {"kbps": [100, 200]}}
SETTINGS = Settings.model_validate({"variants": SWITCHED_ON})
PARENT = Video(
    video_id="v",
    path="absent.mp4",
    dataset="d",
    subject="s",
    label=BONA_FIDE,
    digest="0",
    width=96,
    height=64,
    frames=6,
)
NAMES = plugins.built_in("variants")


def create(name):
    return plugins.find("variants", name).create(SETTINGS)


def test_tags_are_unique_across_variants():
    tags = [plan.tag for name in NAMES for plan in create(name).plan(PARENT)]
    assert len(set(tags)) == len(tags)


@pytest.mark.parametrize("name", NAMES)
def test_a_plan_needs_no_file_and_is_the_same_every_time(name):
    plans = create(name).plan(PARENT)
    assert plans == create(name).plan(PARENT)
    assert len({key_of(plan.recipe) for plan in plans}) == len(plans) > 1
    assert all(re.fullmatch(r"[a-z0-9]+", plan.tag) and plan.label in LABELS for plan in plans)


@pytest.mark.parametrize("name", NAMES)
def test_outputs_keep_size_and_frames_and_do_not_depend_on_each_other(name, tmp_path):
    source, plans = Source(write_clip(tmp_path / "in.mp4", frames=6)), create(name).plan(PARENT)
    together = [(plan, tmp_path / f"{plan.tag}{plan.suffix}") for plan in plans]
    for (plan, path), made in zip(together, create(name).render(source, together), strict=True):
        alone = tmp_path / f"alone{plan.suffix}"
        assert create(name).render(source, [(plan, alone)]) == [made]
        assert alone.read_bytes() == path.read_bytes()
        facts = probe(Source(path))
        assert (facts.width, facts.height, facts.frames) == (96, 64, 6)
        assert json.loads(json.dumps(made.drawn, allow_nan=False)) == made.drawn
