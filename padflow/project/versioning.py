"""Calls into DVC."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from dvc.config import Config
from dvc.dirs import site_cache_dir
from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc_data.hashfile.build import IgnoreInCollectedDirError

from padflow.core.environment import is_writable, spare_folder
from padflow.core.errors import PadflowError
from padflow.core.files import remove_file
from padflow.core.project import Project
from padflow.project.dependencies import VERSIONS_LINK
from padflow.project.dvc_lock import archive_lock
from padflow.project.git import dvc_root, git, git_root
from padflow.project.locking import supports_locks

SITE_CACHE_VARIABLE = "DVC_SITE_CACHE_DIR"

log = logging.getLogger(__name__)


@contextmanager
def repository(project: Project, **config: Any) -> Iterator[Repo]:
    """`config` overrides sections of DVC's configuration."""
    if not (root := dvc_root(project.root)):
        raise PadflowError(f"{project.root} is in no DVC repository. Run `dvc init` there.")
    with _dvc_errors():
        _adapt_to_machine(root / ".dvc")
        with chdir(project.root), Repo(str(root), config=config) as repo:
            yield repo


def create_repository(project: Project, *, join: bool = True) -> None:
    """Make whichever of a git and a DVC repository the project is not yet in. Without `join`, make both."""
    root = project.root
    if join and dvc_root(root):
        return
    if not (join and git_root(root)):
        git(root, "init", "--quiet")
    with _dvc_errors(), _site_cache_for_init():
        Repo.init(str(root), subdir=git_root(root) != root).close()
    with repository(project) as repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)
    git(root, "add", ".dvc/config")  # DVC staged it while it was empty


def cache_folder(project: Project) -> Path:
    with repository(project) as repo:
        return Path(repo.cache.local.path)


def tracks_anything_in(project: Project, name: str) -> bool:
    """Whether an output of the repository is this folder, or lies in it or above it."""
    with repository(project) as repo:
        paths = [Path(out.fs_path) for out in repo.index.outs]
    return any(path.is_relative_to(project / name) or (project / name).is_relative_to(path) for path in paths)


def commit(project: Project, stages: Sequence[str], *, with_data: bool = True, stale: Collection[str] = ()) -> None:
    """Record these stages' outputs in `dvc.lock` and DVC's cache, as `dvc repro` would have.

    Those in `stale` are recorded without a hash for padflow's version, so that DVC runs them again.
    """
    sources = ["data.dvc"] if with_data and (project / "data.dvc").exists() and (project / "data").exists() else []
    # Without git, since .gitignore already covers the outputs, and DVC's own check fails if store/ is a link.
    with repository(project, core={"no_scm": True}) as repo, lock_repo(repo):
        for target in [*sources, *stages]:
            stage, is_stale = repo.stage.get_target(target), target in stale
            if stage.frozen:  # such as the data.dvc that `dvc import` writes
                continue
            unreadable = []
            for entry in (*stage.deps, *stage.outs):
                try:
                    entry.save()
                # Such as a folder with a broken link, or with a .dvcignore of its own.
                except (
                    OSError,
                    IgnoreInCollectedDirError,
                    entry.DoesNotExistError,
                    entry.IsNotFileOrDirError,
                ) as error:
                    unreadable.append(entry)
                    if not is_stale:
                        name = getattr(error, "filename", entry)
                        log.warning(f"DVC cannot read {name}, so it counts {target} as stale until that is fixed.")
            for out in (out for out in stage.outs if out not in unreadable):
                out.commit(relink=False)
            if unreadable and target in sources:
                continue
            for entry in (*stage.deps, *stage.outs):
                if entry in unreadable or (is_stale and entry.def_path == VERSIONS_LINK):
                    entry.clear()
            stage.dump(update_pipeline=False)
    archive_lock(project)


def push(project: Project, **config: Any) -> None:
    """In a repository that holds more than this project, only the project's folder is pushed."""
    with repository(project, **config) as repo:
        try:
            repo.push(targets=None if Path(repo.root_dir) == project.root else [str(project.root)], recursive=True)
        except Exception as error:  # each kind of remote has its own errors, such as botocore's for missing credentials
            raise PadflowError(f"DVC's push failed: {error}\nFix that, and run the command again.") from error


