"""The files that describe a project to DVC and git, kept in step with its settings."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from padflow.core import project as paths
from padflow.core import versions
from padflow.core.files import atomic, write_if_changed
from padflow.core.keys import digest_of, is_hidden
from padflow.core.project import Project
from padflow.settings import Settings
from padflow.settings.file import document_of, read_document, yaml_text

VERSIONS_LINK = ".padflow/versions"
LOCK_ARCHIVE = ".padflow/locks"
ALWAYS = "always_changed"

# The settings that each stage reads.
PARAMS = {
    "ingest": ["seed", "datasets", "ingest", "protocols", "features.detector", "received"],
    "variants": ["seed", "ingest", "variants", "features.detector"],
    "features": ["seed", "ingest", "features", "models"],
    "train": ["seed", "variants", "models", "training"],
    "evaluate": ["seed", "variants", "models", "training", "evaluation"],
    "report": [name for name in Settings.model_fields if name != "execution"],
}
DEPS = {
    "variants": [paths.MANIFEST, VERSIONS_LINK],
    "features": [paths.VARIANTS, VERSIONS_LINK],
    "train": [paths.MANIFEST, paths.FEATURES, VERSIONS_LINK],
    "evaluate": [paths.MANIFEST, paths.FEATURES, paths.MODELS, VERSIONS_LINK],
    "report": [paths.FEATURES, paths.MODELS, paths.SCORES, VERSIONS_LINK],
}
FILES = {
    "ingest": [paths.SPLITS, VERSIONS_LINK],
    "report": [paths.REPORT_PAGE, paths.GALLERY_PAGE],
}
NOT_PUSHED = (paths.THUMBNAILS, paths.CLIPS, paths.GALLERY_PAGE)  # whole frames of people
NOT_CACHED = (paths.SPLITS, VERSIONS_LINK)

HEADER = """\
# padflow keeps the `deps`, `params` and `always_changed` of its own stages up to date, and leaves the rest alone.
# persist: true   the store, not DVC, decides which video is recomputed
# push: false     variant videos and pictures of people stay on this machine
# .padflow/versions links to the installed padflow's version numbers, so an upgrade makes the stages stale.
"""
DATA_DVC = """\
# cache: false makes DVC record the raw videos' hash, but never copy, upload or remove them.
outs:
- path: data
  cache: false
  hash: md5
"""
GIT_IGNORED = (
    "__pycache__/",
    "/.padflow/",
    "/data/",
    "/store/*",
    f"!/{paths.SPLITS}",
    "/reports/*",
    "!/reports/.gitkeep",
    f"!/{paths.METRICS}",
)
DVC_IGNORED = ("__pycache__", ".draft-*", ".DS_Store", "._*")


def pipeline(project: Project, settings: Settings) -> dict[str, Any]:
    """The content of `dvc.yaml`."""
    stages: dict[str, Any] = {}
    for stage in settings.stages:
        stages[stage] = {
            "cmd": f"padflow {stage}",
            "deps": _deps(project, settings, stage),
            "params": list(PARAMS[stage]),
            "outs": [{path: _options(path)} for path in (*paths.FOLDERS[stage], *FILES.get(stage, ()))],
        }
    stages["evaluate"]["metrics"] = [{paths.METRICS: {"cache": False, "persist": True}}]
    plots = {
        "roc": {"x": "attacks_accepted", "y": "bona_fide_accepted"},
        "bitrate": {"x": "achieved_kbps", "y": "auc"},
        "training": {"x": "step", "y": "dev_loss"},
    }
    drawn = [{f"{paths.PLOTS}/{name}.csv": {"template": "scatter", **axes}} for name, axes in plots.items()]
    return {"stages": stages, "plots": drawn}


def sync(project: Project, settings: Settings) -> None:
    """Bring the project's own files in step with its settings and with the installed padflow."""
    _link_versions(project)
    archive_lock(project)
    _add_missing_settings(project, settings)
    inside = [Path(folder) for folder in _dataset_folders(project, settings)]
    ignored = [f"/{_literal(folder)}/" for folder in inside if not folder.is_absolute() and ".." not in folder.parts]
    _add_lines(project / ".gitignore", [*GIT_IGNORED, *ignored])
    _add_lines(project / ".dvcignore", DVC_IGNORED)

    path, wanted = project / "dvc.yaml", pipeline(project, settings)
    if not path.exists():
        write_if_changed(path, (HEADER + yaml_text(wanted)).encode())
        return
    document = read_document(path)
    stages = {name: stage for name, stage in document.get("stages", {}).items() if name in wanted["stages"]}
    needed = {name: {"deps": wanted["stages"][name]["deps"], "params": _params(name, stages[name])} for name in stages}
    if outdated := [name for name, stage in stages.items() if any(stage.get(k) != v for k, v in needed[name].items())]:
        for name in outdated:
            stages[name].update(needed[name])
        write_if_changed(path, yaml_text(document).encode())


