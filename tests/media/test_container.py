"""Files that are damaged, too large, or not what they are named."""

import gc
import os
import select
import socket
import subprocess
import sys
import weakref

import numpy as np
import pytest

from padflow.core.errors import VideoError
from padflow.core.records import Source
from padflow.media import limits
from padflow.media.container import VideoFile
from padflow.media.decode import Decoding, sample_frames
from padflow.media.video_info import probe
from tests.clips import av_frames, moving, write_clip, write_latin_1_tags, write_stream


def refused(path, reason):
    for read in (probe, lambda source: list(Decoding(source)), lambda source: sample_frames(source, 3)):
        with pytest.raises(VideoError, match=reason) as caught:
            read(Source(path))
        assert str(path.parent) not in str(caught.value)


def busy_clip(path, codec="libx264", muxer=None):
    noise = np.random.default_rng(0).integers(0, 40, (50, 64, 96, 3), np.uint8)
    return write_stream(path, av_frames(moving(frames=50) + noise), codec=codec, muxer=muxer, options={"b": "900k"})


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mpg", ".jpg"])
def test_missing_empty_and_corrupt_files_are_refused_in_plain_words(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    refused(path, "cannot be read: No such file")
    path.touch()
    refused(path, "is empty")
    path.write_bytes(np.random.default_rng(0).bytes(5000))
    refused(path, "is not a")


def test_audio_only_says_so(shared):
    refused(shared / "data/formats/sample_audio_only.mp4", "audio only")


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_tags_that_are_not_utf_8_do_not_matter(tmp_path, suffix):
    source = Source(write_latin_1_tags(tmp_path / f"clip{suffix}"))
    assert probe(source).frames == len(list(Decoding(source))) == 10


def test_a_named_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "clip.mp4")
    refused(tmp_path / "clip.mp4", "not a regular file")


def test_an_mp4_cut_before_its_index_is_refused(tmp_path):
    clip = busy_clip(tmp_path / "clip.mp4")
    clip.write_bytes(clip.read_bytes()[:20_000])
    refused(clip, "header is damaged or missing")


@pytest.mark.parametrize("share", [0.37, 0.6, 0.83])
@pytest.mark.parametrize(
    ("name", "codec", "muxer"),
    [
        ("clip.mp4", "libx264", {"movflags": "faststart"}),
        ("clip.mp4", "libx264", {"movflags": "empty_moov", "frag_duration": "200000"}),
        ("clip.mkv", "libx264", None),
        ("clip.avi", "mpeg4", None),
        ("clip.ts", "libx264", None),
        ("clip.flv", "libx264", None),
        ("clip.mpg", "mpeg2video", None),
    ],
)
def test_a_truncated_file_gives_its_frames_and_says_so(tmp_path, name, codec, muxer, share):
    clip = busy_clip(tmp_path / name, codec, muxer)
    end = int(clip.stat().st_size * share) + 99  # a cut between two MPEG packets shows only in decoding
    clip.write_bytes(clip.read_bytes()[:end])
    decoding, facts = Decoding(Source(clip)), probe(Source(clip))
    assert 5 < len(list(decoding)) == facts.frames < 50
    assert (facts.status, facts.reason) == ("truncated", decoding.damage)


def test_a_cut_after_the_part_used_does_not_count(tmp_path):
    clip = busy_clip(tmp_path / "clip.mkv")
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    decoding = Decoding(Source(clip, 0.2))
    assert (len(list(decoding)), decoding.damage, probe(decoding.source).status) == (5, "", "ok")


def test_a_trailer_after_an_mp4_is_not_damage(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4")
    clip.write_bytes(clip.read_bytes() + b"a trailer that a phone appended")
    assert probe(Source(clip)).status == "ok"


def test_decoding_goes_on_after_damage_in_the_middle(tmp_path):
    clip = busy_clip(tmp_path / "clip.mp4")
    data = bytearray(clip.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 8000] = bytes(8000)
    clip.write_bytes(data)
    decoding = Decoding(Source(clip))
    assert len(list(decoding)) > 40
    assert "failed to decode" in decoding.damage


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".m3u8", ".ts"])
def test_a_playlist_opens_no_other_file_or_address(tmp_path, suffix):
    write_clip(tmp_path / "other.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        for text in (hls.format("other.ts"), hls.format(address), "ffconcat version 1.0\nfile other.ts\n"):
            (tmp_path / f"list{suffix}").write_text(text)
            refused(tmp_path / f"list{suffix}", "is not a video")
        assert not select.select([server], [], [], 0)[0]


def test_a_huge_picture_is_refused_without_being_allocated(tmp_path):
    clip = write_stream(tmp_path / "huge.avi", av_frames(moving(frames=2)), codec="ffv1")
    size = (96).to_bytes(4, "little") + (64).to_bytes(4, "little")
    clip.write_bytes(clip.read_bytes().replace(size, (16_000).to_bytes(4, "little") * 2))
    refused(clip, "above the limit")
    script = (
        "import pathlib, resource, sys, padflow.media.video_info as p\n"
        "before = resource.getrusage(0).ru_maxrss\n"
        "try: p.probe(p.Source(pathlib.Path(sys.argv[1])))\n"
        "except Exception: print(resource.getrusage(0).ru_maxrss / before)"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script, clip])) < 1.5


def test_8k_and_hours_are_within_the_limits(tmp_path):
    limits.check_size(8192, 4320)
    clip = write_clip(tmp_path / "long.mkv", frames=4, times=[0, 3600, 7200, 10_800])
    assert probe(Source(clip)).frames == 4


def test_a_video_past_the_time_limit_is_refused_unless_only_its_start_is_used(tmp_path):
    clip = write_clip(tmp_path / "long.mkv", frames=40, times=np.arange(40) * 3000)
    refused(clip, "longer than the limit of 24 hours")
    assert probe(Source(clip, max_seconds=5000)).frames == 2


def test_a_decoding_that_is_left_early_frees_its_file_at_once(tmp_path):
    """Its decoder holds 110 MB at 4K, which must not wait for the garbage collector."""
    with VideoFile(write_clip(tmp_path / "clip.mp4", frames=40)) as file:
        watched = weakref.ref(file)
    gc.disable()
    try:
        del file
        assert watched() is None
    finally:
        gc.enable()
