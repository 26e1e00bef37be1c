"""Writing a package for a collaborator. Only what is named here goes in: nothing is copied wholesale."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from padflow.core.errors import PadflowError, suggest
from padflow.core.files import write_if_changed
from padflow.core.keys import is_hidden
from padflow.core.progress import report_progress
from padflow.core.project import METRICS, Project
from padflow.core.records import RAW, Video
from padflow.media.faces import HUB, HUB_DIGEST, detector_id, resolve_detector
from padflow.settings import Settings
from padflow.settings.file import render, validate, without_paths
from padflow.sharing import layout
from padflow.sharing.card import write_descriptions
from padflow.sharing.checksums import CHECKSUMS, digests_in, write_checksums
from padflow.sharing.pseudonyms import Pseudonyms, log_handoff
from padflow.store import tables
from padflow.store.parquet import read_table, table_bytes


def check_request(
    project: Project, settings: Settings, destination: Path, parts: Collection[str], remote: str | None
) -> None:
    for part in parts:
        if part not in layout.PARTS:
            hint = suggest(part, layout.PARTS)
            raise PadflowError(f'--with "{part}" is not something that a package can hold. {hint}')
    check_destination(project, settings, destination, remote)


def check_destination(project: Project, settings: Settings, destination: Path, remote: str | None = None) -> None:
    if destination.is_file() or any(destination.glob("*")):
        raise PadflowError(f"{destination} is not an empty folder. Choose a new one.")
    if remote and Path(remote).is_relative_to(destination):
        raise PadflowError(f"The remote {remote} is inside the package, where git would take it in. Choose another.")
    for folder in ("store", "reports", *(dataset.path for dataset in settings.datasets.values())):
        for place in filter(None, (str(destination), remote)):
            if Path(place).is_relative_to((project / folder).resolve()):
                raise PadflowError(f"{place} is inside {folder}, which padflow reads or writes. Choose another place.")


@contextmanager
def draft_folder(destination: Path) -> Iterator[Path]:
    """Yield a folder that becomes the new or empty `destination` if all goes well, so that it appears whole."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    exists = destination.exists()
    with tempfile.TemporaryDirectory(dir=destination if exists else destination.parent, prefix=".draft-") as folder:
        yield (package := Path(folder, "package"))
        if not exists:
            package.rename(destination)
        else:  # Windows replaces no folder, and no system replaces a mount point. The checksums come last.
            for child in sorted(package.iterdir(), key=lambda child: child.name == CHECKSUMS):
                child.rename(destination / child.name)


def write_package(
    project: Project,
    settings: Settings,
    package: Path,
    parts: Collection[str],
    *,
    scores: bool,
    sent_to: tuple[Path, str | None],
) -> None:
    """`parts` is any of features, videos and columns.

    `sent_to` is its destination and remote. They are logged beforehand, since a push that fails may leave files too.
    """
    names, videos = Pseudonyms(project), tables.read_videos(project / tables.DECODED_VIDEOS)

    def renamed(video: Video) -> Video:
        return names.video(video, own_columns=layout.COLUMNS_PART in parts)

    converted = tables.converted_tables(project, renamed, with_files=layout.FEATURES_PART in parts, sort=True)
    for path, content in converted.items():
        write_if_changed(package / path, content)
    (package / "params.yaml").write_text(render(_portable(project, settings)), encoding="utf-8")
    if scores:
        _write_scores(project, names, package)
    copies = list(_feature_files(project)) if layout.FEATURES_PART in parts else []
    if layout.VIDEOS_PART in parts:
        copies += [pair for video in videos for pair in _video_files(project, settings, video, renamed(video))]
    if copies:  # keep faces out of a git repository around the package, even if the copying is killed
        (package / ".gitignore").write_text("*\n")
    for done, (source, name) in enumerate(copies):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, package / name)
        report_progress(done / len(copies))
    digests = digests_in(package)
    write_checksums(package, digests | write_descriptions(package, digests, parts))
    subjects = {names.subject(video.dataset, video.subject) for video in videos}
    places = " and the remote ".join(map(str, filter(None, sent_to)))
    log_handoff(project, places, subjects, sorted(set(parts) - {layout.COLUMNS_PART}))


def _portable(project: Project, settings: Settings) -> Settings:
    """The settings without this machine's paths and addresses, any file's name, or models whose files stay here."""
    document: dict[str, Any] = without_paths(settings.recipe()) | {"execution": {}, "received": None}
    document |= {"models": [name for name in settings.models if name not in settings.external], "external": {}}
    document["datasets"] = {
        name: {"kind": dataset.kind, "path": f"{layout.VIDEOS}/{name}", "boxes": dataset.boxes}
        for name, dataset in settings.datasets.items()
    }
    is_hubs = detector_id(settings.features.detector, project.root).endswith(HUB_DIGEST)
    document["features"]["detector"] = HUB if is_hubs else PurePath(resolve_detector(settings.features.detector)).name
    return validate(document, "params.yaml")


def _write_scores(project: Project, names: Pseudonyms, package: Path) -> None:
    for path in layout.SCORE_TABLES:
        table = read_table(project / path).to_pandas()
        if "video_id" in table:
            table["video_id"] = table["video_id"].map({old: names.video_id(old) for old in set(table["video_id"])})
            table = table.sort_values("video_id", kind="stable")  # the old order is that of the real names
        write_if_changed(package / path, table_bytes(table))
    shutil.copyfile(project / METRICS, package / layout.METRICS)


def _feature_files(project: Project) -> Iterator[tuple[Path, str]]:
    for path in sorted(set(read_table(project / tables.FEATURE_FILES, ["path"])[0].to_pylist())):
        yield project / path, path


def _video_files(project: Project, settings: Settings, video: Video, renamed: Video) -> Iterator[tuple[Path, str]]:
    if not video.digest:
        return
    if video.variant != RAW:
        yield project / video.path, video.path
        return
    root = project / settings.datasets[video.dataset].path
    source, name = root / video.path, f"{layout.VIDEOS}/{video.dataset}/{renamed.path}"
    if source.is_dir():
        yield from ((f, f"{name}/{f.name}") for f in source.iterdir() if f.is_file() and not is_hidden(f.name))
    else:
        yield source, name
    if video.boxes:
        yield root / video.boxes, f"{layout.VIDEOS}/{video.dataset}/{renamed.boxes}"
