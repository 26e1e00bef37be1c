"""Removing one person from a project's working files."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from padflow.core import project as paths
from padflow.core.files import write_if_changed
from padflow.core.project import Project
from padflow.datasets.protocols.draws import without_subject
from padflow.sharing.person import OWNERS_FILE, Person
from padflow.sharing.pseudonyms import KEY_FILE, LOG_FILE
from padflow.store import tables
from padflow.store.parquet import read_table, table_bytes

PER_VIDEO = (paths.THUMBNAILS, paths.CLIPS, paths.FEATURES)
MIXED_FOLDERS = (paths.MODELS, paths.SCORES, paths.REPORT, paths.PLOTS, paths.TABLES)
MIXED_FILES = (paths.REPORT_PAGE, paths.GALLERY_PAGE, paths.INVENTORY_PAGE, paths.METRICS)
INDEX_FOLDERS = (paths.MANIFEST, paths.VARIANTS, paths.FEATURES)
# All else in .padflow/ may name the person or hold their pixels, and is rebuilt when needed.
SCRATCH_KEPT = ("run.lock", "run.txt", "locks", "versions", "prefect.env", OWNERS_FILE, KEY_FILE, LOG_FILE)


def own_files(project: Project, person: Person) -> list[Path]:
    """Their thumbnails, variants and features, and the drafts of a killed run, which could be anyone's."""
    files = (file for folder in PER_VIDEO for file in _files_in(project / folder))
    return sorted(file for file in files if person.owns(file.name) or file.name.startswith(".draft-"))


def mixed_files(project: Project) -> list[Path]:
    """What is made from everyone together, and so is deleted whole."""
    in_folders = [file for folder in MIXED_FOLDERS for file in _files_in(project / folder)]
    scratch = [path for path in project.scratch.glob("*") if path.name not in SCRATCH_KEPT]
    pages = [project / name for name in MIXED_FILES] + list((project / "reports").glob(".draft-*"))
    return sorted([*in_folders, *(file for path in [*scratch, *pages] for file in _files_in(path))])


def erase(project: Project, person: Person) -> None:
    """Delete those files, and write the tables again without the person, so that the rest stays readable."""
    for file in [*own_files(project, person), *mixed_files(project)]:
        file.unlink()
    for folder in INDEX_FOLDERS:
        if (receipts := project / folder / "receipts.parquet").exists():
            _drop_receipts(receipts, person)
    _drop_splits(project, person)
    if (sent := project / paths.RECEIVED / "videos.parquet").exists():
        write_if_changed(sent, tables.videos_bytes([v for v in tables.read_videos(sent) if not person.is_in(v)]))
    theirs = {video.video_id for video in tables.read_videos(project / tables.RAW_VIDEOS) if person.is_in(video)}
    content = tables.converted_tables(project, lambda video: None if video.raw_id in theirs else video)
    for path in {*tables.VIDEO_TABLES, tables.FEATURE_FILES} - set(content):  # from an older run
        (project / path).unlink(missing_ok=True)
    # The manifest goes last: while it has the person, a second call knows that there is work left.
    for path in sorted(content, key=lambda path: path == tables.RAW_VIDEOS):
        write_if_changed(project / path, content[path])


def _files_in(path: Path) -> Iterator[Path]:
    return (file for file in (path, *path.rglob("*")) if file.is_file())


def _drop_receipts(path: Path, person: Person) -> None:
    table = read_table(path)
    # A failure's receipt has no file to tell whose it is, so all of those go, and their videos are tried again.
    files = [list(json.loads(cell)) for cell in table["files"].to_pylist()]
    keep = pa.array([bool(names) and not any(map(person.owns, names)) for names in files], pa.bool_())
    write_if_changed(path, table_bytes(table.filter(keep)))


def _drop_splits(project: Project, person: Person) -> None:
    """As at ingest, the manifest's copy stands in for a table that the user's edit has left unreadable."""
    paths_here = [path for name in (paths.SPLITS_COPY, paths.SPLITS) if (path := project / name).exists()]
    content = None
    for path in paths_here:
        if content := without_subject(path.read_bytes(), person.dataset, person.subject) or content:
            write_if_changed(path, content)
