import os
import unicodedata

import openpyxl
import pytest

from padflow.core.errors import PadflowError
from tests.datasets.trees import listed, touch


def by_layout(folder, paths, *assignments):
    touch(folder / "data", paths)
    return listed(folder, *assignments)


def by_table(folder, text, *assignments, files=("a.mp4", "b.mp4")):
    (touch(folder / "data", files) / "videos.csv").write_text(text, encoding="utf-8")
    return listed(folder, *assignments)


def columns(listing, *names):
    return [tuple(getattr(video, name) for name in names) for video in listing.videos]


def test_folders_give_label_and_subject_in_any_case(tmp_path):
    listing = by_layout(tmp_path, ["Bona Fide/007/day 1/-a:%d.MOV", "FAKE/NA/b.JPG", "val/live/c/c.mp4"])
    assert columns(listing, "subject", "label", "split") == [
        ("007", "bona_fide", ""),
        ("NA", "attack", ""),
        ("c", "bona_fide", "dev"),
    ]
    assert not listing.notices


def test_subjects_that_differ_by_case_spacing_or_accent_form_are_one(tmp_path):
    apart = unicodedata.normalize("NFD", "Zoë  Li")
    listing = by_layout(tmp_path, [f"real/{apart}/a.mp4", "fake/zoëli/a.mp4"])
    assert columns(listing, "subject") == [("Zoë Li",)] * 2
    assert "Zoë Li = zoëli" in listing.notices[0]


def test_punctuation_makes_no_other_subject_or_attack_type_except_between_digits(tmp_path):
    names = ["ann_lee", "Ann Lee", "ANN-LEE", "ann.lee", "1_11", "11_1", "1-11", "111"]
    rows = [f"{n}.mp4,{name},spoof,cut{'_- '[n % 3]}photo" for n, name in enumerate(names)]
    listing = by_table(tmp_path, "\n".join(["path,subject,label,attack_type", *rows]), files=["0.mp4"])
    assert [video.subject for video in listing.videos] == [*["ANN-LEE"] * 4, "1-11", "11_1", "1-11", "111"]
    assert {video.attack_type for video in listing.videos} == {"cut photo"}
    assert "ANN-LEE = Ann Lee = ann.lee = ann_lee" in listing.notices[0]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["real/a.mp4", "real/bob/b.mp4"], r"no subject is given for real/a\.mp4.*subjects to one-per-video"),
        (["real/Unknown/a.mp4", "real/bob/b.mp4"], r"no subject is given for real/Unknown/a\.mp4"),
        (["real/ann/a.mp4", "attack/print/a.mp4"], '"print" is where the subject should be'),
        (["real/ann/a.mp4", "attack/ipad/Ann/a.mp4"], '"ipad" is where the subject should be'),
        (["real/ann/a.mp4", "attack/phone/a.mp4"], '"phone" is where the subject should be'),
        (["real/ann/a.mp4", "attack/printed_photo/a.mp4"], '"printed_photo" is where the subject should be'),
        (["real/ann/a.mp4", "attack/matte/Ann_1.mp4"], '"matte" is where the subject should be'),
        (["real/indoor/ann/a.mp4", "real/outdoor/ann/a.mp4"], '"indoor" is where the subject should be'),
        (["real/video1/001.jpg", "real/video2/001.jpg"], '"video1" is where the subject should be'),
        (["real/session1/ann/a.mp4"], '"session1" is where the subject should be'),
        *(
            ([f"real/{name}/ann/a.mp4"], f'"{name}" is where the subject should be')
            for name in ("2026-03-01", "1.3.2026", "20260301", "March 2026", "Pixel 7", "Galaxy S21", "Logitech")
        ),
        (["real/ann/a.mp4", "attack/ann_print/a.mp4"], '"ann_print" is where the subject should be'),
        (["real/ann-live/a.mp4", "attack/replay-ann/a.mp4"], '"replay-ann" is where the subject should be'),
        (["0/ann/a.mp4", "1/ann/a.mp4"], r"folder name 0 is ambiguous.*datasets\.main\.labels"),
        (["ann/a.mp4"], r"header path,subject,label and rows such as ann/a\.mp4,<who is in it>,<bona_fide or attack>"),
        (["x/y/spoof/a,b.mp4"], r'rows such as "x/y/spoof/a,b\.mp4",<who is in it>,attack'),
        (["Data/live/a.mp4", "Data/spoof/a.mp4"], '"Data" is where the subject should be'),
        (["iphone/live/a.mp4", "ann/live/a.mp4"], '"iphone" is where the subject should be'),
        (["lab/live/ann/a.mp4", "home/live/ann/a.mp4"], '"ann" is a folder under both "home" and "lab"'),
    ],
)
def test_a_tree_that_does_not_say_who_or_what_is_refused(tmp_path, paths, message):
    with pytest.raises(PadflowError, match=message):
        by_layout(tmp_path, paths)


