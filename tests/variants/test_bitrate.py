import errno
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.bitrate import ffmpeg_two_pass, luma_psnr
from padflow.core.errors import PadflowError, VideoError
from padflow.core.records import Source, Video
from padflow.media import two_pass
from padflow.media.decode import Decoding
from padflow.media.video_info import probe
from padflow.settings.bitrate import BitrateSettings
from padflow.variants.bitrate import BitrateLadder, rates_below
from tests.clips import av_frames, decoded, moving, psnr, scene, write_clip, write_stream
from tests.pins import assert_pinned

PARENT = Video(video_id="v", path="v.mp4", dataset="d", subject="s", label="attack", attack_type="print", frames=40)
TIMES = np.cumsum([0, *[0.02, 0.05, 0.033, 0.2] * 5])


def grainy(frames, width=160, height=120):
    grain = np.random.default_rng(0).integers(0, 24, (frames, height, width, 1), np.uint8)
    return moving(frames, width, height) + grain


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("bitrate") / "clip.mp4", grainy(40), crf=8)


@pytest.fixture(params=["builtin", "ffmpeg"])
def encoder(request, program):
    if request.param == "ffmpeg":
        program("ffmpeg")
    return request.param


def render(source, folder, **settings):
    """kbps -> (path, remark)"""
    ladder = BitrateLadder(BitrateSettings(**settings))
    outputs = [(plan, folder / f"{plan.tag}{plan.suffix}") for plan in ladder.plan(PARENT)]
    made = ladder.render(source if isinstance(source, Source) else Source(source), outputs)
    return {plan.target_kbps: (path, one.remark) for (plan, path), one in zip(outputs, made, strict=True)}


def test_copies_inherit_their_label_and_stills_get_none():
    ladder = BitrateLadder(BitrateSettings(kbps=(300, 900, 300)))
    plans = [(plan.tag, plan.variant, plan.label, plan.attack_type) for plan in ladder.plan(PARENT)]
    assert plans == [("300kbps", "bitrate", "attack", "print"), ("900kbps", "bitrate", "attack", "print")]
    assert ladder.plan(replace(PARENT, frames=1)) == []


def test_a_recipe_changes_only_with_what_changes_the_bytes():
    def recipe(**settings):
        return BitrateLadder(BitrateSettings(**{"kbps": (300,)} | settings)).plan(PARENT)[0].recipe

    assert recipe() == recipe(kbps=(300, 600), splits=("dev",), ffmpeg={"codec": "mpeg4"})
    assert recipe() != recipe(preset="slow")
    assert recipe() != recipe(kbps=(301,))


def test_each_rate_is_met_and_more_bits_look_better(clip, tmp_path, encoder):
    copies = render(clip, tmp_path, kbps=(100, 300, 1500), encoder=encoder)
    for kbps, (path, remark) in copies.items():
        assert (probe(Source(path)).bitrate_kbps, remark) == (pytest.approx(kbps, rel=0.05), "")
    low, middle, high = (luma_psnr(clip, path) for path, _ in copies.values())
    assert low < middle < high


def test_quality_is_that_of_ffmpegs_two_passes(shared, program, tmp_path):
    program("ffmpeg")
    source = shared / "data/faces/pyfeat_single_face.mp4"
    for kbps, (path, _) in render(source, tmp_path, kbps=(300, 1500)).items():
        ffmpeg_two_pass(source, kbps, tmp_path / "ffmpeg.mp4")
        assert luma_psnr(source, path) > luma_psnr(source, tmp_path / "ffmpeg.mp4") - 0.5


def test_a_copy_is_the_same_whichever_others_are_made(clip, tmp_path):
    together = {kbps: path.read_bytes() for kbps, (path, _) in render(clip, tmp_path, kbps=(60, 300, 900)).items()}
    for kbps, content in together.items():
        assert render(clip, tmp_path, kbps=(kbps,))[kbps][0].read_bytes() == content


