"""A feature as PNG files with their labels and splits, for other people's training code."""

import csv
import io
import json
import tarfile
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

from padflow.core.cores import core_count
from padflow.core.progress import report_progress
from padflow.core.records import BONA_FIDE, LABELS, RAW, SPLIT_NAMES, Video
from padflow.core.spreadsheet import as_text
from padflow.media.pictures import png_bytes
from padflow.sharing.layout import COLUMNS_PART, NAMES_PART
from padflow.sharing.pseudonyms import Pseudonyms
from padflow.store import tables
from padflow.store.reader import Store
from padflow.store.split import Split

PARTS = (COLUMNS_PART, NAMES_PART)
SAMPLES_PER_SHARD = 2000
NOTHING = "none"
"""replaces an empty cell, which could make a loader infer a different type for the column in each split"""


class Sample(NamedTuple):
    key: str
    png: bytes
    facts: dict[str, Any]


Writer = Callable[[Path, str, Iterable[Sample]], None]


def counted_videos(store: Store, fold: Split) -> dict[str, list[Video]]:
    """By split, the usable videos that padflow's own models would learn from and be judged on."""
    videos = tables.videos_of(tables.current_videos(store.project))
    ids = {name: set(fold.counted(name)["video_id"]) for name in SPLIT_NAMES}
    found = {name: [video for video in videos if video.usable and video.video_id in ids[name]] for name in SPLIT_NAMES}
    return {name: own for name, own in found.items() if own}


def write_extract(
    store: Store, videos: dict[str, list[Video]], feature: str, write: Writer, folder: Path, parts: Collection[str]
) -> int:
    """Return the number of pictures. Videos are in the order of their pseudonyms, which mixes the classes."""
    names, done, written = Pseudonyms(store.project), count(1), count()
    total = sum(map(len, videos.values()))
    own_columns = sorted({name for own in videos.values() for v in own for name in v.extra if COLUMNS_PART in parts})

    def samples(video: Video, pool: ThreadPoolExecutor) -> Iterator[Sample]:
        alias = names.video(video, own_columns=False)
        shown = video if NAMES_PART in parts else alias
        facts = {
            "label": int(video.label == BONA_FIDE),
            "class_name": video.label,
            "attack_type": video.attack_type or NOTHING,
            "simulated": video.variant != RAW,
            "dataset": video.dataset,
            "subject": shown.subject,
            "video": video.path if NAMES_PART in parts and video.variant == RAW else f"v{shown.video_id}",
        }
        pictures, numbers = store.stream_images(video.video_id, feature), count()
        while some := list(islice(pictures, 64)):
            for png, number in zip(pool.map(png_bytes, some), numbers, strict=False):
                theirs = {name: video.extra.get(name) or NOTHING for name in own_columns}
                yield Sample(f"v{alias.video_id}_{number:05}", png, theirs | facts | {"picture": number})
                next(written)
        report_progress(next(done) / total)

    folder.mkdir()
    (folder / ".gitignore").write_text("*\n")  # faces must not slip into a git repository that the folder lies in
    with ThreadPoolExecutor(core_count()) as pool:
        for split, own in videos.items():
            ordered = sorted(own, key=lambda video: names.video_id(video.video_id))
            write(folder, split, chain.from_iterable(samples(video, pool) for video in ordered))
    return next(written)


def write_folders(folder: Path, split: str, samples: Iterable[Sample]) -> None:
    """`<split>/<class>/<key>.png` and `<split>/metadata.csv`. Both classes get a folder, which fixes their numbers."""
    for label in LABELS:
        (folder / split / label).mkdir(parents=True)
    with (folder / split / "metadata.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        for number, (key, png, facts) in enumerate(samples):
            (folder / split / (name := f"{facts['class_name']}/{key}.png")).write_bytes(png)
            row = facts | {"file_name": name}
            if number == 0:
                table.writerow(map(as_text, row))
            table.writerow(as_text(str(cell)) for cell in row.values())


def write_shards(folder: Path, split: str, samples: Iterable[Sample]) -> None:
    """`<split>-000000.tar` and so on, in which each sample is `<key>.png`, `<key>.cls` and `<key>.json`."""
    rest = iter(samples)
    for number, first in enumerate(rest):
        with tarfile.open(folder / f"{split}-{number:06}.tar", "w") as shard:
            for key, png, facts in chain([first], islice(rest, SAMPLES_PER_SHARD - 1)):
                members = {"png": png, "cls": b"%d" % facts["label"], "json": json.dumps(facts).encode()}
                for suffix, content in members.items():
                    member = tarfile.TarInfo(f"{key}.{suffix}")
                    member.size = len(content)
                    shard.addfile(member, io.BytesIO(content))


FORMATS: dict[str, Writer] = {"folders": write_folders, "webdataset": write_shards}
