"""Fixtures for what a test needs from outside the repository, and one finished project to copy."""

import os
import shutil
import signal
import sys
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

import padflow.project  # noqa: F401  It switches usage reports off, also for tests that import those libraries.
from padflow.core.errors import PadflowError
from padflow.media.faces import HUB, HUB_FILE, HUB_REPOSITORY, hub_file, resolve_detector
from tests import projects

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
FOLDERS_WITHOUT_FACES = {"core", "datasets", "media", "settings", "store"}

# Started in the background, pytest inherits an ignored Ctrl-C, and would pass that on to the commands that it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)


def absent(reason):
    """A contributor may lack it; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def pytest_configure():
    """Without yuface, `detector: auto` means the hub's YuNet. It comes from ../shared, through a cache of our own.

    The cache outlasts the run, so that the backbones are downloaded into it only once.
    """
    yunet, hub_cache = SHARED / "models" / HUB_FILE, ROOT / "build" / "hub-cache"
    if resolve_detector("auto") != HUB or not yunet.is_file():
        return
    os.environ["HF_HUB_CACHE"] = str(hub_cache)
    if not os.environ.get("PYTEST_XDIST_WORKER"):
        repository, revision = hub_cache / f"models--{HUB_REPOSITORY.replace('/', '--')}", "0" * 40
        for folder in ("refs", f"snapshots/{revision}"):
            (repository / folder).mkdir(parents=True, exist_ok=True)
        (repository / "refs" / "main").write_text(revision)
        shutil.copyfile(yunet, repository / "snapshots" / revision / HUB_FILE)


@cache
def _has_face_detector():
    try:
        return resolve_detector("auto") != HUB or hub_file().is_file()
    except PadflowError:
        return False


def pytest_runtest_setup(item):
    if item.path.parent.name not in FOLDERS_WITHOUT_FACES and not _has_face_detector():
        absent(f"needs a face detector: the yuface package, the model hub, or ../shared/models/{HUB_FILE}")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party clips, models and baselines that lies beside the checkout."""
    if not (SHARED / "data").is_dir():
        absent("needs ../shared, which holds third-party clips and models")
    return SHARED


@pytest.fixture(scope="session")
def real_attacks():
    """The folder that `../shared/baseline/real_attacks.py collect` wrote. Not even CI has these files."""
    folder = os.environ.get("PADFLOW_REAL_ATTACKS")
    return Path(folder) if folder else pytest.skip("needs PADFLOW_REAL_ATTACKS, the folder of the real attack files")


@pytest.fixture(scope="session")
def program():
    """`program("ffmpeg")` is that program's path."""
    return lambda name: shutil.which(name) or absent(f"needs the program {name} on PATH")


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """One for all of a run's pytest-xdist workers."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base


@pytest.fixture(scope="session", autouse=True)
def _environment(common_folder):
    """Commands come from this Python's environment, and leave the user's own Prefect, DVC and git settings alone."""
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    os.environ.update(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        PYTHONPATH=str(Path(__file__).parent / "startup"),
        OMP_WAIT_POLICY="PASSIVE",  # tests run side by side, and an idle thread that spins takes another's core
        PREFECT_HOME=str(common_folder / "prefect"),
        PADFLOW_CACHE_DIR=str(common_folder / "cache"),
        DVC_SITE_CACHE_DIR=str(common_folder / "dvc"),
        GIT_CONFIG_GLOBAL=str(common_folder / "gitconfig"),
    )
    with FileLock(common_folder / "gitconfig.lock"):
        if not (common_folder / "gitconfig").exists():
            (common_folder / "gitconfig").write_text("[user]\nname = padflow tests\nemail = tests@example.invalid\n")


@pytest.fixture(scope="session")
def samples(common_folder):
    """The output of `padflow samples`. Do not change it."""
    return projects.once(common_folder / "samples", lambda folder: projects.padflow("samples", folder))


@pytest.fixture(scope="session")
def finished(common_folder, samples):
    """A small project after `padflow run --workers 2`, committed to git. Do not change it."""

    def make(folder):
        projects.padflow("run", "--workers", 2, "--project", projects.new_project(folder, samples))
        projects.commit_all(folder, "First run")

    return projects.once(common_folder / "finished", make)


@pytest.fixture
def copy_of_finished(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project", symlinks=True)
