"""The temporary copy of a project in which `dvc exp run --temp` and `--queue` work. It has only what git tracks."""

import os
import shutil
from pathlib import Path

from padflow.core.project import FORGOTTEN, Project
from padflow.project.dependencies import dataset_folders
from padflow.project.dvc_lock import LOCK_ARCHIVE
from padflow.project.git import dvc_root
from padflow.settings import Settings


def complete_from_original(project: Project, settings: Settings) -> None:
    """In such a copy, link the original's videos and model files, and copy its current `forgotten.txt`."""
    top, original = dvc_root(project.root), os.environ.get("DVC_ROOT")
    if not (top and original and top.is_relative_to(experiments := Path(original, ".dvc/tmp/exps").resolve())):
        return
    source = Path(original, project.root.relative_to(top))
    for path in (Path("data"), *dataset_folders(project, settings), *map(Path, settings.model_files)):
        link = Path(os.path.normpath(project.root / path))
        if (source / path).exists() and not link.exists() and link.is_relative_to(experiments):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to((source / path).resolve())
    if not (project / LOCK_ARCHIVE).exists():  # so that `forget` finds this version after the experiment is removed
        (source / LOCK_ARCHIVE).mkdir(parents=True, exist_ok=True)
        (project / LOCK_ARCHIVE).symlink_to(source / LOCK_ARCHIVE)
    if (source / FORGOTTEN).exists():
        shutil.copyfile(source / FORGOTTEN, project / FORGOTTEN)
