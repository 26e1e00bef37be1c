import numpy as np
import pandas as pd
import pytest

import padflow


def test_the_store_has_the_documented_rows_and_pictures(finished):
    store = padflow.open(finished)
    videos = store.videos.set_index("video_id")
    assert videos.groupby(["variant", "label"]).size().to_dict() == {
        ("raw", "bona_fide"): 5,
        ("replay", "attack"): 5,
        ("sham", "bona_fide"): 5,
        ("bitrate", "bona_fide"): 1,
        ("bitrate", "attack"): 1,
    }
    assert set(zip(videos.width, videos.height, videos.frames, videos.status, strict=True)) == {(320, 240, 6, "ok")}
    assert (videos.groupby("subject").split.nunique() == 1).all()
    assert set(videos[videos.variant == "bitrate"].split) == {"test"}
    for video_id, row in videos[videos.variant != "raw"].iterrows():
        assert row.subject == videos.subject[row.parent_id]
        assert row.bitrate_kbps == pytest.approx((finished / row.path).stat().st_size / 125 / 0.25, rel=0.3)
        assert (store.summary(video_id).shape, store.summary(video_id).dtype) == ((224, 224, 3), np.uint8)
        assert store.crops(video_id).shape == (row.head_frames, 64, 64, 3)


def test_pandas_alone_reads_the_same_pixels(finished):
    first = pd.read_parquet(finished / "store/features/files.parquet").query("feature == 'crops'").iloc[0]
    rows = pd.read_parquet(finished / first.path)
    pixels = np.stack([np.frombuffer(cell, np.uint8).reshape(64, 64, 3) for cell in rows.pixels])
    assert np.array_equal(pixels, padflow.open(finished).crops(first.video_id))


def test_mistakes_are_named(finished, tmp_path):
    with pytest.raises(padflow.PadflowError, match='No video has the id "nobody"'):
        padflow.open(finished).summary("nobody")
    with pytest.raises(padflow.PadflowError, match="not a padflow project"):
        padflow.open(tmp_path)