def test_names_that_only_look_like_dates_or_devices_are_people(tmp_path):
    names = ["April", "Sony", "Dell", "20190312", "20191399", "1_11", "Ana Real", "Maskell"]
    assert len(by_layout(tmp_path, [f"real/{name}/a.mp4" for name in names]).videos) == len(names)


def test_settings_supply_what_the_tree_does_not_say(tmp_path):
    own = ["datasets.main.labels={0: attack, 1: bona_fide}", "datasets.main.subjects=one-per-video"]
    listing = by_layout(tmp_path, ["0/a.mp4", "1/a.mp4"], *own)
    assert columns(listing, "subject", "label") == [("0/a.mp4", "attack"), ("1/a.mp4", "bona_fide")]


def test_the_default_label_never_covers_a_folder_of_the_other_class(tmp_path):
    listing = by_layout(tmp_path, ["ann/a.mp4", "ann/day/spoof/b.mp4"], "datasets.main.default_label=bona_fide")
    assert columns(listing, "path", "subject") == [("ann/a.mp4", "ann")]
    assert "ann/day/spoof/b.mp4" in listing.notices[0]


@pytest.mark.parametrize("default_label", ["null", "bona_fide"])
def test_the_subject_may_lie_above_the_label(tmp_path, default_label):
    paths = ["test/21/live/1.jpg", "test/21/spoof/print/2.jpg", "train/ann/Fake/print/a.mp4", "train/ann/real/a.mp4"]
    listing = by_layout(tmp_path, [*paths, "test/21/live/1_BB.txt"], f"datasets.main.default_label={default_label}")
    assert columns(listing, "split", "subject", "label") == [
        ("test", "21", "bona_fide"),
        ("test", "21", "attack"),
        ("train", "ann", "attack"),
        ("train", "ann", "bona_fide"),
    ]
    assert not listing.notices


def test_a_stray_folder_is_no_subject_where_labels_are_on_top(tmp_path):
    listing = by_layout(tmp_path, ["live/ann/a.mp4", "rejected/live/b.mp4"])
    assert columns(listing, "subject") == [("ann",)]
    assert "rejected/live/b.mp4" in listing.notices[0]


def test_media_is_known_by_content_where_its_suffix_says_nothing(tmp_path):
    data = touch(tmp_path / "data", ["live/ann/pi.h264", "live/ann/a.jfif", "live/ann/b.HEIC", "live/ann/c.xyz"])
    (data / "live/ann/upload").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(20))
    listing = listed(tmp_path)
    assert [video.path[9:] for video in listing.videos] == ["a.jfif", "b.HEIC", "pi.h264", "upload"]
    assert listing.notices[0].endswith(": live/ann/c.xyz.")


TABLE = [["path", "subject", "label", "split", "rotation"], ["live/x/a.mp4", 7, "spoof", "dev", 90]]


