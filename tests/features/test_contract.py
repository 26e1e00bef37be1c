"""What holds for every built-in feature, and for every option of the summary."""

import json
import tracemalloc

import numpy as np
import pytest

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.features import Clip, load_feature, summary
from padflow.settings import Settings
from padflow.store.feature_files import row_writer
from tests.features.scenes import frames_of, rows_of, scene

IMAGES = [scene(("collins", 60 + i, 50, 56), size=(128, 96)) for i in range(10)]

pytestmark = pytest.mark.parametrize(
    "name", [*plugins.built_in("features"), *(f"summary@{option}" for option in summary.OPTIONS)]
)


@pytest.fixture
def feature(name, detector_choice):
    return load_feature(name, Settings(features={"detector": detector_choice}))


@pytest.mark.parametrize("frames", [1, 10])
def test_rows_fit_the_columns_repeat_exactly_and_leave_the_frames_alone(
    name, feature, detector_choice, frames, tmp_path
):
    images = [image.copy() for image in IMAGES[:frames]]
    rows, again = (rows_of(name, frames_of(images), detector=detector_choice) for _ in range(2))
    assert rows
    np.testing.assert_equal(rows, again)
    np.testing.assert_equal(images, IMAGES[:frames])
    with row_writer(tmp_path / "rows.parquet", feature.columns) as writer:
        for row in rows:
            assert row.keys() == feature.columns.keys()
            pictures = [row[column] for column, kind in feature.columns.items() if kind == "image"]
            assert all(picture.dtype == np.uint8 and picture.shape[2:] == (3,) for picture in pictures)
            writer.append(row)
        writer.end_video()


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (33, 17)])
def test_black_frames_of_any_size_are_no_error(name, detector_choice, shape):
    rows = rows_of(name, frames_of([np.zeros((*shape, 3), np.uint8)] * 2), detector=detector_choice)
    assert not any(row["pixels"].any() for row in rows)


def test_the_recipe_is_json_with_a_version_and_no_path(feature):
    text = json.dumps(feature.recipe(Clip(0)), allow_nan=False)
    assert '"version"' in text
    assert "/" not in text


def test_an_unknown_option_is_refused(name):
    with pytest.raises(PadflowError, match="nonsense"):
        load_feature(f"{name}nonsense" if "@" in name else f"{name}@nonsense", Settings())


def test_memory_is_flat_over_a_long_clip(feature):
    extractor, held = feature.start(Clip(0), lambda row: None), {}
    tracemalloc.start()
    for frame in frames_of(IMAGES[i % 10].copy() for i in range(1001)):
        extractor.add(frame)
        if frame.index in (400, 1000):
            held[frame.index] = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held[1000] - held[400] < 100_000  # a frame is 37 kB, and a crop 12 kB
