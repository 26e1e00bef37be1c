"""A key covers the code that made a result, and every command gives the same answer to "is it stale?"."""

import json
import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import padflow as library
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.live.bundle import open_bundle
from padflow.live.export import export
from padflow.live.verdict import judge
from padflow.models.learning.backbone import Backbone
from padflow.project.dependencies import make_links
from padflow.project.find_model import find_trained
from padflow.settings.file import load_settings
from tests.projects import change, commit_all, digests, dvc, padflow, sample
from tests.stages import run_stages, update

LEVEL = """
{top}
class Level:
    columns = {{"level": "float32"}}

    def __init__(self, offset):
        self.offset = offset

    def recipe(self, clip):
        return {{}}

    def start(self, clip, emit):
        {inner}
        emit({{"level": gain + self.offset}})
        return self

    def add(self, frame):
        pass

    def finish(self):
        pass

def create(settings, option):
    return Level(settings.plugins.get("level", {{}}).get("offset", 0))
"""
BESIDE = "import sys, pathlib; sys.path.insert(0, str(pathlib.Path(__file__).parent))"


@pytest.fixture
def project(copy_of_finished):
    return Project.at(copy_of_finished)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def levels(project):
    return {pd.read_parquet(file)["level"][0] for file in (project / "store/features/level").iterdir()}


def stale_for_each_command(project, tmp_path):
    """The stages that `status` and `dvc status` name first, and whether `handoff` and `export` refuse."""
    by_dvc = list(json.loads(dvc("status", "--json", cwd=project.root)))  # before any padflow command has run
    by_status = [line.split()[0] for line in padflow("status", cwd=project.root).splitlines() if " stale" in line]
    for command in (("handoff", tmp_path / "package"), ("export", "lbp", tmp_path / "bundle")):
        said = padflow(*command, cwd=project.root, ok=not by_status)
        assert ("padflow run" in said) == bool(by_status)
        shutil.rmtree(command[-1], ignore_errors=True)
    return by_status, by_dvc


@pytest.mark.parametrize(
    ("top", "inner"), [(f"{BESIDE}\nfrom _first import gain", "pass"), (BESIDE, "from _first import gain")]
)
def test_an_edit_of_a_helper_between_two_runs_in_one_process_counts(project, top, inner):
    write(project / "plugins/features/level.py", LEVEL.format(top=top, inner=inner))
    write(project / "plugins/features/_first.py", "from _second import gain")
    change(project, "features.extra=[level]")
    for gain in (1, 2):
        write(second := project / "plugins/features/_second.py", f"gain = {gain}")
        os.utime(second, (0, 0))  # the same size and time, which Python takes for the same code
        run_stages(project, "features")
        assert levels(project) == {gain}
    assert run_stages(project, "features") == {"features": []}


def test_a_plugin_sees_only_its_own_settings_and_they_are_in_its_key(project):
    write(project / "plugins/features/level.py", LEVEL.format(top="gain = 1", inner="pass"))
    change(project, "features.extra=[level]", "plugins.level.offset=1")
    run_stages(project, "features")
    change(project, "plugins.other.anything=1")
    assert run_stages(project, "features") == {"features": []}
    assert load_settings(project.params).for_plugin("level").plugins == {"level": {"offset": 1}}
    update(project)
    commit_all(project.root, "Add a plug-in")
    dvc("exp", "run", "features", "-S", "plugins.level.offset=5", cwd=project.root)
    assert levels(project) == {6}


