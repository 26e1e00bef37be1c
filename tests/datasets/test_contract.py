"""What holds for every kind of dataset. A new built-in kind fails here until `trees.SMALL` has a tree for it."""

import subprocess
import sys

import pytest

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.records import LABELS, SPLIT_NAMES, raw_video_id
from padflow.datasets import recognise
from padflow.datasets.protocols import assign
from tests.datasets.trees import SMALL, folder_names, listed, settings_of, side_files, touch

each_kind = pytest.mark.parametrize("kind", plugins.built_in("datasets"))


@each_kind
def test_a_small_tree_is_recognised_listed_and_split(tmp_path, kind):
    names = SMALL[kind]()
    root = touch(tmp_path / "data", [*names, *(name.replace("/", "/._") for name in names), ".DS_Store"])
    assert recognise(side_files(root, kind)) == kind

    videos = listed(tmp_path, f"datasets.main.kind={kind}").videos
    assert [video.path for video in videos] == sorted(name for name in names if "enroll" not in name)
    assert all(video.usable and video.video_id == raw_video_id("main", video.path) for video in videos)
    assert kind == "folder" or all(video.subject.startswith(kind) for video in videos)

    placed = assign(videos, settings_of(f"datasets.main.kind={kind}"), b"").videos
    assert {(video.split, video.label) for video in placed} == {(s, label) for s in SPLIT_NAMES for label in LABELS}
    assert len({(video.subject, video.split) for video in placed}) == len({video.subject for video in placed})


@each_kind
def test_an_absent_or_empty_folder_is_an_error(tmp_path, kind):
    with pytest.raises(PadflowError, match=r"there is no folder .* Mount its disk"):
        listed(tmp_path, f"datasets.main.kind={kind}")
    touch(tmp_path / "data", ["readme.txt"])
    with pytest.raises(PadflowError, match="holds no video"):
        listed(tmp_path, f"datasets.main.kind={kind}")


@each_kind
def test_media_that_is_not_used_is_named(tmp_path, kind):
    touch(tmp_path / "data", [*SMALL[kind](), "stray.MOV", "phone.heic", "notes.txt"])
    notices = listed(tmp_path, f"datasets.main.kind={kind}").notices
    assert notices[-1].endswith(": phone.heic, stray.MOV.")


@pytest.mark.parametrize("path", [".", "..", "store", "reports/videos"])
def test_a_folder_that_overlaps_the_outputs_is_refused(tmp_path, path):
    with pytest.raises(PadflowError, match="where padflow writes its own files"):
        listed(tmp_path, f"datasets.main.path={path}")


@pytest.mark.parametrize("datasets", ["{a/b: {}}", "{'..': {}}", "{'a b': {}}", "{own: {}, Own: {}}"])
def test_dataset_names_must_suit_file_names(tmp_path, datasets):
    with pytest.raises(PadflowError, match=r"goes into file names|differ only by case"):
        listed(tmp_path, f"datasets={datasets}")


def test_the_same_path_in_two_datasets_is_two_videos(tmp_path):
    for name in "ab":
        touch(tmp_path / name, folder_names([1]))
    listing = listed(tmp_path, "datasets={b: {path: b}, a: {path: a}}")
    assert [video.dataset for video in listing.videos] == ["a", "a", "b", "b"]
    assert len({video.video_id for video in listing.videos}) == 4


PLUGIN = """
from padflow.datasets import Entry

class Lab:
    protocols = {"by-take": ("a", "b")}

    def __init__(self, settings):
        self.label = settings.options["label"]

    def entries(self, tree):
        for path in tree.files:
            split, subject, take = path.removesuffix(".mp4").split("_")
            yield Entry(path=path, subject=subject, label=self.label, split=split, extra={"take": take})

    def takes_part(self, video, protocol, fold):
        return video.extra["take"] == fold

create = Lab
"""


def test_a_projects_own_kind_gives_videos_and_official_folds(tmp_path):
    (touch(tmp_path, ["plugins/datasets/my_lab.py"]) / "plugins/datasets/my_lab.py").write_text(PLUGIN)
    touch(tmp_path / "data", [f"{split}_{n}_{take}.mp4" for n, split in enumerate(SPLIT_NAMES) for take in "ab"])
    own = [
        "datasets.main={kind: my-lab, options: {label: bona_fide}}",
        "protocols.main={kind: official, official: by-take}",
    ]
    folds = assign(listed(tmp_path, *own).videos, settings_of(*own), project_root=tmp_path).folds
    assert [(fold.name, sorted(fold.splits.values())) for fold in folds] == [(n, sorted(SPLIT_NAMES)) for n in "ab"]
    with pytest.raises(PadflowError, match=r"dev_1_a\.mp4: label is 'yes'"):
        listed(tmp_path, *own, "datasets.main.options.label=yes")


PLANNING = """
import sys
import padflow.sharing.forgotten, padflow.sharing.received
from padflow.datasets.protocols import assign
from padflow.report.inventory import Inventory, StoredPreview
from tests.datasets.trees import Project, listed, settings_of

videos = assign(listed(Project.at(sys.argv[1]).root).videos, settings_of(), b"").videos
previews = {video.video_id: StoredPreview("", True) for video in videos}
assert "person1" in Inventory(videos, previews, [], []).page(cost="")
print(*sys.modules)
"""


def test_listing_splitting_and_the_inventory_load_no_heavy_library(tmp_path, pytestconfig):
    touch(tmp_path, ["params.yaml", *(f"data/{name}" for name in folder_names())])
    printed = subprocess.check_output([sys.executable, "-c", PLANNING, tmp_path], cwd=pytestconfig.rootpath, text=True)
    assert {"pandas", "scipy", "sklearn", "matplotlib", "av", "cv2", "torch"}.isdisjoint(printed.split())
