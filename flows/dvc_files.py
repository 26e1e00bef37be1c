"""The files that describe a project to DVC and git, kept in step with its settings."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from padflow.core import project as paths
from padflow.core import versions
from padflow.core.files import atomic, edit
from padflow.core.keys import is_hidden
from padflow.core.project import Project
from padflow.flows.dvc_lock import archive_lock
from padflow.flows.handoff_records import back_up_handoff_records
from padflow.flows.upgrade import upgrade
from padflow.settings import Settings
from padflow.settings.file import document_of, read_document, write_document, yaml_text
from padflow.sharing.forgotten import Forgotten

VERSIONS_LINK = ".padflow/versions"
MANAGED_DEPS = "padflow_deps"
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
NOT_CACHED = (VERSIONS_LINK,)

HEADER = """\
# padflow adds the `deps` and `params` that its stages need, sets `always_changed`, and leaves the rest alone.
# `dvc push` uploads faces and names: the features are summaries and head crops, which show faces, and the tables
# name the subjects. Give the remote the same protection as the videos.
# persist: true   the store, not DVC, decides which video is recomputed
# push: false     variant videos, thumbnails and the gallery stay on this machine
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
    "/store/*",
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
        if managed := [path for path in stages[stage]["deps"] if path not in DEPS.get(stage, ())]:
            stages[stage]["meta"] = {MANAGED_DEPS: managed}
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
    upgrade(project, HEADER, MANAGED_DEPS)
    _link_versions(project)
    archive_lock(project)
    back_up_handoff_records(project)
    Forgotten(project).upgrade()
    _add_missing_settings(project, settings)
    _add_lines(project / ".gitignore", GIT_IGNORED)
    _ignore_datasets(project, settings)
    _add_lines(project / ".dvcignore", dvc_ignored())

    path, wanted = project / "dvc.yaml", pipeline(project, settings)
    if not path.exists():
        edit(path, (HEADER + yaml_text(wanted)).encode())
    else:
        document = read_document(path)
        stages = {name: stage for name, stage in document.get("stages", {}).items() if name in wanted["stages"]}
        before = deepcopy(stages)
        for name, stage in stages.items():
            _merge_stage(stage, wanted["stages"][name])
        if stages != before:
            write_document(path, document)


def dvc_ignored() -> Iterator[str]:
    """The lines of `.dvcignore`. They keep the user's files in padflow's folders out of DVC's cache and remotes."""
    yield from DVC_IGNORED
    for folder, patterns in paths.FILE_PATTERNS.items():
        yield f"/{folder}/**/*"
        if any("/" in pattern for pattern in patterns):
            yield f"!/{folder}/**/*/"
        yield from (f"!/{folder}/{pattern}" for pattern in patterns)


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
        write_document(path, document)


def _merge_stage(stage: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Add what the stage lacks, and drop the `deps` that padflow added, as `meta` lists them, and no longer needs."""
    deps, meta = stage.get("deps") or [], stage.get("meta", {})
    for dep in meta.get(MANAGED_DEPS, ()) if isinstance(meta, dict) else ():
        if dep in deps and dep not in wanted["deps"]:
            deps.remove(dep)
    for key, present in (("deps", deps), ("params", stage.get("params") or [])):
        present.extend(item for item in wanted[key] if item not in present)
        stage[key] = present
    if isinstance(meta, dict) and (MANAGED_DEPS in meta or "meta" in wanted):
        stage.setdefault("meta", meta)[MANAGED_DEPS] = wanted.get("meta", {}).get(MANAGED_DEPS, [])


def _ignore_datasets(project: Project, settings: Settings) -> None:
    """Keep the videos out of git. A folder with `.dvc` files is left to DVC, since git must see those."""
    ignore = project / ".gitignore"
    for folder in map(Path, dict.fromkeys(["data", *_dataset_folders(project, settings)])):
        line = f"/{_literal(folder)}/"
        if folder.is_absolute() or ".." in folder.parts or line.encode() in ignore.read_bytes().splitlines():
            continue
        if not any((project.root / folder).rglob("*.dvc")):
            _add_lines(ignore, [line])


def _literal(path: Path) -> str:
    """A path as a line of `.gitignore`, which would read it as a pattern."""
    return re.sub(r"([][*?\\])", r"\\\1", path.as_posix())


def _deps(project: Project, settings: Settings, stage: str) -> list[str]:
    own, optional = DEPS.get(stage, []), ["plugins", *settings.model_files]
    if stage == "ingest":
        folders, forgotten = _dataset_folders(project, settings), Forgotten(project)
        links = (link for folder in folders for link in _links_in(project, folder))
        own = [*folders, *(link for link in links if not forgotten.is_named_in(link, settings.datasets))]
        optional += [paths.RECEIVED, paths.FORGOTTEN]
    return [*own, *(path for path in optional if (project / path).exists())]


def _links_in(project: Project, folder: str) -> Iterator[str]:
    """The links to folders, since DVC follows a link only when it is named."""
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
        write_document(project.params, document)


def _add_lines(path: Path, lines: Iterable[str]) -> None:
    content = path.read_bytes() if path.exists() else b""
    present = content.splitlines()
    if missing := [line for line in dict.fromkeys(map(str.encode, lines)) if line not in present]:
        start = content if content.endswith(b"\n") or not content else content + b"\n"
        edit(path, start + b"".join(line + b"\n" for line in missing))