def require_remote(project: Project) -> None:
    with repository(project) as repo:
        if not repo.config["core"].get("remote"):
            raise PadflowError("This project has no default DVC remote. Add one: dvc remote add -d storage URL")


def own_remotes(repo: Repo) -> list[str]:
    """The remotes that this repository defines or uses by default, without the rest of DVC's global ones."""
    own = [repo.config.read(level) for level in Config.REPO_LEVELS]
    names = {name for config in own for name in (*config["remote"], config["core"].get("remote"))}
    return [name for name in repo.config["remote"] if name in names]


def clear_records(project: Project, has_the_name: Callable[[Path], bool]) -> None:
    """Remove DVC's logs, old listings and site cache, where they can name a person's files."""
    with repository(project) as repo:
        site_cache, legacy = repo.site_cache_dir, repo.cache.legacy
        for output in filter(has_the_name, Path(repo.tmp_dir).glob("exps/run/*/*.out")):  # of a queued experiment
            remove_file(output)
        # DVC leaves the listing of a new dependency in its old cache. One whose files are there too is the user's.
        for listing in filter(has_the_name, Path(legacy.path).glob("??/*.dir")):
            if not any(legacy.exists(entry["md5"]) for entry in json.loads(listing.read_bytes())):
                remove_file(listing)
    # This has every path that DVC has hashed, and its memory of each remote, which would stop it pushing a file again.
    shutil.rmtree(site_cache)


def publish(package: Path, remote: str, cache: Path) -> None:
    """Make a package a git and DVC repository of its own, with its bulk in `remote`, for `dvc get` and `dvc import`.

    Sharing the project's own repository instead would give away its names, its history and all its features.
    DVC's copy of the files goes to the temporary folder `cache`.
    """
    place = Project(package)
    remove_file(package / ".gitignore")
    create_repository(place, join=False)
    with repository(place) as repo, repo.config.edit() as config:
        config["remote"]["package"] = {"url": remote}
        config["core"]["remote"] = "package"
    with repository(place, cache={"dir": str(cache)}) as repo:
        repo.add([name for name in ("store", "videos") if (package / name).is_dir()], relink=False)
    push(place, cache={"dir": str(cache)})
    git(package, "add", "--all")
    git(package, "-c", "user.name=padflow", "-c", "user.email=", "commit", "--quiet", "--message", "Add the package")


@contextmanager
def _dvc_errors() -> Iterator[None]:
    logger = logging.getLogger("dvc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    except DvcException as error:
        raise PadflowError(f"DVC: {error}") from error
    finally:
        logger.setLevel(level)


def _adapt_to_machine(dvc_dir: Path) -> None:
    """Work around missing locks or a read-only site cache, in `config.local` so that DVC's own commands work too."""
    config, needed = Config(str(dvc_dir)), dict[str, Any]()
    if not config["core"].get("hardlink_lock") and not supports_locks(dvc_dir):
        needed["hardlink_lock"] = True
        for name in ("lock", "rwlock.lock"):  # left by the other kind of lock, they would count as held
            remove_file(dvc_dir / "tmp" / name)
    if _site_cache_is_read_only(config["core"].get("site_cache_dir")):
        needed["site_cache_dir"] = str(spare_folder("dvc"))
    if needed:
        with config.edit("local") as local:
            local["core"].update(needed)


def _site_cache_is_read_only(configured: str | None) -> bool:
    return not os.environ.get(SITE_CACHE_VARIABLE) and not is_writable(Path(site_cache_dir(configured), "repo"))


@contextmanager
def _site_cache_for_init() -> Iterator[None]:
    """`Repo.init` needs the site cache before there is a configuration that could name another."""
    if not _site_cache_is_read_only(None):
        yield
        return
    os.environ[SITE_CACHE_VARIABLE] = str(spare_folder("dvc"))
    try:
        yield
    finally:
        del os.environ[SITE_CACHE_VARIABLE]
