"""`dvc.lock`, and the archive of its earlier versions through which padflow finds what is in DVC's cache."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from padflow.core.files import remove_file, write_if_changed
from padflow.core.keys import digest_of
from padflow.core.project import Project
from padflow.settings import Settings
from padflow.settings.file import parse_yaml, read_document, write_document
from padflow.stages.table import STAGES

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


def changed_settings(project: Project, settings: Settings) -> dict[str, set[str]]:
    """Each difference from the values in `dvc.lock`, with the stages that last ran on the old value."""
    changes: dict[str, set[str]] = {}
    now = dict(_flatten(settings.recipe()))
    with suppress(OSError, KeyError, TypeError):
        locked = parse_yaml((project / "dvc.lock").read_bytes(), "dvc.lock")["stages"]
        for stage in STAGES.keys() & locked.keys():
            for key, old in _flatten(locked[stage]["params"]["params.yaml"]):
                if now.get(key) != old:
                    changes.setdefault(f"{key} was {_as_typed(old)}, is {_as_typed(now.get(key))}", set()).add(stage)
    return changes


def _as_typed(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def path_of(entry: str | Mapping[str, Any]) -> str:
    """The path in an entry of a stage's `deps`, `params` or `outs`, which may carry options."""
    return entry if isinstance(entry, str) else next(iter(entry))
