import pytest

from padflow.core.errors import VideoError
from padflow.core.outputs import signature
from padflow.live import annotate
from padflow.media.frames import Frame
from tests.clips import decoded, scene


def test_what_was_recorded_outlives_an_interruption(tmp_path):
    def record():
        with annotate.Annotation(tmp_path / "seen.mp4", None) as annotation:
            annotation.write(Frame.from_rgb(scene()), [], 25)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record()
    assert len(decoded(tmp_path / "seen.mp4")) == 1


def test_an_encoder_that_fails_to_open_leaves_the_earlier_recording(tmp_path, monkeypatch):
    def refuses(path, **options):
        path.touch()
        raise VideoError("cannot be encoded")

    monkeypatch.setattr(annotate, "Encoder", refuses)
    (path := tmp_path / "seen.mp4").write_text(signature("watch"))
    with pytest.raises(VideoError, match="cannot be encoded"), annotate.Annotation(path, None) as annotation:
        annotation.write(Frame.from_rgb(scene()), [], 25)
    assert [file.read_text() for file in tmp_path.iterdir()] == [signature("watch")]
