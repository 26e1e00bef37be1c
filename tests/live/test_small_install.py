"""A new environment made from requirements-serve.txt."""

import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from padflow.media.pictures import save_picture
from tests.conftest import absent
from tests.live.projects import person
from tests.live.servers import serving
from tests.projects import call, once, padflow

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def small(common_folder):
    """Its `bin` folder. It is built from the files that the Dockerfile gets."""
    if not (uv := shutil.which("uv", path=ROOT / "build/uv/bin") or shutil.which("uv")):
        absent("needs uv, which `make test` installs")

    def make(folder):
        (source := folder / "source").mkdir(parents=True)
        for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        call(uv, "venv", "--python", sys.executable, folder / "venv")
        install = [uv, "pip", "install", "--compile-bytecode", "--python", folder / "venv"]
        call(*install, "--requirement", "requirements-serve.txt", "--constraint", "constraints.txt", cwd=source)
        call(*install, "--no-deps", source)

    return once(common_folder / "small-install", make) / "venv/bin"


def test_its_requirements_are_among_those_of_the_whole():
    lines = {line for line in (ROOT / "requirements-serve.txt").read_text().splitlines() if not line.startswith("#")}
    assert lines < set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])


def test_it_is_small(small):
    assert sum(path.lstat().st_size for path in (small.parent / "lib").rglob("*")) < 600e6
    assert not {path.name for path in small.parent.glob("lib/*/site-packages/*")} & {"torch", "prefect", "dvc"}


@pytest.mark.parametrize("name", ["pretrained", "em", "summary-gru", "lbp-top", "sbp"])
def test_it_scores_as_the_whole_does(small, pretrained_bundle, bundle_of, clip, name, tmp_path):
    bundle = pretrained_bundle if name == "pretrained" else bundle_of(name)
    assert call(small / "padflow", "score", bundle, clip, cwd=tmp_path).stdout == padflow("score", bundle, clip)


def test_the_service_the_watcher_and_the_detector_work(small, pretrained_bundle, clip, tmp_path):
    save_picture(person(1, 1)[0], photo := tmp_path / "photo.jpg")
    table = call(small / "padflow", "score", pretrained_bundle, photo, clip, cwd=tmp_path).stdout
    with serving(pretrained_bundle, "--workers", 1, padflow=small / "padflow", cwd=tmp_path) as server:
        for path in (photo, clip):
            answer = server.post("/score", content=path.read_bytes()).json()
            assert f"{path},{answer['score']},{answer['verdict']}," in table
        assert [server.get(route).status_code for route in ("/", "/page.js", "/page.css")] == [200] * 3
    watch = ["watch", pretrained_bundle, clip, "--annotate", "seen.mp4"]
    assert '"frame": 31' in call(small / "padflow", *watch, cwd=tmp_path).stdout
    code = "import padflow, sys; print(padflow.Detector(sys.argv[1]).score(sys.argv[2]).score)"
    assert call(small / "python", "-c", code, pretrained_bundle, photo, cwd=tmp_path).stdout.strip() in table


@pytest.mark.parametrize(
    "command", ["run", "init study", "score pretrained a.jpg", "serve pretrained", "calibrate pretrained a b"]
)
def test_anything_else_says_what_to_install_or_export(small, command, tmp_path):
    said = call(small / "padflow", *command.split(), cwd=tmp_path, ok=False).stdout
    assert "pip install ." in said
    assert "padflow export pretrained" in said
    assert not list(tmp_path.iterdir())


def test_so_does_the_default_detector(small, tmp_path):
    code = "import padflow\ntry: padflow.Detector()\nexcept padflow.PadflowError as error: print(error)"
    assert "padflow export pretrained" in call(small / "python", "-c", code, cwd=tmp_path).stdout