def test_every_command_sees_an_edited_helper_of_an_installed_plugin(project, tmp_path, monkeypatch):
    site = tmp_path / "site"
    write(site / "lab/__init__.py", "")
    write(site / "lab/level.py", LEVEL.format(top="from .constants import gain", inner="pass"))
    write(site / "lab/constants.py", "gain = 1")
    write(site / "lab-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lab\nVersion: 1\n")
    write(site / "lab-1.dist-info/entry_points.txt", "[padflow.features]\nlevel = lab.level\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    change(project, "features.extra=[level]")
    padflow("run", cwd=project.root)
    assert stale_for_each_command(project, tmp_path) == ([], [])
    write(site / "lab/constants.py", "gain = 7")
    assert stale_for_each_command(project, tmp_path) == (["features"], ["features"])
    padflow("features", cwd=project.root)
    assert levels(project) == {7}


def test_every_command_sees_an_upgraded_ffmpeg(project, tmp_path, program):
    def install(version):
        script = (
            f'#!/bin/sh\ncase "$*" in *-version*) echo ffmpeg {version};; *) exec {program("ffmpeg")} "$@";; esac\n'
        )
        write(tmp_path / "ffmpeg", script)
        (tmp_path / "ffmpeg").chmod(0o755)

    install(7)
    change(project, "variants.bitrate.encoder=ffmpeg", f"variants.bitrate.ffmpeg.binary={tmp_path / 'ffmpeg'}")
    padflow("run", cwd=project.root)
    install(8)
    assert stale_for_each_command(project, tmp_path) == (["variants"], ["variants"])


def test_a_hub_backbones_revision_is_in_its_key_and_dvc_watches_it(project, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    change(project, "models=[summary-gru]", "training.summary_gru.backbone=lab/net")
    seen = []
    for revision in ("a" * 40, "b" * 40):
        write(tmp_path / "models--lab--net/refs/main", revision)
        for name in ("config.json", "model.safetensors"):
            write(tmp_path / "models--lab--net/snapshots" / revision / name, "")
        make_links(project, load_settings(project.params))
        seen.append((Backbone("lab/net").identity[1], (project / ".padflow/code/train/lab--net.source").read_text()))
    assert seen == [("a" * 40,) * 2, ("b" * 40,) * 2]


TWINS = """
import shutil
from padflow.variants import Planned, Rendered

class Twins:
    def plan(self, parent):
        return [Planned(tag=tag, variant="twin", label=parent.label, recipe={}) for tag in TAGS]

    def render(self, source, outputs):
        return [shutil.copyfile(source.path, path) and Rendered() for _, path in outputs]

def create(settings):
    return Twins()
"""


def test_two_variants_with_equal_recipes_are_both_made_but_need_two_tags(project):
    write(project / "plugins/variants/twins.py", TWINS.replace("TAGS", '"ab"'))
    change(project, "variants.extra=[twins]")
    run_stages(project, "variants")
    twins = library.open(project.root).videos.query("variant == 'twin' and subject == 'ada'")
    assert [(project / path).exists() for path in set(twins.path)] == [True, True]
    write(project / "plugins/variants/twins.py", TWINS.replace("TAGS", '"aa"'))
    with pytest.raises(PadflowError, match='a second video with the tag "a"'):
        run_stages(project, "variants")


def test_going_back_to_an_earlier_setting_or_model_computes_nothing(project, finished):
    earlier = project.params.read_text()
    change(project, "variants.replay.per_video=0", "features.summary.noise_sigma=0.1", "models=[sbp]")
    assert "has only bona fide videos" in padflow("run", cwd=project.root, ok=False)
    change(project, "variants.replay.per_video=1")
    assert "variants: nothing to compute" in padflow("run", cwd=project.root)
    project.params.write_text(earlier)
    assert padflow("run", cwd=project.root).count("nothing to compute") == 6
    for folder in ("store", "reports"):
        assert digests(project / folder) == digests(finished / folder)
    assert "up to date" in dvc("status", cwd=project.root)


NO_FILES = """
from padflow import Fitted, Model

class Brightness(Model):
    def fit(self, training):
        return Fitted()

    def load(self, folder):
        return lambda windows: windows.mean(axis=(1, 2, 3, 4)) / 255

def create(settings, option):
    return Brightness()
"""
SMALL_PICTURES = """
class Small:
    columns = {"frame": "int32", "pixels": "image"}

    def recipe(self, clip):
        return {}

    def start(self, clip, emit):
        self.emit = emit
        return self

    def add(self, frame):
        self.emit({"frame": frame.index, "pixels": frame.rgb()[:20, :28]})

    def finish(self):
        pass

def create(settings, option):
    return Small()
"""
ON_SMALL_PICTURES = """
from padflow import CropNetwork

class Flat(CropNetwork):
    feature = "small"

    def prepare(self, windows):
        return windows.reshape(len(windows), -1).astype("float32") / 255

    def build(self):
        from torch import nn

        return nn.Linear(20 * 28 * 3, 2)

def create(settings, option):
    return Flat(settings)
"""


def test_a_model_may_write_no_file_and_a_crop_network_exports_at_any_size(project, samples, tmp_path):
    write(project / "plugins/models/brightness.py", NO_FILES)
    write(project / "plugins/models/flat.py", ON_SMALL_PICTURES)
    write(project / "plugins/features/small.py", SMALL_PICTURES)
    change(project, "models=[brightness, flat]", "training.max_steps=2", "evaluation.bootstrap=20")
    update(project)
    assert 0 < judge(find_trained(project, "brightness").scorer(), sample(samples, 6)).score < 1
    export(trained := find_trained(project, "flat"), tmp_path / "bundle")
    scorers = trained.scorer(), open_bundle(tmp_path / "bundle", plugin_project=project.root)
    assert np.ptp([judge(scorer, sample(samples, 6)).score for scorer in scorers]) < 1e-4


def test_a_stage_by_itself_is_refused_after_an_earlier_one_has_new_settings(project, tmp_path):
    change(project, "seed=77")
    assert "The settings of ingest have changed" in padflow("report", cwd=project.root, ok=False)
    change(project, "seed=0")
    for name in ("ada", "ben", "cyd"):
        shutil.rmtree(project / "data/bona_fide" / name)
    assert "are gone" in padflow("export", "lbp", tmp_path / "bundle", cwd=project.root, ok=False)


def test_a_helper_in_a_folder_that_the_plugin_adds_to_the_path_counts(project, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    top = f"import sys; sys.path.append({str(tmp_path / 'lib')!r}); from far_away import gain"
    write(project / "plugins/features/level.py", LEVEL.format(top=top, inner="pass"))
    change(project, "features.extra=[level]")
    for gain in (1, 100):
        write(tmp_path / "lib/far_away.py", f"gain = {gain}")
        run_stages(project, "features")
        assert levels(project) == {gain}
