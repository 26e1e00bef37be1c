import pytest

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.datasets import experiments, list_videos
from padflow.datasets.protocols import assign
from tests.datasets.trees import SMALL, folder_names, settings_of, touch


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """For each protocol of an experiment, its videos by split."""
    folder = tmp_path_factory.mktemp("sets")
    for name, paths in {**SMALL, "own": folder_names, "smfmvd": folder_names}.items():
        touch(folder / "my sets" / name, paths())

    def run(name):
        settings = settings_of(*experiments.assignments(name, "my sets"))
        videos = list_videos(Project(folder), settings).videos
        return {
            fold.protocol: {
                s: [v for v in videos if fold.splits.get(v.video_id) == s] for s in ("train", "dev", "test")
            }
            for fold in assign(videos, settings, b"").folds
        }

    return run


@pytest.mark.parametrize("name", experiments.names())
def test_every_experiment_has_both_classes_in_every_split(run, name):
    classes = {len({v.label for v in videos}) for splits in run(name).values() for videos in splits.values()}
    assert classes == {2}


def test_letters_name_the_sources_and_the_target(run):
    found = {split: {video.dataset for video in videos} for split, videos in run("OMI-C")["omi-c"].items()}
    sources = {"oulu-npu", "msu-mfsd", "replay-attack"}
    assert found == {"train": sources, "dev": sources, "test": {"casia-fasd"}}


def test_the_public_replays_test_the_model_of_the_own_videos(run):
    protocols = run("own-public")
    for name in ("own-replay-mobile", "own-casia-fasd"):
        assert {video.attack_type for video in protocols[name]["test"]} == {"", "replay"}
        assert all(protocols[name][split] == protocols["own"][split] for split in ("train", "dev"))


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(PadflowError, match='Did you mean "limited-sources"'):
        experiments.assignments("limited")
