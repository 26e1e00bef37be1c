import csv
import subprocess
import tracemalloc
from fractions import Fraction
from itertools import product

import av
import numpy as np
import pytest

from padflow.core.records import Source
from padflow.media.decode import Decoding, sample_frames
from padflow.media.frames import FrameMean
from padflow.media.geometry import resized
from padflow.media.video_info import probe
from tests.clips import av_frames, decoded, moving, psnr, scene, write_clip, write_stream
from tests.pins import assert_pinned


def test_every_awkward_format_gives_its_size_and_count(shared):
    folder = shared / "data/formats"
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        if row["frames"] == "0":
            continue
        expected = (int(row["displayed_width"]), int(row["displayed_height"]), int(row["frames"]), "")
        decoding, facts = Decoding(Source(folder / row["file"])), probe(Source(folder / row["file"]))
        (size,) = {(frame.width, frame.height) for frame in decoding}
        assert (*size, decoding.frames, decoding.damage) == expected, row["file"]
        assert (facts.width, facts.height, facts.frames, facts.reason) == expected, row["file"]


@pytest.mark.parametrize(("degrees", "mirrored"), list(product((0, 90, 180, 270), (False, True))))
def test_the_display_matrix_turns_and_mirrors(tmp_path, degrees, mirrored):
    clip = write_stream(
        tmp_path / "turned.mp4", av_frames([scene()]), prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored)
    )
    expected = np.rot90(scene(), degrees // 90)
    assert psnr(decoded(clip)[0], expected[:, ::-1] if mirrored else expected) > 28


@pytest.mark.parametrize("name", ["sample_rotate_and_reflect.mp4", "nasa_13013_rotated.mp4"])
def test_real_turned_files_look_as_in_ffmpeg(shared, program, name):
    path = shared / "data/formats" / name
    command = [program("ffmpeg"), "-i", path, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    theirs = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.uint8)
    (ours,) = sample_frames(Source(path), 1)
    assert psnr(ours, theirs.reshape(ours.shape)) > 40


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_given_rotation_replaces_the_tag(tmp_path, rotation):
    clip = write_stream(tmp_path / "turned.mp4", av_frames([scene()]), prepare=lambda s: s.set_display_rotation(90))
    assert psnr(decoded(clip, rotation=rotation)[0], np.rot90(scene(), -rotation // 90)) > 28


def test_pixels_are_made_square_before_the_turn(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    clip = write_stream(tmp_path / "wide.mp4", av_frames([scene()]), prepare=prepare)
    assert psnr(decoded(clip)[0], np.rot90(scene().repeat(2, axis=1))) > 28


def test_a_pixel_shape_that_only_the_codec_gives_is_used(tmp_path):
    clip = write_stream(tmp_path / "wide.mp4", av_frames([scene()]), options={"x264-params": "sar=2/1"})
    assert b"pasp" not in clip.read_bytes()
    assert decoded(clip)[0].shape == (64, 192, 3)


def test_interlaced_video_loses_its_combs_and_no_frame(tmp_path):
    fields = moving(frames=96)[::6]
    woven = [np.where(np.arange(64)[:, None, None] % 2, b, a) for a, b in zip(fields[::2], fields[1::2], strict=True)]
    clip = write_stream(tmp_path / "woven.mp4", av_frames(woven), options={"x264-params": "tff=1", "crf": "8"})
    frames = list(Decoding(Source(clip)))

    def combing(picture):
        return np.abs(np.diff(picture[..., 1].astype(int), 2, axis=0)).mean()

    assert [frame.time_seconds for frame in frames] == pytest.approx(np.arange(8) / 25)
    assert combing(frames[4].rgb()) < combing(woven[4]) / 4
    assert probe(Source(clip)).frames == 8


def spliced(folder, *parts):
    """Each part is a picture and its number of frames."""
    files = [write_stream(folder / f"{n}.ts", av_frames([picture] * count)) for n, (picture, count) in enumerate(parts)]
    (folder / "all.ts").write_bytes(b"".join(file.read_bytes() for file in files))
    return Source(folder / "all.ts")


@pytest.mark.parametrize(("small", "large", "size"), [(9, 3, (96, 64)), (3, 9, (192, 128))])
def test_spliced_streams_take_the_main_size_and_run_on_in_time(tmp_path, small, large, size):
    source = spliced(tmp_path, (scene(), small), (scene().repeat(2, 0).repeat(2, 1), large))
    frames, facts = list(Decoding(source)), probe(source)
    assert [frame.time_seconds for frame in frames] == pytest.approx(np.arange(12) / 25)
    pictures = [*(frame.rgb() for frame in frames), *sample_frames(source, 4)]
    assert all(psnr(picture, resized(scene(), size)) > 28 for picture in pictures)
    assert (facts.width, facts.height, facts.frames, facts.status) == (*size, 12, "ok")


def test_a_phone_that_is_turned_keeps_its_aspect_ratio(tmp_path):
    first = next(iter(Decoding(spliced(tmp_path, (scene(64, 128), 3), (scene(128, 64), 9))))).rgb()
    assert psnr(first[:, 48:80], resized(scene(64, 128), (32, 64))) > 28
    assert first[:, :48].max() == first[:, 80:].max() == 0


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(
    ("streams", "main"),
    [
        ([(32, 10, True), (96, 10, False)], 1),  # a small rendition
        ([(256, 1, True), (96, 10, False)], 1),  # a cover
        ([(96, 10, False), (80, 10, True)], 1),
        ([(80, 10, True), (96, 10, True)], 0),
    ],
)
def test_of_several_streams_a_player_s_is_taken(tmp_path, suffix, streams, main):
    with av.open(tmp_path / f"several{suffix}", "w") as container:
        added = [container.add_stream("libx264" if frames > 1 else "mjpeg", 25) for _, frames, _ in streams]
        for stream, (side, frames, default) in zip(added, streams, strict=True):
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = side, side, "yuv420p" if frames > 1 else "yuvj420p"
            stream.disposition = av.stream.Disposition.default.value * default
        for stream, (side, frames, _) in zip(added, streams, strict=True):
            for frame in [*av_frames([scene(side, side)] * frames), None]:
                container.mux(stream.encode(frame))
    facts = probe(Source(tmp_path / f"several{suffix}"))
    assert (facts.width, facts.frames) == streams[main][:2]


def test_sixteen_bit_grey_video_that_uses_ten_is_scaled(tmp_path):
    grey = av.VideoFrame.from_ndarray(scene()[..., 0].astype(np.uint16) * 4, format="gray16le")
    assert psnr(decoded(write_stream(tmp_path / "infrared.mkv", [grey], codec="ffv1"))[0], scene()[..., :1]) > 45


@pytest.mark.parametrize("name", ["-y.mp4", "a:b.mp4", "pipe:0", "frame%d.mp4", "é ü 名.MP4", "caf\udce9.mp4"])
def test_awkward_names_are_only_names(tmp_path, monkeypatch, name):
    write_clip(tmp_path / "clip.mp4").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(decoded(type(tmp_path)(name))) == 10


def test_samples_are_spread_over_the_part_used(tmp_path):
    greys = [np.full((32, 32, 3), 4 * index, np.uint8) for index in range(61)]
    for options in ({"g": "7"}, {"g": "250", "sc_threshold": "0"}):
        clip = write_stream(tmp_path / "greys.mp4", av_frames(greys), options=options)
        assert [s.mean() / 4 for s in sample_frames(Source(clip), 4)] == pytest.approx([0, 20, 40, 60], abs=2.5)
        assert [s.mean() / 4 for s in sample_frames(Source(clip, 1.0), 3)] == pytest.approx([0, 12, 24], abs=2.5)
    assert len(sample_frames(Source(write_clip(tmp_path / "short.mp4", frames=3)), 8)) == 3


def test_no_frame_is_kept_while_a_clip_is_read(tmp_path):
    def peak_bytes(frames):
        clip, mean = write_clip(tmp_path / "clip.mp4", [scene()] * frames), FrameMean()
        tracemalloc.start()
        for frame in Decoding(Source(clip)):
            mean.add(frame)
            frame.rgb()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(3000) - peak_bytes(300) < 40 * 2700  # the index of packets; a frame has 9,000 bytes


def test_decoded_pixels_are_pinned(tmp_path):
    samples = (np.arange(24 * 16).reshape(24, 16) * 7 % 150 + 50).astype(np.uint8)
    clip = write_stream(tmp_path / "pin.mkv", [av.VideoFrame.from_ndarray(samples, format="yuv420p")], codec="ffv1")
    assert_pinned(
        "decode", decoded(clip)[0].mean(axis=(0, 1)).tolist(), dict.fromkeys([1, 2], (120.84, 129.29, 119.65)), abs=0.05
    )
