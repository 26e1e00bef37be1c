"""A project made from a package: it keeps the sender's rows and folds, and finds the videos by content."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from padflow.core.errors import PadflowError, first_lines
from padflow.core.files import write_if_changed
from padflow.core.progress import report_progress
from padflow.core.project import FEATURES, RECEIVED, Project
from padflow.core.records import FAILED, OK, UNUSED, Fold, Video
from padflow.datasets import Listing, Tree
from padflow.datasets.listing.names import require_file_names
from padflow.datasets.protocols import Assignment
from padflow.settings import Settings
from padflow.settings.bitrate import BitrateSettings
from padflow.settings.file import load_settings, render, with_overrides
from padflow.sharing import layout
from padflow.sharing.checksums import read_checksums, stays_inside, verify
from padflow.store import tables
from padflow.store.digests import Digests
from padflow.store.parquet import read_table

KEPT = (tables.RAW_VIDEOS, tables.FOLDS)
# The settings whose work the sender has done, by what the project starts from.
FIXED = {"videos": ("protocols",), "features": ("protocols", "ingest", "variants", "features")}


def settings_from(package: Path, data: Path | None) -> tuple[Settings, list[str]]:
    """Check a package, and return settings for a project made from it, with notices for the user."""
    if problems := verify(package):
        raise PadflowError("\n".join(first_lines(f"{package} is not as it was sent:", problems)))
    listed, sent = read_checksums(package), load_settings(Project.at(package).params)
    _check_rows(package, sent, set(listed))
    if data is None and any(name.startswith(f"{FEATURES}/crops/") for name in listed):
        assignments = ["received=features", *(f"datasets.{name}.path=data" for name in sent.datasets)]
    elif data is not None or any(name.startswith(f"{layout.VIDEOS}/") for name in listed):
        folders = {name: data or package / layout.VIDEOS / name for name in sent.datasets}
        assignments = [
            "received=videos",
            *(f"datasets.{n}.path={json.dumps(str(f), ensure_ascii=False)}" for n, f in folders.items()),
        ]
    else:
        raise PadflowError(
            f"{package} holds neither features nor videos. Give your own copy of the videos with --data."
        )

    # These settings name programs and addresses, which no package may choose for its receiver.
    own, notices = sent.variants.bitrate, []
    built_in = BitrateSettings(kbps=own.kbps, splits=own.splits, videos=own.videos, preset=own.preset)
    if own.encoder != built_in.encoder:
        notices.append(
            f"The sender's bitrate copies came from their own FFmpeg. To use yours, see {package}/params.yaml."
        )
    assignments += [f"variants.bitrate={json.dumps(built_in.recipe())}", "execution={}"]
    return with_overrides(sent, assignments), notices


def take_in(package: Path, project: Project, settings: Settings) -> None:
    """Copy what the project needs of a package that `settings_from` has checked."""
    write_if_changed(_kept(project, "params.yaml"), render(settings).encode())
    if settings.received == "videos":
        for path in KEPT:
            write_if_changed(_kept(project, path), (package / path).read_bytes())
        return
    paths = read_table(package / tables.FEATURE_FILES, ["path"])[0].to_pylist()
    for path in {*paths, *tables.VIDEO_TABLES, tables.FOLDS, tables.FEATURE_FILES}:
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(package / path, project / path)


def require_as_sent(settings: Settings, sent: Settings) -> None:
    """Refuse a change that would have no effect, and that the report would still show."""
    ours, theirs = settings.recipe(), sent.recipe()
    ours["features"]["detector"] = theirs["features"]["detector"]  # `score` and `watch` do use it
    for section in FIXED[settings.received] if settings.received else ():
        if ours[section] != theirs[section]:
            raise PadflowError(
                f'"{section}" cannot be changed in a project that starts from a package\'s {settings.received}, '
                f"since that work is the sender's. Their values are in {RECEIVED}/params.yaml."
            )


def sent_settings(project: Project) -> Settings:
    return load_settings(_kept(project, "params.yaml"))


def locate(project: Project, settings: Settings, digests: Digests) -> Listing:
    """The sender's raw videos, each at the path where this project's folders have its bytes."""
    sent = tables.read_videos(_kept(project, tables.RAW_VIDEOS))
    videos = []
    for name, dataset in sorted(settings.datasets.items()):
        own = [video for video in sent if video.dataset == name]
        paths = dict(_by_digest(Tree(name, project / dataset.path), own, digests))
        videos += [_located(video, paths) for video in own]
    if not any(video.usable for video in videos):
        folders = ", ".join(sorted({dataset.path for dataset in settings.datasets.values()}))
        raise PadflowError(f"No file under {folders} has the bytes of any of the package's videos. Check the path.")
    missing = sum(video.status == FAILED and bool(video.digest) for video in videos)
    return Listing(
        videos, [f"Your copy lacks {missing} of the package's videos, so results will differ."] * bool(missing)
    )


def assign_as_sent(project: Project, videos: Sequence[Video]) -> Assignment:
    present = {video.video_id for video in videos}
    folds = [
        Fold(fold.protocol, fold.name, {key: split for key, split in fold.splits.items() if key in present})
        for fold in tables.read_folds(_kept(project, tables.FOLDS))
    ]
    placed = [v if v.split or not v.usable else replace(v, status=UNUSED, reason="in no fold") for v in videos]
    return Assignment(placed, folds, f"The splits are the sender's, in {RECEIVED}/folds.parquet.\n".encode(), [])


def _kept(project: Project, path: str) -> Path:
    return project / RECEIVED / Path(path).name


def _by_digest(tree: Tree, wanted: Sequence[Video], digests: Digests) -> Iterator[tuple[str, str]]:
    found, files = set(), sorted(tree.files, reverse=True)  # of equal files, the first by name wins
    for done, path in enumerate(files):
        found.add(digest := digests.of(tree.root / path))
        yield digest, path
        report_progress(done / len(files))
    if any(video.digest not in found and not Path(video.path).suffix for video in wanted):  # folders of frames
        for folder in sorted({path.rpartition("/")[0] for path in files} - {""}, reverse=True):
            yield digests.of(tree.root / folder), folder


def _located(video: Video, paths: dict[str, str]) -> Video:
    if not video.digest:
        return video
    if video.digest not in paths:
        return replace(video, status=FAILED, reason="no file in your copy has its bytes")
    if video.boxes and video.boxes_digest not in paths:
        return replace(video, status=FAILED, reason="no file in your copy has the bytes of its face boxes")
    return replace(video, path=paths[video.digest], boxes=paths.get(video.boxes_digest, ""), status=OK, reason="")


def _check_rows(package: Path, settings: Settings, listed: set[str]) -> None:
    """Names from a package become file names here, so none may lead out of the project."""
    require_file_names("datasets", settings.datasets)
    folds = tables.read_folds(package / tables.FOLDS)
    for name in {fold.protocol for fold in folds} | {fold.name for fold in folds}:
        require_file_names("protocols", [name])
    for video in (video for table in tables.VIDEO_TABLES for video in tables.read_videos(package / table)):
        paths_inside = all(stays_inside(path) for path in (video.path, video.boxes))
        if not (paths_inside and re.fullmatch(r"[\w.-]+", video.video_id) and re.fullmatch("[0-9a-f]*", video.digest)):
            raise PadflowError(f"{package} has a row that padflow did not write: {video.video_id!r}.")
    for path in read_table(package / tables.FEATURE_FILES, ["path"])[0].to_pylist():
        if path not in listed or not path.startswith(f"{FEATURES}/"):
            raise PadflowError(f"{package} lists a feature file that is not part of it: {path!r}.")
