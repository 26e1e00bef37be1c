import pytest

from padflow.core.records import Source
from padflow.media.preview import preview
from padflow.media.video_info import probe_with_frame
from tests.clips import write_clip
from tests.features.scenes import scene

SIZE = (640, 360)


@pytest.mark.parametrize(
    ("face_px", "from_frame", "found"), [(200, 0, True), (45, 0, True), (22, 0, True), (200, 4, True), (200, 9, False)]
)
def test_a_face_is_seen_though_small_or_late(detector, tmp_path, face_px, from_frame, found):
    images = [scene(*[("collins", 320, 180, face_px)] * (index >= from_frame), size=SIZE) for index in range(6)]
    source = Source(write_clip(tmp_path / "clip.mp4", images))
    thumbnail, has_face = preview(source, probe_with_frame(source)[1], detector)
    assert (thumbnail.shape, has_face, thumbnail.std() > 2) == ((90, 160, 3), found, found)
