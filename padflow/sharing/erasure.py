"""Removing one person from a project's working files."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import pyarrow as pa

from padflow.core import project as paths
from padflow.core.files import write_if_changed
from padflow.core.keys import OWNER_LENGTH
from padflow.core.project import Project
from padflow.core.records import Video
from padflow.core.spreadsheet import as_text
from padflow.datasets.listing.names import folded
from padflow.datasets.protocols.draws import COLUMNS
from padflow.sharing.pseudonyms import KEY_FILE, LOG_FILE
from padflow.store import tables
from padflow.store.parquet import read_table, table_bytes

PER_VIDEO = (paths.THUMBNAILS, paths.CLIPS, paths.FEATURES)
MIXED_FOLDERS = (paths.MODELS, paths.SCORES, paths.REPORT, paths.PLOTS, paths.TABLES)
MIXED_FILES = (paths.REPORT_PAGE, paths.GALLERY_PAGE, paths.INVENTORY_PAGE, paths.METRICS)
INDEX_FOLDERS = (paths.MANIFEST, paths.VARIANTS, paths.FEATURES)
OWNERS = "owners.json"
# All else in .padflow/ may name the person or hold their pixels, and is rebuilt when needed.
SCRATCH_KEPT = ("run.lock", "run.txt", "locks", "versions", "prefect.env", OWNERS, KEY_FILE, LOG_FILE)


@dataclass(frozen=True)
class Person:
    dataset: str
    subject: str
    digests: frozenset[str]
    """of every raw video that they have had"""

    def is_in(self, video: Video) -> bool:
        same_name = (video.dataset, folded(video.subject)) == (self.dataset, folded(self.subject))
        return same_name or video.digest in self.digests

    def owns(self, name: str) -> bool:
        """Whether the per-video file `name` was made from one of their videos."""
        return owner_of(name) in self._owners

    @cached_property
    def _owners(self) -> set[str]:
        return {digest[:OWNER_LENGTH] for digest in self.digests}


def owner_of(name: str) -> str:
    """The start of the digest of the raw video behind a per-video file; empty for any other file."""
    owner, underscore, _ = PurePosixPath(name).name.partition("_")
    return owner if underscore and len(owner) == OWNER_LENGTH else ""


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
    written = []
    if (project / tables.RAW_VIDEOS).exists():
        theirs = {video.video_id for video in tables.read_videos(project / tables.RAW_VIDEOS) if person.is_in(video)}
        written = tables.copy_tables(
            project, project.root, lambda video: None if video.raw_id in theirs else video, with_files=True, sort=False
        )
    for folder in INDEX_FOLDERS:
        for file in (project / folder).glob("*.parquet"):
            if file.name == "receipts.parquet":
                _drop_receipts(file, person)
            elif f"{folder}/{file.name}" not in written:  # from an older run, so not rewritten
                file.unlink()
    if (sent := project / paths.RECEIVED / "videos.parquet").exists():
        write_if_changed(sent, tables.videos_bytes([v for v in tables.read_videos(sent) if not person.is_in(v)]))
    if (project / paths.SPLITS).exists():
        _drop_splits(project / paths.SPLITS, person)


def _files_in(path: Path) -> Iterator[Path]:
    return (file for file in (path, *path.rglob("*")) if file.is_file())


def _drop_receipts(path: Path, person: Person) -> None:
    table = read_table(path)
    # A failure's receipt has no file to tell whose it is, so all of those go, and their videos are tried again.
    files = [list(json.loads(cell)) for cell in table["files"].to_pylist()]
    keep = pa.array([bool(names) and not any(map(person.owns, names)) for names in files], pa.bool_())
    write_if_changed(path, table_bytes(table.filter(keep)))


def _drop_splits(path: Path, person: Person) -> None:
    rows = list(csv.reader(io.StringIO(path.read_text(encoding="utf-8"))))
    theirs = (person.dataset, folded(as_text(person.subject)))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        row for row in rows if len(row) != len(COLUMNS) or (row[0], folded(row[COLUMNS.index("subject")])) != theirs
    )
    write_if_changed(path, text.getvalue().encode())
