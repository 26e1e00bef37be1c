import csv
import io
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest

import padflow as library
from padflow.media.pictures import png_bytes
from tests.clips import scene
from tests.live.projects import person
from tests.projects import padflow


@pytest.fixture(scope="module")
def detector():
    return library.Detector()


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "photo.png").write_bytes(png_bytes(person(0, 1)[0]))
    return tmp_path / "photo.png"


def test_every_form_of_a_picture_gives_the_commands_result(detector, photo, pretrained_bundle):
    result = detector.score(photo)
    array = person(0, 1)[0]
    strided = np.ascontiguousarray(array[..., ::-1])[..., ::-1]
    with PIL.Image.open(photo) as picture:
        forms = [str(photo), photo.read_bytes(), bytearray(photo.read_bytes()), picture, picture.convert("RGBA")]
        assert [detector.score(form) for form in (*forms, array, strided)] == [result] * 7
    assert library.Detector(pretrained_bundle).score(photo) == result
    printed = padflow("score", "pretrained", photo)
    row = next(csv.DictReader(io.StringIO(printed[printed.index("path,score") :])))
    assert (float(row["score"]), row["verdict"]) == (result.score, result.verdict)
    ((x, y, width, height),) = [face.box for face in result.faces]
    assert x < 160 < x + width
    assert y < 120 < y + height


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP"])
def test_a_pil_image_is_turned_as_its_file_is(detector, kind):
    (exif := PIL.Image.Exif())[274] = 6
    PIL.Image.fromarray(np.rot90(person(0, 1)[0])).save(file := io.BytesIO(), kind, exif=exif)
    result = detector.score(file.getvalue())
    assert result.faces
    assert detector.score(PIL.Image.open(file)) == result


@pytest.mark.parametrize("name", ["em", "summary-gru"])
def test_a_video_in_memory_scores_as_on_disk(bundle_of, clip, name):
    detector = library.Detector(bundle_of(name))
    assert detector.score(clip.read_bytes()) == detector.score(clip)
    assert len(detector.score(clip).faces) == 1


def test_awkward_videos_decode_from_memory_as_from_disk(shared):
    for path in (shared / "data/formats").glob("*.*"):
        outcomes = []
        for source in (library.Source(path), library.Source.of(path.read_bytes())):
            try:
                decoding = library.Decoding(source)
                outcomes.append(([(frame.width, frame.height) for frame in decoding], decoding.damage))
            except library.PadflowError:
                outcomes.append(None)
        assert outcomes[0] == outcomes[1], path.name


def test_nobody_is_no_score_and_not_bona_fide(detector):
    result = detector.score(scene())
    assert (result.score, result.verdict, result.faces) == (None, "no_face", ())


def test_bad_input_is_named(detector, tmp_path):
    for bad, message in ((b"", "is empty"), (b"text", "is not a video"), (tmp_path / "absent.jpg", "absent.jpg: ")):
        with pytest.raises(library.PadflowError, match=message):
            detector.score(bad)
    with pytest.raises(ValueError, match="uint8 RGB"):
        detector.score(np.zeros((3, 64, 64), np.float32))
    with pytest.raises(TypeError, match="got list"):
        detector.score([1])
    with pytest.raises(library.PadflowError, match="is not a bundle"):
        library.Detector(tmp_path)


def test_a_playlist_in_memory_reads_no_file(detector, clip):
    playlists = [f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:1,\n{clip}\n#EXT-X-ENDLIST\n"]
    for text in (*playlists, f"ffconcat version 1.0\nfile {clip}\n"):
        with pytest.raises(library.PadflowError, match="is not a video"):
            detector.score(text.encode())


def test_threads_get_the_results_of_one_and_leave_the_warnings_alone(detector):
    pictures = [person(number, 1)[0] for number in range(4)]
    expected, filters = [detector.score(picture) for picture in pictures], warnings.filters[:]
    assert len({result.score for result in expected}) == 4
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(detector.score, pictures * 6)) == expected * 6
    assert warnings.filters == filters
