import shutil
import subprocess
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import padflow
from tests.projects import call

ROOT = Path(__file__).parents[1]


def test_the_wheel_has_every_source_file(tmp_path):
    source = tmp_path / "source"
    for folder in ("padflow", "flows", "tasks"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source)
    packed = {name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info" not in name}
    assert packed == {name if name.startswith("padflow/") else f"padflow/{name}" for name in expected}


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "padflow", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "pandas", "pyarrow", "av", "cv2", "torch", "prefect", "dvc"}
    assert "summarize" in done.stdout


def test_the_import_paths_of_the_released_manual_give_the_public_names():
    paths = """core.records.Box core.records.Source datasets.Entry datasets.Tree features.tracking.Tracker
        media.decode.Decoding media.encode.Encoder media.encode.encoder_id media.faces.load_detector media.frames.Frame
        models.Model models.families.crop_network.CropNetwork models.learning.records.Fitted
        models.serving.decisions.Sliding models.serving.decisions.WholeVideo settings.simulator.ReplaySettings
        variants.Planned variants.Rendered variants.simulator.still.simulate_still"""
    for module, _, name in (path.rpartition(".") for path in paths.split()):
        assert getattr(import_module(f"padflow.{module}"), name) is getattr(padflow, name)
