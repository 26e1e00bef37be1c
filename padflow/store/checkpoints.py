"""Where a training run keeps the checkpoint from which it resumes."""

from collections.abc import Collection
from pathlib import Path

from padflow.core.files import DRAFT_PATTERN, remove_file
from padflow.core.project import Project

FOLDER = "checkpoints"


def checkpoint_of(project: Project, key: str) -> Path:
    return project.state_dir / FOLDER / f"{key}.safetensors"


def remove_checkpoints(project: Project, *, but: Collection[str] = ()) -> None:
    """Remove the drafts, and the checkpoints of all runs except those with these keys."""
    for stem in ("[0-9a-f]" * 24, DRAFT_PATTERN):
        for path in (project.state_dir / FOLDER).glob(f"{stem}.safetensors"):
            if path.stem not in but:
                remove_file(path)
