"""`dvc.lock`, and the archive of its earlier versions from which `padflow forget` finds what git never saw."""

import json
from collections.abc import Iterable
from pathlib import Path

from padflow.core.files import remove_file, write_if_changed
from padflow.core.keys import digest_of
from padflow.core.project import Project
from padflow.settings.file import parse_yaml, read_document, write_document

LOCK_ARCHIVE = ".padflow/locks"


def unlock(project: Project, stages: Iterable[str]) -> None:
    """Take these stages out of `dvc.lock`, as if they had never run."""
    if (lock := project / "dvc.lock").exists():
        document = read_document(lock)
        for stage in stages:
            document["stages"].pop(stage, None)
        write_document(lock, document)


def archive_lock(project: Project) -> None:
    if (lock := project / "dvc.lock").exists():
        copy = project / LOCK_ARCHIVE / f"{digest_of(lock)[:16]}.json"
        if not copy.exists():
            write_if_changed(copy, _hashes_only(lock))


def archived_locks(project: Project) -> list[Path]:
    return sorted(path for kind in ("json", "yaml") for path in (project / LOCK_ARCHIVE).glob(f"{'?' * 16}.{kind}"))


def strip_archive(project: Project) -> None:
    """padflow 0.1 archived whole copies, as YAML, whose settings and dependencies can name a subject."""
    for lock in archived_locks(project):
        if lock.suffix == ".yaml":
            write_if_changed(lock.with_suffix(".json"), _hashes_only(lock))
            remove_file(lock)


def _hashes_only(lock: Path) -> bytes:
    stages = (parse_yaml(lock.read_bytes(), lock.name) or {}).get("stages", {})
    kept = {
        name: {
            kind: [entry for entry in stage.get(kind, ()) if entry["path"].startswith(("store/", "reports/"))]
            for kind in ("deps", "outs")
        }
        for name, stage in stages.items()
    }
    return json.dumps({"stages": kept}).encode()
