"""The close and wide views, and the scenes stored beside them."""

import numpy as np
import pytest

from padflow.core.errors import PadflowError
from padflow.core.records import Box
from padflow.features import Clip, load_feature
from padflow.features.tracking import Tracker
from padflow.features.views import CLOSE_FACES, FACE_COLUMNS, VIEW_PX, WIDE_FACES, views_of
from padflow.media.frames import Frame
from padflow.media.pictures import picture_of
from padflow.models.vit import cues
from padflow.settings import Settings
from tests.features.scenes import face_box, frames_of, portrait, rows_of, scene
from tests.pins import assert_pinned

SCALES = (CLOSE_FACES, WIDE_FACES)
IMAGE = scene(("collins", 70, 60, 56), size=(320, 240))


def test_a_row_comes_every_30_heads_and_scenes_grow_rarer():
    rows = rows_of("views", frames_of([scene(size=(320, 240))] * 4 + [IMAGE] * 160))
    assert [row["frame"] for row in rows] == [4, 34, 64, 94, 124, 154]
    assert [row["scene"] is not None for row in rows] == [True, True, True, False, True, False]
    assert rows[0]["pixels"].shape == (VIEW_PX, cues.VIEWS * VIEW_PX, 3)


def test_the_stored_face_box_lies_on_the_scenes_face():
    (row,) = rows_of("views", frames_of([scene(("collins", 1300, 400, 200), size=(1920, 1080))]))
    image, face = picture_of(row["scene"]), Box(*(row[name] for name in FACE_COLUMNS))
    rows, columns = np.nonzero(np.abs(image.astype(int) - 110).max(axis=2) > 20)
    middle = [(along.min() + along.max()) / 2 for along in (columns, rows)]
    assert max(image.shape) == 704
    assert np.add(face[:2], np.divide(face[2:], 2)) == pytest.approx(middle, abs=0.15 * face.height)


@pytest.mark.parametrize("face", [face_box(5, 5, 40), face_box(120, 90, 60), face_box(64, 50, 150)])
def test_a_view_is_never_padded(face):
    ramps = np.dstack([*(2 * np.indices((100, 128))), np.zeros((100, 128))]).astype(np.uint8)
    for view in np.hsplit(views_of(Frame.from_rgb(ramps), face, SCALES).astype(int), len(SCALES)):
        step = VIEW_PX // 12
        assert (np.diff(view[::step, 0, 0]) > 0).all()
        assert (np.diff(view[0, ::step, 1]) > 0).all()


def test_a_face_cut_by_every_edge_is_found():
    for who in ("collins", "hopper"):
        assert rows_of("views", frames_of([np.ascontiguousarray(portrait(who)[38:122, 50:110])]))


def test_crops_and_views_share_one_tracker_in_a_pass_and_none_between_passes(monkeypatch):
    trackers, update = [], Tracker.update
    monkeypatch.setattr(Tracker, "update", lambda self, *given: trackers.append(self) or update(self, *given))
    clip, rows, kept = Clip(0), [], []
    for _ in range(2):
        extractors = [load_feature(name, Settings()).start(clip, rows.append) for name in ("crops", "views")]
        kept += extractors
        for frame in frames_of([IMAGE] * 3):
            for extractor in extractors:
                extractor.add(frame)
    assert (len(trackers), len(set(trackers)), len(rows)) == (6, 2, 8)


def test_views_are_pinned_to_their_version():
    views = views_of(Frame.from_rgb(IMAGE), face_box(70, 60, 56), SCALES)
    means = [round(float(part.mean()), 1) for part in np.hsplit(views, 4)]
    assert_pinned("views", means, {2: [127.2, 134.7, 114.8, 110.0]}, abs=0.5)


def test_the_option_gives_the_views_of_the_first_version():
    views = views_of(
        Frame.from_rgb(IMAGE), face_box(70, 60, 56), (CLOSE_FACES, load_feature("views@3.5", Settings()).wide_faces)
    )
    assert [part.mean() for part in np.hsplit(views, 4)] == pytest.approx([127.2, 134.7, 114.6, 115.0], abs=0.5)
    with pytest.raises(PadflowError, match='no option "1"'):
        load_feature("views@1", Settings())