def mark_unsettled(project: Project, unsettled: Mapping[str, bool]) -> None:
    """DVC counts a stage as done once its command ends. One that left something to try again must run all the same."""
    path = project / "dvc.yaml"
    document = read_document(path)
    stages = {name: stage for name, stage in document.get("stages", {}).items() if name in unsettled}
    if outdated := [name for name, stage in stages.items() if stage.get(ALWAYS, False) != unsettled[name]]:
        for name in outdated:
            if unsettled[name]:
                stages[name][ALWAYS] = True
            else:
                del stages[name][ALWAYS]
        write_if_changed(path, yaml_text(document).encode())


def unlock(project: Project, stages: Iterable[str]) -> None:
    """Take these stages out of `dvc.lock`, as if they had never run."""
    if (lock := project / "dvc.lock").exists():
        document = read_document(lock)
        for stage in stages:
            document["stages"].pop(stage, None)
        write_if_changed(lock, yaml_text(document).encode())


def archive_lock(project: Project) -> None:
    """Keep each `dvc.lock`, so that `padflow forget` finds the versions in DVC's cache that git never saw."""
    if (lock := project / "dvc.lock").exists():
        write_if_changed(project / LOCK_ARCHIVE / f"{digest_of(lock)[:16]}.yaml", lock.read_bytes())


def _params(stage: str, present: dict[str, Any]) -> list[Any]:
    given = list(present.get("params", ()))
    return given + [name for name in PARAMS[stage] if name not in given]


def _literal(path: Path) -> str:
    """A path as a line of `.gitignore`, which would read it as a pattern."""
    return re.sub(r"([][*?\\])", r"\\\1", path.as_posix())


def _deps(project: Project, settings: Settings, stage: str) -> list[str]:
    own, optional = DEPS.get(stage, []), ["plugins", *settings.model_files]
    if stage == "ingest":
        own = [path for folder in _dataset_folders(project, settings) for path in _with_links(project, folder)]
        optional += [paths.RECEIVED, paths.FORGOTTEN]
    return [*own, *(path for path in optional if (project / path).exists())]


def _with_links(project: Project, folder: str) -> Iterator[str]:
    """The folder and the links to folders in it, since DVC follows a link only when it is named."""
    yield folder
    for parent, children, _ in os.walk(project / folder):
        children[:] = sorted(name for name in children if not is_hidden(name))
        for link in (Path(parent, name) for name in children):
            if link.is_symlink() and not Path(parent).resolve().is_relative_to(link.resolve()):
                yield f"{folder}/{link.relative_to(project / folder).as_posix()}"


def _dataset_folders(project: Project, settings: Settings) -> list[str]:
    folders = (Path(dataset.path) for dataset in settings.datasets.values())
    relative = (path.relative_to(project.root) if path.is_relative_to(project.root) else path for path in folders)
    return list(dict.fromkeys(path.as_posix() for path in relative))


def _options(path: str) -> dict[str, bool]:
    options = {"persist": True}
    if path in NOT_PUSHED:
        options["push"] = False
    if path in NOT_CACHED:
        options["cache"] = False
    return options


def _link_versions(project: Project) -> None:
    link, target = project / VERSIONS_LINK, Path(versions.__file__).resolve()
    if link.resolve() != target:
        with atomic(link) as draft:
            draft.symlink_to(target)


def _add_missing_settings(project: Project, settings: Settings) -> None:
    """DVC refuses a stage whose parameters are not in the file, so write out the defaults that were left out."""
    document = read_document(project.params)
    missing = [name for name in PARAMS["report"] if name not in document]
    if missing or "detector" not in (document["features"] or {}):
        defaults = document_of(settings)
        document.update({name: defaults[name] for name in missing})
        document["features"] = document["features"] or defaults["features"]
        document["features"].setdefault("detector", settings.features.detector)
        write_if_changed(project.params, yaml_text(document).encode())


def _add_lines(path: Path, lines: Iterable[str]) -> None:
    present = path.read_text().splitlines() if path.exists() else []
    if missing := [line for line in dict.fromkeys(lines) if line not in present]:
        write_if_changed(path, "\n".join([*present, *missing, ""]).encode())
