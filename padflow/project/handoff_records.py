"""A second copy of the records that cannot be rebuilt, inside git's own folder, which `git clean` leaves alone."""

from collections.abc import Iterator
from pathlib import Path

from padflow.core.files import atomic, holds
from padflow.core.project import Project
from padflow.project.git import git, git_root
from padflow.sharing.person import OWNERS_FILE
from padflow.sharing.pseudonyms import KEY_FILE, LOG_FILE

RECORDS = (KEY_FILE, LOG_FILE, OWNERS_FILE)


def back_up_handoff_records(project: Project) -> None:
    if any((project.state_dir / name).exists() for name in RECORDS):
        for record, backup in _pairs(project):
            if record.exists():
                _copy(record, backup)


def restore_handoff_records(project: Project) -> None:
    for record, backup in _pairs(project):
        if backup.exists() and not record.exists():
            _copy(backup, record)


def _pairs(project: Project) -> Iterator[tuple[Path, Path]]:
    if top := git_root(project.root):
        git_folder = Path(git(top, "rev-parse", "--absolute-git-dir").rstrip("\n"))
        for name in RECORDS:
            yield project.state_dir / name, git_folder / "padflow" / project.root.relative_to(top) / name


def _copy(source: Path, target: Path) -> None:
    if not holds(target, content := source.read_bytes()):
        with atomic(target) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(content)
