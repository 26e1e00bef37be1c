"""Calls into DVC."""

import logging
import shutil
import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.flows.display import say
from padflow.flows.dvc_files import archive_lock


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
    if not (project / ".git").exists():
        git(project, "init", "--quiet")
    if not (project / ".dvc").is_dir():
        Repo.init(str(project.root)).close()
    with repository(project) as repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)


def commit(project: Project, stages: Sequence[str], *, stale: Collection[str] = ()) -> None:
    """Record these stages' outputs in `dvc.lock` and DVC's cache, as `dvc repro` would have.

    Those in `stale` are recorded without a hash for what they read, so that DVC runs them again.
    """
    sources = ["data.dvc"] if (project / "data.dvc").exists() and (project / "data").exists() else []
    with repository(project) as repo, lock_repo(repo):
        for target in [*sources, *stages]:
            stage, is_stale = repo.stage.get_target(target), target in stale
            try:
                stage.save(allow_missing=is_stale, run_cache=False)
            except OSError as error:  # such as a broken link among the videos
                say(f"DVC cannot read {error.filename}, so it counts {target} as stale until that is mended.")
                if target in sources:
                    continue
                stage.save_outs()
                is_stale = True
            if is_stale:
                stage.deps[0].clear()
            stage.commit(allow_missing=is_stale, relink=False)
            stage.dump(update_pipeline=False)
    archive_lock(project)


def push(project: Project) -> None:
    with repository(project) as repo:
        try:
            repo.push()
        except Exception as error:  # each kind of remote has its own errors, such as botocore's for want of credentials
            raise PadflowError(f"DVC's push failed: {error}\nMend that, and give the command again.") from error


def require_remote(project: Project) -> None:
    with repository(project) as repo:
        if not repo.config["core"].get("remote"):
            raise PadflowError("This project has no default DVC remote. Add one: dvc remote add -d storage URL")


def publish(package: Path, remote: str) -> None:
    """Make a package a git and DVC repository of its own, with its bulk in `remote`, for `dvc get` and `dvc import`.

    Sharing the project's own repository instead would give away its names, its history and all its features.
    """
    place = Project(package)
    (package / ".gitignore").unlink(missing_ok=True)
    create_repository(place)
    with repository(place) as repo:
        with repo.config.edit() as config:
            config["remote"]["package"] = {"url": remote}
            config["core"]["remote"] = "package"
        repo.add([name for name in ("store", "videos") if (package / name).is_dir()], relink=False)
    push(place)
    shutil.rmtree(package / ".dvc" / "cache")
    git(place, "add", "--all")
    git(place, "-c", "user.name=padflow", "-c", "user.email=", "commit", "--quiet", "--message", "Add the package")


def git(project: Project, *arguments: str, text_in: str = "") -> str:
    done = subprocess.run(["git", *arguments], cwd=project.root, input=text_in, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise PadflowError(f"git failed in {project.root}: {done.stderr.strip()}")
    return done.stdout
