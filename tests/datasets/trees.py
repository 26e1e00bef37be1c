"""Dataset folders of empty files, which is all that listing needs."""

import json
from itertools import product

from padflow.core.project import Project
from padflow.datasets import list_videos
from padflow.settings import Settings
from padflow.settings.file import with_overrides

MSU_TRAIN = (2, 3, 5, 6, 7, 8, 9, 11, 12, 21, 22, 34, 53, 54, 55)
MSU_TEST = (1, 13, 14, 23, 24, 26, 28, 29, 30, 32, 33, 35, 36, 37, 39, 42, 48, 49, 50, 51)


def touch(root, paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    return root


def settings_of(*assignments):
    return with_overrides(Settings(), assignments)


def listed(folder, *assignments):
    return list_videos(Project(folder), settings_of(*assignments))


def folder_names(subjects=(1, 2, 3, 4, 5)):
    return [f"{label}/person{subject}/clip.mp4" for label in ("real", "spoof") for subject in subjects]


def oulu_names(subjects=(1, 21, 36)):
    folder = {subject: "Train" if subject <= 20 else "Dev" if subject <= 35 else "Test" for subject in subjects}
    cases = product(range(1, 7), range(1, 4), subjects, range(1, 6))
    return [f"{folder[who]}_files/{phone}_{session}_{who:02}_{access}.avi" for phone, session, who, access in cases]


def replay_attack_names(train=(1,), devel=(3,), test=(9,)):
    shown = ["print_{}_highdef_photo", "mobile_{}_mobile_photo", "mobile_{}_mobile_video"]
    shown += ["highdef_{}_highdef_photo", "highdef_{}_highdef_video"]
    names = []
    for split, subjects in (("train", train), ("devel", devel), ("test", test)):
        for subject, light in product(subjects, ("adverse", "controlled")):
            client = f"client{subject:03}_session01"
            names += [f"{split}/real/{client}_webcam_authenticate_{light}_{take}.mov" for take in (1, 2)]
            names += [f"enroll/{split}/{client}_webcam_enroll_{light}.mov"]
            for support, attack in product(("fixed", "hand"), shown):
                names.append(f"{split}/attack/{support}/attack_{attack.format(client)}_{light}.mov")
    return names


def replay_mobile_names():
    attacks = ("mattescreen_fixed_mobile_photo", "mattescreen_fixed_tablet_video", "print_hand_mobile_photo")
    names = []
    for split, subject in (("train", 1), ("devel", 5), ("test", 2)):
        names += [f"{split}/real/client{subject:03}_session02_authenticate_tablet_lateral.mov"]
        names += [f"{split}/attack/attack_client{subject:03}_session01_{attack}_lighton.mov" for attack in attacks]
    return names


def msu_names(subjects=(1, 2, 3)):
    names = []
    for subject, (camera, suffix) in product(subjects, (("android", "mp4"), ("laptop", "mov"))):
        client = f"client{subject:03}_{camera}_SD"
        names += [f"real/real_{client}_scene01.{suffix}"]
        for attack in ("ipad_video", "iphone_video", "printed_photo"):
            names.append(f"attack/attack_{client}_{attack}_scene01.{suffix}")
    return names


def casia_names(train=(1, 2), test=(1,)):
    clips = [*"12345678", "HR_1", "HR_2", "HR_3", "HR_4"]
    releases = (("train", train), ("test", test))
    return [f"{name}_release/{who}/{clip}.avi" for name, subjects in releases for who in subjects for clip in clips]


def celeba_names(train=(1, 2), test=(3,)):
    splits = (("train", train), ("test", test))
    cases = [(split, who, label) for split, subjects in splits for who in subjects for label in ("live", "spoof")]
    return [f"Data/{split}/{who}/{label}/{number:06}.jpg" for number, (split, who, label) in enumerate(cases)]


def siw_names(train=(3, 6), test=(1,)):
    shown = [("live", "1-1-1-1"), ("live", "2-1-1-2.m"), ("spoof", "1-2-1-1"), ("spoof", "2-2-2-1")]
    shown += [("spoof", f"1-3-{screen}-1") for screen in "1234"]
    people = [(split, who) for split, subjects in (("Train", train), ("Test", test)) for who in subjects]
    return [f"{split}/{label}/{who:03}/{who:03}-{rest}.mov" for split, who in people for label, rest in shown]


def rose_names(subjects=(2, 3, 13)):
    codes = ("G", "Ps", "Pq", "Vl", "Vm", "Mc", "Mf", "Mu")
    return [f"{who}/{code}_NT_5s_wg_E_{who}_1.mp4" for who in subjects for code in codes]


def side_files(root, kind):
    """What a set needs besides its pictures, to be recognised."""
    if kind == "celeba-spoof":
        labels = {name: [0] * 40 + ([9, 2, 1, 1] if "spoof" in name else [0] * 4) for name in celeba_names()}
        (touch(root, [name := "metas/intra_test/train_label.json"]) / name).write_text(json.dumps(labels))
    return root


SMALL = {
    "celeba-spoof": celeba_names,
    "siw": siw_names,
    "rose-youtu": rose_names,
    "folder": folder_names,
    "oulu-npu": oulu_names,
    "replay-attack": replay_attack_names,
    "replay-mobile": replay_mobile_names,
    "msu-mfsd": msu_names,
    "casia-fasd": casia_names,
}
