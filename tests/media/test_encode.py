import errno
from pathlib import Path

import av
import numpy as np
import pytest

from padflow.core.errors import PadflowError
from padflow.core.records import Source
from padflow.media.decode import Decoding
from padflow.media.encode import MUXERS, Encoder
from padflow.media.video_info import has_variable_rate, probe
from tests.clips import decoded, moving, psnr, scene, write_clip
from tests.pins import assert_pinned


@pytest.mark.parametrize("suffix", MUXERS)
def test_each_container_holds_the_frames_in_the_same_bytes_every_time(tmp_path, suffix):
    first, second = (write_clip(tmp_path / f"{name}{suffix}", fps=30000 / 1001) for name in ("a:%d", "-b"))
    assert first.read_bytes() == second.read_bytes()
    assert psnr(decoded(first), moving()) > 32
    assert probe(Source(first)).fps == pytest.approx(29.97, abs=0.001)


@pytest.mark.parametrize(("width", "height"), [(97, 64), (96, 63), (1, 1)])
def test_odd_and_tiny_sizes_are_kept(tmp_path, width, height):
    assert psnr(decoded(write_clip(tmp_path / "odd.mp4", width=width, height=height)), moving(10, width, height)) > 28


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_rate_is_kept(tmp_path, suffix):
    times = [0, 0.01, 0.05, 0.5, 0.533, 2.0, 2.002, 2.1, 2.2, 4.0]
    clip = write_clip(tmp_path / f"clip{suffix}", times=times)
    assert [frame.time_seconds for frame in Decoding(Source(clip))] == pytest.approx(times, abs=1e-4)
    assert has_variable_rate(Source(clip))


def test_one_frame_makes_a_tagged_video(tmp_path):
    clip = write_clip(tmp_path / "still.mp4", [scene()])
    assert (probe(Source(clip)).frames, len(decoded(clip))) == (1, 1)
    with av.open(clip) as container:
        tags = container.streams.video[0].codec_context
        assert (tags.colorspace, tags.color_range, tags.color_primaries, tags.color_trc) == (1, 1, 1, 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("frames", [1, 60])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_full_disk_is_an_os_error(tmp_path, suffix, frames):
    (tmp_path / f"clip{suffix}").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space") as caught:
        write_clip(tmp_path / f"clip{suffix}", np.random.default_rng(0).integers(0, 256, (frames, 96, 96, 3), np.uint8))
    assert caught.value.errno == errno.ENOSPC


def test_a_wrong_suffix_or_size_is_named(tmp_path):
    with pytest.raises(PadflowError, match=r'"\.webm"\. Use one of \.mp4'):
        write_clip(tmp_path / "clip.webm")
    with pytest.raises(ValueError, match="expected"), Encoder(tmp_path / "a.mp4", width=8, height=8, fps=25) as encoder:
        encoder.write(scene(), 0)


def test_the_encoding_is_pinned(tmp_path):
    """A new PyAV may also move these figures. Its version is already part of the keys."""
    clip = write_clip(tmp_path / "clip.mp4", frames=30)
    found = (probe(Source(clip)).bitrate_kbps, psnr(decoded(clip), moving(30)))
    assert_pinned("encode", found, {1: (18.09, 36.4)}, rel=0.02)
