"""Tiny stores of synthetic crops and summaries, as the features stage would leave them, made without any video.

project = make_store(tmp_path, "models=[lbp]")      # lbp trains in a moment and imports no torch
run_stages(project, "train", "evaluate", "report")
"""

import hashlib
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pyarrow as pa

from padflow.core.files import write_if_changed
from padflow.core.keys import digest_of, seed_of
from padflow.core.project import CLIPS, FEATURES
from padflow.core.records import ATTACK, BITRATE, BONA_FIDE, RAW, SHAM, Fold, Video, raw_video_id
from padflow.models import load_model
from padflow.settings.file import load_settings
from padflow.store import tables
from padflow.store.feature_files import row_writer
from padflow.store.parquet import table_bytes
from tests.stages import make_project

CROP_COLUMNS = {
    "frame": "int32",
    **dict.fromkeys(["time_seconds", "x", "y", "size", "face_px", "confidence"], "float32"),
    **dict.fromkeys(["eye_distance_px", "roll_degrees"], "float32"),
    "box_source": "string",
    "pixels": "image",
}
SUMMARY_COLUMNS = {"segment": "int32", "first_frame": "int32", "frames": "int32", "pixels": "image"}
FPS = 25
SEGMENT_FRAMES = 16


def make_store(folder, *assignments, signal=True, **options):
    """A project that is ready to train. `assignments` go to `make_project`, `options` to `synthetic_videos`."""
    project = make_project(folder, *assignments)
    write_store(project, synthetic_videos(**options), signal=signal)
    return project


def synthetic_videos(subjects=(4, 2, 3), per_class=1, frames=32, simulated=False, kbps=()):
    """Rows for this many train, dev and test subjects, each with `per_class` videos of either label.

    `simulated` gives replays and shams in place of real attacks. `kbps` adds bitrate copies of the test rows.
    """
    splits = [split for split, count in zip(("train", "dev", "test"), subjects, strict=True) for _ in range(count)]
    videos = []
    for number, split in enumerate(splits):
        for take in range(per_class):
            live = raw_video(f"s{number:02}", split, BONA_FIDE, take, frames)
            if simulated:
                replay = _variant(live, "replay0", variant="replay", label=ATTACK, attack_type="replay")
                sham = _variant(live, "sham0", variant=SHAM)
                videos += [live, *(replace(video, drawn='{"device": "phone"}') for video in (replay, sham))]
            else:
                videos += [live, raw_video(live.subject, split, ATTACK, take, frames)]
    return videos + [
        _variant(video, f"{rate}k", variant=BITRATE, target_kbps=rate, bitrate_kbps=rate * 0.98)
        for video in videos
        if video.split == "test"
        for rate in kbps
    ]


def raw_video(subject, split, label, take=0, frames=32):
    path = f"{label}/{subject}/{take}.mp4"
    return Video(
        video_id=raw_video_id("main", path),
        path=path,
        digest=hashlib.sha256(path.encode()).hexdigest(),
        dataset="main",
        subject=subject,
        split=split,
        label=label,
        attack_type=("print", "replay")[seed_of(path) % 2] if label == ATTACK else "",
        width=320,
        height=240,
        frames=frames,
        head_frames=frames,
        fps=FPS,
        seconds=frames / FPS,
        codec="h264",
        bitrate_kbps=2000.0,
        size_bytes=10_000 * frames,
    )


