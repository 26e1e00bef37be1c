"""Every version of a project that DVC may hold, and which of its objects involve one person."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.core.records import RAW, Video
from padflow.project.dvc_lock import archived_locks
from padflow.project.git import git, git_root
from padflow.settings.file import parse_yaml
from padflow.sharing.mentions import mentions, name_pattern
from padflow.sharing.person import Person, owner_of
from padflow.stages.table import STAGES
from padflow.store import tables
from padflow.store.parquet import DamagedFileError


@dataclass(frozen=True)
class Version:
    """One `dvc.lock`."""

    stages: dict[str, Any]
    commits: Sequence[str]
    """`hash subject` of the git commits that have it; none for a run that was never committed"""

    def outputs(self, stage: str) -> Iterator[tuple[str, str]]:
        """(path, object id)"""
        return ((out["path"], out["md5"]) for out in self.stages.get(stage, {}).get("outs", ()) if "md5" in out)

    def store_inputs(self, stage: str) -> set[str | None]:
        deps = self.stages.get(stage, {}).get("deps", ())
        return {dep.get("md5") for dep in deps if dep["path"].startswith("store/")}


class History:
    def __init__(self, project: Project, object_stores: Mapping[str, Any], current: Sequence[Video]) -> None:
        """`object_stores` are DVC's, by a name for the user: the cache first, then any remotes."""
        self._object_stores = object_stores
        self._listings: dict[str, dict[str, str]] = {}
        self.held = {place: _object_ids(store, place) for place, store in object_stores.items()}
        self.versions = list(_versions(project))
        self._known = {oid for version in self.versions for oid in self.objects_in(version)}
        # Another clone may have pushed versions that it never committed. A remote may also serve other projects, so
        # only tables that share a video with this one count.
        self._strays = {oid for held in self.held.values() for oid in held - self._known if oid.endswith(".dir")}
        self._tables = dict(self._read_tables(oid for oid in self._known if oid.endswith(".dir")))
        ours = {video.digest for videos in (current, *self._tables.values()) for video in videos} - {""}
        for folder, videos in self._read_tables(self._strays):
            if any(video.digest in ours for video in videos):
                self._tables[folder] = videos

    @cached_property
    def raw_videos(self) -> list[Video]:
        """The raw videos of every version whose tables can still be read."""
        return [video for videos in self._tables.values() for video in videos]

    def objects_of(self, person: Person) -> set[str]:
        """Their per-video files, and whatever was made from a table that had them or that can no longer be read."""
        clean = {folder for folder, videos in self._tables.items() if not any(map(person.is_in, videos))}
        theirs: set[str] = set()
        others: set[str] = set()

        def sort_out(folder: str, *, per_video: bool, is_clean: bool) -> None:
            for name, oid in self._files(folder).items():
                involved = person.owns(name) if per_video and owner_of(name) else not is_clean
                (theirs if involved else others).add(oid)

        for stage in STAGES.values():
            for version in self.versions:
                outputs = dict(version.outputs(stage.name))
                sources = {outputs.get(stage.outs[0].path)} if stage.per_video else version.store_inputs(stage.name)
                if is_clean := bool(sources) and sources <= clean:
                    clean.update(outputs.values())
                for folder in outputs.values():
                    sort_out(folder, per_video=stage.per_video, is_clean=is_clean)
        for folder in self._strays:
            if folder in self._tables or any(map(person.owns, self._files(folder))):
                sort_out(folder, per_video=True, is_clean=folder in clean)
        return (theirs | self._stray_galleries(person)) - others  # equal bytes are one object, such as an empty table

    def delete(self, objects: set[str]) -> None:
        """Delete the objects from the cache and the remotes.

        DVC assumes that a remote with a folder's `.dir` listing has all its files, and would not push them again. So on
        a remote, each of this project's listings that loses a file is deleted first. A listing of the remaining files
        replaces it, since a later `forget` can tell whose files those are only from their names.
        """
        ours = self._known | {oid for oid in self._strays if objects & set(self._files(oid).values())}
        for number, (place, store) in enumerate(self._object_stores.items()):
            remaining = self.held[place] - objects
            listings = [oid for oid in remaining & ours if oid.endswith(".dir")] if number else []
            broken = [oid for oid in listings if not remaining.issuperset(self._files(oid).values())]
            for oid in broken:
                _add_listing(store, {n: f for n, f in self._files(oid).items() if owner_of(n) and f in remaining})
            for oids in (broken, objects & self.held[place]):
                if oids:
                    store.fs.remove([store.oid_to_path(oid) for oid in oids])

    def unaccounted(self, purged: set[str]) -> dict[str, int]:
        """For each store, how many files cannot be attributed to any subject."""
        attributed = {oid for folder in self._strays for name, oid in self._files(folder).items() if owner_of(name)}
        counts = {
            place: len(held - self._known - self._strays - attributed - purged) for place, held in self.held.items()
        }
        return {place: count for place, count in counts.items() if count}

    def objects_in(self, version: Version) -> set[str]:
        outputs = [oid for stage in version.stages for _, oid in version.outputs(stage)]
        return {*outputs, *(oid for output in outputs for oid in self._files(output).values())}

    def _stray_galleries(self, person: Person) -> set[str]:
        """DVC records the last stage after padflow has ended, so that version is unknown here unless it was committed.

        Galleries are never pushed, so only the cache is searched.
        """
        place, cache = next(iter(self._object_stores.items()))
        names = [person.subject, *(video.path for video in self.raw_videos if person.is_in(video))]
        paths = {oid: Path(cache.oid_to_path(oid)) for oid in self.held[place] - self._known}
        galleries = {oid: path for oid, path in paths.items() if _is_gallery(path)}
        return {oid for oid, path in galleries.items() if any(mentions(path, name_pattern(name)) for name in names)}

    def _files(self, oid: str) -> dict[str, str]:
        """An output's object ids by file name. DVC lists a folder in an object of its own."""
        if not oid.endswith(".dir"):
            return {"": oid}
        if oid not in self._listings:
            self._listings[oid] = {entry["relpath"]: entry["md5"] for entry in json.loads(self._read(oid) or "[]")}
        return self._listings[oid]

    def _read_tables(self, folders: Iterable[str]) -> Iterator[tuple[str, list[Video]]]:
        """The raw videos of each folder that has a table of videos."""
        with tempfile.TemporaryDirectory() as scratch:
            for folder in folders:
                if content := self._read(self._files(folder).get(PurePosixPath(tables.RAW_VIDEOS).name, "")):
                    (copy := Path(scratch, "videos.parquet")).write_bytes(content)
                    with suppress(DamagedFileError, TypeError):  # someone else's file of that name
                        yield folder, [video for video in tables.read_videos(copy) if video.variant == RAW]

    def _read(self, oid: str) -> bytes | None:
        for place, store in self._object_stores.items():
            if oid in self.held[place]:
                return store.fs.read_bytes(store.oid_to_path(oid))
        return None


