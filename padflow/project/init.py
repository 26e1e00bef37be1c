"""Making a new project."""

import json
import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from padflow.core.errors import PadflowError
from padflow.core.files import write_if_changed
from padflow.core.project import RECEIVED, Project
from padflow.datasets import experiments, list_videos, recognise
from padflow.media.faces import resolve_detector
from padflow.project import dvc_files, versioning
from padflow.project.checks import check_plugins
from padflow.project.git import git, git_root
from padflow.settings import Settings
from padflow.settings.file import render, with_overrides
from padflow.sharing import received

log = logging.getLogger(__name__)


def init_project(
    folder: Path,
    *,
    data: Path | None = None,
    package: Path | None = None,
    experiment: str | None = None,
    assignments: Sequence[str] = (),
) -> Project:
    """Make a project, in the git and DVC repositories around it or else in its own.

    Nothing is written unless the settings and data are sound.
    """
    project = Project(folder.expanduser().resolve())
    for name in ("params.yaml", "dvc.yaml"):
        if os.path.lexists(project / name):
            raise PadflowError(f"{project.root} already has a {name}. Choose another folder.")
    if not shutil.which("git"):
        raise PadflowError("A project needs git, which is not on PATH. Install it and try again.")
    for name in ("store", "reports"):
        if any(path.name != ".gitkeep" for path in (project / name).glob("*")):
            raise PadflowError(
                f"{project / name} is not empty, and padflow would tell git to ignore what is in it. "
                "Make the project in another folder, such as a new one inside this one."
            )
    if package and any((project / RECEIVED).glob("*")):
        raise PadflowError(
            f"{project / RECEIVED} is not empty, and the package's tables go there. Choose another folder."
        )

    if data and not (data := data.expanduser().resolve()).is_dir():
        raise PadflowError(f"--data {data} is not a folder.")
    if package and experiment:
        raise PadflowError("A package brings its own settings. Give --from or --experiment, not both.")
    if package:
        settings, notices = received.settings_from(package := package.expanduser().resolve(), data)
    else:
        settings, notices = with_overrides(Settings(), _starting_point(project, data, experiment)), []
    start = settings
    settings = with_overrides(start, assignments)
    received.require_as_sent(settings, start)
    settings = with_overrides(
        settings, [f"features.detector={json.dumps(resolve_detector(settings.features.detector))}"]
    )
    check_plugins(project, settings)
    if data and not package:
        list_videos(project, settings)

    for name in ("data", "store", "reports"):
        if not os.path.lexists(project / name):
            (project / name).mkdir(parents=True)
    versioning.create_repository(project)
    if not os.path.lexists(project / "data.dvc") and not versioning.tracks_anything_in(project, "data"):
        write_if_changed(project / "data.dvc", dvc_files.DATA_DVC.encode())
    write_if_changed(project.params, render(settings).encode())
    if package:
        received.take_in(package, project, settings)
    dvc_files.sync(project, settings)
    if git_root(project.root):
        git(project.root, "add", "--force", ".dvcignore")  # DVC staged it while it was empty
    for notice in notices:
        log.info(notice)
    return project


def _starting_point(project: Project, data: Path | None, experiment: str | None) -> list[str]:
    path = str(data.relative_to(project.root) if data.is_relative_to(project.root) else data) if data else "data"
    if experiment:
        return experiments.assignments(experiment, path)
    if data:
        return [f"datasets.main.kind={recognise(data)}", f"datasets.main.path={json.dumps(path, ensure_ascii=False)}"]
    return []
