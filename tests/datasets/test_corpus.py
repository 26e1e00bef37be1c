import csv
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.core.records import LABELS, SPLIT_NAMES, Box
from padflow.datasets import experiments, list_videos, read_boxes, recognise
from padflow.datasets.protocols import assign
from padflow.media.decode import Decoding
from padflow.store import tables
from tests.clips import write_clip
from tests.datasets import trees
from tests.datasets.trees import listed, settings_of, touch
from tests.stages import context_of, make_project, run_stages


def real_list(shared, name):
    with (shared / "data/lists" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def counts(videos, splits=None):
    found = Counter((splits.get(v.video_id) if splits else v.split, v.label) for v in videos)
    return [tuple(found[split, label] for label in LABELS) for split in SPLIT_NAMES]


def complete(folder, kind, names):
    touch(folder / "data/unpacked", names)
    listing = listed(folder, f"datasets.main.kind={kind}")
    assert not listing.notices
    return listing.videos


def attack_types(videos):
    return Counter(video.attack_type for video in videos if video.attack_type)


def test_oulu_npu_folds_are_the_official_lists(tmp_path, shared):
    rows = real_list(shared, "oulu_npu_protocols")
    touch(tmp_path / "data/oulu-npu", {f"{row['path']}.avi" for row in rows})
    settings = settings_of(*experiments.assignments("oulu-npu"))
    listing = list_videos(Project(tmp_path), settings)
    assignment = assign(listing.videos, settings, b"")
    assert len(listing.videos) == 4950
    assert not listing.notices + assignment.notices

    official = defaultdict(set)
    for row in rows:
        attack_type = (
            {"print": "print", "video_replay": "replay"}[row["attack_type"].split("/")[0]]
            if row["class"] == "attack"
            else ""
        )
        official[row["protocol"]].add((f"{row['path']}.avi", row["split"].replace("eval", "test"), attack_type))
    sizes = {
        "oulu-1": [(240, 960), (180, 720), (120, 480)],
        "oulu-2": [(360, 720), (270, 540), (360, 720)],
        "oulu-3": [(300, 1200), (225, 900), (60, 240)],
        "oulu-4": [(200, 400), (150, 300), (20, 40)],
    }
    assert len(assignment.folds) == 14
    for fold in assignment.folds:
        name = f"Protocol_{fold.protocol[-1]}" + ("" if fold.name == "all" else f"_{fold.name[-1]}")
        members = [video for video in listing.videos if video.video_id in fold.splits]
        assert {(v.path, fold.splits[v.video_id], v.attack_type) for v in members} == official[name]
        assert counts(members, fold.splits) == sizes[fold.protocol]


def test_replay_mobile_has_the_official_counts(tmp_path, shared):
    rows = real_list(shared, "replay_mobile_files")
    videos = complete(tmp_path, "replay-mobile", [f"{row['path']}.mov" for row in rows])
    assert counts(videos) == [(120, 192), (160, 256), (110, 192)]
    assert attack_types(videos) == {"print": 320, "replay": 160, "screen-photo": 160}
    assert {(v.path, int(v.subject[-3:])) for v in videos} == {
        (f"unpacked/{row['path']}.mov", int(row["subject"])) for row in rows if "enroll" not in row["path"]
    }


def test_casia_fasd_has_the_official_counts_and_fifty_people(tmp_path, shared):
    videos = complete(tmp_path, "casia-fasd", [row["path"] for row in real_list(shared, "casia_fasd_files")])
    assert counts(videos) == [(60, 180), (0, 0), (90, 270)]
    assert attack_types(videos) == {"warped-photo": 150, "cut-photo": 150, "replay": 150}
    assert len({video.subject for video in videos}) == 50
    qualities = {video.path.rpartition("/")[2]: video.extra["quality"] for video in videos}
    assert [qualities[f"{name}.avi"] for name in ("1", "2", "7", "8", "HR_2")] == ["normal", "low"] * 2 + ["high"]
    assignment = assign(videos, settings_of(), b"")
    assert counts(assignment.videos) == [(48, 144), (12, 36), (90, 270)]
    assert assignment.notices == ['Dataset "main" gives no dev split, so padflow takes it from train, by subject.']


def test_replay_attack_has_the_official_counts(tmp_path):
    videos = complete(tmp_path, "replay-attack", trees.replay_attack_names(range(15), range(15, 30), range(30, 50)))
    assert counts(videos) == [(60, 300), (60, 300), (80, 400)]
    assert attack_types(videos) == {"print": 200, "replay": 400, "screen-photo": 400}


def test_msu_mfsd_has_the_official_counts(tmp_path):
    videos = complete(tmp_path, "msu-mfsd", trees.msu_names(trees.MSU_TRAIN + trees.MSU_TEST))
    assert counts(videos) == [(30, 90), (0, 0), (40, 120)]
    assert attack_types(videos) == {"print": 70, "replay": 140}


def test_missing_videos_and_second_copies_are_reported(tmp_path):
    names = trees.casia_names(range(1, 21), range(1, 31))
    names.remove("test_release/7/HR_1.avi")
    touch(tmp_path / "data", [*names, "train_release/1/1.mp4"])
    copies, missing = listed(tmp_path, "datasets.main.kind=casia-fasd").notices
    assert "left out: train_release/1/1.mp4 (of train_release/1/1.avi)" in copies
    assert (
        "test has 89 of 90 bona fide videos. Subjects with fewer videos than the others: casia-fasd-test-07" in missing
    )


def with_boxes(folder, kind, video, box_file, text):
    touch(folder / "data", [video, box_file])
    (folder / "data" / box_file).write_text(text)
    own = [f"datasets.main.kind={kind}", "datasets.main.boxes=dataset"]
    listing = listed(folder, *own)
    return listing, lambda **size: read_boxes(Project(folder), settings_of(*own), replace(listing.videos[0], **size))


MOBILE = "test/real/client002_session02_authenticate_mobile_lateral"
HAND = "test/attack/hand/attack_print_client009_session01_highdef_photo_adverse"
MSU = "real/real_client001_laptop_SD_scene01"
BOX = Box(10, 20, 30, 40)


@pytest.mark.parametrize(
    ("kind", "video", "box_file", "text", "expected"),
    [
        ("replay-attack", HAND, f"face-locations/{HAND}.face", "0 10 20 30 40\n1 0 0 0 0\n2\n3 10 20 30 40", [0, 3]),
        ("replay-mobile", MOBILE, f"faceloc/rect/{MOBILE}.face", "10 20 30 40\n\n10 20 30 40\n10 20", [0, 2]),
        ("replay-mobile", MOBILE, f"faceloc/rect/{MOBILE}.mov.face", "4 10 20 30 40\r\n5 10 20 30", [4]),
        ("msu-mfsd", MSU, f"{MSU}.face", "frame,left\n0, 10, 20, 40, 60, 15.5, 30, 25, 30\n1,nan,1,2,3", [0]),
        ("casia-fasd", "test_release/1/HR_1", "boxes/test_release/1/HR_1.face", "7 10 20 30 40", [7]),
        ("siw", "Test/live/001/001-1-1-1-1", "Test/live/001/001-1-1-1-1.face", "0 0 0 0\n10 20 40 60", [1]),
    ],
)
def test_box_files_give_boxes_for_their_sound_lines(tmp_path, kind, video, box_file, text, expected):
    listing, boxes = with_boxes(tmp_path, kind, f"{video}.mov", box_file, text)
    assert listing.videos[0].boxes == box_file
    assert boxes() == dict.fromkeys(expected, BOX)
    assert listed(tmp_path, f"datasets.main.kind={kind}").videos[0].boxes == ""

    (tmp_path / "data" / box_file).unlink()
    with pytest.raises(PadflowError, match=r"\.face cannot be read"):
        boxes()


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("client002_session02_authenticate_mobile_adverse", BOX),
        ("client002_session02_authenticate_tablet_adverse", Box(680, 20, 30, 40)),
        ("attack_client008_session01_print_hand_tablet_photo_lighton", Box(680, 20, 30, 40)),
        ("client008_session02_authenticate_tablet_controlled", Box(680, 1220, 30, 40)),
    ],
)
def test_replay_mobile_has_its_tablet_boxes_mirrored_back(tmp_path, clip, expected):
    _, boxes = with_boxes(tmp_path, "replay-mobile", f"test/{clip}.mov", f"faceloc/rect/{clip}.face", "10 20 30 40")
    assert boxes(width=720, height=1280) == {0: expected}


