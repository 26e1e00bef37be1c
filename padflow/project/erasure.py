"""Removing one person from the files that padflow has written in a project."""

from contextlib import suppress
from pathlib import Path

from padflow.core import project as paths
from padflow.core.files import remove_file, write_if_changed
from padflow.core.project import Project
from padflow.datasets.protocols import split_table
from padflow.sharing.person import Person
from padflow.stages.table import STAGES
from padflow.store import tables
from padflow.store.checkpoints import remove_checkpoints
from padflow.store.digests import Digests
from padflow.store.memo import remove_memos
from padflow.store.parquet import DamagedFileError, read_table
from padflow.store.result_cache import ResultCache, entries_bytes, read_entries
from padflow.store.written import WrittenFiles


class Erasure:
    """The files to delete, relative to the project. It includes only files that padflow has recorded writing."""

    def __init__(self, project: Project, person: Person) -> None:
        self._project, self._person, digests = project, person, Digests(project)
        self._caches = {n: ResultCache(project, n, stage.outs, digests, retry=True) for n, stage in STAGES.items()}
        for cache in self._caches.values():
            cache.adopt_files()
        self._written = WrittenFiles(project)
        listed = []
        with suppress(DamagedFileError):  # the features that came in a package have no receipts
            listed = read_table(project / tables.FEATURE_FILES, ["video_id", "path"]).to_pylist()
        self._written.add(filter(self._caches["features"].covers, {row["path"] for row in listed}))
        self._losing_features = {row["video_id"] for row in listed if person.owns(row["path"])}
        """their videos, and any stills that share a file with one; the next run brings those back"""
        present = [name for name in self._written if (project / name).is_file()]
        self.mixed_files = [name for name in present if self._is_mixed(name)]
        """what is made from everyone together, and so is deleted whole"""
        self.own_files = [n for n in present if not self._is_mixed(n) and (person.owns(n) or "/.draft-" in n)]
        """their thumbnails, variants and features, and the drafts of a killed run, which could be anyone's"""

    def carry_out(self) -> None:
        """Delete those files, and write the tables again without the person, so that the rest stays readable."""
        project, person = self._project, self._person
        self._written.delete([*self.own_files, *self.mixed_files])
        remove_checkpoints(project)
        remove_memos(project)
        for name, cache in self._caches.items():
            remove_file(cache.journal)
            if STAGES[name].per_video and (receipts := project / cache.receipts).exists():
                # A failure's entry has no file to tell whose it is, so all failures are dropped and retried.
                others = {k: e for k, e in read_entries(receipts) if e.files and not any(map(person.owns, e.files))}
                write_if_changed(receipts, entries_bytes(others))
        if (sent := project / paths.RECEIVED / "videos.parquet").exists():
            write_if_changed(sent, tables.videos_bytes([v for v in tables.read_videos(sent) if not person.is_in(v)]))
        theirs = {video.video_id for video in tables.read_videos(project / tables.RAW_VIDEOS) if person.is_in(video)}
        gone = theirs | {video_id.partition("-")[0] for video_id in self._losing_features}
        content = tables.converted_tables(project, lambda video: None if video.raw_id in gone else video)
        for path in {*tables.VIDEO_TABLES, tables.FEATURE_FILES} - set(content):  # from an older run
            remove_file(project / path)
        # The manifest goes last: while it has the person, a second call knows that there is work left.
        for path in sorted(content, key=lambda path: path == tables.RAW_VIDEOS):
            write_if_changed(project / path, content[path])

    def _is_mixed(self, name: str) -> bool:
        mixed = (cache for stage, cache in self._caches.items() if not STAGES[stage].per_video)
        return name == paths.INVENTORY_PAGE or any(cache.covers(name) for cache in mixed)


def splits_without(project: Project, person: Person) -> dict[Path, bytes]:
    """The new content of each table of splits that has the person. Raises if the user's table is invalid."""
    content = {}
    for path in (project / paths.SPLITS, project / paths.SPLITS_COPY):
        rows = split_table.read_rows(path.read_bytes()) if path.exists() else []
        if len(kept := split_table.without(rows, person.has_name)) < len(rows):
            content[path] = split_table.table_of(kept)
    return content
