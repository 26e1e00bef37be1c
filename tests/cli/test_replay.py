import json

import PIL.Image
import pytest
from typer.testing import CliRunner

from padflow.cli.replay import app
from padflow.core.errors import PadflowError
from tests.clips import write_clip


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "in.mp4", frames=4)


def replay(*arguments):
    return json.loads(CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False).stdout)


def test_the_same_seed_gives_the_same_bytes(clip, tmp_path):
    for name, options in {"a": [1], "b": [1], "c": [2], "d": [1, "--sham"]}.items():
        replay(clip, tmp_path / f"{name}.mp4", "--seed", *options)
    a, b, c, d = ((tmp_path / f"{name}.mp4").read_bytes() for name in "abcd")
    assert a == b
    assert len({a, c, d}) == 3


def test_it_uses_the_named_device_and_can_write_one_frame(clip, tmp_path):
    assert replay(clip, tmp_path / "new/out.PNG", "--device", "Tablet")["device"] == "tablet"
    with PIL.Image.open(tmp_path / "new/out.PNG") as picture:
        assert picture.size == (96, 64)


@pytest.mark.parametrize(
    ("source", "out", "options", "message"),
    [
        ("in.mp4", "out.mp4", ["--device", "fone"], 'Did you mean "phone"'),
        ("absent.mp4", "out.mp4", [], "does not exist"),
        ("in.mp4", "out.txt", [], "ends in .mp4"),
        ("in.mp4", "in.mp4", [], "is an input"),
        ("in.mp4", "text.mp4/out.mp4", [], "cannot be written"),
        (".", "frame9.png", [], "would change the input"),
        ("text.mp4", "out.mp4", [], "text.mp4: "),
    ],
)
def test_a_mistake_is_explained_and_changes_no_file(clip, tmp_path, source, out, options, message):
    (tmp_path / "text.mp4").write_text("not a video")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(PadflowError, match=message):
        replay(tmp_path / source, tmp_path / out, *options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