def test_celeba_spoof_boxes_are_scaled_to_the_picture(tmp_path):
    name = "Data/test/3/live/000004"
    _, boxes = with_boxes(tmp_path, "celeba-spoof", f"{name}.png", f"{name}_BB.txt", "56 28 112 112 0.998\n")
    assert boxes(width=448, height=896) == {0: Box(112, 112, 224, 448)}


def test_celeba_spoof_takes_types_and_conditions_from_its_label_files(tmp_path):
    root = touch(tmp_path / "data", trees.celeba_names())
    assert recognise(root) == "folder"
    assert "these attacks have no type" in listed(tmp_path, "datasets.main.kind=celeba-spoof").notices[1]
    listing = listed(trees.side_files(root, "celeba-spoof").parent, "datasets.main.kind=celeba-spoof")
    live, spoof = listing.videos[:2]
    assert (live.attack_type, live.extra, spoof.attack_type) == ("", {}, "replay")
    assert spoof.extra == {"instrument": "phone", "light": "strong", "environment": "indoor"}
    assert [notice.partition("release: ")[2] for notice in listing.notices] == [
        "it has 6 of 625537 files, it has 3 of 10177 subjects."
    ]


def test_rose_youtu_names_give_types_and_conditions(tmp_path):
    videos = complete(tmp_path, "rose-youtu", trees.rose_names([2]))
    assert attack_types(videos) == {"print": 2, "replay": 2, "paper-mask": 3}
    assert videos[1].extra == {"instrument": "Mc", "camera": "5s", "talking": "no", "glasses": "no"}


