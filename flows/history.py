"""Every version of a project that DVC may hold, and which of its objects involve one person."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from padflow.core.project import MANIFEST, STAGES, Project
from padflow.core.records import Video
from padflow.flows.dvc_files import LOCK_ARCHIVE
from padflow.flows.versioning import git
from padflow.settings.file import parse_yaml
from padflow.sharing.erasure import PER_VIDEO, Person, owner_of
from padflow.store import tables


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
    def __init__(self, project: Project, object_stores: Sequence[Any]) -> None:
        """`object_stores` are DVC's, to read from in turn: the cache, then any remotes."""
        self._object_stores = object_stores
        self._listings: dict[str, dict[str, str]] = {}
        self.versions = list(_versions(project))

    @cached_property
    def manifests(self) -> dict[str, list[Video]]:
        """The raw videos of each version that can still be read, by the id of its folder."""
        folders = {oid for version in self.versions for path, oid in version.outputs("ingest") if path == MANIFEST}
        found = {}
        with tempfile.TemporaryDirectory() as scratch:
            for folder in folders:
                if content := self._read(self._files(folder).get(PurePosixPath(tables.RAW_VIDEOS).name)):
                    (copy := Path(scratch, "videos.parquet")).write_bytes(content)
                    found[folder] = tables.read_videos(copy)
        return found

    def objects_of(self, person: Person) -> set[str]:
        """Their per-video files, and whatever was made from a manifest that had them or that can no longer be read."""
        clean = {folder for folder, videos in self.manifests.items() if not any(map(person.is_in, videos))}
        theirs: set[str] = set()
        others: set[str] = set()
        for stage in STAGES:
            for version in self.versions:
                outputs = dict(version.outputs(stage))
                inputs = {outputs.get(MANIFEST)} if stage == "ingest" else version.store_inputs(stage)
                if is_clean := inputs <= clean:
                    clean.update(outputs.values())
                for path, folder in outputs.items():
                    for name, oid in self._files(folder).items():
                        involved = person.owns(name) if path in PER_VIDEO and owner_of(name) else not is_clean
                        (theirs if involved else others).add(oid)
        return theirs - others  # equal bytes are one object, such as an empty table

    def objects_in(self, version: Version) -> set[str]:
        outputs = [oid for stage in version.stages for _, oid in version.outputs(stage)]
        return {*outputs, *(oid for output in outputs for oid in self._files(output).values())}

    def _files(self, oid: str) -> dict[str, str]:
        """An output's object ids by file name. DVC lists a folder in an object of its own."""
        if not oid.endswith(".dir"):
            return {"": oid}
        if oid not in self._listings:
            self._listings[oid] = {entry["relpath"]: entry["md5"] for entry in json.loads(self._read(oid) or "[]")}
        return self._listings[oid]

    def _read(self, oid: str | None) -> bytes | None:
        for store in self._object_stores if oid else ():
            if store.exists(oid):
                return store.fs.read_bytes(store.oid_to_path(oid))
        return None


def _versions(project: Project) -> Iterator[Version]:
    """Of all branches, experiments and stashes, then of the runs on this machine."""
    commits = git(project, "log", "--all", "--format=%h %s").split("\n")[:-1]
    asked = "".join(f"{commit.split()[0]}:./dvc.lock\n" for commit in commits)
    blobs = git(project, "cat-file", "--batch-check=%(objectname)", text_in=asked).splitlines()
    by_blob: dict[str, list[str]] = {}
    for commit, blob in zip(commits, blobs, strict=True):
        if not blob.endswith(" missing"):
            by_blob.setdefault(blob, []).append(commit)
    texts = [(git(project, "cat-file", "blob", blob), having) for blob, having in by_blob.items()]
    texts += [(lock.read_text(), []) for lock in (*(project / LOCK_ARCHIVE).glob("*"), *project.root.glob("dvc.lock"))]
    for text, having in texts:
        yield Version((parse_yaml(text, "dvc.lock") or {}).get("stages", {}), having)
