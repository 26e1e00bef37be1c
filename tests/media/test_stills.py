import io
import struct

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
import pytest

from padflow.core.errors import VideoError
from padflow.core.records import Source
from padflow.media.decode import Decoding, sample_frames
from padflow.media.pictures import jpeg_bytes, png_bytes, save_picture
from padflow.media.video_info import probe
from tests.clips import decoded, psnr, scene, write_clip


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


def test_a_folder_plays_in_natural_order_at_its_main_size(tmp_path):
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


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "IMG_1.jpg", "IMG_1.mov", "IMG_1"])
def test_a_phones_heic_photo_is_read_whole_and_upright_whatever_its_name(tmp_path, name):
    exif, picture = PIL.Image.Exif(), scene(640, 384)
    exif[0x0112] = 6
    heif = pillow_heif.from_pillow(PIL.Image.fromarray(picture))
    heif.save(tmp_path / name, quality=90, exif=exif.tobytes(), tile_size=256)  # a phone saves it in tiles
    assert psnr(decoded(tmp_path / name)[0], np.rot90(picture, -1)) > 30
    assert probe(Source(tmp_path / name)).codec == "heif"


def test_content_tells_a_still_from_a_video(tmp_path):
    write_clip(tmp_path / "clip.mp4").rename(tmp_path / "clip.jpg")
    (tmp_path / "photo.mp4").write_bytes(png_bytes(scene()))
    (tmp_path / "camera.mjpeg").write_bytes(jpeg_bytes(scene()) * 3)
    (tmp_path / "moving.jpg").write_bytes(jpeg_bytes(scene()) + (tmp_path / "clip.jpg").read_bytes())
    frames = {path.name: probe(Source(path)).frames for path in tmp_path.iterdir()}
    assert frames == {"clip.jpg": 10, "photo.mp4": 1, "camera.mjpeg": 3, "moving.jpg": 1}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_each_exif_orientation_is_applied_once(tmp_path, orientation, suffix):
    picture = PIL.Image.fromarray(scene())
    picture.getexif()[0x0112] = orientation
    picture.save(tmp_path / f"photo{suffix}", exif=picture.getexif())
    assert psnr(decoded(tmp_path / f"photo{suffix}")[0], PIL.ImageOps.exif_transpose(picture)) > 30


@pytest.mark.parametrize(
    ("tag", "kind", "count", "value"),
    [(0x11A, 5, 2, struct.pack("<I", 38)), (0x11A, 2, 3, b"72\0\0"), (0x131, 5, 1, struct.pack("<I", 38))],
    ids=["two resolutions", "a resolution as text", "a number in a text tag"],
)
def test_an_odd_exif_tag_does_no_harm(tmp_path, tag, kind, count, value):
    entries = struct.pack("<HHHII", 2, 0x112, 3, 1, 6) + struct.pack("<HHI", tag, kind, count) + value + bytes(4)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + entries + struct.pack("<4I", 72, 1, 72, 1)
    PIL.Image.fromarray(scene()).save(tmp_path / "photo.jpg", exif=exif, quality=95)
    assert psnr(decoded(tmp_path / "photo.jpg")[0], np.rot90(scene(), -1)) > 35


@pytest.mark.parametrize("trailer", [b"", b"\0\0\x01\x0a\xff\xaa a phone's own data SEFT"])
def test_a_jpeg_with_no_end_marker_is_read_and_said_to_be_truncated(tmp_path, trailer):
    (tmp_path / "whole.jpg").write_bytes(content := jpeg_bytes(scene()))
    (tmp_path / "open.jpg").write_bytes(content[:-2] + trailer)
    (tmp_path / "half.jpg").write_bytes(content[:-300])
    assert np.array_equal(decoded(tmp_path / "open.jpg"), decoded(tmp_path / "whole.jpg"))
    assert [probe(Source(tmp_path / name)).status for name in ("whole.jpg", "half.jpg")] == ["ok", "truncated"]


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize(("suffix", "colour"), [(".png", False), (".tif", False), (".pgm", False), (".png", True)])
def test_sixteen_bit_files_that_use_fewer_bits_are_scaled(tmp_path, bits, suffix, colour):
    picture = scene() if colour else scene()[..., :1]
    cv2.imwrite(str(tmp_path / f"infrared{suffix}"), (picture[..., ::-1] * ((2**bits - 1) / 255)).astype(np.uint16))
    assert psnr(decoded(tmp_path / f"infrared{suffix}")[0], picture) > 45


def test_the_frames_of_a_folder_share_one_scale(tmp_path):
    for number in range(6):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((8, 8), 4095 if number % 2 else 160, np.uint16))
    assert [picture.max() for picture in decoded(tmp_path)] == [10, 255] * 3
