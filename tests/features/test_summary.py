import runpy

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from padflow.cli.summarize import NOISE_SIGMA, app
from padflow.core.errors import PadflowError
from padflow.features import Clip, load_feature
from padflow.media.frames import FrameMean
from padflow.settings import Settings
from tests.features.scenes import frames_of, rows_of, scene
from tests.pins import assert_pinned

MOVING = [scene(("collins", 100 + 4 * i, 90, 80), size=(240, 180)) for i in range(10)]


def flat(*levels):
    return [np.full((20, 30, 3), level, np.uint8) for level in levels]


def summarize(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


# Fused, on flat frames: (40^3 + 100^3) / (40^2 + 100^2).
@pytest.mark.parametrize(("option", "level"), [("first", 40), ("mean", 100), ("blend", 70), ("fused", 92), ("log", 92)])
def test_each_option_gives_its_picture(option, level):
    (row,) = rows_of(f"summary@{option}", frames_of(flat(40, 100, 160)))
    assert (row["segment"], row["first_frame"], row["frames"], row["pixels"].shape) == (0, 0, 3, (224, 224, 3))
    assert np.median(row["pixels"]) == level


def test_the_log_setting_is_the_log_option():
    plain, option = (rows_of(name, frames_of(MOVING))[0]["pixels"] for name in ("summary", "summary@log"))
    assert np.array_equal(rows_of("summary", frames_of(MOVING), summary={"laplacian": "log"})[0]["pixels"], option)
    assert not np.array_equal(plain, option)


def test_segments_follow_the_clock_and_each_has_its_own_sources():
    images = flat(*[50] * 3, *[90] * 3, *[130] * 3, 170)
    rows = rows_of("summary@segments", frames_of(images, fps=30), summary={"segment_seconds": 0.1})
    found = [(row["segment"], row["first_frame"], row["frames"], np.median(row["pixels"])) for row in rows]
    assert found == [(0, 0, 3, 50), (1, 3, 3, 90), (2, 6, 3, 130), (3, 9, 1, 170)]


def test_options_in_one_pass_share_a_mean_and_give_what_they_give_alone(monkeypatch):
    own = {"segment_seconds": 0.2}
    rows = {name: [] for name in ("summary", "summary@segments", "summary@mean", "summary@blend", "summary@log")}
    alone = {name: rows_of(name, frames_of(MOVING), summary=own) for name in rows}
    added, add = [], FrameMean.add
    monkeypatch.setattr(FrameMean, "add", lambda self, frame: (added.append(frame.index), add(self, frame)))
    extractors = [load_feature(n, Settings(features={"summary": own})).start(Clip(0), rows[n].append) for n in rows]
    for frame in frames_of(MOVING):
        for extractor in extractors:
            extractor.add(frame)
    for extractor in extractors:
        extractor.finish()
    np.testing.assert_equal(rows, alone)
    assert len(added) == 2 * len(MOVING)  # for the whole video, and for its segments


def test_a_setting_changes_only_the_recipes_that_use_it():
    def changed(**own):
        names = ("summary", "summary@mean", "summary@log", "summary@segments")
        recipes = [
            {name: load_feature(name, Settings(features={"summary": given})).recipe(Clip(1)) for name in names}
            for given in ({}, own)
        ]
        return [name for name in names if recipes[0][name] != recipes[1][name]]

    assert changed(noise_sigma=0) == ["summary", "summary@log", "summary@segments"]
    assert changed(log_sigma=2) == ["summary@log"]
    assert changed(segment_seconds=1) == ["summary@segments"]


def test_an_unknown_option_gets_the_nearest():
    with pytest.raises(PadflowError, match='Did you mean "segments"'):
        load_feature("summary@segment", Settings())


def test_pinned_output():
    pixels = rows_of("summary", frames_of(MOVING), summary={"noise_sigma": 0.071})[0]["pixels"]
    detail = np.abs(np.diff(pixels.astype(int), axis=1)).mean()
    found = [*pixels.mean((0, 1)), pixels.std(), detail]
    assert_pinned("summary", found, {1: [130.907, 124.457, 118.968, 37.301, 2.922]}, abs=0.01)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # SciPy's, on flat areas
@pytest.mark.parametrize("clip", ["grid_bbaf2n.mpg", "pyfeat_single_face.mp4", "intel_again.mkv", "pose_signer.mp4"])
def test_the_command_agrees_with_the_usual_script_on_real_clips(shared, tmp_path, clip):
    video = shared / "data" / "faces" / clip
    expected = runpy.run_path(str(shared / "baseline" / "usual_script.py"))["summary"](video, 0)
    assert summarize(video, tmp_path / "out.png", "--noise-sigma", 0).exit_code == 0
    assert cv2.PSNR(cv2.imread(str(tmp_path / "out.png")), expected) >= 45


def test_the_commands_noise_is_a_projects():
    assert Settings().features.summary.noise_sigma == NOISE_SIGMA


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.mp4", "out.png"], "empty.mp4: "),
        (["still.png", "out.jpg"], "ends in .png"),
        (["still.png", "still.png"], "is an input"),
        ([".", "out.png"], "would change the input"),
        (["still.png", "out.png", "--noise-sigma", "nan"], "from 0 to 1"),
        (["still.png", "empty.mp4/out.png"], "cannot be written"),
    ],
)
def test_the_command_names_a_mistake_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.mp4").touch()
    cv2.imwrite("still.png", MOVING[0])
    with pytest.raises(PadflowError, match=message):
        summarize(*arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.mp4", "still.png"]
