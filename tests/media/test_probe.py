from dataclasses import asdict

import numpy as np
import pytest

from padflow.core.records import Source
from padflow.media.decode import Decoding
from padflow.media.video_info import has_variable_rate, probe
from tests.clips import av_frames, moving, write_clip, write_stream
from tests.pins import assert_pinned

KINDS = [
    ("clip.mp4", "libx264", {}),
    ("clip.mkv", "libx264", {}),
    ("clip.ts", "libx264", {}),
    ("clip.flv", "libx264", {}),
    ("clip.avi", "libx264", {}),
    ("clip.h264", "libx264", {}),
    ("clip.avi", "mpeg4", {"bf": "2"}),
    ("clip.mpg", "mpeg2video", {"bf": "2"}),
    ("clip.wmv", "wmv2", {}),
    ("clip.webm", "libvpx", {}),
]


@pytest.mark.parametrize(("name", "codec", "options"), KINDS)
def test_probing_and_decoding_agree_on_the_part_used(tmp_path, name, codec, options):
    clip = write_stream(tmp_path / name, av_frames(moving(frames=60)), codec=codec, options=options)
    for max_seconds, frames in ((None, 60), (9, 60), (1, 25), (0.21, 6), (0.001, 1)):
        decoding, facts = Decoding(Source(clip, max_seconds)), probe(Source(clip, max_seconds))
        assert [frame.time_seconds for frame in decoding] == pytest.approx(np.arange(frames) / 25, abs=0.001)
        assert (facts.frames, facts.fps, facts.seconds, facts.status) == (frames, 25, frames / 25, "ok")
        assert (decoding.fps, decoding.damage) == (25, "")
    assert not has_variable_rate(Source(clip))


def test_the_bitrate_counts_only_the_part_used(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (10, 64, 96, 3), np.uint8)
    clip = write_clip(tmp_path / "clip.mp4", [*moving(frames=10), *noise])
    whole, start = probe(Source(clip)), probe(Source(clip, max_seconds=0.4))
    assert whole.bitrate_kbps == pytest.approx(clip.stat().st_size * 8 / 1000 / 0.8, rel=0.08)
    assert start.bitrate_kbps < whole.bitrate_kbps / 3
    assert start.size_bytes == whole.size_bytes == clip.stat().st_size


def test_no_healthy_real_clip_is_flagged(shared):
    clips = [path for path in (shared / "data/faces").iterdir() if path.suffix != ".csv"]
    assert {probe(Source(path)).status for path in clips} == {"ok"}


def test_facts_are_pinned(tmp_path):
    clip = write_stream(tmp_path / "clip.avi", av_frames(moving()), codec="rawvideo")
    pin = {
        "width": 96,
        "height": 64,
        "frames": 10,
        "seconds": 0.4,
        "fps": 25,
        "codec": "rawvideo",
        "size_bytes": clip.stat().st_size,
        "bitrate_kbps": 1843.2,
        "status": "ok",
        "reason": "",
    }
    assert_pinned("probe", asdict(probe(Source(clip))), {1: pin, 2: pin})