@pytest.mark.parametrize("kbps", [1, 100_000])
def test_a_rate_out_of_reach_is_flagged_and_the_copy_kept(clip, tmp_path, kbps):
    path, remark = render(clip, tmp_path, kbps=(kbps,))[kbps]
    assert remark.startswith(f"cannot reach {kbps} kbps")
    assert len(decoded(path)) == 40
    assert list(tmp_path.iterdir()) == [path]


def test_a_copy_is_upright_with_the_colours_of_its_source(tmp_path, encoder):
    frames = av_frames(moving(), "yuvj420p")
    source = write_stream(tmp_path / "turned.mp4", frames, prepare=lambda stream: stream.set_display_rotation(90))
    path, _ = render(source, tmp_path, kbps=(1500,), encoder=encoder)[1500]
    assert psnr(decoded(path), decoded(source)) > 48


def test_a_copy_keeps_an_odd_size_a_variable_rate_and_the_part_used(tmp_path, encoder):
    source = write_clip(tmp_path / "odd.mp4", grainy(len(TIMES), 97, 63), times=TIMES)
    path, _ = render(Source(source, max_seconds=1.3), tmp_path, kbps=(300,), encoder=encoder)[300]
    assert [frame.time_seconds for frame in Decoding(Source(path))] == pytest.approx(TIMES[TIMES < 1.3], abs=0.001)
    assert psnr(decoded(path), decoded(source, max_seconds=1.3)) > 33


def test_a_full_scratch_disk_is_not_blamed_on_the_video(clip, tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    with pytest.raises(OSError, match="No space") as caught:
        render(clip, tmp_path)
    assert caught.value.errno == errno.ENOSPC


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_os_error(clip, tmp_path, encoder):
    (tmp_path / "300kbps-try.mp4").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        render(clip, tmp_path, kbps=(300,), encoder=encoder)


def test_the_users_ffmpeg_takes_a_codec_and_options(clip, tmp_path, program):
    own = {"binary": program("ffmpeg"), "codec": "mpeg4", "options": {"g": 1}, "passes": 1, "suffix": ".mkv"}
    path, _ = render(clip, tmp_path, kbps=(900,), encoder="ffmpeg", ffmpeg=own)[900]
    assert (path.suffix, probe(Source(path)).codec, probe(Source(path)).frames) == (".mkv", "mpeg4", 40)


def test_a_missing_ffmpeg_or_codec_stops_the_plan(program):
    with pytest.raises(PadflowError, match='"no-such-ffmpeg" was not found'):
        BitrateLadder(BitrateSettings(encoder="ffmpeg", ffmpeg={"binary": "no-such-ffmpeg"})).plan(PARENT)
    with pytest.raises(PadflowError, match='no video encoder "x265"'):
        BitrateLadder(BitrateSettings(encoder="ffmpeg", ffmpeg={"binary": program("ffmpeg"), "codec": "x265"})).plan(
            PARENT
        )


def test_what_ffmpeg_refuses_is_quoted(tmp_path, program):
    program("ffmpeg")
    source = write_clip(tmp_path / "clip.mp4", [scene(640, 480)] * 30)
    with pytest.raises(VideoError, match=r"your FFmpeg failed: .*nonsense"):
        render(source, tmp_path, encoder="ffmpeg", ffmpeg={"options": {"nonsense": 1}})


def test_a_copy_is_pinned(clip, tmp_path):
    """A new PyAV may also move this figure. Its version is already part of the keys."""
    psnr_db = luma_psnr(clip, render(clip, tmp_path, kbps=(300,))[300][0])
    assert_pinned("bitrate", psnr_db, {1: 34.12, 2: 34.12}, abs=0.1)


def test_a_large_picture_is_encoded_with_a_short_lookahead(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(two_pass, "_ENCODER_PIXELS", 1)
    copy = render(clip, tmp_path, kbps=(300,))[300][0]
    assert b"bframes=1 " in copy.read_bytes()
    assert probe(Source(copy)).bitrate_kbps == pytest.approx(300, rel=0.05)


def test_no_copy_is_made_at_or_above_its_sources_own_rate():
    assert rates_below(replace(PARENT, bitrate_kbps=900), [300, 900, 1200]) == [300]