def save_table(path, rows=TABLE, title=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".xlsx":
        return path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    workbook = openpyxl.Workbook()
    workbook.active.append(["These are my notes"])
    sheet = workbook.create_sheet("list")
    for row in [*title, *rows]:
        sheet.append(row)
    return workbook.save(path)


def test_a_workbook_is_read_and_its_rows_are_counted_as_excel_does(tmp_path):
    save_table(tmp_path / "data/Videos.xlsx")
    listing = by_layout(tmp_path, ["live/x/a.mp4"])
    assert columns(listing, "subject", "label", "split", "rotation") == [("7", "attack", "dev", 90)]
    save_table(tmp_path / "data/Videos.xlsx", [*TABLE, ["b.mp4", "bob", "rael"]], title=[[], ["Our videos"]])
    with pytest.raises(PadflowError, match=r"Videos\.xlsx line 5"):
        listed(tmp_path)


@pytest.mark.parametrize("name", ["videos.csv.csv", "videos.csv.txt", "videos.tsv", "labels.xlsx", "live/videos.csv"])
def test_a_table_that_would_be_ignored_stops_the_run(tmp_path, name):
    save_table(tmp_path / "data" / name)
    with pytest.raises(PadflowError, match=f"{name} looks like its table of videos"):
        by_layout(tmp_path, ["live/x/a.mp4"])
    assert columns(listed(tmp_path, f"datasets.main.table={name}"), "subject") == [("7",)]


def test_other_tables_are_no_obstacle(tmp_path):
    save_table(tmp_path / "data/scores.csv", [["path", "score"], ["a.mp4", 1]])
    assert columns(by_layout(tmp_path, ["live/x/a.mp4"]), "subject") == [("x",)]


@pytest.mark.parametrize("other", ["videos.xlsx", "videos.csv.csv"])
def test_two_tables_must_agree(tmp_path, other):
    for name in ("videos.csv", other):
        save_table(tmp_path / "data" / name)
    assert len(by_layout(tmp_path, ["live/x/a.mp4"]).videos) == 1
    save_table(tmp_path / "data" / other, [TABLE[0], ["live/x/a.mp4", 7, "spoof", "test", 90]])
    with pytest.raises(PadflowError, match=f"both videos.csv and {other}, and they differ"):
        listed(tmp_path)


@pytest.mark.parametrize(
    ("heading", "meant"),
    [("spilt", "split"), ("Splits", "split"), ("atack type", "attack_type"), ("rotaton", "rotation")],
)
def test_a_near_miss_for_an_absent_column_is_refused(tmp_path, heading, meant):
    with pytest.raises(PadflowError, match=f'but none called "{meant}"'):
        by_table(tmp_path, f"path,subject,label,{heading}\na.mp4,ann,real,x")
    assert by_table(tmp_path, f"path,subject,label,{heading},{meant}\na.mp4,ann,real,x,").videos


def test_ordinary_columns_are_no_near_miss(tmp_path):
    own = ["sex", "site", "light", "location", "attack_time", "session", "level"]
    listing = by_table(tmp_path, f"path,subject,label,{','.join(own)}\na.mp4,ann,real")
    assert list(listing.videos[0].extra) == own


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "Иванов"), ("gbk", "张伟"), ("cp1250", "Łukasz")])
def test_a_code_page_is_named_and_never_guessed(tmp_path, encoding, name):
    table, text = touch(tmp_path / "data", ["a.mp4"]) / "videos.csv", f"path,subject,label\r\na.mp4,{name},live\r\n"
    table.write_bytes(text.encode(encoding))
    with pytest.raises(PadflowError, match=r'line 2 is not UTF-8 text.*"CSV UTF-8".*datasets\.main\.encoding'):
        listed(tmp_path)
    setting = f"datasets.main.encoding={encoding}"
    assert columns(listed(tmp_path, setting), "subject") == [(name,)]
    table.write_bytes(text.encode("utf-8-sig"))  # saved again, with the setting left as it was
    assert columns(listed(tmp_path, setting), "subject") == [(name,)]
    table.write_bytes(text.encode())
    with pytest.raises(PadflowError, match="is valid UTF-8, but"):
        listed(tmp_path, setting)


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, ["disk/ann/a.mp4", "data/real/bob/b.mp4"])
    real = tmp_path / "data/real"
    (real / "ann").symlink_to(tmp_path / "disk/ann")
    (real / "ann/back").symlink_to(real)
    (real / "bob/up").symlink_to(tmp_path)
    (real / "bob/gone.mp4").symlink_to("nowhere.mp4")
    os.mkfifo(real / "bob/pipe.mp4")
    listing = listed(tmp_path)
    assert columns(listing, "path", "reason") == [
        ("real/ann/a.mp4", ""),
        ("real/bob/b.mp4", ""),
        ("real/bob/gone.mp4", "the file is missing"),
        ("real/bob/pipe.mp4", "not an ordinary file"),
    ]
    assert "not followed: real/ann/back, real/bob/up" in listing.notices[0]

    (tmp_path / "disk").rename(tmp_path / "unmounted")
    with pytest.raises(PadflowError, match=r"the link real/ann leads to .* Mount its disk"):
        listed(tmp_path)


