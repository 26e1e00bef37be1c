"""Bringing a project that padflow 0.1 made up to date: its settings, and its git and DVC files, but not its store."""

import logging
import os
import re
from collections.abc import Mapping
from typing import Any

from padflow.core.files import edit
from padflow.core.project import METRICS, SPLITS, Project
from padflow.project.dependencies import DATA_LINK
from padflow.project.dvc_lock import path_of
from padflow.project.git import git, git_root
from padflow.settings.file import read_document, write_document, yaml_text

SPLITS_IN_GIT = f"!/{SPLITS}".encode()
_OLD_HEADER = re.compile(r"\A# padflow keeps the `deps`.*?makes the stages stale\.\n", re.DOTALL)

log = logging.getLogger(__name__)


def upgrade(project: Project, stages: Mapping[str, Any], header: str, managed_deps: str) -> None:
    """Version 0.1 kept the splits, and so the subjects' names, in git, where `forget` cannot reach them.

    `stages` are those of a new `dvc.yaml`, and `managed_deps` is the key under which it lists padflow's dependencies.
    """
    ignore, pipeline = project / ".gitignore", project / "dvc.yaml"
    lines = ignore.read_bytes().splitlines() if ignore.exists() else []
    if SPLITS_IN_GIT not in lines:
        return
    _keep_bitrate_copies(project)
    if pipeline.exists():
        document = read_document(pipeline)
        for name in document.get("stages", {}).keys() & stages.keys():
            _upgrade_stage(project, document["stages"][name], stages[name], managed_deps)
        edit(pipeline, _OLD_HEADER.sub(lambda _: header, yaml_text(document)).encode())
    if git_root(project.root):
        git(project.root, "rm", "--cached", "--force", "--quiet", "--ignore-unmatch", SPLITS)
    edit(ignore, b"".join(line + b"\n" for line in lines if line != SPLITS_IN_GIT))
    log.info(f"{SPLITS} names people, so DVC now versions it in place of git. Commit that change.")
    if "DVC_STAGE" in os.environ:
        log.info("DVC has read dvc.yaml as it was before this upgrade, so run the same DVC command again afterwards.")


def _keep_bitrate_copies(project: Project) -> None:
    """Version 0.1 copied every tested video, and today's default would take some of those rows out of the store."""
    document = read_document(project.params)
    if bitrate := (document.get("variants") or {}).get("bitrate"):
        bitrate.setdefault("videos", "all")
        write_document(project.params, document)


def _upgrade_stage(project: Project, stage: dict[str, Any], new: Mapping[str, Any], managed_deps: str) -> None:
    """Take out what has changed. The caller then adds what the stage lacks."""
    linked = {"data"} if DATA_LINK in map(path_of, new["outs"]) else set()
    for dep in set(stage.get("deps", ())) - set(new.get("deps", ())):
        # A missing dependency would stop DVC, so it is dropped even if the user added it.
        if dep.partition("/")[0] in linked or not ("$" in dep or (project / dep).exists()):
            stage.setdefault("meta", {}).setdefault(managed_deps, []).append(dep)
    for kind in stage.keys() & {"outs", "metrics"}:
        stage[kind] = [out for out in stage[kind] if path_of(out) not in (SPLITS, METRICS)]
