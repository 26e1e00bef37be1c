"""Equal bytes, and one name in two folder datasets, never lie in two splits of a fold."""

from dataclasses import replace

import pytest

from padflow.core.errors import PadflowError
from padflow.core.records import Video
from padflow.datasets.protocols import assign
from padflow.datasets.protocols.split_table import read_rows
from padflow.settings import Settings


def video(dataset, subject, digest=None, split=""):
    name = f"{dataset}.{subject}"
    fields = {"path": f"{subject}.mp4", "digest": digest or name, "label": "bona_fide", "split": split}
    return Video(video_id=name, dataset=dataset, subject=subject, **fields)


def assigned(videos, table=b"", kind="folder", **protocol):
    datasets = {video.dataset: {"kind": kind} for video in videos}
    settings = Settings.model_validate({"datasets": datasets, "protocols": {"main": protocol.get("protocol", {})}})
    return assign(videos, settings, read_rows(table), read_rows(table))


ORIGINALS = [video("m", f"p{n}") for n in range(12)]
COPIES = [video("m", f"copy{n}", f"m.p{n}") for n in range(6)]
NAMESAKES = [video(dataset, f"P_{n}") for dataset in "az" for n in range(3, 12)]


def pairs_of(fold):
    by_bytes = [(fold.splits[f"m.p{n}"], fold.splits[f"m.copy{n}"]) for n in range(6)]
    return by_bytes + [(fold.splits[f"m.p{n}"], fold.splits[f"{d}.P_{n}"]) for d in "az" for n in range(3, 12)]


@pytest.mark.parametrize("protocol", [{}, {"kind": "holdout"}, {"kind": "kfold", "folds": 3}])
@pytest.mark.parametrize("arrive_later", [False, True])
def test_twins_share_a_split_and_a_newcomer_moves_nobody(protocol, arrive_later):
    before = assigned(ORIGINALS, protocol=protocol)
    after = assigned(ORIGINALS + COPIES + NAMESAKES, before.table * arrive_later, protocol=protocol)
    for old, new in zip(before.folds, after.folds, strict=True):
        assert [pair for pair in pairs_of(new) if len(set(pair)) > 1] == []
        assert not arrive_later or old.splits.items() <= new.splits.items()


def test_a_newcomer_joins_a_twin_whose_split_is_given():
    given = [replace(one, split=("train", "dev", "test")[n % 3]) for n, one in enumerate(ORIGINALS)]
    (fold,) = assigned(given + NAMESAKES).folds
    assert all(fold.splits[f"m.p{n}"] == fold.splits[f"a.P_{n}"] for n in range(3, 12))


def test_recorded_splits_that_conflict_stop_the_run_and_name_both_files():
    first = assigned(ORIGINALS)
    train, test = (next(one for one in first.videos if one.split == split) for split in ("train", "test"))
    now = [replace(one, digest=train.digest) if one.subject == test.subject else one for one in ORIGINALS]
    with pytest.raises(PadflowError, match="the same bytes") as raised:
        assigned(now, first.table)
    assert all(one.path in str(raised.value) for one in (train, test))


def test_numbers_in_two_research_sets_are_different_people():
    videos = [
        video(d, str(n), split=("train", "dev", "test")[(n + i) % 3]) for i, d in enumerate("ab") for n in range(3)
    ]
    assert assigned(videos, kind="msu-mfsd").folds
    with pytest.raises(PadflowError, match="the same subject's name"):
        assigned(videos)


def test_a_cross_dataset_protocol_goes_on():
    assert len(assigned(ORIGINALS + NAMESAKES, protocol={"kind": "leave-one-out"}).folds) == 3
