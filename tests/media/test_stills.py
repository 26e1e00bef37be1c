import io

import cv2
import numpy as np
import PIL.Image
import pytest

from padflow.core.errors import VideoError
from padflow.core.records import Source
from padflow.media.decode import Decoding, sample_frames
from padflow.media.pictures import jpeg_bytes, save_picture
from padflow.media.video_info import probe
from tests.clips import decoded, psnr, scene


def png_bytes(rgb):
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def test_exif_rotation_is_applied_unless_one_is_given(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(scene()).save(tmp_path / "photo.JPG", exif=exif, quality=95)
    assert psnr(decoded(tmp_path / "photo.JPG")[0], np.rot90(scene(), -1)) > 35
    assert psnr(decoded(tmp_path / "photo.JPG", rotation=180)[0], np.rot90(scene(), 2)) > 35
    facts = probe(Source(tmp_path / "photo.JPG"))
    assert (facts.width, facts.height, facts.frames, facts.codec) == (64, 96, 1, "jpeg")


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", ".png"), ("LA", ".png"), ("RGBA", ".png"), ("P", ".png"), ("CMYK", ".jpg")]
)
def test_any_kind_of_picture_becomes_rgb(tmp_path, mode, suffix):
    grey = np.full((8, 8, 3), 102, np.uint8)
    PIL.Image.fromarray(grey).convert(mode).save(tmp_path / f"still{suffix}")
    assert np.array_equal(decoded(tmp_path / f"still{suffix}"), [grey])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, suffix):
    PIL.Image.fromarray(np.array([[0, 257 * 100, 65535]], np.uint16)).save(tmp_path / f"deep{suffix}")
    assert decoded(tmp_path / f"deep{suffix}")[0][0, :, 1].tolist() == [0, 100, 255]


def folder_of(folder, numbers):
    for number in numbers:
        (folder / f"Frame{number}.png").write_bytes(png_bytes(np.full((8, 12, 3), number, np.uint8)))
    return folder


def test_a_folder_plays_in_natural_order_at_the_first_size(tmp_path):
    folder_of(tmp_path, [10, 2, 1, 100])
    (tmp_path / "frame11.png").write_bytes(png_bytes(np.full((16, 24, 3), 11, np.uint8)))
    (tmp_path / "._Frame1.png").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("not a frame")
    assert np.array(decoded(tmp_path))[:, 0, 0, 0].tolist() == [1, 2, 10, 11, 100]
    assert [sample[0, 0, 0] for sample in sample_frames(Source(tmp_path), 3)] == [1, 10, 100]
    assert len(decoded(tmp_path, max_seconds=0.12)) == probe(Source(tmp_path, 0.12)).frames == 3


def test_a_bad_picture_in_a_folder_is_named_and_skipped(tmp_path):
    (folder_of(tmp_path, [1, 3]) / "Frame2.png").write_bytes(png_bytes(scene())[:300])
    decoding = Decoding(Source(tmp_path))
    assert [frame.index for frame in decoding] == [0, 1]
    assert "Frame2.png is a damaged picture" in decoding.damage


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(VideoError, match="no pictures"):
        probe(Source(tmp_path))


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.ppm").write_bytes(b"P6 %d %d 255 " % (side, side))
    with pytest.raises(VideoError, match="above the limit"):
        probe(Source(tmp_path / "huge.ppm"))


def test_pictures_are_saved_as_rgb(tmp_path):
    save_picture(scene(), tmp_path / "saved.png")
    assert np.array_equal(PIL.Image.open(tmp_path / "saved.png"), scene())
    assert psnr(PIL.Image.open(io.BytesIO(jpeg_bytes(scene()))), scene()) > 30


@pytest.mark.parametrize(
    "read", [probe, lambda source: list(Decoding(source)), lambda source: sample_frames(source, 2)]
)
def test_a_heic_photo_is_refused_though_ffmpeg_would_open_it(tmp_path, read):
    PIL.Image.new("RGB", (64, 48)).save(tmp_path / "IMG_1.HEIC", "AVIF")  # the same container
    with pytest.raises(VideoError, match="Convert it to JPEG"):
        read(Source(tmp_path / "IMG_1.HEIC"))
