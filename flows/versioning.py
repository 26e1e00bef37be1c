"""Calls into DVC."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager

from dvc.exceptions import DvcException
from dvc.repo import Repo

from padflow.core.errors import PadflowError
from padflow.core.project import Project


@contextmanager
def repository(project: Project) -> Iterator[Repo]:
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with chdir(project.root), Repo(str(project.root)) as repo:
            yield repo
    except DvcException as error:
        raise PadflowError(f"DVC: {error}") from error


def create_repository(project: Project) -> None:
    logging.getLogger("dvc").setLevel(logging.ERROR)
    if not (project / ".dvc").is_dir():
        Repo.init(str(project.root)).close()
    with repository(project) as repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)


def commit(project: Project, stages: Sequence[str]) -> None:
    """Record in `dvc.lock` and DVC's cache that these stages are up to date, as `dvc repro` would have."""
    sources = ["data.dvc"] if (project / "data.dvc").exists() and (project / "data").exists() else []
    with repository(project) as repo:
        for target in [*sources, *stages]:
            repo.commit(target, force=True, relink=False)
