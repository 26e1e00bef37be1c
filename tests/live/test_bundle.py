import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from padflow.core.errors import PadflowError
from padflow.live.bundle import CARD, MANIFEST, NETWORK, open_bundle
from padflow.live.export import export
from padflow.live.verdict import judge
from padflow.media.faces import HUB_FILE
from padflow.models.families.texture_svm import TextureSvm
from padflow.project.find_model import find_trained
from tests.live.projects import sample_project
from tests.projects import digests

SCORE = """
import json, sys
from padflow.cli import main
try:
    main()
finally:
    print(json.dumps(list(sys.modules)))
"""
SLOW = {"torch", "timm", "prefect", "dvc", "pandas", "pyarrow", "sklearn", "skimage", "scipy", "matplotlib", "onnx"}


def edit(bundle, **changes):
    (bundle / MANIFEST).write_text(json.dumps(json.loads((bundle / MANIFEST).read_text()) | changes))


@pytest.mark.parametrize("name", ["em", "lbp-top", "summary-gru"])
def test_it_scores_elsewhere_without_slow_libraries_or_telemetry(bundle_of, clip, name, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    for arguments in (["score", bundle_of(name), clip, "--out", "scores.csv"], ["watch", bundle_of(name), clip]):
        command = [sys.executable, "-c", SCORE, *arguments]  # `score` leaves the model to a worker
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
        assert (SLOW | {"PIL"}).isdisjoint(json.loads(done.stdout.splitlines()[-1]))
    assert re.search(r"\d,(attack|bona_fide),", (tmp_path / "scores.csv").read_text())
    assert not list(home.iterdir())  # with telemetry on, ONNX Runtime keeps a device id and its events here


@pytest.mark.parametrize("name", ["em", "summary-gru"])
def test_it_names_no_subject_file_or_machine_path(bundle_of, project, name):
    for path in bundle_of(name).iterdir():
        for private in ("somebody", "at-home", str(project.root.parent), sys.prefix):
            assert private.encode() not in path.read_bytes(), path.name
    card = (bundle_of(name) / CARD).read_text()
    assert "**Attacks were simulated.**" in card
    assert "\n| test | 1 | 1 | 1 | simulated | " in card
    assert re.search(r"% \| [01]\.\d{3} \|\n", card)  # AUC, as in the report


def test_it_carries_the_detectors_file(shared, tmp_path):
    shutil.copy(shared / "models" / HUB_FILE, tmp_path / "yunet.onnx")
    project = sample_project(tmp_path / "p", "models=[lbp]", f"features.detector={tmp_path}/yunet.onnx", frames=3)
    clip = shutil.copy(project / "data/bona_fide/somebody0/at-home.mp4", tmp_path)
    trained = find_trained(project, "lbp")
    export(trained, tmp_path / "bundle")
    expected = judge(trained.scorer(), tmp_path / clip).score
    shutil.rmtree(project.root)
    (tmp_path / "yunet.onnx").unlink()
    assert judge(open_bundle(tmp_path / "bundle"), tmp_path / clip).score == pytest.approx(expected, abs=1e-5)


def test_code_in_a_bundle_is_not_run(bundle_of, project, clip, tmp_path):
    bundle = shutil.copytree(bundle_of("own"), tmp_path / "bundle")
    shutil.copytree(project / "plugins", bundle / "plugins")
    shutil.copy(project.params, bundle)
    command = [sys.executable, "-m", "padflow", "score", ".", clip, "--out", "-"]
    done = subprocess.run(command, cwd=bundle, capture_output=True, text=True)
    assert done.returncode == 1
    assert "needs the plug-in features/wide" in done.stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "Upgrade padflow"),
        ({"threshold": float("nan")}, "is damaged"),
        ({"detector": "../other.onnx"}, "is damaged"),
        ({"algorithms": {"crops": 0}}, "threshold would not hold"),
        ({"feature_key": "other"}, "threshold would not hold"),
        ({"settings": {"newer": 1}}, "threshold would not hold"),
    ],
)
def test_one_that_cannot_be_served_as_it_was_made_is_refused(bundle, changes, message):
    edit(bundle, **changes)
    with pytest.raises(PadflowError, match=message):
        open_bundle(bundle)


def test_a_cut_network_is_refused(bundle):
    (bundle / NETWORK).write_bytes((bundle / NETWORK).read_bytes()[:-1])
    with pytest.raises(PadflowError, match=r"model\.onnx is missing or damaged"):
        open_bundle(bundle)


def test_export_replaces_a_bundle_and_nothing_else(project, bundle, bundle_of):
    export(find_trained(project, "lbp"), bundle)
    assert digests(bundle) == digests(bundle_of("lbp"))
    (bundle / "notes.txt").write_text("mine")
    for destination in (bundle, bundle / "notes.txt"):
        with pytest.raises(PadflowError, match="something other than a bundle"):
            export(find_trained(project, "lbp"), destination)


def test_an_onnx_file_that_disagrees_is_not_exported(project, tmp_path, monkeypatch):
    trained = find_trained(project, "lbp")
    other = find_trained(project, "own")
    write = TextureSvm.export_onnx
    monkeypatch.setattr(TextureSvm, "export_onnx", lambda self, folder, path: write(self, other.folder, path))
    with pytest.raises(PadflowError, match="away from the trained model"):
        export(trained, tmp_path / "bundle")
    assert not list(tmp_path.iterdir())