def test_a_folder_that_cannot_be_listed_is_an_error(tmp_path, monkeypatch):
    scandir = os.scandir

    def refusing(path):  # permissions do not stop the superuser, who runs many CI jobs
        if path.endswith("bob"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    touch(tmp_path / "data", ["real/ann/a.mp4", "real/bob/b.mp4"])
    with monkeypatch.context() as patch, pytest.raises(PadflowError, match="bob cannot be listed: Permission denied"):
        patch.setattr(os, "scandir", refusing)
        listed(tmp_path)


@pytest.mark.parametrize(
    ("pictures", "whole"),
    [("auto", {"ann/clip"}), ("stills", set()), ("frames", {"ann/clip", "ann/phone", "ann/poses", "bob"})],
)
def test_a_folder_of_frames_is_told_from_separate_stills(tmp_path, pictures, whole):
    folders = {"ann/clip": "f{}.png", "ann/phone": "IMG_{}.JPG", "ann/poses": "{0}_left{0}.png", "bob": "{}.png"}
    paths = {folder: [f"real/{folder}/{name.format(n)}" for n in (8, 9, 10)] for folder, name in folders.items()}
    listing = by_layout(tmp_path, [p for some in paths.values() for p in some], f"datasets.main.pictures={pictures}")
    expected = {p for folder in folders for p in ([f"real/{folder}"] if folder in whole else paths[folder])}
    assert {video.path for video in listing.videos} == expected
    assert len(listing.notices) == (2 if pictures == "auto" else 0)


def test_a_table_gives_every_column(tmp_path):
    text = (
        "File Name;Subject ID;LABEL;Attack-Type;Split;rotation;Glasses;width\n"
        ".\\Sub\\A.MP4;007;Live;none;VAL;-90;yes;3\n"
        f"{tmp_path}/data/frames/;NA;spoof;Print;;180.0;;4\n"
        "gone.mp4;NA;fake;print;NA;;no;5\n"
    )
    listing = by_table(tmp_path, text, files=["sub/a.mp4", "frames/1.png", "frames/2.png"])
    assert columns(listing, "path", "subject", "label", "attack_type", "split", "rotation", "status", "extra") == [
        ("frames", "NA", "attack", "Print", "", 180, "ok", {"glasses": "", "own_width": "4"}),
        ("gone.mp4", "NA", "attack", "Print", "", None, "failed", {"glasses": "no", "own_width": "5"}),
        ("sub/a.mp4", "007", "bona_fide", "", "dev", 270, "ok", {"glasses": "yes", "own_width": "3"}),
    ]
    assert len(listing.notices) == 1


def test_an_id_does_not_depend_on_how_the_disk_encodes_accents(tmp_path):
    ids = set()
    for form in ("NFC", "NFD"):
        name = unicodedata.normalize(form, "é.mp4")
        (video,) = by_table(tmp_path / form, "path,subject,label\né.mp4,a,real", files=[name]).videos
        assert video.usable
        assert (tmp_path / form / "data" / video.path).exists()
        ids.add(video.video_id)
    assert len(ids) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.mp4,ann,1", r'line 2: label "1" is ambiguous\. Write bona_fide or attack, .* datasets\.main\.labels'),
        ("a.mp4,ann,rael", 'label "rael" is not known'),
        ("a.mp4,,real", 'line 2: subject "" names nobody'),
        ("a.mp4,unknown,real", "names nobody"),
        (",ann,real", "the path is empty"),
        ("../a.mp4,ann,real", "is outside"),
        ("C:\\clips\\a.mp4,ann,real", "is outside"),
        ("a.mp4,ann,real,holdout", 'split "holdout" is not known'),
        ("a.mp4,ann,real,,45", 'rotation "45" is not 0, 90, 180 or 270'),
        ("a.mp4,ann,real\n\n./a.mp4,bob,real", r"line 4: a\.mp4 is also on line 2"),
        ("data/a.mp4,ann,real", "none of its 1 videos is there"),
        ("", "a header but no rows"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    with pytest.raises(PadflowError, match=message):
        by_table(tmp_path, f"path,subject,label,split,rotation\n{rows}")


@pytest.mark.parametrize(
    ("text", "setting"),
    [("path,label\na.mp4,real", "subjects=one-per-video"), ("path,subject\na.mp4,ann", "default_label=bona_fide")],
)
def test_a_missing_column_names_the_setting_that_replaces_it(tmp_path, text, setting):
    with pytest.raises(PadflowError, match=setting.replace("=", " to ")):
        by_table(tmp_path, text)
    assert columns(by_table(tmp_path, text, f"datasets.main.{setting}"), "label") == [("bona_fide",)]


@pytest.mark.parametrize(
    ("mapping", "cells"),
    [("{1: bona_fide, -1: attack}", ("1.0", "-1")), ("{true: bona_fide, false: attack}", ("TRUE", "false"))],
)
def test_numbers_are_labels_once_mapped(tmp_path, mapping, cells):
    text = "path,subject,label\na.mp4,a,{}\nb.mp4,b,{}".format(*cells)
    assert columns(by_table(tmp_path, text, f"datasets.main.labels={mapping}"), "label") == [
        ("bona_fide",),
        ("attack",),
    ]


def test_repeated_rows_unlisted_files_and_odd_types_are_pointed_out(tmp_path):
    listing = by_table(tmp_path, "path,subject,label,attack_type\na.mp4,ann,real,print\n./a.mp4,Ann,live,print")
    assert columns(listing, "path") == [("a.mp4",)]
    for notice, part in zip(listing.notices, ["used once: a.mp4", "Check their labels", "b.mp4"], strict=True):
        assert part in notice


def test_rotations_come_from_the_longest_pattern(tmp_path):
    rotations = "datasets.main.rotations={'real/ann/b[1].mp4': 0, 'real/ann/*': 90, x: 180}"
    listing = by_layout(tmp_path, ["real/ann/a.mp4", "real/ann/b[1].mp4", "real/bob/a.mp4"], rotations)
    assert columns(listing, "rotation") == [(90,), (0,), (None,)]
    assert '"x" under datasets.main.rotations matches no video' in listing.notices[0]


def test_the_advice_for_a_table_of_another_name_works(tmp_path, shared):
    path = f"datasets.main.path={shared / 'data/faces'}"
    with pytest.raises(PadflowError) as refusal:
        listed(tmp_path, path)
    advice = str(refusal.value).split("`")[1].replace("--set", "").split()
    assert len(listed(tmp_path, path, *advice).videos) == 28


def test_a_folder_of_files_that_are_not_read_names_them(tmp_path):
    with pytest.raises(PadflowError, match=r"holds no video.*\n.*format is not read: real/ann/a\.yuv"):
        by_layout(tmp_path, ["real/ann/a.yuv"])


@pytest.mark.parametrize("title", ["Video", "File,list of March"])
def test_a_title_that_is_also_a_columns_name_is_not_the_header(tmp_path, title):
    touch(tmp_path / "data", ["a.mp4"])
    (tmp_path / "data/videos.csv").write_text(f"{title}\npath,subject,label,Spoof type\na.mp4,ann,spoof,print\n")
    assert columns(listed(tmp_path), "path", "subject", "attack_type") == [("a.mp4", "ann", "print")]


def test_an_attack_type_has_one_spelling_across_datasets(tmp_path):
    for name, spelling in (("a", "Print"), ("b", "print")):
        touch(tmp_path / name, ["x.mp4"])
        (tmp_path / name / "videos.csv").write_text(f"path,subject,label,attack_type\nx.mp4,{name},spoof,{spelling}\n")
    listing = listed(tmp_path, "datasets={a: {path: a}, b: {path: b}}")
    assert columns(listing, "attack_type") == [("print",)] * 2