def _is_gallery(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<title>padflow gallery</title>" in file.read(1000)


def _add_listing(store: Any, files: Mapping[str, str]) -> None:
    if files:
        content = json.dumps([{"md5": oid, "relpath": name} for name, oid in sorted(files.items())]).encode()
        store.add_bytes(f"{hashlib.md5(content, usedforsecurity=False).hexdigest()}.dir", content)


def _object_ids(store: Any, place: str) -> set[str]:
    try:
        return set(store.all())
    except Exception as error:  # each kind of remote has errors of its own, such as botocore's for missing credentials
        raise PadflowError(f"Nothing was removed, since {place} cannot be listed: {error}") from error


def _versions(project: Project) -> Iterator[Version]:
    """The `dvc.lock` of every branch, experiment and stash, then those archived by runs on this machine."""
    commits = git(root, "log", "--all", "--format=%h %s").split("\n")[:-1] if git_root(root := project.root) else []
    asked = "".join(f"{commit.split()[0]}:./dvc.lock\n" for commit in commits)
    blobs = git(root, "cat-file", "--batch-check=%(objectname)", text_in=asked).splitlines() if commits else []
    by_blob: dict[str, list[str]] = {}
    for commit, blob in zip(commits, blobs, strict=True):
        if not blob.endswith(" missing"):
            by_blob.setdefault(blob, []).append(commit)
    texts = [(git(root, "cat-file", "blob", blob), having) for blob, having in by_blob.items()]
    texts += [(lock.read_text("utf-8"), []) for lock in archived_locks(project)]
    for text, having in texts:
        yield Version((parse_yaml(text, "dvc.lock") or {}).get("stages", {}), having)