def write_store(project, videos, folds=None, signal=True):
    """Publish `videos` with their features. With `signal`, attacks carry stripes; without, nothing tells them apart.

    A digest keeps the pixels that it was first written with, so rows can be relabelled or renamed afterwards.
    `folds` defaults to one that follows the rows' `split`.
    """
    raw = [video for video in videos if video.variant == RAW]
    folds = folds or [Fold("main", "0", {video.video_id: video.split for video in raw if video.split})]
    settings = load_settings(project.params)
    features = {"crops", "summary", *(load_model(name, settings, project.root).feature for name in settings.models)}
    files = []
    for video in (video for video in videos if video.usable):
        for feature in sorted(features):
            path = f"{FEATURES}/{feature}/{video.digest[:24]}.parquet"
            if not (project / path).exists():
                size = settings.features.faces.size if feature == "faces" else 224
                write = _write_crops if feature == "crops" else partial(_write_summaries, size=size)
                write(project / path, video, signal and video.label == ATTACK)
            files.append((video.video_id, video.digest, feature, path, digest_of(project / path), None))
    schema = tables.FEATURE_FILE_SCHEMA
    index = pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in files], schema)
    write_if_changed(project / tables.FEATURE_FILES, table_bytes(index))
    write_if_changed(project / tables.FOLDS, tables.folds_bytes(folds))
    write_if_changed(project / tables.RAW_VIDEOS, tables.videos_bytes(raw))
    write_if_changed(project / tables.ALL_VIDEOS, tables.videos_bytes(videos, digest_of(project / tables.RAW_VIDEOS)))
    write_if_changed(
        project / tables.DECODED_VIDEOS, tables.videos_bytes(videos, digest_of(project / tables.ALL_VIDEOS))
    )


def tiny_backbone(folder):
    """A small untrained timm network, for `training.summary_gru.backbone=<folder>`: quick, and no download."""
    import timm
    import torch
    from timm.models._hub import save_for_hf

    torch.manual_seed(0)
    save_for_hf(timm.create_model("test_resnet"), folder, safe_serialization=True)
    return folder


def _variant(parent, tag, **changes):
    digest = hashlib.sha256(f"{parent.digest}-{tag}".encode()).hexdigest()
    video_id, path = f"{parent.video_id}-{tag}", f"{CLIPS}/{digest[:24]}.mp4"
    return replace(parent, video_id=video_id, parent_id=parent.video_id, path=path, digest=digest, **changes)


def _pictures(video, count, size, striped):
    rng = np.random.default_rng(seed_of(video.digest))
    scene = cv2.resize(rng.uniform(80, 170, (6, 6, 3)).astype(np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
    stripes = striped * 30 * np.sin(np.arange(size) * 1.3 + rng.uniform(0, 6))[:, None, None]
    return (scene + stripes + rng.integers(-4, 5, (count, size, size, 1), np.int8)).clip(0, 255).astype(np.uint8)


def _write_crops(path, video, striped):
    face = 60 + seed_of(video.digest) % 60
    head = {"x": 90, "y": 40, "size": face * 1.5, "face_px": face, "eye_distance_px": face * 0.4, "roll_degrees": 0}
    with row_writer(path, CROP_COLUMNS) as rows:
        for frame, pixels in enumerate(_pictures(video, video.head_frames, 64, striped)):
            found = {"confidence": 0.9, "box_source": "detected", "pixels": pixels}
            rows.append({"frame": frame, "time_seconds": frame / FPS, **head, **found})
        rows.end_video()


def _write_summaries(path, video, striped, size):
    length = SEGMENT_FRAMES if path.parent.name.endswith(("@segments", "faces")) else video.frames
    firsts = range(0, video.frames, length)
    with row_writer(path, SUMMARY_COLUMNS) as rows:
        for segment, pixels in enumerate(_pictures(video, len(firsts), size, striped)):
            frames = min(length, video.frames - firsts[segment])
            rows.append({"segment": segment, "first_frame": firsts[segment], "frames": frames, "pixels": pixels})
        rows.end_video()


def tiny_transformer(folder):
    """A vision transformer with random weights, in the hub's layout."""
    import timm
    import torch
    from timm.models._hub import save_for_hf

    shape = {"embed_dim": 16, "num_heads": 1, "depth": 10, "patch_size": 14, "img_size": 112}
    torch.manual_seed(0)
    save_for_hf(timm.create_model("test_vit", **shape), folder, model_args=shape, safe_serialization=True)
    return folder
