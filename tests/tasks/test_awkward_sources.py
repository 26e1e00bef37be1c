"""Ordinary but awkward input, through ingest, variants and features."""

import csv
import shutil

import pytest
from PIL import Image

import padflow
from padflow.core.records import Source
from padflow.media.decode import Decoding
from tests.projects import digests, sample
from tests.stages import make_project, run_stages

STAGES = ("ingest", "variants", "features")
EVERY_VARIANT = (
    "variants.replay.per_video=1",
    "variants.bitrate={kbps: [300], splits: [train, dev, test], videos: all}",
    "variants.max_simulated_frames=null",
    "variants.max_simulated_side=null",
    "models=[]",
)
MOST_PIXELS = 30e6  # tests/media decodes the larger files too


def test_odd_formats_keep_their_size_and_frames_in_every_variant(shared, tmp_path):
    with (shared / "data/formats/expected.csv").open() as table:
        rows = {
            row["file"]: [int(row[key]) for key in ("displayed_width", "displayed_height", "frames")]
            for row in csv.DictReader(table)
        }
    expected = {name: row for name, row in rows.items() if row[0] * row[1] * row[2] < MOST_PIXELS}
    project = make_project(tmp_path, *EVERY_VARIANT)
    for name in expected:
        (folder := project / "data/bona_fide" / name).mkdir(parents=True)
        (folder / name).symlink_to(shared / "data/formats" / name)
    run_stages(project, *STAGES)
    videos = padflow.open(tmp_path).videos
    failed = videos[videos.status == "failed"]
    assert list(failed.subject) == ["sample_audio_only.mp4"]
    assert "audio" in failed.reason.iloc[0]
    sources = videos[videos.variant != "bitrate"]
    assert len(sources) == 1 + 3 * (len(expected) - 1) > 50
    assert len(videos) - len(sources) == len(sources.query("bitrate_kbps > 300 and frames > 1")) > 20
    turned = set(videos.query("variant == 'raw' and rotation > 0").subject)
    assert turned == {"sample_portrait.mp4"}  # whose face lies on its side, with no tag
    for video in videos.itertuples():
        width, height, frames = expected[video.subject]
        width, height = (height, width) if video.subject in turned else (width, height)
        assert (video.width, video.height) == pytest.approx((width, height), abs=1), video
        assert video.frames == frames, video


def test_odd_names_links_stills_and_frames_all_work_and_the_source_is_untouched(samples, tmp_path):
    source = tmp_path / "my videos"
    (folder := source / "Real" / "Zoë").mkdir(parents=True)
    names = ["with space.mp4", "-dash.MP4", "a:b.mp4", "100%d.mp4", "é.mp4"]
    for number, name in enumerate(names, 1):
        shutil.copyfile(sample(samples, number), folder / name)
    (folder / "link.mp4").symlink_to(sample(samples, 6))
    for litter in ("._with space.mp4", ".DS_Store"):
        (folder / litter).write_bytes(b"\0\5\26\7")
    (folder / "frames").mkdir()
    for frame in Decoding(Source(sample(samples, 7), max_seconds=0.5)):
        Image.fromarray(frame.rgb()).save(folder / "frames" / f"{frame.index + 1}.png")
    sideways, exif = Image.fromarray(frame.rgb()).rotate(90, expand=True), Image.Exif()
    exif[274] = 6
    sideways.save(folder / "photo.JPG", exif=exif)
    before = digests(source)

    project = make_project(
        tmp_path / "project", *EVERY_VARIANT, f"datasets.main.path={source}", "ingest.max_seconds=0.1"
    )
    run_stages(project, *STAGES)
    videos = padflow.open(project.root).videos
    raw = videos[videos.variant == "raw"]
    assert sorted(raw.path) == sorted(f"Real/Zoë/{name}" for name in [*names, "link.mp4", "frames", "photo.JPG"])
    assert set(zip(videos.status, videos.width, videos.height, strict=True)) == {("ok", 320, 240)}
    assert digests(source) == before


def test_a_truncated_file_is_flagged_with_the_frames_that_decoded(shared, tmp_path):
    project = make_project(tmp_path, "variants.replay.per_video=0", "variants.bitrate.kbps=[]", "models=[]")
    (project / "data/bona_fide/a").mkdir(parents=True)
    whole = (shared / "data/faces/intel_again.mkv").read_bytes()
    (project / "data/bona_fide/a/cut.mkv").write_bytes(whole[: len(whole) // 2])
    run_stages(project, *STAGES)
    store = padflow.open(tmp_path)
    video = store.videos.iloc[0]
    assert video.status == "truncated"
    assert 0 < len(store.crops(video.video_id)) == video.frames < 77
