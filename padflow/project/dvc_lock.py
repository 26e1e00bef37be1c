"""`dvc.lock`, and the archive of its earlier versions through which padflow finds what is in DVC's cache."""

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
        copy.touch()
    # padflow 0.1 archived whole copies, whose settings and dependencies can name a subject.
    for whole in (project / LOCK_ARCHIVE).glob(f"{'[0-9a-f]' * 16}.yaml"):
        write_if_changed(whole.with_suffix(".json"), _hashes_only(whole))
        remove_file(whole)


def archived_locks(project: Project) -> list[Path]:
    """The most recently used first."""
    locks = (project / LOCK_ARCHIVE).glob(f"{'[0-9a-f]' * 16}.json")
    return sorted(locks, key=lambda lock: lock.stat().st_mtime_ns, reverse=True)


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