def test_siw_protocols_2_and_3_hold_out_a_screen_and_a_type(tmp_path):
    touch(tmp_path / "data", trees.siw_names())
    own = [
        "datasets.main.kind=siw",
        "protocols={two: {kind: official, official: 2}, three: {kind: official, official: 3}}",
    ]
    videos = listed(tmp_path, *own).videos

    def attacks(fold, split):
        members = (v for v in videos if v.attack_type and fold.splits.get(v.video_id) == split)
        return {v.extra.get("instrument", "print") for v in members}

    screens = {"ipad-pro", "iphone-7-plus", "asus", "galaxy-s8"}
    found = {f.name: (attacks(f, "train"), attacks(f, "test")) for f in assign(videos, settings_of(*own)).folds}
    assert found == {
        **{screen: (screens - {screen}, {screen}) for screen in screens},
        "print": (screens, {"print"}),
        "replay": ({"print"}, screens),
    }


def test_siw_protocol_1_learns_from_the_first_60_frames(tmp_path):
    one = "one: {kind: official, official: 1}"
    project = make_project(tmp_path, "datasets.main.kind=siw", f"protocols={{{one}}}")
    for seed, name in enumerate(trees.siw_names()[::4]):
        write_clip(tmp_path / "data" / name, frames=70, fps=29.97, seed=seed, width=32, height=32)
    run_stages(project, "ingest")
    context = context_of(project, "features")
    frames = {
        (video.split, video.frames, len(list(Decoding(context.source(video)))))
        for video in tables.read_videos(project / tables.RAW_VIDEOS)
    }
    assert frames == {("train", 60, 60), ("dev", 60, 60), ("test", 70, 70)}

    both = make_project(tmp_path, "datasets.main.kind=siw", f"protocols={{{one}, all: {{kind: official}}}}")
    with pytest.raises(PadflowError, match="only its first 60 frames"):
        run_stages(both, "ingest")


def test_oulu_npu_eyes_become_a_box_around_them(tmp_path):
    _, boxes = with_boxes(
        tmp_path, "oulu-npu", "1_1_01_1.avi", "1_1_01_1.txt", "0,450,800,550,800\n1,0,0,0,0\n2,0,0,9,9"
    )
    assert boxes() == {0: pytest.approx((392.5, 686.9, 215, 290))}


@pytest.mark.parametrize(
    ("box_file", "reason"), [(HAND.replace("hand", "fixed"), "no box file"), (HAND, "no box in the box file")]
)
def test_a_useless_box_file_is_a_recorded_fallback(tmp_path, box_file, reason):
    listing, boxes = with_boxes(tmp_path, "replay-attack", f"{HAND}.mov", f"{box_file}.face", "0 0 0 0 0\n1 0 0 0 0")
    assert boxes() is None
    assert listing.videos[0].extra["box_fallback"] == reason
    assert f"the detector finds the faces in videos with {reason}" in listing.notices[-1]


def test_a_kind_without_boxes_says_so(tmp_path):
    with pytest.raises(PadflowError, match="supplies no face boxes"):
        with_boxes(tmp_path, "folder", "real/ann/a.mp4", "real/ann/a.face", "")


def test_a_tree_of_tiny_clips_goes_through_ingest(tmp_path):
    project = make_project(tmp_path, "datasets.main.kind=msu-mfsd", "protocols.main.test_attacks=[replay]")
    for seed, name in enumerate(trees.msu_names()):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).symlink_to(write_clip(tmp_path / f"{seed}.mp4", frames=3, seed=seed))
    run_stages(project, "ingest")
    videos = tables.read_videos(project / tables.RAW_VIDEOS)
    assert counts(videos) == [(2, 6), (2, 6), (2, 4)]
    assert Counter((video.status, video.frames) for video in videos) == {("ok", 3): 22, ("unused", 3): 2}
    assert len(tables.read_folds(project / tables.FOLDS)[0].splits) == 22
    assert run_stages(project, "ingest") == {"ingest": []}
