import numpy as np
import pytest

from padflow.core.records import Source
from padflow.media.preview import preview, upright
from padflow.media.video_info import probe_with_frame
from tests.clips import av_frames, write_clip, write_stream
from tests.features.scenes import scene

SIZE = (640, 360)


@pytest.mark.parametrize(
    ("face_px", "from_frame", "found"), [(200, 0, True), (45, 0, True), (22, 0, True), (200, 4, True), (200, 9, False)]
)
def test_a_face_is_seen_though_small_or_late(detector, tmp_path, face_px, from_frame, found):
    images = [scene(*[("collins", 320, 180, face_px)] * (index >= from_frame), size=SIZE) for index in range(6)]
    source = Source(write_clip(tmp_path / "clip.mp4", images))
    assert preview(source, probe_with_frame(source)[1], detector) == (found, 0)


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
@pytest.mark.parametrize(
    ("who", "face_px", "from_frame"), [("collins", 200, 0), ("hopper", 120, 0), ("collins", 45, 4)]
)
def test_a_clip_without_a_tag_is_turned_upright(detector, tmp_path, quarters, who, face_px, from_frame):
    images = [scene(*[(who, 320, 180, face_px)] * (index >= from_frame), size=SIZE) for index in range(6)]
    clip = write_clip(tmp_path / "clip.mp4", [np.ascontiguousarray(np.rot90(image, quarters)) for image in images])
    assert upright(Source(clip), detector).source.rotation == (90 * quarters or None)


def test_a_given_rotation_and_a_tag_are_trusted(detector, tmp_path):
    picture = scene(("collins", 320, 180, 200), size=SIZE)
    clip = write_stream(tmp_path / "tagged.mp4", av_frames([picture]), prepare=lambda s: s.set_display_rotation(180))
    assert upright(Source(clip), detector).source.rotation is None
    assert upright(Source(clip, rotation=90), detector).source.rotation == 90


def test_no_real_clip_or_portrait_is_turned(detector, shared):
    paths = [*(shared / "data/faces").glob("*.m*"), *sorted((shared / "data/open/portraits").iterdir())[1::4]]
    assert [path.name for path in paths if upright(Source(path, max_seconds=1), detector).source.rotation] == []
