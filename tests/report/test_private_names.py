import pytest

from padflow.report.private_names import PrivateNames
from tests.report.projects import video_rows

SUBJECTS = ["Ann Lee", "Zoë", "王伟", "client001", "client002", "client003", "2", "4711", "Brunhild", "???", "1_1"]
PATHS = [*(f"real/{n}/day.mp4" for n in range(9)), "real/kitchen/take_one.mov", "real/frames_of_nine"]
NAMES = PrivateNames(video_rows(SUBJECTS, path=PATHS))


@pytest.mark.parametrize(
    "text",
    [
        *("Ann Lee", "ANN.LEE", "byAnnLee", "Dr Lee", "zoe's phone", "由王伟拍摄", "with client002", "no. 4711", "???"),
        *("1_1", "brunhilds", "day.mp4", "take one", "kitchen", "frames_of_nine", "other.3gp", "see form.PDF"),
        *(r"C:\Users\x", r"\\server\share", "/home/x", "~/set", "../set", "file:///set", "on /mnt/x", "disk/set/x"),
    ],
)
def test_a_name_or_a_path_is_found(text):
    assert NAMES.occur_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "day",
        "real",
        "client",
        "2",
        "channel",
        "sleeve",
        "147110",
        "n/a",
        "in/out",
        "1/2/2020",
        "H.264",
        "~30",
        "/",
        "1.5",
    ],
)
def test_an_ordinary_value_is_no_name(text):
    assert not NAMES.occur_in(text)
